//! A dataset written back with its holes filled, or with every cell replaced.

use std::io::Write;

use faer::MatRef;
use rayon::prelude::*;

use super::fields::Dialect;
use super::table::push_row;
use crate::dataset::Cells;
use crate::numpy::array::write_header;
use crate::text::{grid::GridText, records::Records};
use crate::{Dataset, Error, Output, Problem, Separator, Value};
use crate::{error::blame, format::Format, limits};

/// About how many cells a thread spells at a time.
const BLOCK_CELLS: usize = 1 << 14;
/// The most cells held at once for a format that runs down the columns.
const BAND_CELLS: usize = 1 << 25;

/// Puts a row's values in a slice that is as long as a row.
pub(super) type RowSource<'a> = &'a (dyn Fn(usize, &mut [f64]) + Sync);

impl Dataset {
    /// Refuses, before any fitting, what [`write_filled`](Self::write_filled) would refuse: a
    /// result that is too large, or a format that it cannot take.
    pub fn check_filled(&self, output: &Output) -> Result<(), Error> {
        let (nrows, ncols) = self.shape();
        blame(&output.file, || match output.format {
            Format::Npz | Format::Matlab => Err(Problem::content(
                "a filled matrix is written as text, .xlsx, .parquet, .npy or .mtx",
            )),
            Format::Xlsx => {
                let (nrows, ncols) = self.converted_shape();
                limits::check_sheet(nrows as u64, ncols as u64)
            }
            _ => limits::check_dense(nrows as u64, ncols as u64),
        })
    }

    /// Writes every cell: known ones unchanged, and the others from `estimate`, which is given a
    /// row's position and a slice to fill with that whole row. An estimate of NaN leaves its hole.
    pub fn write_filled(
        &self,
        output: &mut Output,
        estimate: impl Fn(usize, &mut [f64]) + Sync,
    ) -> Result<(), Error> {
        self.write_cells(output, &estimate, true)
    }

    /// Like [`write_filled`](Self::write_filled), but known cells are replaced too. A table keeps
    /// its header and text columns, and an estimate of NaN leaves its cell as it is.
    pub fn write_replaced(
        &self,
        output: &mut Output,
        estimate: impl Fn(usize, &mut [f64]) + Sync,
    ) -> Result<(), Error> {
        self.write_cells(output, &estimate, false)
    }

    fn write_cells(
        &self,
        output: &mut Output,
        estimate: RowSource<'_>,
        keep_known: bool,
    ) -> Result<(), Error> {
        self.check_filled(output)?;
        let filled = |row: usize, values: &mut [f64]| {
            estimate(row, values);
            self.restore_known(row, values, keep_known);
        };
        output.attempt(|output| match (output.format, &self.grid_text, &self.cells) {
            (Format::Text(_), Some(grid), Cells::Dense(dense, _)) if grid.origin.is_text() => {
                write_as_typed(output, grid, dense.view(), estimate, keep_known)
            }
            (Format::Text(_), Some(_), _) | (Format::Xlsx | Format::Parquet, _, _) => {
                self.write_converted(output, &filled, keep_known)
            }
            (Format::Text(separator), _, _) => {
                self.write_grid(output, Dialect::new(separator), &filled)
            }
            (Format::MatrixMarket, _, _) => write_matrix_market(output, self.shape(), &filled),
            (Format::Npy | Format::Npz | Format::Matlab, _, _) => {
                write_header(output, "<f8", &<[usize; 2]>::from(self.shape()))?;
                write_rows(output, self.shape(), &filled, |_, values, bytes| {
                    bytes.extend(values.iter().flat_map(|value| value.to_le_bytes()));
                })
            }
        })
    }

    /// Puts back `all` the known cells of a row, or else only those with no estimate.
    fn restore_known(&self, row: usize, values: &mut [f64], all: bool) {
        match &self.cells {
            Cells::Dense(dense, _) => {
                let cells = values.iter_mut().zip(dense.view().row(row).iter());
                cells
                    .filter(|(value, known)| !known.is_nan() && (all || value.is_nan()))
                    .for_each(|(value, known)| *value = *known);
            }
            Cells::Listed(entries, _) => {
                let (columns, known) = entries.row(row);
                for (&column, &known) in columns.iter().zip(known) {
                    if all || values[column as usize].is_nan() {
                        values[column as usize] = known;
                    }
                }
            }
        }
    }

