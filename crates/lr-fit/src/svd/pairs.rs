//! Products of a sparse matrix with two vectors. They read it by rows alone, so it is never
//! transposed, and the vectors take a quarter of the cache that a `Panel` would.

use lr_core::{Axis, Entries};
use lr_linalg::Lines;
use rayon::prelude::*;

/// The entries of two vectors at one place.
pub(super) type Pair = [f64; 2];

/// The least cells in a task.
const TASK_CELLS: usize = 1 << 14;
/// A task that sums into its own vectors takes at least this many cells for each of their places.
const CELLS_PER_PLACE: usize = 16;
const MOST_TASKS: usize = 16;

/// `A`: the matrix or its transpose, whichever is tall.
#[derive(Clone, Copy)]
pub(super) struct Tall<'a> {
    rows: &'a Lines,
    values: &'a [f64],
}

impl<'a> Tall<'a> {
    pub fn new(entries: &'a Entries) -> Self {
        Self { rows: entries.mask().lines(Axis::Rows), values: entries.values() }
    }

    fn is_transposed(self) -> bool {
        self.rows.count() < self.rows.span()
    }

    /// `A·x`
    pub fn apply(self, x: &[Pair]) -> Vec<Pair> {
        if self.is_transposed() { self.scatter(|row| x[row]) } else { self.gather(x) }
    }

    /// `Aᵀ·x`
    pub fn apply_transpose(self, x: &[Pair]) -> Vec<Pair> {
        if self.is_transposed() { self.gather(x) } else { self.scatter(|row| x[row]) }
    }

    /// `AᵀA·x`
    pub fn apply_normal(self, x: &[Pair]) -> Vec<Pair> {
        match self.is_transposed() {
            true => self.apply_transpose(&self.apply(x)),
            false => self.scatter(|row| self.row_times(row, x)),
        }
    }

    #[inline(always)]
    fn row_times(self, row: usize, x: &[Pair]) -> Pair {
        let (mut sum, mut other) = ([0.0; 2], [0.0; 2]);
        // Two sums in turn hide the latency of an addition.
        for (&j, &value) in self.rows.line(row).iter().zip(&self.values[self.rows.cells(row)]) {
            (sum, other) = (other, add(sum, value, x[j as usize]));
        }
        add(sum, 1.0, other)
    }

    /// The stored matrix times `x`.
    fn gather(self, x: &[Pair]) -> Vec<Pair> {
        let least = (TASK_CELLS * self.rows.count() / self.values.len().max(1)).max(1);
        let rows = (0..self.rows.count()).into_par_iter().with_min_len(least);
        rows.map(|row| self.row_times(row, x)).collect()
    }

    /// The sum of the stored rows, each times `weight(row)`.
    fn scatter(self, weight: impl Fn(usize) -> Pair + Sync) -> Vec<Pair> {
        let (cells, span) = (self.values.len(), self.rows.span());
        let tasks = (cells / (CELLS_PER_PLACE * span)).clamp(2, MOST_TASKS).min(cells / TASK_CELLS);
        let tasks = 1 << tasks.max(1).ilog2();
        let first_row = |task: usize| match task {
            0 => 0,
            _ if task == tasks => self.rows.count(),
            _ => self.rows.locate(cells / tasks * task).0,
        };
        let of_task = |task: usize| {
            let mut sums = vec![[0.0; 2]; span];
            for row in first_row(task)..first_row(task + 1) {
                let (weight, values) = (weight(row), &self.values[self.rows.cells(row)]);
                for (&j, &value) in self.rows.line(row).iter().zip(values) {
                    sums[j as usize] = add(sums[j as usize], value, weight);
                }
            }
            sums
        };
        let parts: Vec<_> = (0..tasks).into_par_iter().map(of_task).collect();
        let total = |mut total: Vec<Pair>, part: Vec<Pair>| {
            total.iter_mut().zip(part).for_each(|(sum, term)| *sum = add(*sum, 1.0, term));
            total
        };
        parts.into_iter().reduce(total).expect("there is a task")
    }
}

#[inline(always)]
fn add(sum: Pair, factor: f64, term: Pair) -> Pair {
    [sum[0] + factor * term[0], sum[1] + factor * term[1]]
}

/// Two vectors, side by side.
pub(super) fn interleave(first: &[f64], second: &[f64]) -> Vec<Pair> {
    first.iter().zip(second).map(|(&a, &b)| [a, b]).collect()
}
