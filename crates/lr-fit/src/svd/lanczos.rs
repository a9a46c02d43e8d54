//! Lanczos on `AᵀA` for a sparse matrix, two vectors at a time, with thick restarts (Wu and Simon
//! 2000). Two is the narrowest block that notices a repeated value.
//!
//! With few cells to a line, the cost lies in keeping the basis orthogonal. So a new block is held
//! against the last two alone, and against all only when it has drifted (after Simon 1984).

use lr_core::Entries;
use lr_core::faer::Mat;
use lr_linalg::{
    Eigen, Panel, Rng, Svd, SvdOptions, normal, product, stream, symmetric_eigen, vector,
};

use super::basis::Basis;
use super::pairs::{Pair, Tall, interleave};
use super::{RESOLVED, Shortcut, orthonormal, resolved_roots};

const BLOCK: usize = 2;
/// With more cells than this to each line of the short side, products outweigh the basis, and a
/// wider block is quicker for all but the fewest triplets.
const THIN: usize = 24;
/// The basis has room for this many vectors, and this many more for each triplet.
const CAPACITY: (usize, usize) = (64, 4);
/// Few matrices are done with fewer vectors than this, counted in the same way.
const FIRST_TEST: (usize, usize) = (12, 2);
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

pub(super) struct Lanczos<'a> {
    matrix: Tall<'a>,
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
    ritz: Option<Eigen>,
    found: Option<Svd>,
}

impl<'a> Lanczos<'a> {
    pub fn if_quicker(entries: &'a Entries, rank: usize, options: &SvdOptions) -> Option<Self> {
        let ((rows, cols), capacity) = (entries.shape(), CAPACITY.0 + CAPACITY.1 * rank);
        let (short, mut rng) = (rows.min(cols), stream(options.seed, 0));
        let is_quicker = rank <= BLOCK || entries.len() < THIN * short;
        if !is_quicker || short < 2 * capacity || options.tolerance < TIGHTEST {
            return None;
        }
        let mut basis = Basis::new(short, capacity + BLOCK);
        basis.push((0..BLOCK * short).map(|_| normal(&mut rng)));
        normalize_block(&mut basis);
        Some(Self {
            matrix: Tall::new(entries),
            rank,
            tolerance: options.tolerance,
            step_cost: entries.len() + LINE_COST * (rows + cols),
            rng,
            basis,
            projected: Mat::zeros(capacity, capacity),
            outside: Mat::zeros(BLOCK, BLOCK),
            coupled: 0,
            sketch: (vec![0.0; short], 0),
            ritz: None,
            found: None,
        })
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
        let image = self.matrix.apply_normal(&interleave(basis.vector(old), basis.vector(old + 1)));
        (0..BLOCK).for_each(|k| basis.push(image.iter().map(|pair| pair[k])));
        let near = std::mem::replace(&mut self.coupled, old)..old + BLOCK;
        let parts = basis.project_out(near.clone()) + basis.project_out(near.clone());
        self.projected.get_mut(old..old + BLOCK, near.clone()).copy_from(&parts);
        self.outside = normalize_block(basis);
        let least = RESOLVED * RESOLVED * self.projected[(0, 0)].max(parts.norm_max());
        (0..BLOCK).all(|k| self.outside[(k, k)] > least).then_some(())?;

        let (sketch, summed) = &mut self.sketch;
        for index in std::mem::replace(summed, old)..old {
            vector::combine(sketch, 1.0, normal(&mut self.rng), basis.vector(index));
        }
        let drift = |k| vector::dot(sketch, basis.vector(near.end + k)).abs();
        if drift(0).max(drift(1)) > DRIFT * self.tolerance {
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
        let v = orthonormal(Panel::product(basis, ritz.vectors.subcols(0, rank)));
        let (mut u, mut worst) = (Mat::new(), 0.0f64);
        for first in (0..rank).step_by(BLOCK) {
            let both = [first, (first + 1).min(rank - 1)];
            let right = interleave(v.col_as_slice(both[0]), v.col_as_slice(both[1]));
            let left = self.matrix.apply(&right);
            let back = self.matrix.apply_transpose(&left);
            u.resize_with(left.len(), rank, |_, _| 0.0);
            for (k, j) in both.into_iter().enumerate() {
                u.col_as_slice_mut(j).iter_mut().zip(&left).for_each(|(u, left)| *u = left[k]);
                let square =
                    |(back, right): (&Pair, &Pair)| (back[k] / s[j] - s[j] * right[k]).powi(2);
                worst = worst.max(back.iter().zip(&right).map(square).sum::<f64>().sqrt() / s[0]);
            }
        }
        Some((Svd { u: orthonormal(u.as_ref().into()), s, v }, worst))
    }
}

impl Shortcut for Lanczos<'_> {
    fn step(&mut self) -> Option<f64> {
        if let Some(ritz) = self.ritz.take().filter(|_| self.is_full()) {
            self.restart(&ritz);
        }
        let (mut spent, least) = (0, FIRST_TEST.0 + FIRST_TEST.1 * self.rank);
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

/// Makes the last two vectors orthonormal, and returns the `R` of their QR decomposition.
fn normalize_block(basis: &mut Basis) -> Mat<f64> {
    let (first, mut r) = (basis.size() - BLOCK, Mat::zeros(BLOCK, BLOCK));
    r[(0, 0)] = basis.normalize(first);
    r[(0, 1)] = (0..2).map(|_| basis.project_out(first..first + 1)[(0, 0)]).sum();
    r[(1, 1)] = basis.normalize(first + 1);
    r
}
