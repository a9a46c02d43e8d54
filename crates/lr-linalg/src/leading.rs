//! The leading right singular vectors of a matrix `A` that is known only through `AᵀA·x`.
//!
//! Nothing as long as a column of `A` is formed, so its rows may live on other machines. The price
//! is that small values are lost to rounding, and copies of a value beyond the eighth may be missed.
//! [`partial_svd`](crate::partial_svd) has neither fault.

use std::cell::RefCell;

use faer::Mat;

use crate::krylov::Krylov;
use crate::partial::{EIGEN_COST, LEAST_DEPTH, RESOLVED};
use crate::{Error, LANES, Panel, Svd, SvdOptions, normal, stream, symmetric_eigen};

/// Rounding in the products may keep a tight tolerance out of reach.
const MOST_TESTS: usize = 200;

/// The `count` largest singular values of `A`, which has `cols` columns, and their right vectors.
/// The result's `u` has no rows. `product` gives `AᵀA·x`, for `work` multiply-adds per vector.
pub fn leading_right<E: From<Error>>(
    (cols, work): (usize, usize),
    count: usize,
    options: &SvdOptions,
    mut product: impl FnMut(&Panel) -> Result<Panel, E>,
) -> Result<Svd, E> {
    let root = |square: &f64| square.max(0.0).sqrt();
    let leading = |squares: &[f64], v: Mat<f64>| {
        let s = squares.iter().map(root).collect();
        Svd { u: Mat::zeros(0, v.ncols()), s, v }.truncated(count)
    };
    let keep = count + count / 4 + LANES;
    let capacity = keep + count.max(6 * LANES);
    if capacity + LANES > cols {
        let whole = product(&Panel::from_fn(cols, cols, |i, j| f64::from(i == j)))?;
        let eigen = symmetric_eigen(whole.as_ref())?;
        return Ok(leading(&eigen.values, eigen.vectors));
    }
    let (mut rng, product, failure) =
        (stream(options.seed, 0), RefCell::new(product), RefCell::new(Ok(())));
    let apply = |x: &Panel| {
        product.borrow_mut()(x).unwrap_or_else(|error| {
            *failure.borrow_mut() = Err(error);
            x.clone()
        })
    };
    let mut krylov = Krylov::new(Panel::from_fn(cols, LANES, |_, _| normal(&mut rng)), capacity);
    for tests in 1.. {
        let mut spent = 0usize;
        while !krylov.is_full() {
            let size = krylov.size();
            if size >= count.max(LEAST_DEPTH * LANES) && spent >= EIGEN_COST * size.pow(3) {
                break;
            }
            krylov.extend(apply, &mut rng);
            failure.replace(Ok(()))?;
            spent = spent.saturating_add(work.saturating_mul(LANES));
        }
        let mut ritz = krylov.estimate(count)?;
        let top = root(&ritz.values[0]);
        let is_accurate = |(residual, square): (&f64, &f64)| {
            *residual <= options.tolerance * top * root(square).max(RESOLVED * top)
        };
        let is_done =
            tests == MOST_TESTS || ritz.residuals.iter().zip(&ritz.values).all(is_accurate);
        if is_done || krylov.is_full() {
            let vectors = krylov.verify(&mut ritz, keep, &mut rng);
            if is_done {
                return Ok(leading(&ritz.values, vectors));
            }
        }
    }
    unreachable!("the last test ends the search")
}
