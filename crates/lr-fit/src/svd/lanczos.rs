//! Lanczos on `AᵀA` for a stored matrix, with thick restarts (Wu and Simon 2000). It works on two
//! vectors at a time, the narrowest block that notices a repeated value, or on one for one triplet.
//!
//! With few cells to a line, the cost lies in keeping the basis orthogonal. So a new block is held
//! against the last two alone, and against all only when it has drifted (after Simon 1984).

use std::array::from_fn;

use lr_core::faer::Mat;
use lr_linalg::{Eigen, Rng, Svd, SvdOptions, normal, product, stream, symmetric_eigen, vector};

use super::basis::Basis;
use super::products::{Operator, interleave};
use super::{RESOLVED, Shortcut, orthonormal, resolved_roots};

/// The basis has room for this many vectors, and this many more for each triplet.
const CAPACITY: (usize, usize) = (64, 4);
/// Few matrices are done with fewer blocks than this, and this many vectors for each triplet.
const FIRST_TEST: (usize, usize) = (6, 2);
/// An eigenproblem of size `d` takes about as long as a step over this many times `d²` cells...
const EIGEN_COST: usize = 100;
/// ...where a row or a column counts as this many.
const LINE_COST: usize = 4;
/// A block may drift from orthogonal by this share of the tolerance.
const DRIFT: f64 = 1e-3;
/// Values that differ by less than this many tolerances may be copies of one.
const TIED: f64 = 30.0;
/// Below this tolerance, rounding in `AᵀA` would fail the final check.
const TIGHTEST: f64 = 1e-11;

struct Lanczos<'a, const BLOCK: usize> {
    matrix: Operator<'a>,
    rank: usize,
    tolerance: f64,
    step_cost: usize,
    rng: Rng,
    /// `Q`, and then the block that is next to be multiplied.
    basis: Basis,
    /// The lower triangle of `QᵀAᵀA·Q`.
    projected: Mat<f64>,
    /// The last image has this part outside `Q`, with a row for each vector of the next block.
    outside: Mat<f64>,
    /// The first vector in which the next image has a part.
    coupled: usize,
    /// A random sum of the first so many vectors. A block's product with it measures the drift.
    sketch: (Vec<f64>, usize),
    /// Room for `A` times a block.
    left: Vec<[f64; BLOCK]>,
    ritz: Option<Eigen>,
    found: Option<Svd>,
}

/// The search, with the narrowest block that will do, unless the matrix is too small for it.
pub(super) fn lanczos<'a>(
    matrix: Operator<'a>,
    rank: usize,
    options: &SvdOptions,
) -> Option<Box<dyn Shortcut + 'a>> {
    let ((rows, cols), capacity) = (matrix.shape(), CAPACITY.0 + CAPACITY.1 * rank);
    if rows.min(cols) < 2 * capacity || options.tolerance < TIGHTEST {
        return None;
    }
    Some(match rank {
        1 => Box::new(Lanczos::<1>::new(matrix, rank, capacity, options)),
        _ => Box::new(Lanczos::<2>::new(matrix, rank, capacity, options)),
    })
}

impl<'a, const BLOCK: usize> Lanczos<'a, BLOCK> {
    fn new(matrix: Operator<'a>, rank: usize, capacity: usize, options: &SvdOptions) -> Self {
        let ((rows, cols), mut rng) = (matrix.shape(), stream(options.seed, 0));
        let mut basis = Basis::new(cols, capacity + BLOCK);
        basis.push((0..BLOCK * cols).map(|_| normal(&mut rng)));
        normalize_block(&mut basis, BLOCK);
        Self {
            matrix,
            rank,
            tolerance: options.tolerance,
            step_cost: matrix.cost() + LINE_COST * (rows + cols),
            rng,
            basis,
            projected: Mat::zeros(capacity, capacity),
            outside: Mat::zeros(BLOCK, BLOCK),
            coupled: 0,
            sketch: (vec![0.0; cols], 0),
            left: Vec::new(),
            ritz: None,
            found: None,
        }
    }

    /// The number of vectors in `Q`.
    fn size(&self) -> usize {
        self.basis.size() - BLOCK
    }

    fn is_full(&self) -> bool {
        self.size() + BLOCK > self.projected.nrows()
    }

    /// Adds a block, unless its image holds too little that is new.
    fn extend(&mut self) -> Option<()> {
        let (old, basis) = (self.size(), &mut self.basis);
        let block = interleave(from_fn(|k| basis.vector(old + k)));
        let image = self.matrix.apply_both(&block, &mut self.left);
        (0..BLOCK).for_each(|k| basis.push(image.iter().map(|place| place[k])));
        let near = std::mem::replace(&mut self.coupled, old)..old + BLOCK;
        let parts = basis.project_out(near.clone()) + basis.project_out(near.clone());
        self.projected.get_mut(old..old + BLOCK, near.clone()).copy_from(&parts);
        self.outside = normalize_block(basis, BLOCK);
        let least = RESOLVED * RESOLVED * self.projected[(0, 0)].max(parts.norm_max());
        (0..BLOCK).all(|k| self.outside[(k, k)] > least).then_some(())?;

        let (sketch, summed) = &mut self.sketch;
        for index in std::mem::replace(summed, old)..old {
            vector::combine(sketch, 1.0, normal(&mut self.rng), basis.vector(index));
        }
        let drift = |k| vector::dot(sketch, basis.vector(near.end + k)).abs();
        if (0..BLOCK).any(|k| drift(k) > DRIFT * self.tolerance) {
            // The block before it has drifted nearly as far, and would pass that on.
            basis.project_out(0..old);
        }
        Some(())
    }

