//! An iterate, with what is known about it.

use lr_core::{Factored, Problem};
use lr_linalg::{Svd, vector};

use crate::scale::relative;

/// Expanding `‖A − B‖²` leaves about five digits when it is this share of `‖A‖²`.
const EXPANSION_LIMIT: f64 = 1e-10;

/// A matrix `X`, measured once.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub matrix: Factored,
    /// `𝒜(X)`
    pub measured: Vec<f64>,
    /// `‖X‖`
    pub norm: f64,
}

impl Point {
    pub fn zero(problem: &Problem) -> Self {
        let measured = vec![0.0; problem.data.len()];
        Self { matrix: Factored::zero(problem.shape()), measured, norm: 0.0 }
    }

    pub fn new(problem: &Problem, svd: &Svd) -> Self {
        let matrix = Factored::from_svd(svd);
        Self { measured: problem.measure(&matrix), matrix, norm: vector::norm(&svd.s) }
    }

    /// `self + weight·(self − earlier)`, given the `distance` between the two.
    pub fn extrapolated(&self, weight: f64, earlier: &Self, distance: f64) -> Self {
        let (keep, add) = (1.0 + weight, -weight);
        let mut measured = self.measured.clone();
        vector::combine(&mut measured, keep, add, &earlier.measured);
        let square =
            keep * self.norm.powi(2) + add * earlier.norm.powi(2) - keep * add * distance.powi(2);
        let matrix = self.matrix.combined(keep, add, &earlier.matrix);
        Self { matrix, measured, norm: square.max(0.0).sqrt() }
    }

    /// `‖self − other‖`, by one inner product unless that would cancel.
    pub fn distance(&self, other: &Self) -> f64 {
        let squares = self.norm.powi(2) + other.norm.powi(2);
        let expanded = squares - 2.0 * self.matrix.dot(&other.matrix);
        if expanded >= EXPANSION_LIMIT * squares {
            expanded.sqrt()
        } else {
            self.matrix.distance(&other.matrix)
        }
    }

    /// `y − 𝒜(X)`, and its norm over `‖y‖`.
    pub fn misfit(&self, data: &[f64]) -> (Vec<f64>, f64) {
        let mut misfit = data.to_vec();
        vector::combine(&mut misfit, 1.0, -1.0, &self.measured);
        let share = relative(vector::norm(&misfit), vector::norm(data));
        (misfit, share)
    }
}
