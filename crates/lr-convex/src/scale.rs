//! Sizes that keep the solvers free of units.

use lr_core::{Factored, Problem};
use lr_linalg::{Panel, normal, stream, vector};

/// `‖𝒜(X)‖² / ‖X‖²` for a typical `X`: one of random signs. For a mask it is the share of cells
/// that are known, exactly.
pub(crate) fn typical_gain(problem: &Problem) -> f64 {
    let ((rows, cols), mut rng) = (problem.shape(), stream(0, 0));
    let [u, v] = [rows, cols].map(|side| Panel::from_fn(side, 1, |_, _| normal(&mut rng).signum()));
    let measured = problem.measure(&Factored { u, v });
    let gain = vector::dot(&measured, &measured) / (rows as f64 * cols as f64);
    // The signs can cancel in a tiny operator. Any guess will do, as the steps correct it.
    if gain > 0.0 { gain } else { 1.0 }
}

/// `size / whole`, where nothing out of nothing is 0.
pub(crate) fn relative(size: f64, whole: f64) -> f64 {
    if size == 0.0 { 0.0 } else { size / whole }
}
