//! The kernel of dense sensing: passes over a matrix with one long row per measurement.

use lr_linalg::vector;
use rayon::prelude::*;

/// Values per task: enough to outweigh handing the task to another thread.
const LEAST_TASK: usize = 1 << 16;
/// Rows per task: enough to outweigh clearing and adding the task's own sum.
const LEAST_ROWS: usize = 64;

/// A row-major matrix `A`. Each pass reads it once.
#[derive(Clone, Debug)]
pub(crate) struct DenseRows {
    pub values: Vec<f64>,
    pub length: usize,
}

impl DenseRows {
    pub fn count(&self) -> usize {
        self.values.len() / self.length
    }

    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.length..][..self.length]
    }

    fn rows_per_task(&self) -> usize {
        (LEAST_TASK / self.length).max(LEAST_ROWS)
    }

    /// `out = A·x`
    pub fn apply(&self, x: &[f64], out: &mut [f64]) {
        assert_eq!(out.len(), self.count());
        let rows = out.par_iter_mut().zip(self.values.par_chunks(self.length));
        rows.with_min_len(self.rows_per_task()).for_each(|(out, row)| *out = vector::dot(row, x));
    }

    /// `Aᵀz`
    pub fn apply_transpose(&self, z: &[f64]) -> Vec<f64> {
        self.weighted_sum(0, &mut vec![(); z.len()], &|index, _| z[index])
    }

    /// Writes `A·x` to `measured`, and returns `Aᵀz` for `zᵢ = slope(i, measuredᵢ)`. Each row is
    /// added while it is still in the cache.
    pub fn apply_both(
        &self,
        x: &[f64],
        slope: &(dyn Fn(usize, f64) -> f64 + Sync),
        measured: &mut [f64],
    ) -> Vec<f64> {
        self.weighted_sum(0, measured, &|index, measured| {
            *measured = vector::dot(self.row(index), x);
            slope(index, *measured)
        })
    }

    /// `Σ weight(i, slotᵢ)·rowᵢ`, with one slot per row from `first` on. The order of the sum
    /// depends on the size alone.
    fn weighted_sum<T: Send>(
        &self,
        first: usize,
        slots: &mut [T],
        weight: &(impl Fn(usize, &mut T) -> f64 + Sync),
    ) -> Vec<f64> {
        if slots.len() >= 2 * self.rows_per_task() {
            let half = slots.len() / 2;
            let (early, late) = slots.split_at_mut(half);
            let (mut sum, rest) = rayon::join(
                || self.weighted_sum(first, early, weight),
                || self.weighted_sum(first + half, late, weight),
            );
            vector::combine(&mut sum, 1.0, 1.0, &rest);
            return sum;
        }
        let mut sum = vec![0.0; self.length];
        for (index, slot) in (first..).zip(slots) {
            let weight = weight(index, slot);
            if weight != 0.0 {
                vector::combine(&mut sum, 1.0, weight, self.row(index));
            }
        }
        sum
    }
}
