//! The cells that a robust model takes for outliers.

use std::hint::select_unpredictable;
use std::ops::Range;

use lr_core::faer::{Mat, MatRef};
use lr_io::{Output, TableWriter, Value};
use lr_linalg::{product, vectorized};
use rayon::prelude::*;

use super::cells::{Cells, Observed};
use crate::{Error, Model};

/// What a robust model adds to a plain one.
#[derive(Clone, Debug)]
pub(crate) struct Screen {
    /// For each column, the misfit above which a cell is an outlier.
    pub thresholds: Vec<f64>,
    /// Whether a transformed row is cleaned, rather than only filled.
    pub cleans: bool,
}

/// A fit is exact to this share of a cell's own size, however much larger than the rest it is.
const RELATIVE: f64 = 1e-6;

impl Screen {
    /// `value − estimate` at an outlier, and otherwise 0.
    #[inline]
    pub fn sparse(&self, column: usize, value: f64, estimate: f64) -> f64 {
        sparse(self.thresholds[column], value, estimate)
    }
}

#[inline(always)]
fn sparse(threshold: f64, value: f64, estimate: f64) -> f64 {
    let misfit = value - estimate;
    zero_unless((misfit.abs() > threshold) & (misfit.abs() > RELATIVE * estimate.abs()), misfit)
}

/// As bits, since a choice between floats becomes a branch, which outliers defeat.
#[inline(always)]
fn zero_unless(condition: bool, value: f64) -> f64 {
    f64::from_bits(select_unpredictable(condition, value.to_bits(), 0))
}

/// A cell's count as an outlier, and its squared misfit otherwise. A missing cell has neither.
#[inline(always)]
fn tally(threshold: f64, value: f64, estimate: f64, per_unit: f64) -> (usize, f64) {
    let sparse = sparse(threshold, value, estimate);
    let square = ((value - estimate - sparse) * per_unit).powi(2);
    (usize::from(sparse != 0.0), zero_unless(!value.is_nan(), square))
}

/// The sums of [`tally`] over a matrix, given with one column for each of its rows.
fn tally_dense(
    thresholds: &[f64],
    values: MatRef<'_, f64>,
    estimates: &Mat<f64>,
    per_unit: f64,
) -> (usize, f64) {
    let gathered = (values.row_stride() != 1).then(|| values.to_owned());
    let (values, cols) = (gathered.as_ref().map_or(values, Mat::as_ref), thresholds.len());
    let (mut outliers, mut squares) = (0, vec![0.0; cols]);
    vectorized(
        #[inline(always)]
        || {
            for (i, row) in values.col_iter().enumerate() {
                let row = row.try_as_col_major().expect("it lies together").as_slice();
                let cells = row.iter().zip(estimates.col_as_slice(i)).zip(thresholds);
                for (sum, ((&value, &estimate), &threshold)) in squares.iter_mut().zip(cells) {
                    let (count, square) = tally(threshold, value, estimate, per_unit);
                    (outliers, *sum) = (outliers + count, *sum + square);
                }
            }
        },
    );
    (outliers, squares.iter().sum())
}

impl Model {
    /// Whether the model comes from a robust fit, and so can tell outliers.
    pub fn is_robust(&self) -> bool {
        self.screen.is_some()
    }

    /// Whether the model comes from [`rpca`](crate::rpca), which replaces known cells too.
    pub fn cleans_rows(&self) -> bool {
        self.screen.as_ref().is_some_and(|screen| screen.cleans)
    }

