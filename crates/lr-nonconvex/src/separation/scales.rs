//! The spread of the residuals, overall and by line, which sets the width of the loss.

use std::ops::Range;

use lr_core::{Axis, Factored};
use lr_linalg::{LANES, Panel, Rng, vector};
use rayon::prelude::*;

use super::cells::{Cells, Side};
use super::crowding::MEDIAN_RATIO;

pub(super) const AXES: [Axis; 2] = [Axis::Rows, Axis::Columns];
/// Cells behind the overall spread. They fix it to about 1%.
const SAMPLE: usize = 1 << 14;
/// Fewer of them than this are not worth handing to another thread.
const TASK_CELLS: usize = 1 << 11;
/// The most cells behind the spread of one line.
pub(super) const LINE_SAMPLE: usize = 512;
/// The standard deviation of Gaussian noise over its median size.
pub(super) const GAUSSIAN: f64 = 1.4826;
/// The width of the loss, in spreads. Cauchy's loss is then 87% as efficient as least squares on
/// Gaussian noise; a wider one lets one-sided outliers hold the fit away from the truth.
const WIDTH: f64 = 1.5;
/// The width while the spread falls and the outliers are far off. It weighs the inliers evenly:
/// a narrow loss favours the cells that already fit, which slows the fall to a crawl.
const RELAXED_WIDTH: f64 = 6.0;
/// The spread is falling if a half sweep takes it below this share of its lowest so far.
const FALLING: f64 = 0.95;
/// Outliers at these distances, in spreads, would pull on a fit under the relaxed loss...
const NEAR: Range<f64> = 5.0..50.0;
/// ...so it is not relaxed at all once they are this share of the cells.
const CROWDED: f64 = 0.06;
/// Gaussian noise leaves one cell in 370 beyond this many spreads.
const FAR: f64 = 3.0;
/// A line whose mean weight is below this share of the highest may fit worse than the rest.
const SUSPECT: f64 = 0.5;
/// Residuals below this share of the data are rounding errors.
const ROUNDING: f64 = 1e-14;

/// The widths of the loss. A line that fits worse than the rest gets its own: the common one would
/// call all its cells outliers, and so freeze it where it stands.
#[derive(Clone)]
pub(super) struct Scales {
    sample: Vec<(usize, usize, f64)>,
    /// Known cells in each row and column.
    pub counts: [Vec<usize>; 2],
    /// Known cells in all.
    pub known: usize,
    /// The median size of the cells that are not zero.
    pub typical: f64,
    /// Whether cells that hold zero count towards the spread. At first they do not: where they
    /// are most cells, the zero matrix would pass for an exact fit.
    pub count_zeros: bool,
    /// The standard deviation of the inliers' residuals.
    pub spread: f64,
    lowest: f64,
    /// Whether most known cells hold zero.
    pub mostly_zero: bool,
    /// The width that most lines share.
    pub width: f64,
    /// A line's own width, as a multiple of its median residual.
    pub slack: f64,
    /// Multiplies every width.
    pub narrowing: f64,
    /// Whether the median residual may be an outlier's, so that the lower quartile bounds the spread.
    pub doubts_median: bool,
    /// The share of the cells that lie far out, as of the last measure.
    pub far_share: f64,
    /// The squared width for each row and column.
    pub widths: [Vec<f64>; 2],
    /// The rows and columns that may fit worse than the rest.
    pub suspects: [Vec<bool>; 2],
}

/// The value that `share` of `sizes` lie below, or 0 if there are none.
pub(super) fn quantile(sizes: &mut [f64], share: f64) -> f64 {
    let Some(last) = sizes.len().checked_sub(1) else { return 0.0 };
    let index = ((sizes.len() as f64 * share) as usize).min(last);
    // Sizes have no sign, so they sort as their bits do.
    *sizes.select_nth_unstable_by_key(index, |size| size.to_bits()).1
}

