//! Per-cell weights, as an operator under which the weighted loss is the plain one.

use std::sync::{Arc, OnceLock};

use lr_linalg::{LinearMap, Panel, vector};

use crate::{Axis, Mask, Operator, SparseMatrix};

/// The operator `√wᵢⱼ·Xᵢⱼ` on a mask. With the data `√w·M`, the squared loss is `½ Σ w·(X − M)²`.
#[derive(Debug)]
pub(crate) struct Weights {
    mask: Arc<Mask>,
    by_row: Vec<f64>,
    by_column: OnceLock<Vec<f64>>,
    roots: Vec<f64>,
}

impl Weights {
    /// One positive weight per cell of the mask, in row order.
    pub fn new(mask: Arc<Mask>, by_row: Vec<f64>) -> Self {
        let roots = by_row.iter().map(|weight| weight.sqrt()).collect();
        Self { mask, by_row, by_column: OnceLock::new(), roots }
    }

    /// The weights line by line along `axis`.
    pub fn along(&self, axis: Axis) -> &[f64] {
        self.mask.along(axis, &self.by_row, &self.by_column)
    }

    /// `√w·values`
    pub fn times_roots(&self, values: &[f64]) -> Vec<f64> {
        values.iter().zip(&self.roots).map(|(value, root)| value * root).collect()
    }
}

impl Operator for Weights {
    fn shape(&self) -> (usize, usize) {
        self.mask.shape()
    }

    fn count(&self) -> usize {
        self.by_row.len()
    }

    fn measure(&self, u: &Panel, v: &Panel, out: &mut [f64]) {
        self.mask.measure(u, v, out);
        out.iter_mut().zip(&self.roots).for_each(|(cell, root)| *cell *= root);
    }

    fn adjoint<'a>(&'a self, z: &'a [f64]) -> Box<dyn LinearMap + 'a> {
        Box::new(SparseMatrix::new(&self.mask, self.times_roots(z)))
    }

    fn squared_norm(&self) -> Option<f64> {
        Some(vector::max_abs(&self.by_row))
    }
}
