//! The symmetric part of a square map.

use lr_linalg::{LinearMap, Panel};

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
