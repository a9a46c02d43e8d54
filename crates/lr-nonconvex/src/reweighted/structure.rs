//! Whether the estimate is any matrix, a symmetric one or a positive semidefinite one.

use lr_core::{Error, Factored};
use lr_linalg::{LinearMap, Panel, SvdOptions, partial_svd};

use crate::symmetrised::{Symmetrised, largest_eigenpairs};

/// A new component only has to point the right way, since descent refines it.
const COMPONENT_ACCURACY: f64 = 1e-3;

/// What is assumed of `X = UVᵀ` beside its rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Structure {
    /// Nothing.
    General,
    /// Each column of `V` is that of `U` or its negative.
    Symmetric,
    /// `V = U`
    Psd,
}

impl Structure {
    /// The dimension of the set of such matrices at this rank.
    pub fn unknowns(self, (rows, cols): (usize, usize), rank: usize) -> usize {
        match self {
            Self::General => rank * (rows + cols - rank),
            Self::Symmetric | Self::Psd => rank * (2 * rows + 1 - rank) / 2,
        }
    }

    /// Up to `count` leading components of `map` with this structure, each less `lambda`, as
    /// balanced factors. Those no larger than `lambda` are left out.
    pub(super) fn leading(
        self,
        map: &dyn LinearMap,
        count: usize,
        lambda: f64,
        seed: u64,
    ) -> Result<Factored, Error> {
        let options = SvdOptions { tolerance: COMPONENT_ACCURACY, start: None, seed };
        let mut svd = match self {
            Self::General => partial_svd(map, count, &options)?,
            Self::Symmetric => partial_svd(&Symmetrised { map, shift: 0.0 }, count, &options)?,
            Self::Psd => largest_eigenpairs(map, count, &options)?.0,
        };
        svd.s.iter_mut().for_each(|value| *value -= lambda);
        let kept = svd.s.iter().take_while(|&&value| value > 0.0).count();
        let mut x = Factored::from_svd(&svd.truncated(kept));
        self.enforce(&mut x);
        Ok(x)
    }

    /// Makes the balanced singular vectors of a matrix with this structure show it exactly.
    pub(super) fn enforce(self, x: &mut Factored) {
        if self != Self::General {
            // u ± v is an eigenvector even where eigenvalues of both signs share a singular value.
            let signs = signs(x);
            x.v.scale_columns(&signs);
            x.u.combine(0.5, 0.5, &x.v);
            x.v = mirrored(&x.u, &signs);
        }
    }
}

/// The signs that turn the columns of `u` into those of `v`.
pub(super) fn signs(x: &Factored) -> Vec<f64> {
    x.u.column_dots(&x.v).into_iter().map(f64::signum).collect()
}

pub(super) fn mirrored(u: &Panel, signs: &[f64]) -> Panel {
    let mut v = u.clone();
    v.scale_columns(signs);
    v
}
