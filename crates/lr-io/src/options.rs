//! What the caller can say about a file, in place of having it worked out.

use std::{fmt, str::FromStr};

use lr_core::Duplicates;

use crate::Labels;

/// Overrides for [`read`](crate::read). Messages call them by the `lr` command's flags.
#[derive(Clone, Default)]
pub struct ReadOptions {
    /// `--triplets`: a text table lists row id, column id and value, and is not a grid.
    pub triplets: bool,
    /// `--columns`: those three columns, by name or by position from 1. Implies `triplets`.
    pub columns: Option<[String; 3]>,
    /// `--header`, `--no-header`: whether the table's first line names its columns.
    pub header: Option<bool>,
    /// `--separator`: what stands between fields.
    pub separator: Option<Separator>,
    /// `--decimal`: what stands before the fraction of a number.
    pub decimal: Option<DecimalMark>,
    /// `--missing`: more markers of a missing value. A number matches however it is spelt.
    pub missing: Vec<String>,
    /// `--loss logistic` or `probit`: yes and no, true and false, y and n, t and f are 1 and 0.
    pub label_words: bool,
    /// `--duplicates`: what to do with a cell that is listed twice.
    pub duplicates: Duplicates,
    /// `--variable`: which matrix to take from a file that holds several.
    pub variable: Option<String>,
    /// `--sheet`: which sheet of a workbook to read, by name or by position from 1.
    pub sheet: Option<String>,
    /// A model's columns. A grid's column with one of these names is never taken for text.
    pub model_columns: Option<Labels>,
}

/// What stands between the fields of a text table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    /// `,`
    Comma,
    /// `;`
    Semicolon,
    /// One tab.
    Tab,
    /// `|`
    Bar,
    /// `::`, as in MovieLens.
    DoubleColon,
    /// Any run of spaces and tabs.
    Spaces,
}

impl Separator {
    pub(crate) const ALL: [Self; 6] =
        [Self::Comma, Self::Semicolon, Self::Tab, Self::Bar, Self::DoubleColon, Self::Spaces];

    pub(crate) fn bytes(self) -> &'static [u8] {
        match self {
            Self::Comma => b",",
            Self::Semicolon => b";",
            Self::Tab => b"\t",
            Self::Bar => b"|",
            Self::DoubleColon => b"::",
            Self::Spaces => b" ",
        }
    }
}

impl fmt::Display for Separator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Comma => "comma",
            Self::Semicolon => "semicolon",
            Self::Tab => "tab",
            Self::Bar => "bar",
            Self::DoubleColon => "double-colon",
            Self::Spaces => "space",
        })
    }
}

impl FromStr for Separator {
    type Err = String;

    /// Takes the separator itself or its name.
    fn from_str(text: &str) -> Result<Self, String> {
        let name = if text == "\\t" { "tab" } else { text.trim_end_matches('s') };
        Self::ALL
            .into_iter()
            .find(|known| known.bytes() == text.as_bytes() || known.to_string() == name)
            .ok_or_else(|| "expected comma, semicolon, tab, bar, space or ::".into())
    }
}

/// What stands before the fraction of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1.5`
    Point,
    /// `1,5`
    Comma,
}

impl FromStr for DecimalMark {
    type Err = String;

    /// Takes the mark itself or its name.
    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "." | "point" => Ok(Self::Point),
            "," | "comma" => Ok(Self::Comma),
            _ => Err("expected point or comma".into()),
        }
    }
}
