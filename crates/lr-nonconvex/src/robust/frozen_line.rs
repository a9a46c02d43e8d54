//! On a mask, one row or column can freeze while the rest of the fit becomes exact.

use lr_core::{Factored, median_size};
use lr_linalg::{Panel, stream, vector};

use super::form::{Form, ratio};
use super::problem::RobustProblem;

/// A cell is matched if its misfit, relative to a typical cell, is within this many tolerances.
const MATCHED: f64 = 1e3;
/// Products that agree to this share differ only by rounding.
const ROUNDING: f64 = 1e-12;

/// Whether the measurements are cells and most are matched, but some line misses cells and matches
/// no more than its `rank` unknowns could match in any data.
pub(super) fn has_frozen_line(
    problem: &RobustProblem,
    measured: &[f64],
    rank: usize,
    tolerance: f64,
) -> bool {
    let (misfits, level) = (problem.residuals(measured), MATCHED * tolerance * problem.typical);
    // In noisy data the misfits that ℓ1 leaves at zero are few, and the median is not among them.
    if median_size(&misfits) > level {
        return false;
    }
    let Some(weights) = cell_weights(problem) else { return false };
    // 𝒜*(z) holds 1 in each chosen cell for z = 1/weight, so its line sums count them.
    let count = |matched: bool| {
        let is_chosen = |misfit: &f64| (misfit.abs() <= level) == matched;
        let unit = |(misfit, weight)| ratio(f64::from(is_chosen(misfit)), weight);
        let z: Vec<f64> = misfits.iter().zip(weights.iter().copied()).map(unit).collect();
        let sums = problem.form.pull_back(&*problem.operator.adjoint(&z), 1.0, &ones(problem));
        [sums.u, sums.v].map(|side| (0..side.nrows()).map(move |line| side.row(line)[0].round()))
    };
    let mut lines = count(false).into_iter().flatten().zip(count(true).into_iter().flatten());
    lines.any(|(missed, matched)| missed > 0.0 && matched <= rank as f64)
}

/// The factor on each measurement, if each reads a single cell. Only then does a random `X` have
/// `𝒜(X)² = 𝒜(X∘X)·𝒜(1)`.
fn cell_weights(problem: &RobustProblem) -> Option<Vec<f64>> {
    let x = Form::Rectangular.gaussian(problem.operator.shape(), 1, &mut stream(0, 7));
    let square = |side: &Panel| Panel::from_fn(side.nrows(), 1, |i, _| side.row(i)[0].powi(2));
    let squared = Factored { u: square(&x.u), v: square(&x.v) };
    let [plain, squares, weights] = [x, squared, ones(problem)].map(|x| problem.measure(&x));
    let slack = ROUNDING * vector::max_abs(&plain).powi(2);
    let reads_one_cell = |k: usize| (plain[k].powi(2) - squares[k] * weights[k]).abs() <= slack;
    (0..weights.len()).all(reads_one_cell).then_some(weights)
}

/// The matrix with 1 in every cell.
fn ones(problem: &RobustProblem) -> Factored {
    let (rows, cols) = problem.operator.shape();
    Factored { u: Panel::from_fn(rows, 1, |_, _| 1.0), v: Panel::from_fn(cols, 1, |_, _| 1.0) }
}
