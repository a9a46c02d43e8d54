//! Orthonormal bases by repeated Cholesky QR (Fukaya, Kannan, Nakatsukasa, Yamamoto and
//! Yanagisawa 2020), which is all matrix products.

use faer::{Accum, Mat, MatRef};

use crate::{Panel, Rng, multiply_into, normal, product};

/// Added to the diagonal of the Gram matrix, relatively, so that it always factors.
const SHIFT: f64 = 1e-15;
/// A column that still loses most of its length after this many passes is only rounding noise.
const PASSES_TO_NOISE: usize = 3;

/// Makes the columns of `block` orthonormal, and orthogonal to the orthonormal `basis`.
///
/// Each column keeps what is new in it, as in Gram–Schmidt. One with nothing new is replaced by a
/// random direction. Entries must be finite and not near overflow when squared.
///
/// # Panics
/// If `block` and `basis` together have more columns than rows.
pub fn orthonormalize(block: &mut Panel, basis: MatRef<'_, f64>, rng: &mut Rng) {
    assert!(block.ncols() + basis.ncols() <= block.nrows());
    for pass in 1..=8 * PASSES_TO_NOISE {
        let overlap = project_out(block, basis);
        let gram = block.gram();
        let (inverse, pivots) = inverse_cholesky(gram.as_ref());
        *block = Panel::product(block.as_ref(), inverse.as_ref());
        let mut settled = true;
        for (j, &pivot) in pivots.iter().enumerate() {
            // A pass is accurate for a column that kept a fair share of its length.
            let kept = pivot > 0.05 * (gram[(j, j)] + overlap.col(j).squared_norm_l2());
            settled &= kept;
            if pivot == 0.0 || (!kept && pass % PASSES_TO_NOISE == 0) {
                block.as_mut().col_mut(j).iter_mut().for_each(|x| *x = normal(rng));
            }
        }
        if settled {
            return;
        }
    }
}

/// `block ← (I − basis·basisᵀ)·block`. Returns `basisᵀ·block` from before.
pub(crate) fn project_out(block: &mut Panel, basis: MatRef<'_, f64>) -> Mat<f64> {
    let overlap = product(basis.transpose(), block.as_ref());
    multiply_into(block.as_mut(), Accum::Add, -1.0, basis, overlap.as_ref());
    overlap
}

/// `R⁻¹` and the squared diagonal of `R`, for `RᵀR = gram`. A zero column gets zeros in both.
fn inverse_cholesky(gram: MatRef<'_, f64>) -> (Mat<f64>, Vec<f64>) {
    let size = gram.nrows();
    let (mut inverse, mut pivots) = (Mat::zeros(size, size), vec![0.0; size]);
    for j in (0..size).filter(|&j| gram[(j, j)] > f64::MIN_POSITIVE) {
        let done = inverse.submatrix(0, 0, j, j);
        let above = product(done.transpose(), gram.submatrix(0, j, j, 1));
        let shift = SHIFT * gram[(j, j)];
        pivots[j] = (gram[(j, j)] - above.squared_norm_l2()).max(0.0) + shift;
        let (column, reciprocal) = (product(done, above.as_ref()), pivots[j].sqrt().recip());
        (0..j).for_each(|i| inverse[(i, j)] = -column[(i, 0)] * reciprocal);
        inverse[(j, j)] = reciprocal;
    }
    (inverse, pivots)
}
