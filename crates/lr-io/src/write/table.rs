//! New tables of ids and numbers.

use std::io::Write;

use super::fields::Dialect;
use crate::typed::{parquet::write::ParquetWriter, sheet_writer::SheetWriter};
use crate::{Error, Output, Problem, error::blame, format::Format};

/// One field for a [`TableWriter`].
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    /// Quoted as needed, and never the start of a formula.
    Text(&'a str),
    /// In the shortest spelling that reads back the same.
    Number(f64),
}

/// A [`Value`] with what a typed format can show besides.
#[derive(Clone, Copy)]
pub(crate) enum Field<'a> {
    Text(&'a str),
    /// Text that may spell a number, a boolean or a date.
    Unquoted(&'a str),
    Number(f64),
    /// A number in place of a hole.
    Filled(f64),
}

/// Writes a table in the format of its [`Output`]: CSV, `.tsv`, `.xlsx` or `.parquet`.
#[must_use = "a workbook or a Parquet file is not written until `finish`"]
pub struct TableWriter<'a> {
    output: &'a mut Output,
    encoder: Encoder,
}

enum Encoder {
    /// With the line in hand.
    Text(Dialect, Vec<u8>),
    Sheet(Box<SheetWriter>),
    Parquet(ParquetWriter),
}

impl<'a> TableWriter<'a> {
    /// Starts a table with `header` as its first line.
    pub fn new(output: &'a mut Output, header: &[&str]) -> Result<Self, Error> {
        blame(&output.file.clone(), || {
            let mut table = Self::start(output, header.iter().copied())?;
            table.heading(header.iter().map(|name| Field::Text(name)))?;
            Ok(table)
        })
    }

    /// Adds a line.
    pub fn row<'v>(&mut self, values: impl IntoIterator<Item = Value<'v>>) -> Result<(), Error> {
        let fields = values.into_iter().map(|value| match value {
            Value::Text(text) => Field::Text(text),
            Value::Number(number) => Field::Number(number),
        });
        self.fields(fields).map_err(|problem| problem.in_file(&self.output.file))
    }

    /// Ends the table, after which its [`Output`] can be committed.
    pub fn finish(self) -> Result<(), Error> {
        blame(&self.output.file.clone(), || self.end())
    }

    /// Only Parquet takes the `names`; other formats get them as a [`heading`](Self::heading).
    pub(crate) fn start<'n>(
        output: &'a mut Output,
        names: impl Iterator<Item = &'n str>,
    ) -> Result<Self, Problem> {
        let encoder = match output.format {
            Format::Xlsx => Encoder::Sheet(Box::new(SheetWriter::new())),
            Format::Parquet => Encoder::Parquet(ParquetWriter::new(names)),
            _ => Encoder::Text(Dialect::new(output.text_separator()?), Vec::new()),
        };
        Ok(Self { output, encoder })
    }

    /// Adds a title or a header, in the formats that hold those as rows.
    pub(crate) fn heading<'f>(
        &mut self,
        fields: impl Iterator<Item = Field<'f>>,
    ) -> Result<(), Problem> {
        if matches!(self.encoder, Encoder::Parquet(_)) { Ok(()) } else { self.fields(fields) }
    }

    pub(crate) fn fields<'f>(
        &mut self,
        fields: impl Iterator<Item = Field<'f>>,
    ) -> Result<(), Problem> {
        match &mut self.encoder {
            Encoder::Sheet(sheet) => sheet.row(fields)?,
            Encoder::Parquet(parquet) => parquet.row(fields),
            Encoder::Text(dialect, line) => {
                let values = fields.map(|field| match field {
                    Field::Text(text) | Field::Unquoted(text) => Value::Text(text),
                    Field::Number(number) | Field::Filled(number) => Value::Number(number),
                });
                line.clear();
                push_row(line, *dialect, values);
                self.output.write_all(line)?;
            }
        }
        Ok(())
    }

    pub(crate) fn end(self) -> Result<(), Problem> {
        match self.encoder {
            Encoder::Text(..) => Ok(()),
            Encoder::Sheet(sheet) => sheet.finish(self.output),
            Encoder::Parquet(parquet) => Ok(parquet.finish(self.output)?),
        }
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
