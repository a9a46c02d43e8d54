//! The symmetric part of a square map.

use lr_core::Error;
use lr_linalg::{LinearMap, Panel, Svd, SvdOptions, partial_svd};

/// `(map + mapᵀ)/2 + shift·I`
pub(crate) struct Symmetrised<'a> {
    pub map: &'a dyn LinearMap,
    pub shift: f64,
}

impl LinearMap for Symmetrised<'_> {
    fn shape(&self) -> (usize, usize) {
        self.map.shape()
    }

    fn apply(&self, x: &Panel) -> Panel {
        let mut image = self.map.apply(x);
        image.combine(0.5, 0.5, &self.map.apply_transpose(x));
        image.combine(1.0, self.shift, x);
        image
    }

    fn apply_transpose(&self, x: &Panel) -> Panel {
        self.apply(x)
    }

    fn work(&self) -> usize {
        self.map.work().saturating_mul(2)
    }
}

/// The `count` algebraically largest eigenpairs of the symmetric part of `map`, and its norm. The
/// eigenvalues, which may be negative, stand in place of the singular values.
pub(crate) fn largest_eigenpairs(
    map: &dyn LinearMap,
    count: usize,
    options: &SvdOptions,
) -> Result<(Svd, f64), Error> {
    // Shifted by its norm, the matrix has its eigenvalues as singular values, in the same order.
    let norm = partial_svd(&Symmetrised { map, shift: 0.0 }, 1, options)?.s[0];
    let mut pairs = partial_svd(&Symmetrised { map, shift: norm }, count, options)?;
    pairs.s.iter_mut().for_each(|value| *value -= norm);
    Ok((pairs, norm))
}
