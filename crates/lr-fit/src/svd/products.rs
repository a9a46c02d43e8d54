//! Products of a stored matrix with one or two vectors. They read it as it lies, so it is never
//! transposed, and the vectors take a fraction of the cache that a `Panel` would.

use std::array::from_fn;
use std::ops::Range;

use lr_core::faer::MatRef;
use lr_core::{Axis, Entries};
use lr_linalg::vector::{self, GROUP};
use lr_linalg::{Lines, split_mut};
use rayon::prelude::*;

/// `B` vectors, side by side.
pub(super) type Block<const B: usize> = [[f64; B]];

/// The least cells in a task.
const TASK_CELLS: usize = 1 << 14;
/// A task that sums into its own vectors takes at least this many cells for each of their places.
const CELLS_PER_PLACE: usize = 16;
const MOST_TASKS: usize = 16;
/// A sparse cell takes as long as this many dense ones.
const SPARSE_CELL_COST: usize = 8;
/// The stored rows give `AᵀA·x` in one pass, which is worth vectors up to this much longer.
const LONGER: f64 = 1.25;

/// `A`: a matrix or its transpose, whichever makes `AᵀA` cheaper.
#[derive(Clone, Copy)]
pub(super) struct Operator<'a> {
    cells: Cells<'a>,
    pub is_transposed: bool,
}

#[derive(Clone, Copy)]
enum Cells<'a> {
    /// `A`, whose rows are contiguous.
    Dense(MatRef<'a, f64>),
    /// The rows of the matrix.
    Sparse(Sparse<'a>),
}

impl<'a> Operator<'a> {
    /// `None` unless the rows or the columns are contiguous.
    pub fn dense(matrix: MatRef<'a, f64>) -> Option<Self> {
        let is_transposed = matrix.col_stride() != 1;
        let rows = if is_transposed { matrix.transpose() } else { matrix };
        (rows.col_stride() == 1).then_some(Self { cells: Cells::Dense(rows), is_transposed })
    }

    pub fn sparse(entries: &'a Entries) -> Self {
        let (rows, values) = (entries.mask().lines(Axis::Rows), entries.values());
        let is_transposed = rows.span() as f64 > LONGER * rows.count() as f64;
        Self { cells: Cells::Sparse(Sparse { rows, values }), is_transposed }
    }

    pub fn shape(self) -> (usize, usize) {
        match self.cells {
            Cells::Dense(rows) => rows.shape(),
            Cells::Sparse(Sparse { rows, .. }) if self.is_transposed => (rows.span(), rows.count()),
            Cells::Sparse(Sparse { rows, .. }) => (rows.count(), rows.span()),
        }
    }

    /// The time of a product, in sparse cells.
    pub fn cost(self) -> usize {
        match self.cells {
            Cells::Dense(rows) => rows.nrows() * rows.ncols() / SPARSE_CELL_COST,
            Cells::Sparse(sparse) => sparse.values.len(),
        }
    }

    /// Returns `AᵀA·x`, and leaves `A·x` in `left`.
    pub fn apply_both<const B: usize>(
        self,
        x: &Block<B>,
        left: &mut Vec<[f64; B]>,
    ) -> Vec<[f64; B]> {
        match self.cells {
            Cells::Sparse(sparse) if self.is_transposed => {
                *left = sparse.apply_transpose(x);
                sparse.apply(left)
            }
            Cells::Sparse(sparse) => {
                left.resize(sparse.rows.count(), [0.0; B]);
                sparse.apply_both(x, left)
            }
            Cells::Dense(rows) => {
                left.resize(rows.nrows(), [0.0; B]);
                let tasks = task_count(self.cost(), x.len());
                let bounds: Vec<_> = (0..=tasks).map(|task| rows.nrows() * task / tasks).collect();
                let x = from_fn(|k| x.iter().map(|place| place[k]).collect());
                total(
                    cut(left, &bounds).map(|(some, left)| dense_both(rows.get(some, ..), &x, left)),
                )
            }
        }
    }
}

/// [`Operator::apply_both`] in one pass: each group of rows is added while the next is read.
fn dense_both<const B: usize>(
    rows: MatRef<'_, f64>,
    x: &[Vec<f64>; B],
    left: &mut Block<B>,
) -> Vec<[f64; B]> {
    let row = |i: usize| {
        let row = rows.row(i.min(rows.nrows() - 1));
        row.try_as_row_major().expect("the stride was checked").as_slice()
    };
    let mut sums: [_; B] = from_fn(|_| vec![0.0; rows.ncols()]);
    let (mut earlier, mut weights) = ([row(0); GROUP], [[0.0; GROUP]; B]);
    // Rows past the last repeat it, with no weight.
    for first in (0..rows.nrows() + GROUP).step_by(GROUP) {
        let group = from_fn(|r| row(first + r));
        for (k, weights) in weights.iter_mut().enumerate() {
            let dots = vector::dots_and_add((group, &x[k]), (earlier, *weights), &mut sums[k]);
            *weights = [0.0; GROUP];
            for (r, left) in left.iter_mut().skip(first).take(GROUP).enumerate() {
                (left[k], weights[r]) = (dots[r], dots[r]);
            }
        }
        earlier = group;
    }
    interleave(from_fn(|k| &sums[k][..]))
}

#[derive(Clone, Copy)]
struct Sparse<'a> {
    rows: &'a Lines,
    values: &'a [f64],
}

