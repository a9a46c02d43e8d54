//! The partial SVD, under the driver's limits.
//!
//! [`PartialSvd`] copes with any matrix, but works on eight vectors at a time. Where that is
//! wasteful, a stored matrix first tries a [`Shortcut`], and falls back if that is in any doubt.

mod basis;
mod gram;
mod lanczos;
mod products;

use lr_core::faer::linalg::triangular_inverse::invert_lower_triangular;
use lr_core::faer::{Mat, MatRef, Par, Side};
use lr_core::{Control, Limits, Solver, Step, run};
use lr_io::Matrix;
use lr_linalg::{LANES, LinearMap, PartialSvd, Svd, SvdOptions, product};

use self::{gram::Gram, lanczos::lanczos, products::Operator};
use crate::{Error, Summary, footprint};

const LIMITS: Limits = Limits { tolerance: 1e-8, max_iterations: 2000 };
/// `AᵀA` resolves singular values down to this share of the largest.
const RESOLVED: f64 = 1e-4;
/// For up to this many triplets, at least half of a wide block is wasted on a sparse matrix.
const FEW: usize = LANES / 2;
/// With more cells than this to each line of the short side, products outweigh the basis, and a
/// wide block is quicker for all but a few triplets.
const THIN: usize = 24;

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
        Matrix::Dense(dense) => search(&dense, rank, seed, control, |options| {
            match Gram::if_quicker(dense, rank) {
                Some(gram) => Some(Box::new(gram)),
                // Products with a dense matrix wait for memory, so two vectors cost what eight do.
                None if rank == 1 => lanczos(Operator::dense(dense)?, rank, options),
                None => None,
            }
        }),
        Matrix::Sparse(entries) => search(&entries.matrix(), rank, seed, control, |options| {
            let (rows, cols) = entries.shape();
            let is_quicker = rank <= FEW || entries.len() < THIN * rows.min(cols);
            is_quicker.then(|| lanczos(Operator::sparse(entries), rank, options))?
        }),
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
    // Squares near the ends of the range of a double have lost their digits.
    let is_sound = (1e-60..1e60).contains(&values[0]);
    (is_sound && values[values.len() - 1] >= RESOLVED * values[0]).then_some(values)
}

/// Vectors that are nearly orthogonal, made orthonormal. For those, one Cholesky QR is accurate.
fn orthonormal(vectors: MatRef<'_, f64>) -> Option<Mat<f64>> {
    let factor = product(vectors.transpose(), vectors).llt(Side::Lower).ok()?;
    let mut inverse = Mat::zeros(vectors.ncols(), vectors.ncols());
    invert_lower_triangular(inverse.as_mut(), factor.L(), Par::Seq);
    Some(product(vectors, inverse.transpose()))
}
