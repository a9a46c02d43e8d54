//! Numbers and text spelt as fields of a table.

use crate::{DecimalMark, Separator};

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub separator: Separator,
    pub decimal: DecimalMark,
}

impl Dialect {
    pub fn new(separator: Separator) -> Self {
        Self { separator, decimal: DecimalMark::Point }
    }

    pub fn push_separator(self, line: &mut Vec<u8>) {
        line.extend_from_slice(self.separator.bytes());
    }

    /// Adds the shortest spelling that reads back as `value`.
    pub fn push_number(self, line: &mut Vec<u8>, value: f64) {
        let mut buffer = zmij::Buffer::new();
        let text = buffer.format(value);
        let text = text.strip_suffix(".0").unwrap_or(text);
        match self.decimal {
            DecimalMark::Point => line.extend_from_slice(text.as_bytes()),
            DecimalMark::Comma => self.push_quoted(line, &text.replace('.', ",")),
        }
    }

    /// Adds `text`, behind an apostrophe if a spreadsheet would take it for a formula.
    pub fn push_text(self, line: &mut Vec<u8>, text: &str) {
        if is_formula(text) {
            self.push_quoted(line, &format!("'{text}"));
        } else {
            self.push_quoted(line, text);
        }
    }

    /// Adds `text`, in quotes if we or a spreadsheet would otherwise split or trim it.
    fn push_quoted(self, line: &mut Vec<u8>, text: &str) {
        let is_special = |byte| {
            matches!(byte, b'"' | b'\n' | b'\r' | b';' | b'\t') || byte == self.separator.bytes()[0]
        };
        if text.bytes().any(is_special) || text.trim().len() < text.len() {
            line.push(b'"');
            line.extend_from_slice(text.replace('"', "\"\"").as_bytes());
            line.push(b'"');
        } else {
            line.extend_from_slice(text.as_bytes());
        }
    }
}

/// Whether a spreadsheet would take `text` for a formula.
pub(crate) fn is_formula(text: &str) -> bool {
    text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !text.parse().is_ok_and(f64::is_finite)
}
