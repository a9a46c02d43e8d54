//! The known cells of a matrix.

use std::sync::{Arc, OnceLock};

use faer::MatRef;
use lr_linalg::{Panel, Regression};

use crate::{Axis, Duplicates, Error, Mask, Operator, Problem, SparseMatrix, Squared, Triplets};

/// A mask with a finite value in each cell. A stored zero is a measurement like any other.
#[derive(Clone, Debug)]
pub struct Entries {
    mask: Arc<Mask>,
    by_row: Vec<f64>,
    by_column: OnceLock<Vec<f64>>,
}

impl Entries {
    /// The cells of a `nrows × ncols` matrix, given in any order.
    pub fn from_triplets(
        nrows: usize,
        ncols: usize,
        triplets: Triplets,
        duplicates: Duplicates,
    ) -> Result<Self, Error> {
        let (lines, by_row) = triplets.into_rows((nrows, ncols), duplicates)?;
        Ok(Self { mask: Arc::new(Mask::new(lines)), by_row, by_column: OnceLock::new() })
    }

    /// The cells of `matrix` that are not NaN.
    pub fn from_dense(matrix: MatRef<'_, f64>) -> Result<Self, Error> {
        let mut triplets = Triplets::default();
        for (i, row) in matrix.row_iter().enumerate() {
            for (j, &value) in row.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
                triplets.push(i as u32, j as u32, value);
            }
        }
        Self::from_triplets(matrix.nrows(), matrix.ncols(), triplets, Duplicates::Refuse)
    }

    /// The same mask, shared, with the finite values `change(row, column, value)`.
    #[must_use]
    pub fn map(&self, mut change: impl FnMut(usize, usize, f64) -> f64) -> Self {
        let mut by_row = Vec::with_capacity(self.len());
        for i in 0..self.shape().0 {
            let (columns, values) = self.row(i);
            by_row.extend(
                columns.iter().zip(values).map(|(&j, &value)| change(i, j as usize, value)),
            );
        }
        Self { mask: Arc::clone(&self.mask), by_row, by_column: OnceLock::new() }
    }

    /// The cells of the transposed matrix.
    #[must_use]
    pub fn transposed(&self) -> Self {
        let (lines, by_row) = self.mask.columns_with(|cell| self.by_row[cell]);
        Self { mask: Arc::new(Mask::new(lines)), by_row, by_column: OnceLock::new() }
    }

    /// Which cells are known.
    pub fn mask(&self) -> &Mask {
        &self.mask
    }

    /// Rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.mask.shape()
    }

    /// The number of known cells.
    pub fn len(&self) -> usize {
        self.by_row.len()
    }

    /// Whether no cell is known.
    pub fn is_empty(&self) -> bool {
        self.by_row.is_empty()
    }

    /// The values in row order, which is the order in which the mask measures.
    pub fn values(&self) -> &[f64] {
        &self.by_row
    }

    /// The values line by line along `axis`.
    pub fn values_along(&self, axis: Axis) -> &[f64] {
        if axis == Axis::Rows {
            &self.by_row
        } else {
            self.mask.cached_by_column(&self.by_row, &self.by_column)
        }
    }

    /// The known columns of row `i`, rising, and their values.
    pub fn row(&self, i: usize) -> (&[u32], &[f64]) {
        let lines = self.mask.lines(Axis::Rows);
        (lines.line(i), &self.by_row[lines.cells(i)])
    }

    /// Every `(row, column, value)`, in row order.
    pub fn iter(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        self.mask.iter().zip(&self.by_row).map(|((i, j), &value)| (i, j, value))
    }

    /// The matrix with zeros in the other cells.
    pub fn matrix(&self) -> SparseMatrix<'_> {
        SparseMatrix::new(&self.mask, self.values())
    }

    /// Completion under the squared loss: `f(X) = ½ Σ_Ω (X − M)²`.
    pub fn problem(&self) -> Problem<'_> {
        Problem { operator: self.mask(), data: &self.by_row, loss: &Squared }
    }

    /// The regression of each line along `axis` on the other side's factor.
    pub fn regression<'a>(&'a self, axis: Axis, design: &'a Panel) -> Regression<'a> {
        Regression {
            lines: self.mask.lines(axis),
            targets: self.values_along(axis),
            weights: None,
            design,
        }
    }
}
