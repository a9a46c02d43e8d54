//! The Lanczos process on pairs of factors, for a symmetric map that may be indefinite.

use faer::Mat;
use lr_core::{Error, Factored};
use lr_linalg::{Eigen, symmetric_eigen};

use super::space::Stacked;

/// The most vectors in a basis, which bounds the memory.
const CAPACITY: usize = 50;
/// The most bases in one search for an eigenvalue. Each starts from the best vector of the last.
const ROUNDS: usize = 4;
/// Steps between tests of an eigenpair. A random vector needs some before it says anything.
const TEST_SPACING: usize = 10;
/// A new vector this small beside its image is rounding noise: the space is exhausted.
const EXHAUSTED: f64 = 1e-10;

/// An orthonormal basis `Q` of a Krylov space, and the tridiagonal `T = QᵀHQ`.
pub(super) struct Lanczos {
    basis: Vec<Factored>,
    diagonal: Vec<f64>,
    /// The length that each vector had before it was normalised, and last that of `next`.
    lengths: Vec<f64>,
    next: Option<Factored>,
}

impl Lanczos {
    /// `start` must not be zero.
    pub fn new(start: Factored) -> Self {
        Self {
            basis: Vec::new(),
            diagonal: Vec::new(),
            lengths: vec![start.length()],
            next: Some(start),
        }
    }

    pub fn is_finished(&self) -> bool {
        self.next.is_none() || self.basis.len() == CAPACITY
    }

    /// Adds a vector, and makes the next one orthogonal to the last `memory ≥ 2`.
    pub fn extend(&mut self, mut map: impl FnMut(&Factored) -> Factored, memory: usize) {
        let Some(next) = self.next.take() else { return };
        let vector = next.times(self.lengths[self.basis.len()].recip());
        let mut image = map(&vector);
        let size = image.length();
        self.diagonal.push(vector.inner(&image));
        self.basis.push(vector);
        for earlier in self.basis.iter().rev().take(memory) {
            image.mix(1.0, -earlier.inner(&image), earlier);
        }
        let length = image.length();
        self.lengths.push(length);
        self.next = (length > EXHAUSTED * size).then_some(image);
    }

    /// The eigenpairs of `T`, largest first.
    pub fn eigen(&self) -> Result<Eigen, Error> {
        let size = self.basis.len();
        let lower = Mat::from_fn(size, size, |i, j| match i.wrapping_sub(j) {
            0 => self.diagonal[i],
            1 => self.lengths[i],
            _ => 0.0,
        });
        Ok(symmetric_eigen(lower.as_ref())?)
    }

    /// The length of the part of `H·Q·coordinates` that lies outside the basis.
    pub fn residual(&self, coordinates: &[f64]) -> f64 {
        let size = self.basis.len();
        self.lengths[size] * coordinates[size - 1].abs()
    }

    /// `Q·coordinates`
    pub fn expand(&self, coordinates: &[f64]) -> Factored {
        let mut sum = self.basis[0].zeros_like();
        self.basis.iter().zip(coordinates).for_each(|(vector, &share)| sum.mix(1.0, share, vector));
        sum
    }
}

/// An upper bound on the least eigenvalue of `map`, and a unit vector that attains it. The search
/// ends once the pair's residual is at most `accuracy(eigenvalue)`.
pub(super) fn least_eigenpair(
    mut map: impl FnMut(&Factored) -> Factored,
    start: Factored,
    accuracy: impl Fn(f64) -> f64,
) -> Result<(f64, Factored), Error> {
    let (mut lanczos, mut round) = (Lanczos::new(start), 1);
    loop {
        lanczos.extend(&mut map, CAPACITY);
        if !lanczos.is_finished() && lanczos.basis.len() % TEST_SPACING != 0 {
            continue;
        }
        let (Eigen { values, vectors }, last) = (lanczos.eigen()?, lanczos.basis.len() - 1);
        let coordinates = vectors.col_as_slice(last);
        let is_found =
            lanczos.next.is_none() || lanczos.residual(coordinates) <= accuracy(values[last]);
        if is_found || (lanczos.is_finished() && round == ROUNDS) {
            return Ok((values[last], lanczos.expand(coordinates)));
        }
        if lanczos.is_finished() {
            (lanczos, round) = (Lanczos::new(lanczos.expand(coordinates)), round + 1);
        }
    }
}
