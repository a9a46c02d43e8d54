//! The partial SVD, under the driver's limits.
//!
//! [`PartialSvd`] copes with any matrix, tiny and repeated values included. A stored matrix first
//! tries a quicker [`Shortcut`], and falls back if that is in any doubt.

mod band;
mod basis;
mod gram;
mod lanczos;
mod operator;
mod packed;

use std::ops::Range;

use lr_core::faer::linalg::matmul::triangular::{BlockStructure, matmul};
use lr_core::faer::linalg::triangular_inverse::invert_lower_triangular;
use lr_core::faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use lr_core::{Control, Entries, Limits, Solver, Step, run};
use lr_io::Matrix;
use lr_linalg::{LANES, LinearMap, PartialSvd, Svd, SvdOptions};
use rayon::prelude::*;

use self::gram::{Gram, lower_gram};
use self::{lanczos::lanczos, packed::Packed};
use crate::{Error, Summary, footprint};

const LIMITS: Limits = Limits { tolerance: 1e-8, max_iterations: 2000 };
/// `AᵀA` resolves singular values down to this share of the largest.
const RESOLVED: f64 = 1e-4;
/// Beyond these sizes, the fourth power of a singular value loses its digits.
const SOUND: Range<f64> = 1e-60..1e60;
/// With fewer cells than this to each place of a vector, the basis outweighs the products.
const THIN: usize = 16;
/// From this many triplets, a block twice as wide adds few vectors to the basis.
const MANY: usize = 48;
/// Contiguous rows give `AᵀA·x` in one pass, which is worth vectors up to this many times as long.
const LONGER: usize = 2;
/// Vectors are mixed this many rows at a time, in the cache.
const MIXED_ROWS: usize = 384;

/// A quick way to the triplets of most matrices. Its methods give `None` if this is not one.
trait Shortcut: Send {
    /// Works up to the next test, and returns the largest relative residual.
    fn step(&mut self) -> Option<f64>;

    /// The triplets, as good as the steps have made them.
    fn triplets(&mut self) -> Option<Svd>;
}

struct Search<'a> {
    shortcut: Option<Box<dyn Shortcut + 'a>>,
    general: PartialSvd<'a>,
    rank: usize,
}

impl Solver for Search<'_> {
    fn limits(&self) -> Limits {
        LIMITS
    }

    fn step(&mut self, _tolerance: f64) -> Result<Step, lr_core::Error> {
        let residual = match self.shortcut.as_mut().and_then(|shortcut| shortcut.step()) {
            Some(residual) => residual,
            None => {
                self.shortcut = None;
                self.general.step()?
            }
        };
        Ok(Step { objective: residual, optimality: Some(residual), rank: self.rank, end: None })
    }
}

/// The `rank` largest singular triplets of a dense matrix, of [`Entries::matrix`](crate::Entries::matrix)
/// or of any other map. The tolerance bounds `‖Aᵀu − σv‖ / σ₁`, and is 1e-8 by default.
pub fn svd(
    matrix: &dyn LinearMap,
    rank: usize,
    seed: u64,
    control: &Control,
) -> Result<(Svd, Summary), Error> {
    search(matrix, rank, seed, control, |_| None)
}

/// [`svd`] of a matrix whose cells are at hand, which is often several times quicker.
pub fn stored_svd(
    matrix: Matrix<'_>,
    rank: usize,
    seed: u64,
    control: &Control,
) -> Result<(Svd, Summary), Error> {
    match matrix {
        Matrix::Dense(dense) => {
            search(&dense, rank, seed, control, |options| dense_shortcut(dense, rank, options))
        }
        Matrix::Sparse(entries) => search(&entries.matrix(), rank, seed, control, |options| {
            sparse_shortcut(entries, rank, options)
        }),
    }
}

fn dense_shortcut<'a>(
    matrix: MatRef<'a, f64>,
    rank: usize,
    options: &SvdOptions,
) -> Option<Box<dyn Shortcut + 'a>> {
    if let Some(gram) = Gram::if_quicker(matrix, rank, options) {
        return Some(Box::new(gram));
    }
    let is_transposed = matrix.col_stride() != 1;
    let rows = if is_transposed { matrix.transpose() } else { matrix };
    // Products with a dense matrix wait for memory, so two vectors cost nearly what eight do.
    if rank == 1 && rows.col_stride() == 1 {
        lanczos::<1>(rows, is_transposed, rank, options)
    } else if rows.ncols() <= LONGER * rows.nrows() {
        lanczos::<LANES>(rows, is_transposed, rank, options)
    } else {
        lanczos::<LANES>(rows.transpose(), !is_transposed, rank, options)
    }
}

