//! Distance between factors, which are determined only up to rotation.

use lr_core::Error;
use lr_core::faer::{Mat, MatRef};
use lr_linalg::{product, thin_svd};

/// `min ‖a − b·R‖` over orthogonal `R`. The narrower factor is padded with columns of zeros.
///
/// For a rectangular matrix, stack each pair of balanced factors as `[U; V]`.
pub fn procrustes_distance(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Result<f64, Error> {
    if a.nrows() != b.nrows() {
        return Err(Error::Count { what: "rows", expected: a.nrows(), given: b.nrows() });
    }
    let (wide, narrow) = if a.ncols() >= b.ncols() { (a, b) } else { (b, a) };
    // R = P·Wᵀ for bᵀa = P·Σ·Wᵀ (Schönemann 1966).
    let svd = thin_svd(product(narrow.transpose(), wide).as_ref())?;
    let rotation = product(svd.u.as_ref(), svd.v.transpose());
    let difference: Mat<f64> = wide - product(narrow, rotation.as_ref());
    Ok(difference.norm_l2())
}
