//! A dataset written to, or from, a format whose cells have types.

use faer::MatRef;
use rayon::prelude::*;

use super::filled::RowSource;
use super::table::{Field, TableWriter};
use crate::text::{grid::GridText, pieces::Piece, records::Records};
use crate::typed::origin::Kind;
use crate::{Dataset, Output, Problem, dataset::Cells, format::Format};

/// 2^53, from which on a float cannot tell neighbouring integers apart.
const EXACT_BOUND: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

impl Dataset {
    /// The rows and columns of the table that [`write_converted`](Self::write_converted) writes.
    pub(super) fn converted_shape(&self) -> (usize, usize) {
        let (nrows, ncols) = self.shape();
        match &self.grid_text {
            Some(grid) => (nrows + grid.lines_above().count() + grid.totals().count(), grid.width),
            None if self.rows().is_named() => (nrows + 1, ncols + 1),
            None => (nrows, ncols),
        }
    }

    pub(super) fn write_converted(
        &self,
        output: &mut Output,
        filled: RowSource<'_>,
        keep_known: bool,
    ) -> Result<(), Problem> {
        let (nrows, ncols) = self.shape();
        if let (Format::Parquet, Some(grid), Some(known)) =
            (output.format, &self.grid_text, self.dense())
            && let Kind::Parquet(original) = &grid.origin.kind
            && grid.totals().next().is_none()
        {
            let mut values = vec![0.0; nrows * ncols];
            values.par_chunks_mut(ncols).enumerate().for_each(|(row, values)| filled(row, values));
            let filled = MatRef::from_row_major_slice(&values, nrows, ncols);
            return Ok(original.write_filled(output, &grid.fitted, known, filled)?);
        }
        // A matrix that came from no file has no holes to point out.
        let (mut values, has_known) = (vec![0.0; ncols], self.known() > 0);
        let numbers = |row: usize| -> Vec<Field<'static>> {
            filled(row, &mut values);
            let is_hole = |column: usize| match &self.cells {
                Cells::Dense(dense, _) => dense.view()[(row, column)].is_nan(),
                Cells::Listed(entries, _) => {
                    entries.row(row).0.binary_search(&(column as u32)).is_err()
                }
            };
            let field = |(column, &value)| match has_known && is_hole(column) {
                true => Field::Filled(value),
                false => Field::Number(value),
            };
            values.iter().enumerate().map(field).collect()
        };
        match &self.grid_text {
            Some(grid) => grid.write_converted(output, numbers, keep_known && has_known),
            None => self.write_labelled(output, numbers),
        }
    }

    fn write_labelled(
        &self,
        output: &mut Output,
        mut numbers: impl FnMut(usize) -> Vec<Field<'static>>,
    ) -> Result<(), Problem> {
        let is_labelled = self.rows().is_named();
        let names: Vec<_> = match is_labelled {
            true => std::iter::once("id".into()).chain(self.columns().iter()).collect(),
            false => self.columns().iter().map(|id| format!("column_{id}").into()).collect(),
        };
        let mut table = TableWriter::start(output, names.iter().map(|name| &**name))?;
        if is_labelled {
            table.heading(names.iter().map(|name| Field::Text(name)))?;
        }
        for row in 0..self.rows().len() {
            let id = is_labelled.then(|| self.rows().id(row));
            let numbers = numbers(row);
            table.fields(
                id.as_deref().map(Field::Text).into_iter().chain(numbers.iter().copied()),
            )?;
        }
        table.end()
    }
}

impl GridText {
    /// A cursor on each record of the title and the header.
    fn lines_above(&self) -> impl Iterator<Item = Records<'_>> {
        let start = self.text.len() - self.text.trim_start_matches('\u{feff}').len();
        let end = self.pieces.first().map_or(start, |(piece, _)| piece.span.start);
        self.lines(start..end)
    }

    /// A cursor on each record under the matrix.
    fn totals(&self) -> impl Iterator<Item = Records<'_>> {
        let start = self.pieces.last().map_or(0, |(piece, _)| piece.span.end);
        self.lines(start..self.text.len()).filter(|records| !records.is_only_separators())
    }

    fn lines(&self, span: std::ops::Range<usize>) -> impl Iterator<Item = Records<'_>> {
        let mut records =
            Records::within(&self.text, &Piece { span, first_line: 1 }, self.separator);
        std::iter::from_fn(move || records.advance().ok()?.then(|| records.clone()))
    }

    /// Whether a known `cell` must be written as it was, and not as its `value`.
    fn keeps_spelling(&self, cell: Field<'_>, value: f64, to_parquet: bool) -> bool {
        let is_integer =
            |text: &str| text.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        match cell {
            // One text makes a whole Parquet column text, which only lost digits justify.
            Field::Text(text) if !self.origin.is_text() => {
                !to_parquet
                    || is_integer(text) && (value.abs() >= EXACT_BOUND || value.to_string() != text)
            }
            // A sheet's numbers are floats already.
            Field::Text(text) | Field::Unquoted(text) => {
                value.abs() >= EXACT_BOUND && is_integer(text) && !self.origin.is_sheet()
            }
            Field::Number(_) | Field::Filled(_) => false,
        }
    }

    fn write_converted(
        &self,
        output: &mut Output,
        mut numbers: impl FnMut(usize) -> Vec<Field<'static>>,
        keep_known: bool,
    ) -> Result<(), Problem> {
        let to_parquet = matches!(output.format, Format::Parquet);
        let numbered = || (1..=self.width).map(|number| format!("column_{number}")).collect();
        let names: Vec<String> = self.header.clone().unwrap_or_else(numbered);
        let mut table = TableWriter::start(output, names.iter().map(String::as_str))?;
        let mut above = self.lines_above().peekable();
        // pandas' names for columns that have none would read as a row of data.
        let is_default = |(position, name): (usize, &String)| *name == position.to_string();
        if matches!(self.origin.kind, Kind::Parquet(_)) && names.iter().enumerate().all(is_default)
        {
            above.next();
        }
        while let Some(records) = above.next() {
            // R leaves out the name above the row names.
            let is_header = self.header.is_some() && above.peek().is_none();
            let gap = is_header && records.fields.len() < self.width;
            let texts = records.texts();
            table
                .heading(gap.then_some(Field::Text("")).into_iter().chain(records.typed(&texts)))?;
        }
        for (piece, first_row) in &self.pieces {
            let (mut records, mut row) =
                (Records::within(&self.text, piece, self.separator), *first_row);
            while records.advance()? {
                let texts = records.texts();
                let mut fields: Vec<_> = records.typed(&texts).collect();
                for (&field, number) in self.fitted.iter().zip(numbers(row)) {
                    let is_kept = keep_known
                        && matches!(number, Field::Number(value) if self.keeps_spelling(fields[field], value, to_parquet));
                    if !is_kept {
                        fields[field] = number;
                    }
                }
                table.fields(fields.into_iter())?;
                row += 1;
            }
        }
        for records in self.totals() {
            table.fields(records.typed(&records.texts()))?;
        }
        table.end()
    }
}