/// Row `i` of `a` times row `j` of `b`, summed lane by lane so that no term waits for the last.
#[inline]
fn row_dot((a, i): (&Panel, usize), (b, j): (&Panel, usize)) -> f64 {
    let [a, b] = [(a, i), (b, j)].map(|(x, row)| &x.padded()[row * x.stride()..][..x.stride()]);
    let mut sums = [0.0; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        sums = std::array::from_fn(|k| sums[k] + a[k] * b[k]);
    }
    let [a, b, c, d, e, f, g, h] = sums;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

impl Scales {
    pub fn new(cells: &dyn Cells, rng: &mut Rng) -> Self {
        let (sample, counts) = (cells.sample(SAMPLE, rng), AXES.map(|axis| cells.counts(axis)));
        let mut sizes: Vec<f64> = sample.iter().map(|cell| cell.2.abs()).collect();
        sizes.retain(|&size| size > 0.0);
        let typical = if sizes.is_empty() { 1.0 } else { quantile(&mut sizes, 0.5) };
        Self {
            mostly_zero: 2 * sizes.len() < sample.len(),
            width: 0.0,
            sample,
            known: counts[0].iter().sum(),
            typical,
            count_zeros: false,
            spread: 0.0,
            lowest: f64::INFINITY,
            slack: WIDTH * GAUSSIAN,
            narrowing: 1.0,
            doubts_median: false,
            far_share: 0.0,
            widths: [0, 1].map(|side| vec![0.0; counts[side].len()]),
            suspects: [0, 1].map(|side| vec![false; counts[side].len()]),
            counts,
        }
    }

    /// The degrees of freedom of a matrix of this rank, per known cell.
    pub fn freedom(&self, rank: usize) -> f64 {
        let used = |counts: &[usize]| counts.iter().filter(|&&count| count > 0).count();
        let lines = used(&self.counts[0]) + used(&self.counts[1]);
        (rank * lines.saturating_sub(rank)) as f64 / self.known.max(1) as f64
    }

    /// The sizes of the residuals of `x` in the sample.
    pub fn sampled_sizes(&self, x: &Factored) -> Vec<f64> {
        let size =
            |&(i, j, value): &(usize, usize, f64)| (value - row_dot((&x.u, i), (&x.v, j))).abs();
        let mut sizes: Vec<f64> =
            self.sample.par_iter().with_min_len(TASK_CELLS).map(size).collect();
        let mut cells = self.sample.iter();
        sizes.retain(|_| cells.next().is_some_and(|cell| self.count_zeros || cell.2 != 0.0));
        sizes
    }

    /// Measures the residuals of `x`, and sets the widths from them.
    pub fn measure(&mut self, cells: &dyn Cells, x: &Factored) {
        let mut sizes = self.sampled_sizes(x);
        // A fit draws residuals towards zero. Looking this far past the median undoes that.
        let freedom = self.freedom(x.width()).min(1.0);
        let mut median = quantile(&mut sizes, 0.5 + freedom / 4.0);
        if self.doubts_median {
            median = median.min(MEDIAN_RATIO * quantile(&mut sizes, 0.25 + 0.75 * freedom));
        }
        self.spread = (GAUSSIAN * median).max(ROUNDING * self.typical);
        let near = NEAR.start * self.spread..NEAR.end * self.spread;
        let near = sizes.iter().filter(|&size| near.contains(size)).count();
        let room = (1.0 - near as f64 / (CROWDED * sizes.len() as f64)).max(0.0);
        let relaxation =
            if x.width() > 0 && self.spread < FALLING * self.lowest { room } else { 0.0 };
        self.lowest = self.lowest.min(self.spread);
        let far = sizes.iter().filter(|&&size| size > FAR * self.spread).count();
        self.far_share = far as f64 / sizes.len().max(1) as f64;
        self.width = self.narrowing * (WIDTH + relaxation * (RELAXED_WIDTH - WIDTH)) * self.spread;
        let common = self.width;
        // Among zeros, a line is judged by the cells where its fit is not zero.
        let least_fit = if self.mostly_zero { common } else { 0.0 };
        self.widths = [0, 1].map(|side| {
            let view = Side::new(AXES[side], x, &self.widths);
            let width = |(line, &suspect): (usize, &bool)| {
                if !suspect {
                    return common * common;
                }
                let count = self.counts[side][line];
                let mut sizes =
                    line_residuals(cells, view, line, count.div_ceil(LINE_SAMPLE), least_fit);
                // A line can fit as many cells as it has unknowns, whatever they hold.
                let share = 0.5 + 0.5 * x.width() as f64 / count as f64;
                (self.narrowing * self.slack * quantile(&mut sizes, share))
                    .max(common)
                    .powi(2)
                    .min(f64::MAX)
            };
            self.suspects[side].par_iter().enumerate().with_min_len(16).map(width).collect()
        });
    }

    /// Marks the lines of one side to be measured singly, given their total weights.
    pub fn note_weights(&mut self, side: usize, totals: &[f64]) {
        let least = if self.mostly_zero { f64::INFINITY } else { SUSPECT / self.width.powi(2) };
        let lines = totals.iter().zip(&self.counts[side]);
        self.suspects[side] = lines.map(|(&total, &count)| total < least * count as f64).collect();
    }

    /// The greatest width of any line.
    pub fn widest(&self) -> f64 {
        vector::max_abs(&self.widths[0]).max(vector::max_abs(&self.widths[1])).sqrt()
    }

    /// The squared length of each column of one side's `factor`, with each row discounted as the
    /// loss discounts its line.
    pub fn discounted_squares(&self, side: usize, factor: &Panel) -> Vec<f64> {
        let mut sums = vec![0.0; factor.ncols()];
        for (line, width) in self.widths[side].iter().enumerate() {
            let share = self.width * self.width / width;
            sums.iter_mut().zip(factor.row(line)).for_each(|(sum, x)| *sum += share * x * x);
        }
        sums
    }
}

/// The sizes of every `stride`-th residual in a line, where the fit reaches `least_fit`.
pub(super) fn line_residuals(
    cells: &dyn Cells,
    side: Side<'_>,
    line: usize,
    stride: usize,
    least_fit: f64,
) -> Vec<f64> {
    let mut sizes = Vec::with_capacity(LINE_SAMPLE.min(side.other.nrows()));
    cells.visit(side.axis, line, stride, &mut |position, value| {
        let fit = row_dot((side.own, line), (side.other, position));
        if fit.abs() >= least_fit {
            sizes.push((value - fit).abs());
        }
    });
    sizes
}
