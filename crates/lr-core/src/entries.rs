//! The known cells of a matrix.

use std::sync::{Arc, OnceLock};

use faer::MatRef;
use lr_linalg::{Lines, Panel, Regression};
use rayon::prelude::*;

use crate::weights::Weights;
use crate::{Axis, Duplicates, Error, Mask, Operator, Problem, SparseMatrix, Squared, Triplets};

/// A mask with a finite value in each cell. A stored zero is a measurement like any other.
#[derive(Clone, Debug)]
pub struct Entries {
    mask: Arc<Mask>,
    by_row: Vec<f64>,
    by_column: OnceLock<Vec<f64>>,
    /// The weights, and the values as they measure them: `√w·M`.
    weighted: Option<(Arc<Weights>, Vec<f64>)>,
}

impl Entries {
    fn new(mask: Arc<Mask>, by_row: Vec<f64>, weights: Option<Arc<Weights>>) -> Self {
        let weighted = weights.map(|weights| (Arc::clone(&weights), weights.times_roots(&by_row)));
        Self { mask, by_row, by_column: OnceLock::new(), weighted }
    }

    /// The cells of a `nrows × ncols` matrix, given in any order.
    pub fn from_triplets(
        nrows: usize,
        ncols: usize,
        triplets: Triplets,
        duplicates: Duplicates,
    ) -> Result<Self, Error> {
        let (lines, by_row) = triplets.into_rows((nrows, ncols), duplicates)?;
        Ok(Self::new(Arc::new(Mask::new(lines)), by_row, None))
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

    /// The same cells with one weight each, in row order, which makes the loss `½ Σ w·(X − M)²`.
    /// A cell of weight 2 counts as if it were measured twice.
    pub fn with_weights(self, weights: Vec<f64>) -> Result<Self, Error> {
        if weights.len() != self.len() {
            return Err(Error::Count {
                what: "weights",
                expected: self.len(),
                given: weights.len(),
            });
        }
        let unusable = |weight: f64| weight <= 0.0 || !weight.is_finite();
        if let Some(((row, col), &weight)) =
            self.mask.iter().zip(&weights).find(|cell| unusable(*cell.1))
        {
            return Err(Error::Weight { row, col, weight });
        }
        let weights = Weights::new(Arc::clone(&self.mask), weights);
        Ok(Self::new(self.mask, self.by_row, Some(Arc::new(weights))))
    }

    /// The same mask and weights, shared, with the finite values `change(row, column, value)`.
    #[must_use]
    pub fn map(&self, mut change: impl FnMut(usize, usize, f64) -> f64) -> Self {
        let mut by_row = Vec::with_capacity(self.len());
        for i in 0..self.shape().0 {
            let (columns, values) = self.row(i);
            by_row.extend(
                columns.iter().zip(values).map(|(&j, &value)| change(i, j as usize, value)),
            );
        }
        let weights = self.weighted.as_ref().map(|(weights, _)| Arc::clone(weights));
        Self::new(Arc::clone(&self.mask), by_row, weights)
    }

    /// [`map`](Self::map) on all threads.
    #[must_use]
    pub fn par_map(&self, change: impl Fn(usize, usize, f64) -> f64 + Sync) -> Self {
        let weights = self.weighted.as_ref().map(|(weights, _)| Arc::clone(weights));
        Self::new(Arc::clone(&self.mask), self.par_collect(change), weights)
    }

    /// `item(row, column, value)` for every cell, in row order, on all threads.
    pub fn par_collect<T: Copy + Default + Send>(
        &self,
        item: impl Fn(usize, usize, f64) -> T + Sync,
    ) -> Vec<T> {
        let (lines, mut items) = (self.mask.lines(Axis::Rows), vec![T::default(); self.len()]);
        lines.ranges().zip(lines.split_cells(&mut items)).for_each(|(rows, mut rest)| {
            for i in rows {
                let (columns, values) = self.row(i);
                let own = rest.split_off_mut(..values.len()).expect("each cell has its place");
                for (out, (&j, &value)) in own.iter_mut().zip(columns.iter().zip(values)) {
                    *out = item(i, j as usize, value);
                }
            }
        });
        items
    }

    /// The first row and every `stride`th after it.
    #[must_use]
    pub fn every_nth_row(&self, stride: usize) -> Self {
        let lines = self.mask.lines(Axis::Rows);
        let kept = || (0..lines.count()).step_by(stride).map(|i| lines.cells(i));
        let ends = kept().scan(0, |end, cells| {
            *end += cells.len();
            Some(*end)
        });
        let indices = kept().flat_map(|cells| &lines.indices()[cells]).copied().collect();
        let pattern = Lines::new([0].into_iter().chain(ends).collect(), indices, lines.span());
        let mask = Arc::new(Mask::new(pattern));
        let of = |all: &[f64]| kept().flat_map(|cells| &all[cells]).copied().collect();
        let weights = self.weights().map(|all| Arc::new(Weights::new(Arc::clone(&mask), of(all))));
        Self::new(mask, of(&self.by_row), weights)
    }

    /// The cells of the transposed matrix.
    #[must_use]
    pub fn transposed(&self) -> Self {
        let (lines, by_row) = self.mask.columns_with(|cell| self.by_row[cell]);
        let mask = Arc::new(Mask::new(lines));
        let weights = self.weights_along(Axis::Columns).map(<[f64]>::to_vec);
        let weights = weights.map(|weights| Arc::new(Weights::new(Arc::clone(&mask), weights)));
        Self::new(mask, by_row, weights)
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
        self.mask.along(axis, &self.by_row, &self.by_column)
    }

    /// The weights in row order, if there are any.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights_along(Axis::Rows)
    }

    /// The weights line by line along `axis`, if there are any.
    pub fn weights_along(&self, axis: Axis) -> Option<&[f64]> {
        self.weighted.as_ref().map(|(weights, _)| weights.along(axis))
    }

    /// The mean weight of all the matrix's cells. Without weights, the share that is known.
    pub fn density(&self) -> f64 {
        let (rows, cols) = self.shape();
        let total = self.weights().map_or(self.len() as f64, |weights| weights.iter().sum());
        total / (rows as f64 * cols as f64)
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

    /// Completion under the squared loss: `f(X) = ½ Σ_Ω w·(X − M)²`. With weights, the problem
    /// measures `√w·X` and its data is `√w·M`.
    pub fn problem(&self) -> Problem<'_> {
        match &self.weighted {
            Some((weights, data)) => Problem { operator: &**weights, data, loss: &Squared },
            None => Problem { operator: self.mask(), data: &self.by_row, loss: &Squared },
        }
    }

    /// The regression of each line along `axis` on the other side's factor.
    pub fn regression<'a>(&'a self, axis: Axis, design: &'a Panel) -> Regression<'a> {
        Regression {
            lines: self.mask.lines(axis),
            targets: self.values_along(axis),
            weights: self.weights_along(axis),
            design,
        }
    }
}
