//! Orthonormal bases by repeated Cholesky QR (Fukaya, Kannan, Nakatsukasa, Yamamoto and
//! Yanagisawa 2020), which is all matrix products.

use faer::{Accum, Mat, MatRef};

use crate::{LinearMap, Panel, Rng, multiply_into, normal, product};

/// Added to the diagonal of the Gram matrix, relatively, so that it always factors.
const SHIFT: f64 = 1e-15;
/// What is left of a column is rounding noise below this share of its first squared length.
const NOISE: f64 = f64::EPSILON * f64::EPSILON;
/// A column that keeps less than this share of its terms is too inexact to subtract from others.
const WEAK: f64 = 1e-8;
const MOST_PASSES: usize = 24;

/// Makes the columns of `block` orthonormal, and orthogonal to the orthonormal `basis`.
///
/// Each column keeps what is new in it, as in Gram–Schmidt. One with nothing new is replaced by a
/// random direction. Entries must be finite and not near overflow when squared.
///
/// # Panics
/// If `block` and `basis` together have more columns than rows.
pub fn orthonormalize(block: &mut Panel, basis: MatRef<'_, f64>, rng: &mut Rng) {
    assert!(block.ncols() + basis.ncols() <= block.nrows());
    // The share of each column's first squared length that a unit of it now stands for.
    let mut shares = vec![None; block.ncols()];
    for _ in 0..MOST_PASSES {
        let overlap = project_out(block, basis);
        let gram = block.gram();
        let (inverse, pivots) = inverse_cholesky(gram.as_ref(), overlap.as_ref());
        *block = Panel::product(block.as_ref(), inverse.as_ref());
        let mut settled = true;
        for (j, &Pivot { length, kept }) in pivots.iter().enumerate() {
            // A pass is accurate for a column that kept a fair share of its length.
            settled &= kept > 0.025;
            let share = shares[j].map_or(kept, |share| share * length);
            shares[j] = Some(share);
            if kept < WEAK && share < NOISE {
                shares[j] = None;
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
    let overlap = basis.apply_transpose(block).as_ref().to_owned();
    multiply_into(block.as_mut(), Accum::Add, -1.0, basis, overlap.as_ref());
    overlap
}

/// What is new in a column.
#[derive(Clone, Copy, Default)]
struct Pivot {
    /// Its squared length.
    length: f64,
    /// That, as a share of the squared terms whose difference it is.
    kept: f64,
}

/// `R⁻¹` and the pivots, for `RᵀR = gram`, of columns from which `overlap` was projected out.
///
/// A zero column gets zeros in both. A weak column is not subtracted from later ones, which waits
/// for the next pass: its error would grow from column to column.
fn inverse_cholesky(gram: MatRef<'_, f64>, overlap: MatRef<'_, f64>) -> (Mat<f64>, Vec<Pivot>) {
    let size = gram.nrows();
    let (mut inverse, mut pivots) = (Mat::zeros(size, size), vec![Pivot::default(); size]);
    for j in (0..size).filter(|&j| gram[(j, j)] > f64::MIN_POSITIVE) {
        let done = inverse.submatrix(0, 0, j, j);
        let mut above = product(done.transpose(), gram.submatrix(0, j, j, 1));
        (0..j).filter(|&i| pivots[i].kept < WEAK).for_each(|i| above[(i, 0)] = 0.0);
        let column = product(done, above.as_ref());
        let terms = (0..j).fold(gram[(j, j)], |sum, i| sum + column[(i, 0)].powi(2) * gram[(i, i)]);
        let length = (gram[(j, j)] - above.squared_norm_l2()).max(0.0) + SHIFT * terms;
        pivots[j] = Pivot { length, kept: length / (terms + overlap.col(j).squared_norm_l2()) };
        let reciprocal = length.sqrt().recip();
        (0..j).for_each(|i| inverse[(i, j)] = -column[(i, 0)] * reciprocal);
        inverse[(j, j)] = reciprocal;
    }
    (inverse, pivots)
}
