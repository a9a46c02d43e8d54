//! The duality gap of `F(X) = f(X) + λ‖X‖*`: a proof of how near any `X` is to the minimum.

use lr_linalg::{Svd, spectral_norm_bound, vector};

use crate::{Error, Factored, Problem};

/// What is proved about a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Certificate {
    /// `F(X)`
    pub objective: f64,
    /// An upper bound on `(F(X) − min F) / F(X)`.
    pub gap: f64,
    /// `‖∇f(X)‖₂`, which at the minimum is at most `λ`.
    pub gradient_norm: f64,
}

/// The relative duality gap at `x`, for `lambda > 0`.
///
/// `‖∇f‖₂` is found to a relative `accuracy` and rounded up by as much, so a gap much below
/// `accuracy` cannot be shown. A tenth of the gap that you want is a good choice.
pub fn certify(
    problem: &Problem,
    x: &Svd,
    lambda: f64,
    accuracy: f64,
    seed: u64,
) -> Result<Certificate, Error> {
    certify_to(problem, x, lambda, &|_| accuracy, seed)
}

/// Like [`certify`], but quicker on a point far from the minimum, whose gap it may overstate by a
/// quarter. For a solver's stopping test.
pub fn certify_roughly(
    problem: &Problem,
    x: &Svd,
    lambda: f64,
    accuracy: f64,
    seed: u64,
) -> Result<Certificate, Error> {
    certify_to(problem, x, lambda, &|norm| accuracy.max(0.25 * (1.0 - lambda / norm)), seed)
}

fn certify_to(
    problem: &Problem,
    x: &Svd,
    lambda: f64,
    accuracy: &dyn Fn(f64) -> f64,
    seed: u64,
) -> Result<Certificate, Error> {
    let measured = problem.measure(&Factored::from_svd(x));
    let (value, slopes) = problem.value_and_slopes(measured.clone());
    let gradient_norm = spectral_norm_bound(&*problem.operator.adjoint(&slopes), accuracy, seed)?;
    let penalty = lambda * x.s.iter().sum::<f64>();
    let objective = value + penalty;
    // The slopes, shrunk until ‖𝒜*(z)‖₂ ≤ λ, are a feasible point z of the dual.
    let shrink = (lambda / gradient_norm).min(1.0);
    let conjugates =
        slopes.iter().zip(problem.data).map(|(&z, &y)| problem.loss.conjugate(shrink * z, y));
    let gap = match conjugates.sum::<Option<f64>>() {
        Some(conjugate) => objective + conjugate,
        // By convexity, and as f ≥ 0 keeps the minimiser within ‖X‖* ≤ F / λ.
        None => {
            vector::dot(&slopes, &measured)
                + penalty
                + objective * (gradient_norm / lambda - 1.0).max(0.0)
        }
    };
    let gap = if objective > 0.0 { (gap / objective).clamp(0.0, 1.0) } else { 0.0 };
    Ok(Certificate { objective, gap, gradient_norm })
}