/// A wider block takes fewer products and more vectors. Two is the least that notices a repeated
/// value, and up to four cost a product no more than one.
fn sparse_shortcut(
    entries: &Entries,
    rank: usize,
    options: &SvdOptions,
) -> Option<Box<dyn Shortcut>> {
    let matrix = Packed::new(entries, rank);
    let (is_transposed, is_thin) = (matrix.is_transposed, entries.len() < THIN * matrix.places());
    match (rank, is_thin) {
        (1, _) => lanczos::<1>(matrix, is_transposed, rank, options),
        (..MANY, true) => lanczos::<2>(matrix, is_transposed, rank, options),
        (..MANY, false) | (_, true) => lanczos::<4>(matrix, is_transposed, rank, options),
        _ => lanczos::<LANES>(matrix, is_transposed, rank, options),
    }
}

fn search<'a>(
    matrix: &dyn LinearMap,
    rank: usize,
    seed: u64,
    control: &Control,
    shortcut: impl FnOnce(&SvdOptions) -> Option<Box<dyn Shortcut + 'a>> + Send,
) -> Result<(Svd, Summary), Error> {
    let options =
        SvdOptions { tolerance: control.tolerance.unwrap_or(LIMITS.tolerance), start: None, seed };
    let (rows, cols) = matrix.shape();
    lr_core::check_rank(rank, (rows, cols))?;
    footprint::check((rows, cols), Some(rank), footprint::KRYLOV_LINE, 0.0)?;
    rayon::scope(|_| {
        let general = PartialSvd::new(matrix, rank, &options)?;
        let mut search = Search { shortcut: shortcut(&options), general, rank };
        let report = run(&mut search, control)?;
        let svd = match search.shortcut.and_then(|mut shortcut| shortcut.triplets()) {
            Some(svd) => svd,
            None => search.general.finish()?,
        };
        let problem = format!("the top {}", crate::summary::counted(rank, "singular triplet"));
        Ok((svd, Summary::new("block-lanczos", problem, rank, report)))
    })
}

/// The roots of `squares`, which are eigenvalues of `AᵀA`, unless rounding has swamped the last.
fn resolved_roots(squares: &[f64]) -> Option<Vec<f64>> {
    let values: Vec<f64> = squares.iter().map(|square| square.sqrt()).collect();
    (SOUND.contains(&values[0]) && values[values.len() - 1] >= RESOLVED * values[0])
        .then_some(values)
}

/// Makes nearly orthogonal vectors orthonormal. For those, one Cholesky QR is accurate.
fn orthonormalize(mut vectors: MatMut<'_, f64>) -> Option<()> {
    if vectors.ncols() == 1 {
        vectors *= vectors.norm_l2().recip();
        return Some(());
    }
    let factor = lower_gram(vectors.as_ref()).llt(Side::Lower).ok()?;
    let mut inverse = Mat::zeros(vectors.ncols(), vectors.ncols());
    invert_lower_triangular(inverse.as_mut(), factor.L(), Par::Seq);
    vectors.par_row_chunks_mut(MIXED_ROWS).for_each(|rows| {
        let (old, mix) = (rows.to_owned(), inverse.transpose());
        let (whole, upper) = (BlockStructure::Rectangular, BlockStructure::TriangularUpper);
        matmul(rows, whole, Accum::Replace, &old, whole, mix, upper, 1.0, Par::Seq);
    });
    Some(())
}

#[cfg(test)]
mod tests {
    use lr_linalg::{normal, stream};

    use super::*;

    /// The fallback would hide a shortcut that always gave up. These spectra are flat enough to
    /// need restarts.
    #[test]
    fn every_width_of_block_finishes_by_itself() {
        let options = SvdOptions { tolerance: LIMITS.tolerance, ..SvdOptions::default() };
        for (shape, cut) in [((900, 700), 2.4), ((600, 1100), 1.0)] {
            let mut rng = stream(1, 0);
            let cell = |_, _| if normal(&mut rng) > cut { normal(&mut rng) } else { f64::NAN };
            let holed = Mat::from_fn(shape.0, shape.1, cell);
            let entries = Entries::from_dense(holed.as_ref()).unwrap();
            let dense = Mat::from_fn(shape.0, shape.1, |i, j| holed[(i, j)].max(-1.0) + 1.0);
            for rank in [1, 6, MANY] {
                let sparse = sparse_shortcut(&entries, rank, &options);
                for shortcut in [sparse, dense_shortcut(dense.as_ref(), rank, &options)] {
                    let mut shortcut = shortcut.unwrap();
                    assert!((0..100).any(|_| shortcut.step().unwrap() <= options.tolerance));
                    assert_eq!(shortcut.triplets().unwrap().s.len(), rank);
                }
            }
        }
    }
}
