//! What the text reader needs to know about the file behind its text.

use std::sync::{Arc, Mutex};

use super::parquet::Original;

/// The lines of a text that start inside a cell, in order. A transcript adds to them as it is read.
pub(super) type ContinuedLines = Arc<Mutex<Vec<u64>>>;

#[derive(Default)]
pub(crate) struct Origin {
    pub kind: Kind,
    pub(super) continued_lines: ContinuedLines,
}

#[derive(Default)]
pub(crate) enum Kind {
    #[default]
    Text,
    Sheet {
        name: String,
        /// The sheet's column, from 0, that is the first field.
        first_column: usize,
    },
    Parquet(Original),
}

impl Origin {
    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Text)
    }

    pub fn is_sheet(&self) -> bool {
        matches!(self.kind, Kind::Sheet { .. })
    }

    /// Where the file's own user would look for a field.
    pub fn place(&self, line: u64, field: usize) -> String {
        let continued = self.continued_lines.lock().expect("no holder panics");
        let row = line - continued.partition_point(|&other| other <= line) as u64;
        match &self.kind {
            Kind::Text => format!("line {line}"),
            Kind::Sheet { first_column, .. } => cell_name(row, first_column + field),
            Kind::Parquet(_) => format!("record {}", row - 1),
        }
    }

    /// The number of records, if the file declares it.
    pub fn records(&self) -> Option<u64> {
        if let Kind::Parquet(file) = &self.kind { Some(file.records) } else { None }
    }

    /// Whether the file says that a field names the rows.
    pub fn is_index(&self, field: usize) -> bool {
        matches!(&self.kind, Kind::Parquet(file) if field < file.index_count)
    }

    /// Whether the file says that a field is text, whatever it looks like.
    pub fn declares_text(&self, field: usize) -> bool {
        matches!(&self.kind, Kind::Parquet(file) if file.is_text(field))
    }

    /// Whether the file says that a field's integers are durations.
    pub fn declares_duration(&self, field: usize) -> bool {
        matches!(&self.kind, Kind::Parquet(file) if file.is_duration(field))
    }

    /// The text reader's `description`, made true of the file.
    pub fn describe(&self, description: &str) -> String {
        self.rename(description) + &self.postscript()
    }

    /// `description`, with the true format in place of the transcript's.
    pub fn rename(&self, description: &str) -> String {
        let called = |format| description.replacen("comma-separated", format, 1);
        match &self.kind {
            Kind::Text => description.into(),
            Kind::Sheet { .. } => called("spreadsheet"),
            Kind::Parquet(_) => called("Parquet"),
        }
    }

    /// What follows the description.
    pub fn postscript(&self) -> String {
        let Kind::Sheet { name, .. } = &self.kind else { return String::new() };
        format!(" Its sheet is \"{name}\".")
    }
}

/// Such as "cell C5", for a `row` from 1 and a `column` from 0.
pub(super) fn cell_name(row: u64, column: usize) -> String {
    let column = column.min(usize::from(u16::MAX - 1)) as u16;
    format!("cell {}{row}", rust_xlsxwriter::column_number_to_name(column))
}
