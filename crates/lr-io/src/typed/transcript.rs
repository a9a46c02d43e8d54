//! Typed cells spelt as comma-separated text. Only text is quoted, so the types can be told apart
//! again on the way out: see [`Literal`](super::literal::Literal).

use std::fmt::Display;
use std::io::Write;

use super::origin::{ContinuedLines, Kind, Origin};
use crate::{Problem, Separator, limits::MAX_HELD_BYTES, memory};
use crate::{text::pieces::count_lines, write::fields::Dialect};

#[derive(Default)]
pub(super) struct Transcript {
    /// What is spelt and not yet taken.
    pub bytes: Vec<u8>,
    ended_lines: u64,
    continued_lines: ContinuedLines,
}

impl Transcript {
    pub fn blank(&mut self) {
        self.bytes.push(b',');
    }

    pub fn number(&mut self, value: f64) {
        if value.is_nan() {
            return self.text("");
        }
        Dialect::new(Separator::Comma).push_number(&mut self.bytes, value);
        self.blank();
    }

    pub fn integer(&mut self, value: impl itoa::Integer) {
        self.bytes.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
        self.blank();
    }

    /// Adds a decimal, a boolean, a date or a time.
    pub fn literal(&mut self, value: impl Display) {
        write!(self.bytes, "{value},").expect("memory takes every write");
    }

    pub fn text(&mut self, text: &str) {
        self.bytes.push(b'"');
        if memchr::memchr3(b'"', b'\n', b'\r', text.as_bytes()).is_none() {
            self.bytes.extend_from_slice(text.as_bytes());
        } else {
            self.bytes.extend_from_slice(text.replace('"', "\"\"").as_bytes());
            let first = self.ended_lines + 2;
            self.ended_lines += count_lines(text.as_bytes());
            let mut continued = self.continued_lines.lock().expect("no holder panics");
            continued.extend(first..self.ended_lines + 2);
        }
        self.bytes.extend_from_slice(b"\",");
    }

    /// Ends a row of at least one cell.
    pub fn end_row(&mut self) -> Result<(), Problem> {
        self.bytes.pop();
        self.bytes.push(b'\n');
        self.ended_lines += 1;
        if self.bytes.len() as u64 > MAX_HELD_BYTES {
            let limit = format!("{} GiB", MAX_HELD_BYTES >> 30);
            return Err(Problem::TooLarge { what: "the table's content".into(), limit });
        }
        // Growing ahead of need makes a lack of memory an error, not an abort.
        let more = self.bytes.len() / 8;
        memory::reserve(&mut self.bytes, more)
    }

    pub fn origin(&self, kind: Kind) -> Origin {
        Origin { kind, continued_lines: self.continued_lines.clone() }
    }
}
