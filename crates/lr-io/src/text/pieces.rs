//! Text cut at line ends into pieces that threads can parse by themselves.

use std::io::Read;
use std::ops::Range;

use memchr::{memchr_iter, memchr2, memrchr2};
use rayon::prelude::*;

use super::records::quoted_span;
use crate::{Problem, Separator, limits::MAX_LINE_BYTES, source::Reader};

/// Small enough that the text is parsed while the read has left it in the cache.
const BATCH_BYTES: usize = 256 << 10;
const PIECE_BYTES: usize = 16 << 10;

/// Whole records, as a range of bytes.
#[derive(Clone)]
pub(crate) struct Piece {
    pub span: Range<usize>,
    pub first_line: u64,
}

impl Piece {
    /// Cuts whole records off the front, and leaves what may be an unfinished one unless the text
    /// `is_final`. With a `separator`, a line end inside quotes does not end a record.
    pub fn split(
        &mut self,
        text: &[u8],
        separator: Option<Separator>,
        is_final: bool,
    ) -> Vec<Self> {
        let mut pieces = Vec::new();
        while !self.span.is_empty() {
            let rest = &text[self.span.clone()];
            let Some(len) = piece_len(rest, separator).or(is_final.then_some(rest.len())) else {
                break;
            };
            let start = self.span.start;
            pieces.push(Self { span: start..start + len, first_line: self.first_line });
            self.span.start += len;
            self.first_line += count_lines(&rest[..len]);
        }
        pieces
    }
}

fn piece_len(text: &[u8], separator: Option<Separator>) -> Option<usize> {
    let mut end = line_end(text, PIECE_BYTES)?;
    let Some(separator) = separator else { return Some(end) };
    let mut from = 0;
    while let Some(quoted) = quoted_span(text, from..end, separator) {
        from = quoted.end;
        if from >= end {
            end = line_end(text, from)?;
        }
    }
    Some(end)
}

/// The start of the line after the one at `from`, if it is certain that it has begun.
fn line_end(text: &[u8], from: usize) -> Option<usize> {
    let at = from + memchr2(b'\n', b'\r', text.get(from..)?)?;
    Some(at + 1 + usize::from(text[at] == b'\r' && *text.get(at + 1)? == b'\n'))
}

pub(crate) fn count_lines(text: &[u8]) -> u64 {
    match memchr_iter(b'\n', text).count() {
        0 => memchr_iter(b'\r', text).count() as u64,
        lines => lines as u64,
    }
}

pub(crate) fn utf8(bytes: &[u8], first_line: u64) -> Result<&str, Problem> {
    std::str::from_utf8(bytes).map_err(|error| {
        let line = first_line + count_lines(&bytes[..error.valid_up_to()]);
        Problem::line(line, "the text is not UTF-8; save the file as UTF-8")
    })
}

/// Text that passes through a bounded buffer.
pub(crate) struct Stream {
    reader: Reader,
    buffer: Vec<u8>,
    /// The part of `buffer` not yet consumed.
    unread: Piece,
    is_final: bool,
}

impl Stream {
    pub fn new(reader: Reader) -> Self {
        let unread = Piece { span: 0..0, first_line: 1 };
        Self { reader, buffer: Vec::new(), unread, is_final: false }
    }

    /// The next whole lines, unconsumed, and the number of the first. Empty only at the end.
    pub fn peek(&mut self) -> Result<(&[u8], u64), Problem> {
        loop {
            let Piece { span, first_line } = self.unread.clone();
            // The last byte may be the first half of a CRLF.
            let settled = &self.buffer[span.start..span.end.saturating_sub(1).max(span.start)];
            let end = match memrchr2(b'\n', b'\r', settled) {
                _ if self.is_final => Some(span.end),
                last => last.and_then(|last| line_end(&self.buffer[..span.end], span.start + last)),
            };
            if let Some(end) = end {
                return Ok((&self.buffer[span.start..end], first_line));
            }
            let text = std::mem::take(&mut self.buffer);
            self.refill(&text[span])?;
        }
    }

    /// Consumes `len` bytes of what [`peek`](Self::peek) gave.
    pub fn skip(&mut self, len: usize) {
        self.unread.first_line += count_lines(&self.buffer[self.unread.span.start..][..len]);
        self.unread.span.start += len;
    }

    /// Makes the buffer `carried` and then fresh text.
    fn refill(&mut self, carried: &[u8]) -> Result<(), Problem> {
        if carried.len() > MAX_LINE_BYTES {
            return Err(Problem::TooLarge {
                what: format!("a line, or an unclosed quote, from line {}", self.unread.first_line),
                limit: format!("{} MiB", MAX_LINE_BYTES >> 20),
            });
        }
        let wanted = BATCH_BYTES.max(carried.len());
        self.buffer.clear();
        self.buffer.reserve(carried.len() + wanted + 2 * PIECE_BYTES);
        self.buffer.extend_from_slice(carried);
        let got = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.buffer)?;
        self.is_final = got < wanted;
        self.unread.span = 0..self.buffer.len();
        Ok(())
    }

    /// Hands each remaining piece and its first line to `parse`, on all threads, and the results to
    /// `merge` in file order. Reading and merging overlap with parsing.
    pub fn parse<T: Send>(
        mut self,
        separator: Option<Separator>,
        parse: impl Fn(&[u8], u64) -> Result<T, Problem> + Sync,
        mut merge: impl FnMut(T) -> Result<(), Problem> + Send,
    ) -> Result<(), Problem> {
        let mut text = Vec::new();
        let mut parsed: Vec<Result<T, Problem>> = Vec::new();
        // Inside the pool, its threads do not fall asleep between batches.
        rayon::scope(|_| {
            loop {
                let was_final = self.is_final;
                let pieces = self.unread.split(&self.buffer, separator, was_final);
                std::mem::swap(&mut text, &mut self.buffer);
                let parse = |piece: &Piece| parse(&text[piece.span.clone()], piece.first_line);
                let (advanced, next) = rayon::join(
                    || {
                        parsed.drain(..).try_for_each(|result| merge(result?))?;
                        if was_final {
                            Ok(())
                        } else {
                            self.refill(&text[self.unread.span.clone()])
                        }
                    },
                    || pieces.par_iter().with_max_len(1).map(parse).collect(),
                );
                advanced?;
                parsed = next;
                if was_final {
                    return parsed.drain(..).try_for_each(|result| merge(result?));
                }
            }
        })
    }
}
