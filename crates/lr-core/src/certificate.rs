//! The duality gap of `F(X) = f(X) + λ‖X‖*`: a proof of how near any `X` is to the minimum.

use faer::{Mat, MatRef, mat};
use lr_linalg::{Deflated, LinearMap, Svd, Transposed, product, spectral_norm};
use lr_linalg::{spectral_norm_bound, symmetric_eigen, vector};

use crate::{Error, Factored, Problem};

/// A spectral norm is bounded to this share in about twenty Lanczos steps.
const QUICK: f64 = 0.02;

/// The bound on the outer block may use up this share of its distance from the inner one.
const ROOM_TAKEN: f64 = 0.7;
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

/// Bounds below and above `‖G‖₂`, from the blocks of `GᵀG` inside and outside the orthonormal
/// columns of `right`. Near a minimum the top values all lie inside and are nearly equal, which makes
/// Lanczos slow. But the norm is at most that of the 2 × 2 matrix of the blocks' norms, and the outer
/// block needs only as many digits as show it to be the smaller.
fn norm_bound_by_blocks(
    gradient: &dyn LinearMap,
    right: MatRef<'_, f64>,
    accuracy: &dyn Fn(f64) -> f64,
    is_rough: bool,
    seed: u64,
) -> Result<Option<[f64; 2]>, Error> {
    if right.ncols() == 0 {
        return Ok(None);
    }
    let mut image = gradient.apply(&right.into());
    let unit = vector::binary_scale(vector::max_abs(image.padded()));
    image.scale(1.0 / unit);
    let inner = image.gram();
    let inside = symmetric_eigen(inner.as_ref())?.values[0].sqrt();
    if inside == 0.0 || accuracy(unit * inside) >= QUICK {
        return Ok(None);
    }
    let mut back = gradient.apply_transpose(&image);
    back.scale(1.0 / unit);
    let beside = spectral_norm((back.as_ref() - product(right, inner.as_ref())).as_ref())?;
    let enough = |estimate: f64| match 1.0 - estimate / (unit * inside) {
        // The two bounds will then be far apart, so only a rough caller has a use for digits.
        ..=0.0 if !is_rough => 1.0,
        room => accuracy(estimate.max(unit * inside)).max(ROOM_TAKEN * room),
    };
    let left = Mat::zeros(gradient.shape().0, 0);
    let outer = Deflated { map: gradient, left: left.as_ref(), right };
    let outside = spectral_norm_bound(&outer, &enough, seed)? / unit;
    let norms: Mat<f64> = mat![[inside * inside, beside], [beside, outside * outside]];
    Ok(Some([unit * inside, ROUNDED_UP * unit * spectral_norm(norms.as_ref())?.sqrt()]))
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
    let wide = Transposed(&*gradient);
    let (tall, right): (&dyn LinearMap, _) =
        if x.u.nrows() < x.v.nrows() { (&wide, &x.u) } else { (&*gradient, &x.v) };
    let gradient_norm = match norm_bound_by_blocks(tall, right.as_ref(), accuracy, is_rough, seed)?
    {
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
