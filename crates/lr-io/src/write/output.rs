//! A destination that is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use flate2::{Compression, write::GzEncoder};

use crate::error::{blame, file_name};
use crate::format::{Format, is_gzip, names_other_than_archive};
use crate::{Error, Problem, Separator};

/// The fastest level that fits its codes to the data, which digits need in order to shrink.
const GZIP_LEVEL: Compression = Compression::new(2);

/// A file in the making. Its path is untouched until [`commit`](Self::commit), and dropping it
/// leaves nothing behind.
#[must_use = "nothing is written until `commit`"]
pub struct Output {
    pub(crate) file: String,
    pub(crate) format: Format,
    writer: BufWriter<Sink>,
}

enum Sink {
    File(AtomicWriteFile),
    Gzip(Box<GzEncoder<AtomicWriteFile>>),
    /// Standard output, a pipe or a device, which cannot be replaced.
    Stream(Box<dyn Write + Send>),
}

impl Output {
    /// Opens `path`, or standard output if that is `-`. The extension picks the format, and a
    /// further `.gz` compresses it.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = file_name(path, "standard output");
        let (format, sink) = blame(&file, || Ok((Format::of_output(path)?, Sink::open(path)?)))?;
        Ok(Self { file, format, writer: BufWriter::with_capacity(64 << 10, sink) })
    }

    /// Puts the finished file in place.
    pub fn commit(self) -> Result<(), Error> {
        blame(&self.file, || {
            Ok(match self.writer.into_inner().map_err(|error| error.into_error())? {
                Sink::File(file) => file.commit(),
                Sink::Gzip(encoder) => encoder.finish()?.commit(),
                mut stream @ Sink::Stream(_) => stream.flush(),
            }?)
        })
    }

    /// Puts several files in place, none before all are written in full.
    pub fn commit_all(outputs: impl IntoIterator<Item = Self>) -> Result<(), Error> {
        let mut outputs: Vec<_> = outputs.into_iter().collect();
        // The first is put in place only if its own writing succeeds.
        for output in outputs.iter_mut().skip(1) {
            output.attempt(|output| {
                output.flush()?;
                Ok(output.writer.get_mut().settle()?)
            })?;
        }
        outputs.into_iter().try_for_each(Self::commit)
    }

    /// Adds bytes that are already in their format, such as a picture's.
    pub fn write_bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.attempt(|output| Ok(output.write_all(bytes)?))
    }

    /// Refuses, before any work, a name under which no table can be written.
    pub fn check_table(&self) -> Result<(), Error> {
        self.check_rows(0)
    }

    /// Like [`check_table`](Self::check_table), for a table of so many rows below its header.
    pub fn check_rows(&self, rows: usize) -> Result<(), Error> {
        blame(&self.file, || match self.format {
            Format::Xlsx => crate::limits::check_sheet(rows as u64 + 1, 1),
            Format::Parquet => Ok(()),
            _ => self.text_separator().map(drop),
        })
    }

    /// Refuses, before any work, a name that would pass an `.npz` archive off as another format.
    pub fn check_archive(&self) -> Result<(), Error> {
        blame(&self.file, || match names_other_than_archive(self.file.as_ref()) {
            true => Err(Problem::content("this result is a NumPy archive; name it .npz")),
            false => Ok(()),
        })
    }

    /// Runs `work`, and names this file if it fails.
    pub(crate) fn attempt<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Problem>,
    ) -> Result<T, Error> {
        work(self).map_err(|problem| problem.in_file(&self.file))
    }

    pub(crate) fn text_separator(&self) -> Result<Separator, Problem> {
        match self.format {
            Format::Text(separator) => Ok(separator),
            _ => Err(Problem::content(
                "this result is a table; name it .csv, .tsv, .xlsx or .parquet",
            )),
        }
    }
}

impl Sink {
    fn open(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Stream(Box::new(io::stdout())));
        }
        // These name a stream even if the shell has pointed it at a file.
        let is_stream =
            ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
        let file = match fs::metadata(path) {
            Ok(existing) => {
                // Renaming would succeed over a read-only file, so ask for the right to write.
                let direct = File::options().write(true).append(is_stream).open(path)?;
                if is_stream || !existing.is_file() {
                    return Ok(Self::Stream(Box::new(direct)));
                }
                // Replace a link's target, not the link.
                AtomicWriteFile::open(path.canonicalize()?)?
            }
            Err(error) if error.kind() == ErrorKind::NotFound => AtomicWriteFile::open(path)?,
            Err(error) => return Err(error),
        };
        Ok(match is_gzip(path) {
            true => Self::Gzip(Box::new(GzEncoder::new(file, GZIP_LEVEL))),
            false => Self::File(file),
        })
    }

    /// Does all that a full disk could make fail.
    fn settle(&mut self) -> io::Result<()> {
        match self {
            Self::File(file) => file.sync_all(),
            Self::Gzip(encoder) => encoder.try_finish().and_then(|()| encoder.get_ref().sync_all()),
            Self::Stream(_) => Ok(()),
        }
    }

    /// A reader such as `head` that has had enough must not cost the run its other results.
    fn unless_closed<T>(&mut self, result: io::Result<T>, dropped: T) -> io::Result<T> {
        if matches!(self, Self::Stream(_))
            && result.as_ref().is_err_and(|error| error.kind() == ErrorKind::BrokenPipe)
        {
            *self = Self::Stream(Box::new(io::sink()));
            return Ok(dropped);
        }
        result
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::File(file) => file,
            Self::Gzip(encoder) => encoder,
            Self::Stream(stream) => stream,
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.writer().write(bytes);
        self.unless_closed(result, bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.writer().flush();
        self.unless_closed(result, ())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
