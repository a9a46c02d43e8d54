//! A fitted model, and its predictions.

use lr_core::faer::{Accum, MatMut};
use lr_core::{Axis, Factored};
use lr_io::Labels;
use lr_linalg::multiply_into;

use crate::Table;
use crate::pattern::Pattern;

/// A low-rank estimate of a matrix, with the ids of its rows and columns.
///
/// Positions count from 0; [`Labels::position`] finds one from an id. Methods that take a position
/// panic if it is out of range.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) factors: Factored,
    pub(crate) rows: Labels,
    pub(crate) columns: Labels,
    /// The number of known cells in each row, and in each column.
    pub(crate) counts: [Vec<f64>; 2],
    pub(crate) fallback: Fallback,
}

/// Estimates for a cell of whose row or column, or both, nothing is known.
#[derive(Clone, Debug)]
pub(crate) struct Fallback {
    /// For each row, at an unknown column.
    pub by_row: Vec<f64>,
    /// For each column, at an unknown row.
    pub by_column: Vec<f64>,
    pub overall: f64,
}

impl Model {
    pub(crate) fn new(
        table: &Table,
        pattern: &Pattern,
        factors: Factored,
        fallback: Fallback,
    ) -> Self {
        let counts = [Axis::Rows, Axis::Columns]
            .map(|axis| pattern.counts(axis).iter().map(|&count| count as f64).collect());
        Self {
            factors,
            rows: table.rows.as_ref().clone(),
            columns: table.columns.as_ref().clone(),
            counts,
            fallback,
        }
    }

    /// The estimate in the data's own units, as `u·vᵀ`. Offsets are extra columns.
    pub fn factors(&self) -> &Factored {
        &self.factors
    }

    /// The ids of the rows.
    pub fn rows(&self) -> &Labels {
        &self.rows
    }

    /// The ids of the columns.
    pub fn columns(&self) -> &Labels {
        &self.columns
    }

    /// The row and the column, each `None` if the fit saw no cell of it.
    fn seen(&self, row: Option<usize>, column: Option<usize>) -> (Option<usize>, Option<usize>) {
        (row.filter(|&i| self.counts[0][i] > 0.0), column.filter(|&j| self.counts[1][j] > 0.0))
    }

    /// Whether the estimate of this cell rests on offsets alone, as its row or column is `None`
    /// or held no known cell.
    pub fn is_fallback(
        &self,
        row: impl Into<Option<usize>>,
        column: impl Into<Option<usize>>,
    ) -> bool {
        !matches!(self.seen(row.into(), column.into()), (Some(_), Some(_)))
    }

    /// The estimate of one cell. `None` stands for a row or column that the model does not have.
    pub fn predict(&self, row: impl Into<Option<usize>>, column: impl Into<Option<usize>>) -> f64 {
        match self.seen(row.into(), column.into()) {
            (Some(i), Some(j)) => self.factors.at(i, j),
            (Some(i), None) => self.fallback.by_row[i],
            (None, Some(j)) => self.fallback.by_column[j],
            (None, None) => self.fallback.overall,
        }
    }

    /// Writes the estimates of a whole row to `out`, which has one place per column.
    pub fn predict_row(&self, row: usize, out: &mut [f64]) {
        let (u, count) = (self.factors.u.as_ref().subrows(row, 1), out.len());
        let column = MatMut::from_column_major_slice_mut(out, count, 1);
        multiply_into(column, Accum::Replace, 1.0, self.factors.v.as_ref(), u.transpose());
        for (j, estimate) in out.iter_mut().enumerate().filter(|&(j, _)| self.is_fallback(row, j)) {
            *estimate = self.predict(row, j);
        }
    }
}
