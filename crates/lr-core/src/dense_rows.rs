//! The kernel of dense sensing: passes over a matrix with one long row per measurement.

use lr_linalg::vector::{self, GROUP};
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
        self.sum_over_tasks(0, &mut vec![(); z.len()], &|first, slots, sum| {
            for index in (first..first + slots.len()).filter(|&index| z[index] != 0.0) {
                vector::combine(sum, 1.0, z[index], self.row(index));
            }
        })
    }

    /// Writes `A·x` to `measured`, and returns `Aᵀz` for `zᵢ = slope(i, measuredᵢ)`. Each group of
    /// rows is added from the cache while the next is read.
    pub fn apply_both(
        &self,
        x: &[f64],
        slope: &(dyn Fn(usize, f64) -> f64 + Sync),
        measured: &mut [f64],
    ) -> Vec<f64> {
        self.sum_over_tasks(0, measured, &|first, measured, sum| {
            let mut earlier = ([self.row(first); GROUP], [0.0; GROUP]);
            for (start, out) in (first..).step_by(GROUP).zip(measured.chunks_mut(GROUP)) {
                // A short group repeats its last row, with no weight.
                let rows = std::array::from_fn(|k| self.row(start + k.min(out.len() - 1)));
                let dots = vector::dots_and_add((rows, x), earlier, sum);
                out.copy_from_slice(&dots[..out.len()]);
                let weight = |k| out.get(k).map_or(0.0, |&dot| slope(start + k, dot));
                earlier = (rows, std::array::from_fn(weight));
            }
            for (row, weight) in earlier.0.into_iter().zip(earlier.1) {
                vector::combine(sum, 1.0, weight, row);
            }
        })
    }

    /// Adds up what `task(first row, slots, sum)` makes of each run of rows, given one slot per row
    /// from `first` on. The order of the sum depends on the size alone.
    fn sum_over_tasks<T: Send>(
        &self,
        first: usize,
        slots: &mut [T],
        task: &(impl Fn(usize, &mut [T], &mut [f64]) + Sync),
    ) -> Vec<f64> {
        if slots.len() < 2 * self.rows_per_task() {
            let mut sum = vec![0.0; self.length];
            task(first, slots, &mut sum);
            return sum;
        }
        let half = slots.len() / 2;
        let (early, late) = slots.split_at_mut(half);
        let (mut sum, rest) = rayon::join(
            || self.sum_over_tasks(first, early, task),
            || self.sum_over_tasks(first + half, late, task),
        );
        vector::combine(&mut sum, 1.0, 1.0, &rest);
        sum
    }
}
