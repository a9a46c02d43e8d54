//! What the solver asks of its data, whichever way that is stored.

use lr_core::{Axis, Factored};
use lr_linalg::{Panel, Rng, Systems};

/// The current fit, as the lines along one axis see it.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub axis: Axis,
    /// The factor with one row per line.
    pub own: &'a Panel,
    /// The factor with one row per position in a line.
    pub other: &'a Panel,
    /// The squared width of the loss in each line. A cell takes the wider of its two lines.
    pub own_widths: &'a [f64],
    /// The same for the lines that cross these.
    pub other_widths: &'a [f64],
}

/// The weight of Cauchy's loss, `1/(c² + e²)`, for a squared `width`.
#[inline(always)]
pub(super) fn weight(residual: f64, width: f64) -> f64 {
    1.0 / (width + residual * residual)
}

/// The weight, and the residual times that.
#[inline(always)]
pub(super) fn weighted_residual(residual: f64, width: f64) -> (f64, f64) {
    let weight = weight(residual, width);
    (weight, weight * residual)
}

/// The slope of the loss in units of its width, `c·e/(c² + e²)`. It is small for an outlier.
#[inline(always)]
pub(super) fn score(residual: f64, width: f64) -> f64 {
    residual * weight(residual, width) * width.sqrt()
}

/// Known cells, by line.
pub(super) trait Cells: Send + Sync {
    /// The number of known cells in each line.
    fn counts(&self, axis: Axis) -> Vec<usize>;

    /// The `(row, column, value)` of about `most` random known cells, or of all of them.
    fn sample(&self, most: usize, rng: &mut Rng) -> Vec<(usize, usize, f64)>;

    /// Shows `visit` the position and value of about every `stride`-th known cell of a line.
    fn visit(&self, axis: Axis, line: usize, stride: usize, visit: &mut dyn FnMut(usize, f64));

    /// The change in `own` that solves each line's weighted ridge regression, and each line's
    /// total weight.
    fn regress(&self, side: Side<'_>, ridges: &[f64]) -> (Panel, Vec<f64>);

    /// The matrix of scores times `x`, and each line's sum of squared scores.
    fn multiply_scores(&self, side: Side<'_>, x: &Panel) -> (Panel, Vec<f64>);
}

/// Adds the ridge to normal equations in the residuals, and solves them for the change in `own`.
pub(super) fn solve_changes(systems: &mut Systems, lines: &[usize], own: &Panel, ridges: &[f64]) {
    let pulls: Vec<f64> = ridges.iter().map(|ridge| -ridge).collect();
    systems.add_ridge(ridges.iter().copied());
    systems.add_rows(lines, &pulls, own);
    systems.solve();
}

impl<'a> Side<'a> {
    /// `widths` holds those of the rows, then of the columns.
    pub fn new(axis: Axis, x: &'a Factored, widths: &'a [Vec<f64>; 2]) -> Self {
        let (own, other) = axis.first((&x.u, &x.v));
        let (own_widths, other_widths) = axis.first((&widths[0][..], &widths[1][..]));
        Self { axis, own, other, own_widths, other_widths }
    }
}
