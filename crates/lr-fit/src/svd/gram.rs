//! The triplets of a dense matrix with a short side, from `AᵀA` itself. Forming that is one product
//! at full speed, where an iteration reads the matrix dozens of times.

use lr_core::faer::MatRef;
use lr_linalg::{LinearMap, Panel, Svd, product, symmetric_eigen};

use super::{Shortcut, orthonormal, resolved_roots};

/// An iteration takes as long as this many multiply-adds a cell, and this many more for each triplet.
const ITERATION_COST: (usize, usize) = (250, 20);
/// An eigenproblem of size `d` takes as long as this many times `d³`.
const EIGEN_COST: usize = 20;

pub(super) struct Gram<'a> {
    tall: MatRef<'a, f64>,
    rank: usize,
    found: Option<Svd>,
}

impl<'a> Gram<'a> {
    pub fn if_quicker(matrix: MatRef<'a, f64>, rank: usize) -> Option<Self> {
        let tall = if matrix.nrows() < matrix.ncols() { matrix.transpose() } else { matrix };
        let (long, short) = tall.shape();
        let cost = short + EIGEN_COST * short * short / long;
        (cost < ITERATION_COST.0 + ITERATION_COST.1 * rank).then_some(Self {
            tall,
            rank,
            found: None,
        })
    }
}

impl Shortcut for Gram<'_> {
    fn step(&mut self) -> Option<f64> {
        let eigen = symmetric_eigen(product(self.tall.transpose(), self.tall).as_ref()).ok()?;
        let s = resolved_roots(&eigen.values[..self.rank])?;
        let v = eigen.vectors.subcols(0, self.rank);
        let u = orthonormal(self.tall.apply(&Panel::from(v)));
        self.found = Some(Svd { u, s, v: v.to_owned() });
        Some(0.0)
    }

    fn triplets(&mut self) -> Option<Svd> {
        self.found.take()
    }
}