    /// Keeps the leading Ritz vectors and the next block.
    fn restart(&mut self, ritz: &Eigen) {
        let (size, keep) = (self.size(), (self.rank + self.size()) / 3);
        self.basis.project_out(0..size);
        let kept = product(self.basis.matrix().subcols(0, size), ritz.vectors.subcols(0, keep));
        self.basis.replace(size, &kept);
        self.projected.fill(0.0);
        (0..keep).for_each(|i| self.projected[(i, i)] = ritz.values[i]);
        self.sketch.0.fill(0.0);
        (self.coupled, self.sketch.1) = (0, 0);
    }

    /// The Ritz triplets, and the largest of their true relative residuals.
    fn verified(&self) -> Option<(Svd, f64)> {
        let (ritz, rank) = (self.ritz.as_ref()?, self.rank);
        let s = resolved_roots(&ritz.values[..rank])?;
        let basis = self.basis.matrix().subcols(0, self.size());
        let v = orthonormal(product(basis, ritz.vectors.subcols(0, rank)).as_ref())?;
        let (mut u, mut left, mut worst) = (Mat::new(), Vec::new(), 0.0f64);
        for first in (0..rank).step_by(BLOCK) {
            let block: [_; BLOCK] = from_fn(|k| (first + k).min(rank - 1));
            let right = interleave(block.map(|j| v.col_as_slice(j)));
            let back = self.matrix.apply_both(&right, &mut left);
            u.resize_with(left.len(), rank, |_, _| 0.0);
            for (k, j) in block.into_iter().enumerate() {
                u.col_as_slice_mut(j).iter_mut().zip(&left).for_each(|(u, left)| *u = left[k]);
                let misfits = back.iter().zip(&right).map(|(b, r)| b[k] / s[j] - s[j] * r[k]);
                worst = worst.max(misfits.map(|x| x * x).sum::<f64>().sqrt() / s[0]);
            }
        }
        let found = Svd { u: orthonormal(u.as_ref())?, s, v };
        Some((if self.matrix.is_transposed { found.transposed() } else { found }, worst))
    }
}

impl<const BLOCK: usize> Shortcut for Lanczos<'_, BLOCK> {
    fn step(&mut self) -> Option<f64> {
        if let Some(ritz) = self.ritz.take().filter(|_| self.is_full()) {
            self.restart(&ritz);
        }
        let (mut spent, least) = (0, FIRST_TEST.0 * BLOCK + FIRST_TEST.1 * self.rank);
        while !self.is_full() && (self.size() < least || spent < EIGEN_COST * self.size().pow(2)) {
            self.extend()?;
            spent += self.step_cost;
        }
        let size = self.size();
        let ritz = symmetric_eigen(self.projected.get(..size, ..size)).ok()?;
        let s = resolved_roots(&ritz.values[..self.rank])?;
        let misfits = product(self.outside.as_ref(), ritz.vectors.get(size - BLOCK.., ..self.rank));
        let relative = |i: usize| misfits.col(i).norm_l2() / (s[i] * s[0]);
        let residual = (0..self.rank).map(relative).fold(0.0, f64::max);
        self.ritz = Some(ritz);
        if residual > self.tolerance {
            return Some(residual);
        }
        // Two copies of a value may hide a third, which matters unless they come last.
        let is_tied = |pair: &[f64]| pair[0] - pair[1] <= TIED * self.tolerance * s[0];
        (!s[..self.rank - 1].windows(2).any(is_tied)).then_some(())?;
        let (found, residual) = self.verified().filter(|found| found.1 <= self.tolerance)?;
        self.found = Some(found);
        Some(residual)
    }

    fn triplets(&mut self) -> Option<Svd> {
        self.found.take().or_else(|| Some(self.verified()?.0))
    }
}

/// Makes the last `count` vectors orthonormal, and returns the `R` of their QR decomposition.
fn normalize_block(basis: &mut Basis, count: usize) -> Mat<f64> {
    let (first, mut r) = (basis.size() - count, Mat::zeros(count, count));
    for k in 0..count {
        r[(k, k)] = basis.normalize(first + k);
        if k + 1 < count {
            let own = first + k..first + k + 1;
            let parts = basis.project_out(own.clone()) + basis.project_out(own);
            r.get_mut(k..k + 1, k + 1..).copy_from(parts.transpose());
        }
    }
    r
}
