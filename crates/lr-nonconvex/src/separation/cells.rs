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
    /// The width of the loss in each line. A cell takes the wider of its two lines.
    pub own_widths: &'a [f64],
    /// The same for the lines that cross these.
    pub other_widths: &'a [f64],
}

/// Known cells, by line.
pub(super) trait Cells: Send + Sync {
    /// The number of known cells in each row, and in each column.
    fn counts(&self) -> [Vec<usize>; 2];

    /// The `(row, column, value)` of about `most` random known cells, or of all of them.
    fn sample(&self, most: usize, rng: &mut Rng) -> Vec<(usize, usize, f64)>;

    /// Fills the empty `cells` with the position and value of about every `stride`-th known cell of a line.
    fn gather(&self, axis: Axis, line: usize, stride: usize, cells: &mut Vec<(usize, f64)>);

    /// The change in `own` that solves each line's weighted ridge regression, and each line's
    /// total weight. A residual `e` at the width `c` has Cauchy's weight, `1/(c² + e²)`.
    fn regress(&self, side: Side<'_>, ridges: &[f64]) -> (Panel, Vec<f64>);

    /// The matrix of scores times `x`, and each line's sum of squared scores. A score is the slope
    /// of the loss in units of its width, `c·e/(c² + e²)`, which is small for an outlier.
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
