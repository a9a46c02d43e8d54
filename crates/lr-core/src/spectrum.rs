//! The SVD of `U·Vᵀ` from `V` and `UᵀU` alone.
//!
//! That takes one pass over a long `U` and no copy of it, and sums over blocks of its rows. Values
//! below 1e-8 of the largest can be lost, unless the columns of `U` are far from parallel.

use faer::{Mat, MatRef};
use lr_linalg::{Panel, Svd, product, symmetric_eigen};

use crate::{Error, Factored};

/// The triplets of `U·vᵀ`, where `gram = UᵀU`. The result's `u` holds coordinates: the left vectors
/// are `U·u`.
pub fn svd_from_gram(gram: MatRef<'_, f64>, v: &Panel) -> Result<Svd, Error> {
    let width = v.ncols();
    // Columns of unit length keep a small one from drowning in the rounding of a large one.
    let lengths: Vec<f64> = (0..width).map(|a| gram[(a, a)].sqrt()).collect();
    let divided = |entry: f64, length: f64| if length == 0.0 { 0.0 } else { entry / length };
    let cosine = |a, b| divided(divided(gram[(a, b)], lengths[a]), lengths[b]);
    let eigen = symmetric_eigen(Mat::from_fn(width, width, cosine).as_ref())?;
    let root = Panel::from_fn(width, width, |k, a| {
        eigen.values[k].max(0.0).sqrt() * eigen.vectors[(a, k)] * lengths[a]
    });
    let Svd { s, v: right, .. } = Factored { u: root, v: v.clone() }.svd()?;
    let overlap = product(v.as_ref().transpose(), right.as_ref());
    Ok(Svd { u: Mat::from_fn(width, s.len(), |a, k| overlap[(a, k)] / s[k]), s, v: right })
}

impl Factored {
    /// Balanced factors of the `count` leading components of `X`, by [`svd_from_gram`].
    pub fn leading(&self, count: usize) -> Result<Self, Error> {
        let is_wide = self.u.nrows() < self.v.nrows();
        let (long, short) = if is_wide { (&self.v, &self.u) } else { (&self.u, &self.v) };
        let svd = svd_from_gram(long.gram().as_ref(), short)?.truncated(count);
        let Self { u: coordinates, v } = Self::from_svd(&svd);
        let tall = Self { u: Panel::product(long.as_ref(), coordinates.as_ref()), v };
        Ok(if is_wide { tall.transposed() } else { tall })
    }
}
