//! New tables of ids and numbers.

use std::io::Write;

use super::fields::Dialect;
use crate::{Error, Output};

/// One field for a [`TableWriter`].
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    /// Quoted as needed, and never the start of a formula.
    Text(&'a str),
    /// In the shortest spelling that reads back the same.
    Number(f64),
}

/// Writes a CSV file, or a tab-separated one under the extension `.tsv`.
pub struct TableWriter<'a> {
    output: &'a mut Output,
    dialect: Dialect,
    line: Vec<u8>,
}

impl<'a> TableWriter<'a> {
    /// Starts a table with `header` as its first line.
    pub fn new(output: &'a mut Output, header: &[&str]) -> Result<Self, Error> {
        let dialect = Dialect::new(output.attempt(|output| output.text_separator())?);
        let mut table = Self { output, dialect, line: Vec::new() };
        table.row(header.iter().map(|name| Value::Text(name)))?;
        Ok(table)
    }

    /// Adds a line.
    pub fn row<'v>(&mut self, values: impl IntoIterator<Item = Value<'v>>) -> Result<(), Error> {
        self.line.clear();
        push_row(&mut self.line, self.dialect, values);
        self.output.attempt(|output| Ok(output.write_all(&self.line)?))
    }
}

pub(super) fn push_row<'v>(
    line: &mut Vec<u8>,
    dialect: Dialect,
    values: impl IntoIterator<Item = Value<'v>>,
) {
    for (index, value) in values.into_iter().enumerate() {
        if index > 0 {
            dialect.push_separator(line);
        }
        match value {
            Value::Text(text) => dialect.push_text(line, text),
            Value::Number(number) => dialect.push_number(line, number),
        }
    }
    line.push(b'\n');
}
