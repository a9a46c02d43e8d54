//! The duality gap of `F(X) = f(X) + λ‖X‖*`: a proof of how near any `X` is to the minimum.

use faer::{Mat, MatRef, mat};
use lr_linalg::{Deflated, LinearMap, Svd, product, spectral_norm_bound, symmetric_eigen, vector};

use crate::{Error, Factored, Problem};

/// A spectral norm is bounded to this share in about twenty Lanczos steps.
const QUICK: f64 = 0.02;

/// Covers the rounding in a bound.
const ROUNDED_UP: f64 = 1.0 + 1e-13;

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
/// `‖∇f‖₂` is found to a relative `accuracy` and rounded up by at most as much, so a gap much below
/// `accuracy` may not be shown. A tenth of the gap that you want is a good choice.
pub fn certify(
    problem: &Problem,
    x: &Svd,
    lambda: f64,
    accuracy: f64,
    seed: u64,
) -> Result<Certificate, Error> {
    certify_to(problem, x, lambda, &|_| accuracy, false, seed)
}

/// Like [`certify`], but quicker on a point far from the minimum, whose gap it may overstate, even
/// several times over. For a solver's stopping test.
pub fn certify_roughly(
    problem: &Problem,
    x: &Svd,
    lambda: f64,
    accuracy: f64,
    seed: u64,
) -> Result<Certificate, Error> {
    certify_to(problem, x, lambda, &|norm| accuracy.max(0.25 * (1.0 - lambda / norm)), true, seed)
}

/// The spectral norm of a matrix with few columns.
fn thin_norm(a: MatRef<'_, f64>) -> Result<f64, Error> {
    let unit = vector::binary_scale(a.norm_max());
    let scaled = a * faer::Scale(1.0 / unit);
    let squares = symmetric_eigen(product(scaled.transpose(), scaled.as_ref()).as_ref())?.values;
    Ok(unit * squares[0].max(0.0).sqrt())
}

/// Bounds below and above `‖gradient‖₂`, from its blocks inside and outside the spaces of `x`, if the
/// outer one is clearly the smaller. Near a minimum the top values all lie inside and are nearly equal, which makes Lanczos
/// slow. But the norm is at most that of the 2 × 2 matrix of the blocks' norms, and the outer block
/// needs only a rough one.
fn norm_bound_by_blocks(
    gradient: &dyn LinearMap,
    x: &Svd,
    accuracy: &dyn Fn(f64) -> f64,
    seed: u64,
) -> Result<Option<[f64; 2]>, Error> {
    if x.s.is_empty() {
        return Ok(None);
    }
    let (left, right) = (x.u.as_ref(), x.v.as_ref());
    let (image, back) = (gradient.apply(&right.into()), gradient.apply_transpose(&left.into()));
    let inner = product(left.transpose(), image.as_ref());
    let inside = thin_norm(inner.as_ref())?;
    let below = thin_norm((image.as_ref() - product(left, inner.as_ref())).as_ref())?;
    let beside = thin_norm((back.as_ref() - product(right, inner.transpose())).as_ref())?;
    if inside == 0.0 || accuracy(inside) >= QUICK {
        return Ok(None);
    }
    // An outer block as large as the inner one is no use, so the search ends at once.
    let room = |estimate: f64| 1.0 - estimate / inside;
    let rough = |estimate| if room(estimate) < QUICK { 1.0 } else { 0.5 * room(estimate) };
    let outside = spectral_norm_bound(&Deflated { map: gradient, left, right }, &rough, seed)?;
    let norms: Mat<f64> = mat![[inside, beside], [below, outside]];
    Ok((outside < inside).then_some([inside, ROUNDED_UP * thin_norm(norms.as_ref())?]))
}

fn certify_to(
    problem: &Problem,
    x: &Svd,
    lambda: f64,
    accuracy: &dyn Fn(f64) -> f64,
    is_rough: bool,
    seed: u64,
) -> Result<Certificate, Error> {
    let measured = || problem.measure(&Factored::from_svd(x));
    let (value, slopes) = problem.value_and_slopes(measured());
    let gradient = problem.operator.adjoint(&slopes);
    let gradient_norm = match norm_bound_by_blocks(&*gradient, x, accuracy, seed)? {
        Some([low, high]) if is_rough || high <= (1.0 + accuracy(low)) * low => high,
        _ => spectral_norm_bound(&*gradient, accuracy, seed)?,
    };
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
            vector::dot(&slopes, &measured())
                + penalty
                + objective * (gradient_norm / lambda - 1.0).max(0.0)
        }
    };
    let gap = if objective > 0.0 { (gap / objective).clamp(0.0, 1.0) } else { 0.0 };
    Ok(Certificate { objective, gap, gradient_norm })
}