    /// A new text grid, labelled if the ids are text.
    fn write_grid(
        &self,
        output: &mut Output,
        dialect: Dialect,
        filled: RowSource<'_>,
    ) -> Result<(), Problem> {
        let is_labelled = self.rows().is_named();
        if is_labelled {
            // "id" makes this a header on reading, even if every other name is a number.
            let names: Vec<_> = std::iter::once("id".into()).chain(self.columns().iter()).collect();
            let mut header = Vec::new();
            push_row(&mut header, dialect, names.iter().map(|name| Value::Text(name)));
            output.write_all(&header)?;
        }
        write_rows(output, self.shape(), filled, |row, values, bytes| {
            let id = is_labelled.then(|| self.rows().id(row));
            let numbers = values.iter().copied().map(Value::Number);
            push_row(bytes, dialect, id.as_deref().map(Value::Text).into_iter().chain(numbers));
        })
    }
}

/// Spells blocks `0..count` on all threads, a few at a time, and writes them in order.
pub(crate) fn write_blocks(
    output: &mut Output,
    count: usize,
    spell: impl Fn(usize, &mut Vec<u8>) -> Result<(), Problem> + Sync,
) -> Result<(), Problem> {
    let mut buffers = vec![Vec::new(); 8 * rayon::current_num_threads()];
    for first in (0..count).step_by(buffers.len()) {
        buffers.iter_mut().for_each(Vec::clear);
        buffers
            .par_iter_mut()
            .zip(first..count)
            .try_for_each(|(bytes, block)| spell(block, bytes))?;
        buffers.iter().try_for_each(|bytes| output.write_all(bytes))?;
    }
    Ok(())
}

fn write_rows(
    output: &mut Output,
    (nrows, ncols): (usize, usize),
    source: RowSource<'_>,
    spell: impl Fn(usize, &[f64], &mut Vec<u8>) + Sync,
) -> Result<(), Problem> {
    let block_rows = BLOCK_CELLS.div_ceil(ncols);
    write_blocks(output, nrows.div_ceil(block_rows), |block, bytes| {
        let mut values = vec![0.0; ncols];
        for row in (block * block_rows..nrows).take(block_rows) {
            source(row, &mut values);
            spell(row, &values, bytes);
        }
        Ok(())
    })
}

/// Copies the input's text, replacing the holes, and the other cells too unless `keep_known`.
fn write_as_typed(
    output: &mut Output,
    grid: &GridText,
    known: MatRef<'_, f64>,
    estimate: RowSource<'_>,
    keep_known: bool,
) -> Result<(), Problem> {
    let text = grid.text.as_bytes();
    let dialect = Dialect { separator: grid.separator, decimal: grid.decimal };
    let start = grid.pieces.first().map_or(0, |(piece, _)| piece.span.start);
    let end = grid.pieces.last().map_or(0, |(piece, _)| piece.span.end);
    output.write_all(&text[..start])?;
    write_blocks(output, grid.pieces.len(), |block, bytes| {
        let (piece, first_row) = &grid.pieces[block];
        let mut records = Records::within(&grid.text, piece, grid.separator);
        let (mut row, mut copied) = (*first_row, piece.span.start);
        let mut estimates = vec![0.0; known.ncols()];
        while records.advance()? {
            let holes =
                (0..known.ncols()).filter(|&column| !keep_known || known[(row, column)].is_nan());
            for (count, column) in holes.enumerate() {
                if count == 0 {
                    estimate(row, &mut estimates);
                }
                if estimates[column].is_nan() {
                    continue;
                }
                let hole = &records.fields[grid.fitted[column]];
                bytes.extend_from_slice(&text[copied..hole.start]);
                dialect.push_number(bytes, estimates[column]);
                copied = hole.end;
            }
            row += 1;
        }
        bytes.extend_from_slice(&text[copied..piece.span.end]);
        Ok(())
    })?;
    Ok(output.write_all(&text[end..])?)
}

/// An array file lists columns while `filled` gives rows, so it is turned a band at a time.
fn write_matrix_market(
    output: &mut Output,
    (nrows, ncols): (usize, usize),
    filled: RowSource<'_>,
) -> Result<(), Problem> {
    writeln!(output, "%%MatrixMarket matrix array real general\n{nrows} {ncols}")?;
    let dialect = Dialect::new(Separator::Spaces);
    let band_columns = BAND_CELLS.div_ceil(nrows);
    for first in (0..ncols).step_by(band_columns) {
        let width = band_columns.min(ncols - first);
        let mut band = vec![0.0; nrows * width];
        band.par_chunks_mut(width).enumerate().for_each_init(
            || vec![0.0; ncols],
            |values, (row, part)| {
                filled(row, values);
                part.copy_from_slice(&values[first..first + width]);
            },
        );
        let column = |column: usize, values: &mut [f64]| {
            values
                .iter_mut()
                .zip(band[column..].iter().step_by(width))
                .for_each(|(to, from)| *to = *from);
        };
        write_rows(output, (width, nrows), &column, |_, values, bytes| {
            values.iter().for_each(|&value| push_row(bytes, dialect, [Value::Number(value)]));
        })?;
    }
    Ok(())
}
