//! Typed cells spelt as comma-separated text. Only text is quoted, so the types can be told apart
//! again on the way out: see [`Literal`](super::literal::Literal).

use std::fmt::Display;
use std::io::Write;

use super::origin::{Kind, Origin};
use crate::{Problem, Separator, limits::MAX_HELD_BYTES, memory};
use crate::{text::pieces::count_lines, write::fields::Dialect};

#[derive(Default)]
pub(super) struct Transcript {
    bytes: Vec<u8>,
    ended_lines: u64,
    continued_lines: Vec<u64>,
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

    /// Adds an integer, a boolean, a date or a time.
    pub fn literal(&mut self, value: impl Display) {
        write!(self.bytes, "{value},").expect("memory takes every write");
    }

    pub fn text(&mut self, text: &str) {
        for _ in 0..count_lines(text.as_bytes()) {
            self.ended_lines += 1;
            self.continued_lines.push(self.ended_lines + 1);
        }
        self.literal(format_args!("\"{}\"", text.replace('"', "\"\"")));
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

    pub fn finish(self, kind: Kind) -> (Vec<u8>, Origin) {
        (self.bytes, Origin { kind, continued_lines: self.continued_lines })
    }
}
