//! The spread of the residuals, overall and by line, which sets the width of the loss.

use std::ops::Range;

use lr_core::{Axis, Factored};
use lr_linalg::{Panel, Rng, vector, vectorized};
use rayon::prelude::*;

use super::cells::Cells;
use super::residuals::{LineReader, count_within, has_gap, padded_row, quantile, row_dot};
use super::tall::map_blocks;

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
/// The same in median residuals.
pub(super) const SLACK: f64 = WIDTH * GAUSSIAN;
/// The width in a spread that no outliers have raised, where the loss is 92% as efficient...
const INLIERS_WIDTH: f64 = 2.0;
/// ...once that is below this share of a typical cell. Until then the outliers are too near.
const CLEAR: f64 = 0.2;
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
pub(super) const FAR: f64 = 3.0;
/// The inliers' median lies past at least this share of the cells that a fit cannot choose to match.
const LEAST_MIDDLE: f64 = 0.15;
/// The loss is narrower beside the inliers alone, and draws in this many residuals per unknown.
const DRAWN_IN: f64 = 0.4;
/// Steps from the median of all residuals to that of the inliers. Each cuts the excess to a third.
const REFINEMENTS: usize = 3;
/// A line whose mean weight is below this share of the highest may fit worse than the rest.
const SUSPECT: f64 = 0.5;
/// The square of this width is still finite.
const WIDEST: f64 = 1e154;
/// Residuals below this share of the data are rounding errors.
const ROUNDING: f64 = 1e-14;

/// The side that has more lines, and the other.
pub(super) fn longer_first((rows, cols): (usize, usize)) -> [usize; 2] {
    if rows >= cols { [0, 1] } else { [1, 0] }
}

/// The widths of the loss. A line that fits worse than the rest gets its own: the common one would
/// call all its cells outliers, and so freeze it where it stands.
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
    has_zeros: bool,
    /// Whether most known cells hold zero.
    pub mostly_zero: bool,
    /// The width that most lines share.
    pub width: f64,
    /// A line's own width, as a multiple of its median residual.
    pub slack: f64,
    /// Whether outliers are so many that the spread must leave them out.
    pub doubts_median: bool,
    /// The width for each row and column.
    pub widths: [Vec<f64>; 2],
    /// The rows and columns that may fit worse than the rest.
    pub suspects: [Vec<bool>; 2],
}