    /// The number of outliers, and the root mean square misfit of the other cells.
    pub(super) fn census(
        &self,
        screen: &Screen,
        cells: Cells,
        known: usize,
        unit: f64,
    ) -> (usize, f64) {
        let per_unit = unit.recip();
        let (x, thresholds) = (&self.factors, &screen.thresholds);
        let of_block = |rows: Range<usize>| {
            if let Cells::Dense(matrix) = cells {
                let estimates =
                    product(x.v.as_ref(), x.u.as_ref().get(rows.clone(), ..).transpose());
                return tally_dense(
                    thresholds,
                    matrix.get(rows, ..).transpose(),
                    &estimates,
                    per_unit,
                );
            }
            let mut sums = (0, 0.0);
            cells.for_each(rows, |i, j, value| {
                let (count, square) = tally(thresholds[j], value, x.at(i, j), per_unit);
                sums = (sums.0 + count, sums.1 + square);
            });
            sums
        };
        let blocks: Vec<(usize, f64)> = cells.blocks().into_par_iter().map(of_block).collect();
        let outliers = blocks.iter().map(|block| block.0).sum();
        let squares: f64 = blocks.iter().map(|block| block.1).sum();
        (outliers, unit * (squares / (known - outliers).max(1) as f64).sqrt())
    }
}

/// The sparse part: what a robust model leaves of its data at the outliers.
#[derive(Clone, Copy, Debug)]
pub struct Sparse<'a> {
    model: &'a Model,
    screen: &'a Screen,
    data: &'a Observed<'a>,
    /// For each column of the data, the model's. `None` if they are the same.
    columns: Option<&'a [Option<usize>]>,
}

impl Model {
    /// The sparse part of `data`, which this model was fitted to. Only a robust model has one.
    pub fn sparse<'a>(&'a self, data: &'a Observed<'a>) -> Result<Sparse<'a>, Error> {
        self.sparse_of(data, None)
    }

    pub(crate) fn sparse_of<'a>(
        &'a self,
        data: &'a Observed<'a>,
        columns: Option<&'a [Option<usize>]>,
    ) -> Result<Sparse<'a>, Error> {
        let Some(screen) = &self.screen else {
            return Err(Error::Settings(
                "only a robust model tells outliers; fit it with `lr rpca` or --loss robust".into(),
            ));
        };
        let (rows, cols) = (self.rows.len(), columns.map_or(self.columns.len(), <[_]>::len));
        if data.cells.shape() != (rows, cols) {
            return Err(Error::Mismatch(format!(
                "the model is of {rows} × {cols} cells, and the data is not"
            )));
        }
        Ok(Sparse { model: self, screen, data, columns })
    }
}

impl Sparse<'_> {
    /// Shows `visit` the column, value and estimate of each outlier in a row.
    pub fn outliers(&self, row: usize, mut visit: impl FnMut(usize, f64, f64)) {
        self.data.cells.for_each(row..row + 1, |_, column, value| {
            let fitted = self.columns.map_or(Some(column), |columns| columns[column]);
            let Some(j) = self.model.seen(None, fitted).1 else { return };
            let estimate = self.model.factors.at(row, j);
            if self.screen.sparse(j, value, estimate) != 0.0 {
                visit(column, value, estimate);
            }
        });
    }

    /// The number of outliers.
    pub fn count(&self) -> usize {
        let of_row = |row| {
            let mut count = 0;
            self.outliers(row, |_, _, _| count += 1);
            count
        };
        (0..self.data.rows.len()).into_par_iter().map(of_row).sum()
    }

    /// Writes a row to `out`: value less estimate at an outlier, and 0 in every other cell.
    pub fn row(&self, row: usize, out: &mut [f64]) {
        out.fill(0.0);
        self.outliers(row, |column, value, estimate| out[column] = value - estimate);
    }

    /// Writes a line for each outlier: `row`, `column`, `value` and `estimate`.
    pub fn write(&self, output: &mut Output) -> Result<(), Error> {
        let mut table = TableWriter::new(output, &["row", "column", "value", "estimate"])?;
        let mut found = Vec::new();
        for (i, row) in self.data.rows.iter().enumerate() {
            self.outliers(i, |j, value, estimate| found.push((j, value, estimate)));
            for (j, value, estimate) in found.drain(..) {
                let column = self.data.columns.id(j);
                table.row([
                    Value::Text(&row),
                    Value::Text(&column),
                    Value::Number(value),
                    Value::Number(estimate),
                ])?;
            }
        }
        Ok(table.finish()?)
    }
}
