//! Lines split into fields. Unlike a CSV library this keeps each field's place in the text, which
//! lets a table be written back as typed, and it knows `::` and runs of spaces.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr_iter};

use super::pieces::{Piece, count_lines};
use crate::{Problem, Separator, limits::MAX_FIELDS, write::table::Field};

/// A cursor over the records of a text. Blank lines are passed over.
#[derive(Clone)]
pub(crate) struct Records<'a> {
    text: &'a str,
    separator: Separator,
    position: usize,
    next_line: u64,
    /// The current record's first line.
    pub line: u64,
    /// The current record, without its line end.
    pub span: Range<usize>,
    /// Its fields, with their quotes but without the spaces around them.
    pub fields: Vec<Range<usize>>,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, first_line: u64, separator: Separator) -> Self {
        let (span, fields) = (0..0, Vec::new());
        Self { text, separator, position: 0, next_line: first_line, line: 0, span, fields }
    }

    /// The records of one piece of `text`, with places that refer to the whole.
    pub fn within(text: &'a str, piece: &Piece, separator: Separator) -> Self {
        let records = Self::new(&text[..piece.span.end], piece.first_line, separator);
        Self { position: piece.span.start, ..records }
    }

    /// The text from the current record on.
    pub fn current_and_rest(&self) -> Piece {
        Piece { span: self.span.start..self.text.len(), first_line: self.line }
    }

    /// The text after the current record.
    pub fn rest(&self) -> Piece {
        Piece { span: self.position..self.text.len(), first_line: self.next_line }
    }

    /// Moves to the next record, if there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool, Problem> {
        while self.position < self.text.len() {
            self.split_line()?;
            if !matches!(&self.fields[..], [only] if only.is_empty()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[inline]
    fn split_line(&mut self) -> Result<(), Problem> {
        let bytes = self.text.as_bytes();
        let by_spaces = self.separator == Separator::Spaces;
        let is_padding = |byte: u8| byte == b' ' || by_spaces && byte == b'\t';
        let mut at = self.position;
        self.line = self.next_line;
        self.fields.clear();
        loop {
            while bytes.get(at).is_some_and(|&byte| is_padding(byte)) {
                at += 1;
            }
            let start = at;
            if bytes.get(at) == Some(&b'"') {
                at = after_closing_quote(bytes, at)
                    .ok_or_else(|| Problem::line(self.line, "a quote is never closed"))?;
                self.next_line += count_lines(&bytes[start..at]);
            }
            at = field_end(bytes, at, self.separator);
            let mut end = at;
            while end > start && bytes[end - 1] == b' ' {
                end -= 1;
            }
            if !by_spaces || end > start || self.fields.is_empty() {
                self.fields.push(start..end);
            }
            if matches!(bytes.get(at), None | Some(b'\n' | b'\r')) {
                break;
            }
            if self.fields.len() >= MAX_FIELDS {
                let what = format!("line {}", self.line);
                return Err(Problem::TooLarge { what, limit: format!("{MAX_FIELDS} fields") });
            }
            at += 1 + usize::from(self.separator == Separator::DoubleColon);
        }
        self.span = self.position..at;
        self.position = (at + 1 + usize::from(bytes[at..].starts_with(b"\r\n"))).min(bytes.len());
        self.next_line += 1;
        Ok(())
    }

    /// The text of a field, out of its quotes.
    #[inline]
    pub fn field(&self, index: usize) -> Cow<'a, str> {
        let raw = &self.text[self.fields[index].clone()];
        if raw.as_bytes().first() == Some(&b'"') { unquote(raw) } else { raw.into() }
    }

    pub fn texts(&self) -> Vec<Cow<'a, str>> {
        (0..self.fields.len()).map(|index| self.field(index)).collect()
    }

    /// The current record's `texts`, with what their quotes say about their types.
    pub fn typed<'t>(&'t self, texts: &'t [Cow<'_, str>]) -> impl Iterator<Item = Field<'t>> {
        self.fields.iter().zip(texts).map(|(span, text)| match span.len() > text.len() {
            true => Field::Text(text),
            false => Field::Unquoted(text),
        })
    }

    #[inline]
    pub fn is_only_separators(&self) -> bool {
        self.fields.iter().all(Range::is_empty)
    }

    #[inline]
    pub fn expect_width(&self, width: usize) -> Result<(), Problem> {
        match self.fields.len() {
            found if found == width => Ok(()),
            found => Err(self.wrong_width(found, width)),
        }
    }

    #[cold]
    fn wrong_width(&self, found: usize, width: usize) -> Problem {
        let separator = self.separator;
        Problem::line(
            self.line,
            format!("expected {width} {separator}-separated fields, found {found}"),
        )
    }
}

fn unquote(raw: &str) -> Cow<'_, str> {
    match raw[1..].strip_suffix('"') {
        Some(inner) if inner.contains('"') => inner.replace("\"\"", "\"").into(),
        Some(inner) => inner.into(),
        None => raw.into(),
    }
}

/// The first separator or line end from `at` on.
#[inline]
fn field_end(bytes: &[u8], mut at: usize, separator: Separator) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let lead = separator.bytes()[0];
    let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word;
    loop {
        // Fields are too short to repay a call to memchr, so look at eight bytes at a time here.
        while let Some(&word) = bytes[at..].first_chunk::<8>() {
            let word = u64::from_le_bytes(word);
            let hits = below(word ^ (ONES * u64::from(lead)), 1) | below(word, b'\r' + 1);
            let passed = (hits & (ONES << 7)).trailing_zeros() as usize / 8;
            if passed < 8 {
                at += passed;
                break;
            }
            at += 8;
        }
        match bytes.get(at) {
            None | Some(b'\n' | b'\r') => return at,
            Some(&byte) if byte == lead && (lead != b':' || bytes.get(at + 1) == Some(&b':')) => {
                return at;
            }
            Some(b'\t') if lead == b' ' => return at,
            _ => at += 1,
        }
    }
}

fn after_closing_quote(bytes: &[u8], opening: usize) -> Option<usize> {
    let mut at = opening + 1;
    loop {
        at += memchr(b'"', &bytes[at..])? + 1;
        if bytes.get(at) != Some(&b'"') {
            return Some(at);
        }
        at += 1;
    }
}

/// The first quoted text that opens in `search`. If never closed, it runs to the end of `bytes`.
pub(crate) fn quoted_span(
    bytes: &[u8],
    search: Range<usize>,
    separator: Separator,
) -> Option<Range<usize>> {
    let starts_field = |&at: &usize| {
        let spaces = bytes[..at].iter().rev().take_while(|&&byte| byte == b' ').count();
        let before = &bytes[..at - spaces];
        matches!(before.last(), None | Some(b'\n' | b'\r'))
            || before.ends_with(separator.bytes())
            || separator == Separator::Spaces && matches!(bytes[at - 1], b' ' | b'\t')
    };
    let mut quotes = memchr_iter(b'"', &bytes[search.clone()]).map(|at| search.start + at);
    let opening = quotes.find(starts_field)?;
    Some(opening..after_closing_quote(bytes, opening).unwrap_or(bytes.len()))
}
