//! Products of a large dense matrix with at most eight vectors.
//!
//! These are bound by memory. A general product packs the large matrix first, which reads it
//! twice; here each entry is read once, where it lies, and `AᵀA·x` takes a single pass.

use faer::MatRef;
use rayon::prelude::*;

use crate::Panel;
use crate::simd::{Isa, LANES, Lane};

/// Entries per task, at least.
const TASK: usize = 1 << 16;
/// A task that sums over its rows has its own result, so it takes at least this many.
const SUMMED_ROWS: usize = 128;
const MOST_TASKS: usize = 64;

/// A matrix whose rows are contiguous.
#[derive(Clone, Copy)]
pub(crate) struct Contiguous<'a>(MatRef<'a, f64>);

/// Eight rows. Past the last row of a task, they repeat it.
type Band<'a> = [&'a [f64]; LANES];

impl<'a> Contiguous<'a> {
    pub fn new(matrix: MatRef<'a, f64>) -> Option<Self> {
        (matrix.col_stride() == 1 && matrix.nrows() > 0).then_some(Self(matrix))
    }

    fn band(self, first: usize) -> Band<'a> {
        std::array::from_fn(|r| {
            let row = self.0.row((first + r).min(self.0.nrows() - 1));
            row.try_as_row_major().expect("the stride was checked").as_slice()
        })
    }

    fn task_rows(self, least: usize) -> usize {
        let rows = self.0.nrows();
        let tasks = (rows * self.0.ncols() / TASK).min(rows / least).clamp(1, MOST_TASKS);
        rows.div_ceil(1 << tasks.ilog2()).next_multiple_of(LANES)
    }

    /// `A·x`
    pub fn times(self, x: &Panel) -> Panel {
        let (mut out, rows) = (Panel::zeros(self.0.nrows(), x.ncols()), self.task_rows(LANES));
        out.lanes_mut().par_chunks_mut(rows).enumerate().for_each(|(task, out)| {
            dispatch!(|isa| for (number, out) in out.chunks_mut(LANES).enumerate() {
                let sums = gather(isa, self.band(task * rows + number * LANES), x.lanes());
                out.iter_mut().zip(sums).for_each(|(out, sum)| *out = isa.store(sum));
            });
        });
        out
    }

    /// `Aᵀ·x`, or with `normal`, `AᵀA·x`.
    pub fn transpose_times(self, x: &Panel, normal: bool) -> Panel {
        let (count, rows) = (self.0.nrows(), self.task_rows(SUMMED_ROWS));
        let task = |start: usize| {
            let mut out = Panel::zeros(self.0.ncols(), x.ncols());
            dispatch!(|isa| for first in (start..count.min(start + rows)).step_by(LANES) {
                let band = self.band(first);
                let mut weights =
                    if normal { gather(isa, band, x.lanes()) } else { [isa.zero(); LANES] };
                for (row, weight) in (first..).zip(&mut weights) {
                    if row >= count {
                        *weight = isa.zero();
                    } else if !normal {
                        *weight = isa.load(&x.lanes()[row]);
                    }
                }
                scatter(isa, band, self.band(first + LANES), weights, out.lanes_mut());
            });
            out
        };
        add_halves(&(0..count).step_by(rows).collect::<Vec<_>>(), &task)
    }
}

/// The sum of the tasks' results, in an order that only their number decides.
pub(crate) fn add_halves(starts: &[usize], task: &(dyn Fn(usize) -> Panel + Sync)) -> Panel {
    if let [start] = starts {
        return task(*start);
    }
    let (first, second) = starts.split_at(starts.len() / 2);
    let (mut sum, rest) = rayon::join(|| add_halves(first, task), || add_halves(second, task));
    sum.combine(1.0, 1.0, &rest);
    sum
}

/// Rows of a length that the compiler knows, so that the loops need no bounds checks.
#[inline(always)]
fn cut(mut band: Band<'_>, length: usize) -> Band<'_> {
    for row in &mut band {
        *row = &row[..length];
    }
    band
}

/// `Σⱼ band[r][j]·x[j]` for each row `r`.
#[inline(always)]
fn gather<S: Isa>(isa: S, band: Band<'_>, x: &[Lane]) -> [S::V; LANES] {
    let band = cut(band, x.len());
    let mut sums = [isa.zero(); LANES];
    for (j, lane) in x.iter().enumerate() {
        for (sum, row) in sums.iter_mut().zip(band) {
            *sum = isa.fma(isa.splat(row[j]), isa.load(lane), *sum);
        }
    }
    sums
}

/// `out[j] += Σᵣ band[r][j]·weights[r]`. The band is in the cache by now, so the `next` is
/// fetched meanwhile.
#[inline(always)]
fn scatter<S: Isa>(
    isa: S,
    band: Band<'_>,
    next: Band<'_>,
    weights: [S::V; LANES],
    out: &mut [Lane],
) {
    let band = cut(band, out.len());
    for (j, lane) in out.iter_mut().enumerate() {
        isa.prefetch(&next[j % LANES][j]);
        let mut sum = isa.load(lane);
        for (&weight, row) in weights.iter().zip(band) {
            sum = isa.fma(isa.splat(row[j]), weight, sum);
        }
        *lane = isa.store(sum);
    }
}
