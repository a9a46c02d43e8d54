//! The triplets of a dense matrix with a short side, from `AᵀA` itself. Forming that is one product
//! at full speed, where an iteration reads the matrix dozens of times.

use lr_core::faer::linalg::matmul::triangular::{BlockStructure, matmul};
use lr_core::faer::{Accum, Mat, MatRef, Par};
use lr_linalg::{
    Eigen, LANES, LinearMap, Panel, Svd, SvdOptions, partial_svd, product, symmetric_eigen,
};

use super::{RESOLVED, Shortcut, orthonormalize, resolved_roots};

/// An iteration takes as long as this many multiply-adds a cell, and this many more for each triplet.
const ITERATION_COST: (usize, usize) = (250, 20);
/// An eigenproblem of size `d` takes as long as this many times `d³`.
const EIGEN_COST: usize = 20;
/// A few eigenpairs are found sooner by iterating from this size, and this much more for each.
const ITERATED: (usize, usize) = (160, 8);
/// `A·v/σ` is orthonormal to 13 digits if the values lie within this factor.
const LEVEL: f64 = 10.0;
/// The most rows in a task, whose result is then small beside its part of the matrix.
const TASK_ROWS: usize = 2048;

pub(super) struct Gram<'a> {
    tall: MatRef<'a, f64>,
    is_transposed: bool,
    rank: usize,
    tolerance: f64,
    seed: u64,
    found: Option<Svd>,
}

impl<'a> Gram<'a> {
    pub fn if_quicker(matrix: MatRef<'a, f64>, rank: usize, options: &SvdOptions) -> Option<Self> {
        let is_transposed = matrix.nrows() < matrix.ncols();
        let tall = if is_transposed { matrix.transpose() } else { matrix };
        let (long, short) = tall.shape();
        let cost = short / 2 + EIGEN_COST * short * short / long;
        (cost < ITERATION_COST.0 + ITERATION_COST.1 * rank).then_some(Self {
            tall,
            is_transposed,
            rank,
            tolerance: options.tolerance,
            seed: options.seed,
            found: None,
        })
    }

    /// The leading eigenpairs of `AᵀA` by iteration, if that is quicker and meets the tolerance.
    fn few_pairs(&self, lower: MatRef<'_, f64>) -> Option<Eigen> {
        let size =
            Some(lower.nrows()).filter(|&size| size >= ITERATED.0 + ITERATED.1 * self.rank)?;
        let gram = Mat::from_fn(size, size, |i, j| lower[(i.max(j), i.min(j))]);
        let (tolerance, seed) = (RESOLVED * self.tolerance, self.seed);
        let options = SvdOptions { tolerance, start: None, seed };
        let Svd { s: values, v: vectors, .. } = partial_svd(&gram, self.rank, &options).ok()?;
        let images = product(gram.as_ref(), vectors.as_ref());
        let is_met = |(j, &value): (usize, &f64)| {
            let misfit = (images.col(j) - value * vectors.col(j)).norm_l2();
            misfit <= self.tolerance * value.sqrt() * values[0].sqrt()
        };
        values.iter().enumerate().all(is_met).then_some(Eigen { values, vectors })
    }
}

impl Shortcut for Gram<'_> {
    fn step(&mut self) -> Option<f64> {
        let lower = lower_gram(self.tall);
        let eigen =
            self.few_pairs(lower.as_ref()).or_else(|| symmetric_eigen(lower.as_ref()).ok())?;
        let s = resolved_roots(&eigen.values[..self.rank])?;
        let v = eigen.vectors.subcols(0, self.rank);
        let scaled = Mat::from_fn(v.nrows(), self.rank, |i, j| v[(i, j)] / s[j]);
        let mut u = match self.rank {
            ..=LANES => self.tall.apply(&Panel::from(scaled.as_ref())).as_ref().to_owned(),
            _ => product(self.tall, scaled.as_ref()),
        };
        if s[0] > LEVEL * s[self.rank - 1] {
            orthonormalize(u.as_mut())?;
        }
        self.found = Some(Svd { u, s, v: v.to_owned() });
        Some(0.0)
    }

    fn triplets(&mut self) -> Option<Svd> {
        self.found.take().map(|tall| if self.is_transposed { tall.transposed() } else { tall })
    }
}

/// The lower triangle of `AᵀA`.
pub(super) fn lower_gram(tall: MatRef<'_, f64>) -> Mat<f64> {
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
