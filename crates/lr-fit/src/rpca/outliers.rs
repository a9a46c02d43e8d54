//! The cells that a robust model takes for outliers.

use std::hint::select_unpredictable;

use lr_io::{Output, TableWriter, Value};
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
        let misfit = value - estimate;
        let threshold = self.thresholds[column].max(RELATIVE * estimate.abs());
        // As bits, since a choice between floats becomes a branch, which outliers defeat.
        f64::from_bits(select_unpredictable(misfit.abs() > threshold, misfit.to_bits(), 0))
    }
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
        let of_block = |rows| {
            cells.compare(
                &self.factors,
                rows,
                (0, 0.0),
                |(outliers, squares), j, value, estimate| {
                    let sparse = screen.sparse(j, value, estimate);
                    let square = ((value - estimate - sparse) * per_unit).powi(2);
                    (outliers + usize::from(sparse != 0.0), squares + square)
                },
            )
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
