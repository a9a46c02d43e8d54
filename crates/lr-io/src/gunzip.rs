//! Decompression that stops early on a small file with vast content.

use std::io::{self, Read, Take};

use flate2::read::MultiGzDecoder;

use crate::limits::MAX_HELD_BYTES;
use crate::memory::{capacity, gigabytes};
use crate::source::Reader;

/// The content that shows a file's ratio: a fraction of a second's work.
const TRIAL_BYTES: u64 = 64 << 20;
/// Measurements shrink about 3 to 10 times. Only long runs of one pattern reach this.
const BOMB_RATIO: f64 = 100.0;
/// In such runs a cell is about two bytes of text, and takes eight more as a number.
const BYTES_PER_BYTE: u64 = 5;

pub(crate) struct Gunzip {
    /// The `Take` counts the compressed bytes.
    decoder: MultiGzDecoder<Take<Reader>>,
    compressed_size: Option<u64>,
    produced: u64,
}

impl Gunzip {
    pub fn new(reader: Reader, compressed_size: Option<u64>) -> Self {
        Self { decoder: MultiGzDecoder::new(reader.take(u64::MAX)), compressed_size, produced: 0 }
    }
}

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let consumed = u64::MAX - self.decoder.get_ref().limit();
        let ratio = self.produced as f64 / consumed as f64;
        if self.produced > TRIAL_BYTES && ratio > BOMB_RATIO {
            let expected = (ratio * self.compressed_size.unwrap_or(consumed) as f64) as u64;
            let limit = MAX_HELD_BYTES.min(capacity() / BYTES_PER_BYTE);
            if expected > limit {
                let [expected, limit] = [expected, limit].map(gigabytes);
                return Err(io::Error::other(format!(
                    "the gzip data expands {ratio:.0} times, to about {expected} or more, which is \
                     over the limit of {limit} for the memory at hand; if that is meant, gunzip it first"
                )));
            }
        }
        let count = self.decoder.read(buffer)?;
        self.produced += count as u64;
        Ok(count)
    }
}
