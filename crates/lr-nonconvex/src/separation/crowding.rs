//! Whether a fit that settled on noise can be believed. Outliers that are too many for it pass for
//! noise, but they leave residuals of two sizes in every row and every column, which no noise does.

use lr_core::Factored;

use super::cells::Cells;
use super::private;
use super::residuals::{LineReader, count_within, padded_row, quantile};
use super::scales::{AXES, FAR, GAUSSIAN, LINE_SAMPLE, Scales};

/// The lines of each side that are looked at.
const LINES: usize = 64;
/// The quartiles of a line need this many residuals beyond the rank.
const TELLING: usize = 4;
/// The upper quartile of the residuals' sizes over the lower is 3.6 for Gaussian noise, and 5.8 even
/// for Cauchy's. Above this, a quarter of the cells or more are outliers.
const CROWDED: f64 = 6.5;
/// Above this, which is past Laplace's 4.8, they may be: a signal taken for noise hides the gap.
const BLURRED: f64 = 5.2;
/// A fit that leaves this share of a typical cell may have taken its signal for noise.
const UNEXPLAINED: f64 = 0.6;
/// A crowded fit must match this share of the cells that it cannot choose to match...
const FEWEST_INLIERS: f64 = 0.4;
/// ...and its noise must leave it a relative error below this, or the second if it explains little.
const LARGE_ERROR: [f64; 2] = [0.25, 0.1];
/// Outliers stand apart from the noise if most of them lie beyond this many times its reach. In the
/// tail of Cauchy's noise, half lie beyond twice.
const APART: f64 = 2.5;
/// Outliers thin out by less than this factor from one range beyond the noise to the next. The
/// tail of Cauchy's noise does so by 3.
const FLAT: f64 = 1.4;
/// The share of the cells that noise and the errors of a fit put just beyond its reach.
const STRAYS: f64 = 0.01;

/// Whether a quarter or more of the cells are scattered outliers. They are not if it is only some
/// lines that are noisier than others.
pub(super) fn is_crowded(cells: &dyn Cells, x: &Factored, scales: &Scales) -> bool {
    let least = if explains_little(x, scales) { BLURRED } else { CROWDED };
    let is_crowded_along = |side: usize| {
        let ((own, other), counts) = (AXES[side].first((&x.u, &x.v)), &scales.counts[side]);
        let mut reader = LineReader::default();
        let ratio = |line: usize| {
            let (stride, row) = (counts[line].div_ceil(LINE_SAMPLE), padded_row(own, line));
            let sizes = reader.read(cells, (AXES[side], line), stride, (row, other), 0.0);
            let chosen = 0.5 * x.width() as f64 / counts[line] as f64;
            let [lower, upper] = [0.25, 0.75].map(|at| quantile(sizes, at + (1.0 - at) * chosen));
            upper / lower.max(f64::EPSILON * scales.typical)
        };
        let lines = (0..counts.len()).step_by(counts.len().div_ceil(LINES).max(1));
        let telling = lines.filter(|&line| counts[line] >= x.width() + TELLING);
        quantile(&mut telling.map(ratio).collect::<Vec<_>>(), 0.5) > least
    };
    !scales.mostly_zero && is_crowded_along(0) && is_crowded_along(1)
}

/// What lies beyond the noise of a fit.
#[derive(Clone, Copy)]
pub(super) struct Tail {
    /// The standard deviation of the inliers.
    pub noise: f64,
    /// Whether it is outliers of their own kind, and not just the noise's larger values.
    pub stands_apart: bool,
    /// Whether the noise ends where they begin, as Gaussian noise does.
    pub is_sharp: bool,
}

impl Tail {
    pub fn of(x: &Factored, scales: &Scales) -> Self {
        let mut sizes = scales.sampled_sizes(x);
        let noise = scales.deviation(&mut sizes, x.width(), true);
        let beyond = |reach: f64| (sizes.len() - count_within(&sizes, reach * FAR * noise)) as f64;
        let [first, second, third] = [1.0, 2.0, 3.0].map(beyond);
        let (near, next) = (first - second, second - third);
        // Gaussian noise has a few cells there too, and counts vary by their roots.
        let excess = near - STRAYS * sizes.len() as f64 - 2.0 * (near + next).sqrt();
        Self {
            noise,
            stands_apart: !scales.mostly_zero && 2.0 * beyond(APART) > first,
            is_sharp: excess < FLAT * next,
        }
    }
}

/// Whether the outliers of a crowded fit were too many for it on the whole.
pub(super) fn has_overrun(x: &Factored, scales: &Scales) -> bool {
    let sizes = scales.sampled_sizes(x);
    let freedom = scales.freedom(x.width());
    let inliers = count_within(&sizes, FAR * scales.spread) as f64 / sizes.len() as f64;
    let (rows, cols) = x.shape();
    let error = scales.spread * (rows as f64 * cols as f64 * freedom / (inliers - freedom)).sqrt();
    inliers < freedom + FEWEST_INLIERS * (1.0 - freedom)
        || error >= LARGE_ERROR[usize::from(explains_little(x, scales))] * x.norm()
        // Under heavy-tailed noise, as in real tables, a column may well need a component of its own.
        || (scales.doubts_median && private::find(x, scales.spread, 1).is_some())
}

fn explains_little(x: &Factored, scales: &Scales) -> bool {
    scales.deviation(&mut scales.sampled_sizes(x), x.width(), false)
        > UNEXPLAINED * GAUSSIAN * scales.typical
}