impl Scales {
    pub fn new(cells: &dyn Cells, rng: &mut Rng) -> Self {
        let (sample, counts) = (cells.sample(SAMPLE, rng), cells.counts());
        let mut sizes: Vec<f64> = sample.iter().map(|cell| cell.2.abs()).collect();
        sizes.retain(|&size| size > 0.0);
        let typical = if sizes.is_empty() { 1.0 } else { quantile(&mut sizes, 0.5) };
        Self {
            mostly_zero: 2 * sizes.len() < sample.len(),
            has_zeros: sizes.len() < sample.len(),
            width: 0.0,
            sample,
            known: counts[0].iter().sum(),
            typical,
            count_zeros: false,
            spread: 0.0,
            lowest: f64::INFINITY,
            slack: SLACK,
            doubts_median: false,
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
        let mut sizes = vec![0.0; self.sample.len()];
        let tasks = sizes.par_chunks_mut(TASK_CELLS).zip(self.sample.par_chunks(TASK_CELLS));
        tasks.for_each(|(sizes, cells)| {
            vectorized(
                #[inline(always)]
                || {
                    for (size, &(i, j, value)) in sizes.iter_mut().zip(cells) {
                        *size = (value - row_dot(padded_row(&x.u, i), padded_row(&x.v, j))).abs();
                    }
                },
            );
        });
        if self.has_zeros && !self.count_zeros {
            let mut cells = self.sample.iter();
            sizes.retain(|_| cells.next().is_some_and(|cell| cell.2 != 0.0));
        }
        sizes
    }

    /// The standard deviation of the inliers among `sizes`, the residuals of a fit of this rank.
    /// Outliers raise it, unless they are `left_out`.
    pub fn deviation(&self, sizes: &mut [f64], rank: usize, left_out: bool) -> f64 {
        let (freedom, count) = (self.freedom(rank).min(1.0), sizes.len().max(1) as f64);
        // A fit draws residuals towards zero. Looking this far past the median undoes that.
        let mut deviation = GAUSSIAN * quantile(sizes, 0.5 + freedom / 4.0);
        for _ in 0..if left_out { REFINEMENTS } else { 0 } {
            // As many outliers hide among the inliers as lie in an equal range beyond them.
            let [inside, twice] =
                [FAR, 2.0 * FAR].map(|reach| count_within(sizes, reach * deviation) as f64 / count);
            let hidden = twice - inside;
            let middle = (inside - hidden) / 2.0 + hidden / (GAUSSIAN * FAR) + freedom * DRAWN_IN;
            let least = freedom + LEAST_MIDDLE * (1.0 - freedom);
            deviation = GAUSSIAN * quantile(sizes, middle.max(least));
        }
        deviation.max(ROUNDING * self.typical)
    }

    /// Measures the residuals of `x`, and sets the widths from them.
    pub fn measure(&mut self, cells: &dyn Cells, x: &Factored) {
        self.measure_sides(cells, x, [true; 2]);
    }

    /// The same, but the lines of a side that is not `wanted` keep their ratios to the common width.
    pub fn measure_sides(&mut self, cells: &dyn Cells, x: &Factored, wanted: [bool; 2]) {
        let before = self.width;
        let mut sizes = self.sampled_sizes(x);
        self.spread = self.deviation(&mut sizes, x.width(), self.doubts_median);
        let within = |spreads: f64| count_within(&sizes, spreads * self.spread);
        let near = within(NEAR.end) - within(NEAR.start);
        let room = (1.0 - near as f64 / (CROWDED * sizes.len() as f64)).max(0.0);
        let relaxation =
            if x.width() > 0 && self.spread < FALLING * self.lowest { room } else { 0.0 };
        self.lowest = self.lowest.min(self.spread);
        let is_clear = self.doubts_median && self.spread < CLEAR * self.typical;
        let least = if is_clear { INLIERS_WIDTH } else { WIDTH };
        self.width = (least + relaxation * (RELAXED_WIDTH - least)) * self.spread;
        let common = self.width;
        // Among zeros, a line is judged by the cells where its fit is not zero.
        let least_fit = if self.mostly_zero { common } else { 0.0 };
        let mut widths = std::mem::take(&mut self.widths);
        for (side, widths) in widths.iter_mut().enumerate() {
            if !wanted[side] {
                let scaled = |width: &mut f64| *width = (*width / before * common).min(WIDEST);
                widths.iter_mut().for_each(scaled);
                continue;
            }
            let (own, other) = AXES[side].first((&x.u, &x.v));
            let width = |reader: &mut LineReader, line: usize| {
                let (count, row) = (self.counts[side][line], padded_row(own, line));
                let stride = count.div_ceil(LINE_SAMPLE).max(1);
                let sizes = reader.read(cells, (AXES[side], line), stride, (row, other), least_fit);
                if self.doubts_median && has_gap(sizes, x.width(), FAR * self.spread) {
                    return common;
                }
                // A line can fit as many cells as it has unknowns, whatever they hold.
                let share = 0.5 + 0.5 * x.width() as f64 / count as f64;
                match count_within(sizes, common / self.slack)
                    > (sizes.len() as f64 * share) as usize
                {
                    true => common,
                    false => (self.slack * quantile(sizes, share)).max(common),
                }
            };
            let height = (8 * TASK_CELLS).div_ceil(other.nrows().clamp(1, LINE_SAMPLE));
            let tasks = widths.par_chunks_mut(height).enumerate();
            tasks.for_each_init(LineReader::default, |reader, (task, widths)| {
                for (line, slot) in (task * height..).zip(widths) {
                    let own = if self.suspects[side][line] { width(reader, line) } else { common };
                    *slot = own.min(WIDEST);
                }
            });
        }
        self.widths = widths;
    }

    /// Marks the lines of one side to be measured singly, given their total weights.
    pub fn note_weights(&mut self, side: usize, totals: &[f64]) {
        let least = if self.mostly_zero { f64::INFINITY } else { SUSPECT / self.width.powi(2) };
        let lines = totals.iter().zip(&self.counts[side]);
        self.suspects[side] = lines.map(|(&total, &count)| total < least * count as f64).collect();
    }

    /// The greatest width of any line.
    pub fn widest(&self) -> f64 {
        vector::max_abs(&self.widths[0]).max(vector::max_abs(&self.widths[1]))
    }

    /// The squared length of each column of one side's `factor`, with each row discounted as the
    /// loss discounts its line.
    pub fn discounted_squares(&self, side: usize, factor: &Panel) -> Vec<f64> {
        let of_block = |lines: Range<usize>| {
            let mut sums = vec![0.0; factor.stride()];
            for line in lines {
                let (share, row) = (self.width / self.widths[side][line], padded_row(factor, line));
                sums.iter_mut().zip(row).for_each(|(sum, x)| *sum += (share * x).powi(2));
            }
            sums
        };
        let blocks = map_blocks(factor, of_block);
        (0..factor.ncols()).map(|a| blocks.iter().map(|sums| sums[a]).sum()).collect()
    }
}
