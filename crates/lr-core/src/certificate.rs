//! The duality gap of `F(X) = f(X) + λ‖X‖*`: a proof of how near any `X` is to the minimum.

use faer::concat;
use lr_linalg::{Deflated, LinearMap, Svd, SvdOptions, partial_svd, vector};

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

/// Up to `count` leading triplets of `G⊥ = (I − P_U)·G·(I − P_V)`: the part of a gradient that the
/// row and column spaces of `x` cannot follow. Any with `σ > λ` is a way to lower `F`.
pub fn outside_triplets(
    gradient: &dyn LinearMap,
    x: &Svd,
    count: usize,
    options: &SvdOptions,
) -> Result<Svd, Error> {
    let (rows, cols) = gradient.shape();
    let outside = Deflated { map: gradient, left: x.u.as_ref(), right: x.v.as_ref() };
    Ok(match count.min(rows.min(cols) - x.s.len()) {
        0 => Svd::empty(rows, cols),
        count => partial_svd(&outside, count, options)?,
    })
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
    let measured = problem.measure(&Factored::from_svd(x));
    let (value, slopes) = problem.value_and_slopes(measured.clone());
    let gradient_norm = spectral_norm(&*problem.operator.adjoint(&slopes), x, accuracy, seed)?;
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

/// Near the minimum the gradient has a cluster of singular values at `λ`, on the spaces of `x`.
/// Started from those alone, a search would settle there and miss a larger value outside them, so
/// the outside is searched first, from random vectors.
fn spectral_norm(
    gradient: &dyn LinearMap,
    x: &Svd,
    accuracy: f64,
    seed: u64,
) -> Result<f64, Error> {
    let tolerance = accuracy.max(1e-13);
    let rough = SvdOptions { tolerance: tolerance.max(1e-3), start: None, seed };
    let outside = outside_triplets(gradient, x, 2, &rough)?;
    let start = Svd {
        u: concat![[x.u, outside.u]],
        s: [&x.s[..], &outside.s].concat(),
        v: concat![[x.v, outside.v]],
    };
    let top = partial_svd(gradient, 1, &SvdOptions { tolerance, start: Some(&start), seed })?;
    Ok(top.s[0] * (1.0 + tolerance))
}
