//! What a field holds: a number, a missing marker or a word.

use super::{formatted, label_words};
use crate::error::excerpt;
use crate::{DecimalMark, Problem, ReadOptions, Separator};

const MARKERS: [&str; 7] = ["", "NA", "NaN", "N/A", "null", "?", "#N/A"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cell {
    Number(f64),
    Missing,
    /// Spelt as a number, but beyond the range of one: `inf`, `1e999`.
    Infinite,
    /// A number with signs or separators that we do not read: `$3`, `5%`, `1,204.5`.
    Formatted,
    Word,
}

impl Cell {
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number(_) | Self::Infinite | Self::Formatted)
    }

    /// The number, NaN if missing, or `None` if this is no valid value.
    #[inline]
    pub fn value(self) -> Option<f64> {
        match self {
            Self::Number(value) => Some(value),
            Self::Missing => Some(f64::NAN),
            Self::Infinite | Self::Formatted | Self::Word => None,
        }
    }
}

pub(crate) struct ValueParser {
    decimal: Option<DecimalMark>,
    declared: Vec<String>,
    declared_numbers: Vec<f64>,
    label_words: bool,
}

impl ValueParser {
    pub fn new(options: &ReadOptions) -> Self {
        let declared = options.missing.iter().map(|marker| marker.trim().to_owned()).collect();
        let numbers = options.missing.iter().filter_map(|marker| with_comma(marker.trim()));
        Self {
            decimal: options.decimal,
            declared,
            declared_numbers: numbers.collect(),
            label_words: options.label_words,
        }
    }

    #[inline]
    pub fn parse(&self, text: &str) -> Cell {
        match fast_float2::parse(text) {
            Ok(_) if self.decimal == Some(DecimalMark::Comma) && text.contains('.') => {
                self.parse_unusual(text)
            }
            Ok(value) => self.classify(value),
            Err(_) => self.parse_unusual(text.trim()),
        }
    }

    /// What a number that is already parsed stands for.
    #[inline]
    pub fn classify(&self, value: f64) -> Cell {
        if value.is_nan() || self.declared_numbers.contains(&value) {
            Cell::Missing
        } else if value.is_infinite() {
            Cell::Infinite
        } else {
            Cell::Number(value)
        }
    }

    /// Why `text`, at `place`, is no valid value.
    pub fn refusal(&self, place: String, text: &str) -> Problem {
        let shown = excerpt(text);
        if let Some(advice) = formatted::advice(text.trim()) {
            Problem::content(format!("{place}: \"{shown}\" {advice}"))
        } else if self.label_words {
            Problem::content(format!(
                "{place}: \"{shown}\" is not a label such as 1, 0, yes, no, true or false; if it marks a hole, name it with --missing"
            ))
        } else if label_words::parse(text).is_some() {
            Problem::content(Problem::value(place, text).to_string() + label_words::HINT)
        } else {
            Problem::value(place, text)
        }
    }

    fn parse_unusual(&self, text: &str) -> Cell {
        let mut markers = MARKERS.into_iter().chain(self.declared.iter().map(String::as_str));
        if markers.any(|marker| marker.eq_ignore_ascii_case(text)) {
            return Cell::Missing;
        }
        if let Some((label, _)) = self.label_words.then(|| label_words::parse(text)).flatten() {
            return Cell::Number(label);
        }
        let forbidden = match self.decimal {
            Some(DecimalMark::Point) => text.contains(','),
            Some(DecimalMark::Comma) => text.contains('.'),
            None => false,
        };
        let plain = with_comma(text).filter(|_| !forbidden);
        match plain.or_else(|| formatted::ungrouped(text, self.decimal?)) {
            Some(value) => self.classify(value),
            None if formatted::is_formatted(text) => Cell::Formatted,
            None => Cell::Word,
        }
    }
}

/// Parses a number that may have a decimal comma, or a typographic minus sign.
fn with_comma(text: &str) -> Option<f64> {
    let (sign, digits) = text.strip_prefix('−').map_or((1.0, text), |digits| (-1.0, digits));
    let mut buffer = [0; 64];
    let spelling = buffer.get_mut(..digits.len())?;
    for (to, from) in spelling.iter_mut().zip(digits.bytes()) {
        *to = if from == b',' { b'.' } else { from };
    }
    fast_float2::parse::<f64, _>(spelling).ok().map(|value| sign * value)
}

/// The evidence that a table's numbers give about its decimal mark.
#[derive(Clone, Copy, Default)]
pub(crate) struct Marks {
    point_line: Option<u64>,
    comma_line: Option<u64>,
    /// Whether some comma cannot be a thousands separator.
    comma_is_decimal: bool,
}

impl Marks {
    #[inline]
    pub fn observe(&mut self, number: &str, line: u64) {
        let Some(at) = number.bytes().position(|byte| byte == b'.' || byte == b',') else { return };
        if number.as_bytes()[at] == b'.' {
            self.point_line.get_or_insert(line);
        } else if !self.comma_is_decimal {
            self.comma_line.get_or_insert(line);
            let whole = number[..at].trim_start_matches(['-', '+']);
            let groups = (1..=3).contains(&whole.len()) && number.len() - at == 4;
            self.comma_is_decimal = !groups || whole.starts_with('0');
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.point_line = self.point_line.or(other.point_line);
        self.comma_line = self.comma_line.or(other.comma_line);
        self.comma_is_decimal |= other.comma_is_decimal;
    }

    pub fn settle(
        &self,
        separator: Separator,
        options: &ReadOptions,
    ) -> Result<DecimalMark, Problem> {
        match (options.decimal, self.point_line, self.comma_line) {
            (Some(mark), _, _) => Ok(mark),
            (None, _, None) => Ok(DecimalMark::Point),
            (None, Some(point), Some(comma)) => Err(Problem::line(
                comma,
                format!(
                    "a number has a comma, but one on line {point} has a point; \
                     if one of them sets thousands apart, name the other with --decimal"
                ),
            )),
            // Semicolons are what spreadsheets switch to when the comma is taken by numbers.
            _ if self.comma_is_decimal || separator == Separator::Semicolon => {
                Ok(DecimalMark::Comma)
            }
            (None, None, Some(line)) => Err(Problem::Ambiguous {
                subject: format!("the comma in a number on line {line}"),
                first: "as a decimal mark (--decimal comma)".into(),
                second: "as a thousands separator (--decimal point)".into(),
            }),
        }
    }
}
