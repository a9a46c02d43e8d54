//! What Lanczos needs of a stored matrix, and how a dense one gives it.

use std::array::from_fn;

use lr_core::faer::{MatMut, MatRef};
use lr_linalg::vector::{self, GROUP};
use lr_linalg::{LANES, LinearMap, Panel};
use rayon::prelude::*;

use super::basis::total;

/// The least cells in a task.
const TASK_CELLS: usize = 1 << 14;
/// A task that sums into its own vectors takes at least this many cells for each of their places.
const CELLS_PER_PLACE: usize = 64;
const MOST_TASKS: usize = 16;
/// A sparse cell takes as long as this many dense ones, in a product with one vector.
const SPARSE_CELL_COST: usize = 4;

/// The sizes of an [`Operator`].
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// The rows and columns of `A`.
    pub shape: (usize, usize),
    /// The places of a vector: the columns of `A` in any order, perhaps without the empty ones.
    pub places: usize,
    /// The time of a product, in sparse cells.
    pub cost: usize,
}

/// A matrix `A` that multiplies `B` vectors, which lie side by side.
pub(super) trait Operator<const B: usize>: Send + Sync {
    fn extent(&self) -> Extent;

    /// Replaces `x` by `AᵀA·x`, and writes the first vectors of `A·x` to `left`.
    fn apply(&self, x: &mut [[f64; B]], left: Option<MatMut<'_, f64>>);

    /// Moves the first rows of `vectors` from their places to the columns that those stand for.
    fn restore(&self, _vectors: MatMut<'_, f64>) {}
}

/// How many tasks share `cells`, if each sums into its own `places`.
pub(super) fn task_count(cells: usize, places: usize) -> usize {
    let tasks = (cells / (CELLS_PER_PLACE * places.max(1))).clamp(2, MOST_TASKS);
    1 << tasks.min(cells / TASK_CELLS).max(1).ilog2()
}

fn dense_extent(matrix: MatRef<'_, f64>) -> Extent {
    let (rows, cols) = matrix.shape();
    Extent { shape: (rows, cols), places: cols, cost: rows * cols / SPARSE_CELL_COST }
}

impl Operator<LANES> for MatRef<'_, f64> {
    fn extent(&self) -> Extent {
        dense_extent(*self)
    }

    fn apply(&self, x: &mut [[f64; LANES]], left: Option<MatMut<'_, f64>>) {
        let mut right = Panel::zeros(x.len(), LANES);
        right.padded_mut().copy_from_slice(x.as_flattened());
        let image = match left {
            None => self.apply_normal(&right),
            Some(mut left) => {
                let half = LinearMap::apply(self, &right);
                left.copy_from(half.as_ref().subcols(0, left.ncols()));
                self.apply_transpose(&half)
            }
        };
        x.as_flattened_mut().copy_from_slice(image.padded());
    }
}

/// The rows must be contiguous.
impl Operator<1> for MatRef<'_, f64> {
    fn extent(&self) -> Extent {
        dense_extent(*self)
    }

    fn apply(&self, x: &mut [[f64; 1]], left: Option<MatMut<'_, f64>>) {
        let (x, mut half) = (x.as_flattened_mut(), vec![0.0; self.nrows()]);
        let stride = self.nrows().div_ceil(task_count(self.nrows() * x.len(), x.len()));
        let tasks = self.par_row_chunks(stride).zip(half.par_chunks_mut(stride));
        let image = total(tasks.map(|(rows, half)| there_and_back(rows, x, half)));
        x.copy_from_slice(&image);
        if let Some(mut left) = left {
            left.copy_from(MatRef::from_column_major_slice(&half, half.len(), 1));
        }
    }
}

/// `AᵀA·x` in one pass: each group of rows is added while the next is read.
fn there_and_back(rows: MatRef<'_, f64>, x: &[f64], left: &mut [f64]) -> Vec<f64> {
    let row = |i: usize| {
        let row = rows.row(i.min(rows.nrows() - 1));
        row.try_as_row_major().expect("the rows are contiguous").as_slice()
    };
    let (mut sum, mut earlier) = (vec![0.0; x.len()], ([row(0); GROUP], [0.0; GROUP]));
    // Rows past the last repeat it, with no weight.
    for first in (0..rows.nrows() + GROUP).step_by(GROUP) {
        let group = from_fn(|r| row(first + r));
        let dots = vector::dots_and_add((group, x), earlier, &mut sum);
        earlier = (group, [0.0; GROUP]);
        for (r, left) in left.iter_mut().skip(first).take(GROUP).enumerate() {
            (*left, earlier.1[r]) = (dots[r], dots[r]);
        }
    }
    sum
}
