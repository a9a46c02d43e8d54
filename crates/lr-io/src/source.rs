//! The bytes of an input: a file or standard input, compressed or not.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::{Problem, format::Format, limits::MAX_HELD_BYTES};

pub(crate) type Reader = Box<dyn Read + Send>;

pub(crate) struct Source {
    pub format: Format,
    pub reader: Reader,
    /// How many bytes `reader` holds, where that is known in advance.
    pub size: Option<u64>,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self, Problem> {
        let named = Format::of(path)?;
        let (reader, mut size): (Reader, _) = if path == Path::new("-") {
            (Box::new(io::stdin()), None)
        } else {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            (Box::new(file), metadata.is_file().then_some(metadata.len()))
        };
        let (mut start, mut reader) = peek(reader)?;
        if start.starts_with(b"\x1f\x8b") {
            (start, reader) = peek(Box::new(MultiGzDecoder::new(reader)))?;
            size = None;
        }
        if start.is_empty() {
            return Err(Problem::Empty);
        }
        Ok(Self { format: Format::announced_by(&start).unwrap_or(named), reader, size })
    }

    /// Turns UTF-16 into UTF-8. A UTF-8 byte-order mark stays, to be written back.
    pub fn decoded(self) -> Self {
        let reader = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(self.reader);
        Self { reader: Box::new(reader), ..self }
    }

    pub fn into_bytes(self) -> Result<Vec<u8>, Problem> {
        let too_large = || Problem::TooLarge {
            what: "the file's content".into(),
            limit: format!("{} GiB", MAX_HELD_BYTES >> 30),
        };
        let expected = self.size.unwrap_or(0);
        if expected > MAX_HELD_BYTES {
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(expected as usize).map_err(io::Error::from)?;
        self.reader.take(MAX_HELD_BYTES + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_HELD_BYTES { Err(too_large()) } else { Ok(bytes) }
    }
}

/// The first bytes of `reader`, and a reader that still starts with them.
fn peek(mut reader: Reader) -> io::Result<(Vec<u8>, Reader)> {
    let mut start = Vec::new();
    reader.by_ref().take(16).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(reader))))
}
