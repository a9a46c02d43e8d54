//! Whether a fit that settled on noise can be believed. Outliers that are too many for it pass for
//! noise, but they leave residuals of two sizes in every row and every column, which no noise does.

use lr_core::Factored;

use super::cells::{Cells, Side};
use super::scales::{AXES, GAUSSIAN, LINE_SAMPLE, Scales, line_residuals, quantile};
use super::{OUTLIER, private};

/// The lines of each side that are looked at.
const LINES: usize = 64;
/// The quartiles of fewer residuals than this say nothing.
const TELLING: usize = 16;
/// The upper quartile of the residuals' sizes over the lower is 3.6 for Gaussian noise, and 5.8 even
/// for Cauchy's. Above this, a quarter of the cells or more are outliers.
const CROWDED: f64 = 6.5;
/// Above this, which is past Laplace's 4.8, they may be: a signal taken for noise hides the gap.
const BLURRED: f64 = 5.2;
/// Their median over the lower quartile is 2.1 and 2.4. Above this it is not among the inliers.
pub(super) const MEDIAN_RATIO: f64 = 3.0;
/// A crowded fit that leaves this share of a typical cell has not found the inliers.
const UNEXPLAINED: f64 = 0.6;
/// A line is lost if it fits less than this share of the cells that it cannot fit by choice.
const LEAST_SUPPORT: f64 = 0.25;

/// The residuals of a fit, where a quarter or more of the cells are scattered outliers.
pub(super) struct Crowding {
    median_ratio: f64,
}

impl Crowding {
    /// `None` if the outliers are fewer, or if it is only some lines that are noisier than others.
    pub fn of(cells: &dyn Cells, x: &Factored, scales: &Scales) -> Option<Self> {
        let of_side = |side: usize| {
            let (view, counts) = (Side::new(AXES[side], x, &scales.widths), &scales.counts[side]);
            let lines = (0..counts.len()).step_by(counts.len().div_ceil(LINES).max(1));
            let (mut medians, mut uppers): (Vec<f64>, Vec<f64>) = lines
                .filter(|&line| counts[line] >= TELLING)
                .map(|line| {
                    let stride = counts[line].div_ceil(LINE_SAMPLE);
                    let mut sizes = line_residuals(cells, view, line, stride, 0.0);
                    let [lower, median, upper] =
                        [0.25, 0.5, 0.75].map(|at| quantile(&mut sizes, at));
                    let lower = lower.max(f64::EPSILON * scales.typical);
                    (median / lower, upper / lower)
                })
                .unzip();
            (!uppers.is_empty()).then(|| (quantile(&mut medians, 0.5), quantile(&mut uppers, 0.5)))
        };
        let (rows, columns) = (of_side(0)?, of_side(1)?);
        let least = if explains_little(scales) { BLURRED } else { CROWDED };
        let is_crowded = !scales.mostly_zero && rows.1.min(columns.1) > least;
        is_crowded.then_some(Self { median_ratio: rows.0.min(columns.0) })
    }

    /// Whether the outliers were too many for the fit on the whole.
    pub fn has_overrun(&self, x: &Factored, scales: &Scales) -> bool {
        // A spread that doubts the median is already that of the inliers.
        (self.median_ratio > MEDIAN_RATIO && !scales.doubts_median)
            || explains_little(scales)
            || private::find(x, scales.spread).is_some()
    }
}

fn explains_little(scales: &Scales) -> bool {
    scales.spread > UNEXPLAINED * GAUSSIAN * scales.typical
}

/// The number of rows, and of columns, whose own outliers are too many.
pub(super) fn lost_lines(cells: &dyn Cells, x: &Factored, scales: &Scales) -> [usize; 2] {
    [0, 1].map(|side| {
        let (view, rank) = (Side::new(AXES[side], x, &scales.widths), x.width() as f64);
        let is_lost = |&line: &usize| {
            let sizes = line_residuals(cells, view, line, 1, 0.0);
            let support = sizes.iter().filter(|&&size| size <= OUTLIER * scales.spread).count();
            (support as f64 - rank) < LEAST_SUPPORT * (sizes.len() as f64 - rank)
                && support < sizes.len()
        };
        (0..scales.counts[side].len())
            .filter(|&line| scales.suspects[side][line])
            .filter(is_lost)
            .count()
    })
}
