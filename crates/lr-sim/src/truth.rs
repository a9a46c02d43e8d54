//! Random low-rank matrices.

use lr_core::{Error, Factored, check_rank};
use lr_linalg::{Rng, gaussian, thin_qr};

use crate::{require, require_size};

/// `rank` values that fall from 1 to `1/kappa` by a constant ratio.
pub fn geometric_spectrum(rank: usize, kappa: f64) -> Result<Vec<f64>, Error> {
    require(kappa >= 1.0 && kappa.is_finite(), "kappa", "finite and at least 1", kappa)?;
    let steps = rank.saturating_sub(1).max(1) as f64;
    Ok((0..rank).map(|k| kappa.powf(-(k as f64) / steps)).collect())
}

/// A matrix with random singular vectors and the singular values `√(mn)·spectrum`.
///
/// The mean square of its entries is `Σ spectrum²`, whatever its shape.
pub fn with_spectrum(
    shape: (usize, usize),
    spectrum: &[f64],
    rng: &mut Rng,
) -> Result<Factored, Error> {
    check_rank(spectrum.len(), shape)?;
    spectrum.iter().try_for_each(|&value| require_size("a singular value", value))?;
    let [u, v] =
        [shape.0, shape.1].map(|side| thin_qr(gaussian(side, spectrum.len(), rng).as_ref()).q);
    let mut truth = Factored::new(u.as_ref(), v.as_ref());
    truth.u.scale_columns(spectrum);
    truth.u.scale((shape.0 as f64).sqrt());
    truth.v.scale((shape.1 as f64).sqrt());
    Ok(truth)
}

/// `U·Vᵀ` for factors of independent N(0, 1) entries. Its own entries have variance `rank`.
pub fn gaussian_product(
    shape: (usize, usize),
    rank: usize,
    rng: &mut Rng,
) -> Result<Factored, Error> {
    check_rank(rank, shape)?;
    let [u, v] = [shape.0, shape.1].map(|side| gaussian(side, rank, rng));
    Ok(Factored::new(u.as_ref(), v.as_ref()))
}
