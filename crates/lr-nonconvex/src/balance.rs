//! The Newton step for how each component is shared between `U` and `V`.
//!
//! A change `V ← V·(I + F)` is undone by `U`, so only the penalty resists it. Alternating least
//! squares takes it to be as stiff as any other change, and needs about `pσ / 4λ` sweeps to make it.
//! Along a symmetric `F`, the true curvature of entry `(a, b)` is `(λₐ + λ_b)·(σₐ + σ_b)`, whatever
//! the pattern of the cells.

use lr_core::faer::{Accum, Mat};
use lr_linalg::{Panel, multiply_into, product};

/// The slopes of a penalty below this share of a component are near rounding, so its step is damped.
const FAINTEST: f64 = 1e-6;

/// Adds to `scaled` what a sweep lacks of that step. `lambda` is the ridge on `U`, and `ridges` are
/// those on the columns of `v`, which should be nearly orthogonal.
pub(crate) fn add_balancing_step(
    scaled: &mut Panel,
    (v, gradient): (&Panel, &Panel),
    (lambda, ridges): (f64, &[f64]),
    density: f64,
) {
    // `Vᵀ∇φ = VᵀV·diag(ridges) − λUᵀU`, as `U` is at its minimum.
    let slopes = product(v.as_ref().transpose(), gradient.as_ref());
    let squares = v.column_dots(v);
    // Each component's weight in the nuclear norm, its size, and the scale that evens its ridges.
    let parts: Vec<(f64, f64, f64)> = (0..v.ncols())
        .map(|a| {
            let (weight, own) = ((lambda * ridges[a]).sqrt(), ridges[a] * squares[a]);
            (weight, (own - 0.5 * slopes[(a, a)]).max(0.5 * own) / weight, (weight / lambda).sqrt())
        })
        .collect();
    let change = Mat::from_fn(v.ncols(), v.ncols(), |a, b| {
        let ((weight_a, size_a, even_a), (weight_b, size_b, even_b)) = (parts[a], parts[b]);
        let ratio = even_a / even_b;
        let slope = 0.5 * (slopes[(a, b)] * ratio + slopes[(b, a)] / ratio);
        let sizes = size_a + size_b;
        let newton = 1.0 / ((weight_a + weight_b + FAINTEST * density * sizes) * sizes);
        let (stiff_a, stiff_b) = (density * size_a + weight_a, density * size_b + weight_b);
        let sweep = 0.5 / (size_a * stiff_b) + 0.5 / (size_b * stiff_a);
        let entry = (newton - sweep).max(0.0) * slope * ratio;
        if entry.is_finite() { entry } else { 0.0 }
    });
    multiply_into(scaled.as_mut(), Accum::Add, 1.0, v.as_ref(), change.as_ref());
}