impl Sparse<'_> {
    fn apply<const B: usize>(self, x: &Block<B>) -> Vec<[f64; B]> {
        let mut out = vec![[0.0; B]; self.rows.count()];
        cut(&mut out, &self.task_bounds(1)).for_each(|(rows, out)| {
            for row in self.rows.visit(rows.clone()) {
                out[row - rows.start] = self.row_times(row, x);
            }
        });
        out
    }

    fn apply_transpose<const B: usize>(self, x: &Block<B>) -> Vec<[f64; B]> {
        total(self.task_bounds(self.rows.span()).par_windows(2).map(|ends| {
            let mut sums = vec![[0.0; B]; self.rows.span()];
            self.rows.visit(ends[0]..ends[1]).for_each(|row| self.add_row(row, x[row], &mut sums));
            sums
        }))
    }

    fn apply_both<const B: usize>(self, x: &Block<B>, left: &mut Block<B>) -> Vec<[f64; B]> {
        total(cut(left, &self.task_bounds(x.len())).map(|(rows, left)| {
            let mut sums = vec![[0.0; B]; x.len()];
            for row in self.rows.visit(rows.clone()) {
                let weight = self.row_times(row, x);
                left[row - rows.start] = weight;
                self.add_row(row, weight, &mut sums);
            }
            sums
        }))
    }

    /// The first row of each task, and then the number of rows.
    fn task_bounds(self, places: usize) -> Vec<usize> {
        let bounds = self.rows.bounds();
        let (blocks, tasks) = (bounds.len() - 1, task_count(self.values.len(), places));
        (0..=tasks).map(|task| bounds[blocks * task / tasks]).collect()
    }

    #[inline(always)]
    fn row_times<const B: usize>(self, row: usize, x: &Block<B>) -> [f64; B] {
        let (picks, last_picks) = self.rows.line(row).as_chunks::<4>();
        let (values, last_values) = self.values[self.rows.cells(row)].as_chunks::<4>();
        // Several sums hide the latency of an addition.
        let mut sums = [[0.0; B]; 4];
        for (picks, values) in picks.iter().zip(values) {
            for chain in 0..4 {
                sums[chain] = add(sums[chain], values[chain], x[picks[chain] as usize]);
            }
        }
        let sum = add(add(sums[0], 1.0, sums[1]), 1.0, add(sums[2], 1.0, sums[3]));
        last_picks.iter().zip(last_values).fold(sum, |sum, (&j, &v)| add(sum, v, x[j as usize]))
    }

    #[inline(always)]
    fn add_row<const B: usize>(self, row: usize, weight: [f64; B], sums: &mut Block<B>) {
        for (&j, &value) in self.rows.line(row).iter().zip(&self.values[self.rows.cells(row)]) {
            sums[j as usize] = add(sums[j as usize], value, weight);
        }
    }
}

/// How many tasks share `cells`, if each sums into its own `places`.
fn task_count(cells: usize, places: usize) -> usize {
    let tasks = (cells / (CELLS_PER_PLACE * places)).clamp(2, MOST_TASKS).min(cells / TASK_CELLS);
    1 << tasks.max(1).ilog2()
}

/// The rows between each two bounds, with their part of `block`.
fn cut<'a, const B: usize>(
    block: &'a mut Block<B>,
    bounds: &'a [usize],
) -> impl ParallelIterator<Item = (Range<usize>, &'a mut Block<B>)> {
    bounds.par_windows(2).map(|ends| ends[0]..ends[1]).zip(split_mut(block, bounds.iter().copied()))
}

/// The sum of the parts, in their order.
fn total<const B: usize>(parts: impl ParallelIterator<Item = Vec<[f64; B]>>) -> Vec<[f64; B]> {
    let plus = |mut total: Vec<[f64; B]>, part: Vec<[f64; B]>| {
        vector::combine(total.as_flattened_mut(), 1.0, 1.0, part.as_flattened());
        total
    };
    parts.collect::<Vec<_>>().into_iter().reduce(plus).expect("there is a task")
}

#[inline(always)]
fn add<const B: usize>(sum: [f64; B], factor: f64, term: [f64; B]) -> [f64; B] {
    from_fn(|k| sum[k] + factor * term[k])
}

pub(super) fn interleave<const B: usize>(vectors: [&[f64]; B]) -> Vec<[f64; B]> {
    (0..vectors[0].len()).map(|i| vectors.map(|vector| vector[i])).collect()
}
