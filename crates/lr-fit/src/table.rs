//! Known cells with the ids of their rows and columns.

use std::borrow::Cow;

use lr_core::Entries;
use lr_io::{Dataset, Labels};

use crate::Error;

/// What a fit takes. Plain [`Entries`] convert to it, with rows and columns numbered from 1.
#[derive(Clone, Debug)]
pub struct Table<'a> {
    pub(crate) entries: &'a Entries,
    pub(crate) rows: Cow<'a, Labels>,
    pub(crate) columns: Cow<'a, Labels>,
}

impl<'a> Table<'a> {
    /// Cells with one id per row and per column, which warnings and the model will use.
    pub fn new(entries: &'a Entries, rows: &'a Labels, columns: &'a Labels) -> Result<Self, Error> {
        check_ids(entries.shape(), rows, columns)?;
        Ok(Self { entries, rows: Cow::Borrowed(rows), columns: Cow::Borrowed(columns) })
    }

    /// The cells and ids of a file.
    pub fn of(dataset: &'a Dataset) -> Result<Self, Error> {
        Self::new(dataset.entries()?, dataset.rows(), dataset.columns())
    }

    /// A cell as a message names it.
    pub(crate) fn place(&self, row: usize, column: usize) -> String {
        format!("row {}, column {}", self.rows.id(row), self.columns.id(column))
    }
}

/// The ids alone.
#[derive(Clone, Copy)]
pub(crate) struct Ids<'a> {
    pub rows: &'a Labels,
    pub columns: &'a Labels,
}

impl<'a> From<&'a Table<'_>> for Ids<'a> {
    fn from(table: &'a Table) -> Self {
        Self { rows: &table.rows, columns: &table.columns }
    }
}

impl<'a> From<&'a Entries> for Table<'a> {
    fn from(entries: &'a Entries) -> Self {
        let (rows, columns) = entries.shape();
        Self {
            entries,
            rows: Cow::Owned(Labels::numbered(1, rows)),
            columns: Cow::Owned(Labels::numbered(1, columns)),
        }
    }
}

/// Refuses ids that are not one to a row and one to a column.
pub(crate) fn check_ids(
    (m, n): (usize, usize),
    rows: &Labels,
    columns: &Labels,
) -> Result<(), Error> {
    for (what, expected, given) in [("row ids", m, rows.len()), ("column ids", n, columns.len())] {
        if expected != given {
            return Err(lr_core::Error::Count { what, expected, given }.into());
        }
    }
    Ok(())
}
