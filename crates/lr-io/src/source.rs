//! The bytes of an input: a file or standard input, compressed or not.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Problem, format::Format, gunzip::Gunzip, limits::MAX_HELD_BYTES, memory};

pub(crate) type Reader = Box<dyn Read + Send>;

/// Content that can be read in any order.
pub(crate) trait Seekable: Read + Seek + Send + Sync {}
impl<T: Read + Seek + Send + Sync> Seekable for T {}

/// How much more to make room for, in a stream of unknown size.
const STEP_BYTES: usize = 1 << 16;

pub(crate) struct Source {
    pub format: Format,
    pub reader: Reader,
    /// How many bytes `reader` holds, where that is known in advance.
    pub size: Option<u64>,
    /// The file, if `reader` gives its bytes as they are.
    file: Option<File>,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self, Problem> {
        let named = Format::of(path)?;
        let (reader, mut plain): (Reader, _) = if path == Path::new("-") {
            (Box::new(io::stdin()), None)
        } else {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            (Box::new(file.try_clone()?), metadata.is_file().then_some((file, metadata.len())))
        };
        let (mut start, mut reader) = peek(reader)?;
        if start.starts_with(b"\x1f\x8b") {
            let size = plain.take().map(|(_, size)| size);
            (start, reader) = peek(Box::new(Gunzip::new(reader, size)))?;
        }
        if start.is_empty() {
            return Err(Problem::Empty);
        }
        let format = match Format::announced_by(&start) {
            Some(Format::Npz) if named == Format::Xlsx => named,
            announced => announced.unwrap_or(named),
        };
        let (file, size) = plain.unzip();
        Ok(Self { format, reader, size, file })
    }

    /// Comma-separated text that is no file's own.
    pub fn of_text(reader: Reader, size: Option<u64>) -> Self {
        Self { format: Format::Text(crate::Separator::Comma), reader, size, file: None }
    }

    /// Turns UTF-16 into UTF-8. A UTF-8 byte-order mark stays, to be written back.
    pub fn decoded(self) -> Self {
        let reader = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(self.reader);
        Self { reader: Box::new(reader), ..self }
    }

    /// A plain file is read where it lies; anything else is held in memory.
    pub fn into_seekable(self) -> Result<Box<dyn Seekable>, Problem> {
        Ok(match self.file {
            Some(file) => Box::new(BufReader::new(file)),
            None => Box::new(Cursor::new(self.into_bytes()?)),
        })
    }

    pub fn into_bytes(mut self) -> Result<Vec<u8>, Problem> {
        let (mut bytes, mut step) = (Vec::new(), self.size.unwrap_or(0) + STEP_BYTES as u64);
        loop {
            let size = bytes.len() as u64 + step;
            if size > MAX_HELD_BYTES + STEP_BYTES as u64 {
                return Err(Problem::TooLarge {
                    what: format!("content of {} or more", memory::gigabytes(size)),
                    limit: format!("{} GiB", MAX_HELD_BYTES >> 30),
                });
            }
            memory::check(size as f64, || "reading it".into())?;
            memory::reserve(&mut bytes, step as usize)?;
            if (self.reader.by_ref().take(step).read_to_end(&mut bytes)? as u64) < step {
                return Ok(bytes);
            }
            step = STEP_BYTES as u64;
        }
    }
}

/// The first bytes of `reader`, and a reader that still starts with them.
fn peek(mut reader: Reader) -> io::Result<(Vec<u8>, Reader)> {
    let mut start = Vec::new();
    reader.by_ref().take(64).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(reader))))
}
