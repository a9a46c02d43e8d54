//! A destination that is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use flate2::{Compression, write::GzEncoder};

use crate::error::{blame, file_name};
use crate::format::{Format, is_gzip};
use crate::{Error, Problem, Separator};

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
        let (format, sink) = blame(&file, || Ok((Format::of(path)?, Sink::open(path)?)))?;
        Ok(Self { file, format, writer: BufWriter::with_capacity(64 << 10, sink) })
    }

    /// Puts the finished file in place.
    pub fn commit(self) -> Result<(), Error> {
        blame(&self.file, || {
            Ok(match self.writer.into_inner().map_err(|error| error.into_error())? {
                Sink::File(file) => file.commit(),
                Sink::Gzip(encoder) => encoder.finish()?.commit(),
                Sink::Stream(mut stream) => stream.flush(),
            }?)
        })
    }

    /// Adds bytes that are already in their format, such as a picture's.
    pub fn write_bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.attempt(|output| Ok(output.write_all(bytes)?))
    }

    /// Refuses, before any work, a name under which no text table can be written.
    pub fn check_table(&self) -> Result<(), Error> {
        blame(&self.file, || self.text_separator().map(drop))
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
            _ => Err(Problem::content("this result is a text table; name it .csv or .tsv")),
        }
    }
}

impl Sink {
    fn open(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Stream(Box::new(io::stdout())));
        }
        let file = match fs::metadata(path) {
            Ok(existing) => {
                // Renaming would succeed over a read-only file, so ask for the right to write.
                let direct = File::options().write(true).open(path)?;
                if !existing.is_file() {
                    return Ok(Self::Stream(Box::new(direct)));
                }
                // Replace a link's target, not the link.
                AtomicWriteFile::open(path.canonicalize()?)?
            }
            Err(_) => AtomicWriteFile::open(path)?,
        };
        Ok(match is_gzip(path) {
            true => Self::Gzip(Box::new(GzEncoder::new(file, Compression::fast()))),
            false => Self::File(file),
        })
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
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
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
