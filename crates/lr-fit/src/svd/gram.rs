//! The triplets of a dense matrix with a short side, from `AᵀA` itself. Forming that is one product
//! at full speed, where an iteration reads the matrix dozens of times.

use lr_core::faer::linalg::matmul::triangular::{BlockStructure, matmul};
use lr_core::faer::{Accum, Mat, MatRef, Par};
use lr_linalg::{LinearMap, Panel, Svd, symmetric_eigen};

use super::{Shortcut, orthonormal, resolved_roots};

/// An iteration takes as long as this many multiply-adds a cell, and this many more for each triplet.
const ITERATION_COST: (usize, usize) = (250, 20);
/// An eigenproblem of size `d` takes as long as this many times `d³`.
const EIGEN_COST: usize = 20;
/// The most rows in a task, whose result is then small beside its part of the matrix.
const TASK_ROWS: usize = 2048;

pub(super) struct Gram<'a> {
    tall: MatRef<'a, f64>,
    is_transposed: bool,
    rank: usize,
    found: Option<Svd>,
}

impl<'a> Gram<'a> {
    pub fn if_quicker(matrix: MatRef<'a, f64>, rank: usize) -> Option<Self> {
        let is_transposed = matrix.nrows() < matrix.ncols();
        let tall = if is_transposed { matrix.transpose() } else { matrix };
        let (long, short) = tall.shape();
        let cost = short / 2 + EIGEN_COST * short * short / long;
        (cost < ITERATION_COST.0 + ITERATION_COST.1 * rank).then_some(Self {
            tall,
            is_transposed,
            rank,
            found: None,
        })
    }
}

impl Shortcut for Gram<'_> {
    fn step(&mut self) -> Option<f64> {
        let eigen = symmetric_eigen(lower_gram(self.tall).as_ref()).ok()?;
        let s = resolved_roots(&eigen.values[..self.rank])?;
        let v = eigen.vectors.subcols(0, self.rank);
        let u = orthonormal(self.tall.apply(&Panel::from(v)).as_ref())?;
        self.found = Some(Svd { u, s, v: v.to_owned() });
        Some(0.0)
    }

    fn triplets(&mut self) -> Option<Svd> {
        self.found.take().map(|tall| if self.is_transposed { tall.transposed() } else { tall })
    }
}

/// The lower triangle of `AᵀA`.
fn lower_gram(tall: MatRef<'_, f64>) -> Mat<f64> {
    let (long, short) = tall.shape();
    if long > TASK_ROWS {
        let (top, bottom) = tall.split_at_row(long / 2);
        let (top, bottom) = rayon::join(|| lower_gram(top), || lower_gram(bottom));
        return top + bottom;
    }
    let (mut gram, whole) = (Mat::zeros(short, short), BlockStructure::Rectangular);
    let lower = BlockStructure::TriangularLower;
    matmul(&mut gram, lower, Accum::Replace, tall.transpose(), whole, tall, whole, 1.0, Par::Seq);
    gram
}
