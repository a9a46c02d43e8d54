//! Block Lanczos on `AᵀA` for a stored matrix, with thick restarts (Wu and Simon 2000).
//!
//! A new block is held against the last two alone, and against all only when it has drifted (after
//! Simon 1984). The triplets count only once their true residuals have been measured.

use std::array::from_fn;

use lr_core::faer::{Mat, MatRef};
use lr_linalg::vector::max_abs;
use lr_linalg::{Eigen, Rng, Svd, SvdOptions, gaussian, normal, stream, symmetric_eigen};

use super::band::Band;
use super::basis::Basis;
use super::operator::{Extent, Operator};
use super::{RESOLVED, SOUND, Shortcut, orthonormalize, resolved_roots};

/// A number of vectors: so many for each triplet, and so many blocks.
struct Count(usize, usize);

/// The room in the basis, with which most matrices need no restart. Narrow blocks add [`SPARE`].
const CAPACITY: Count = Count(4, 16);
const SPARE: usize = 40;
/// With less room, restarts come too often. A value that is unresolved by then will stay so.
const LEAST_CAPACITY: Count = Count(2, 6);
const FIRST_TEST: Count = Count(1, 2);
/// The driver looks at its limits after this many products.
const PRODUCTS: usize = 8;
/// A test takes as long as a product with this many cells, for each entry of the band.
const TEST_COST: usize = 200;
/// Keeping a vector orthogonal takes as long as this many cells, for each of its places.
const PLACE_COST: usize = 2;
/// A block may drift from orthogonal by this share of the tolerance...
const DRIFT: f64 = 1e-2;
/// ...and never further than this, well within the root of the rounding error.
const MOST_DRIFT: f64 = 1e-10;
/// Values that differ by less than this many tolerances may be copies of one.
const TIED: f64 = 30.0;
/// Below this tolerance, rounding in `AᵀA` would fail the final check.
const TIGHTEST: f64 = 1e-11;

struct Lanczos<M, const B: usize> {
    matrix: M,
    is_transposed: bool,
    rank: usize,
    tolerance: f64,
    rng: Rng,
    /// `Q`, and then the block that is next to be multiplied.
    basis: Basis,
    /// The lower triangle of `QᵀAᵀA·Q`.
    projected: Mat<f64>,
    /// The last image has this part outside `Q`, with a column for each vector of the next block.
    outside: Mat<f64>,
    /// The number of Ritz vectors that the last restart kept.
    kept: usize,
    /// Room for a block.
    block: Vec<[f64; B]>,
    /// The triplet that is expected to finish last, and its relative residual at the last test.
    slowest: (usize, f64),
    /// The cost of the products since then.
    untested: usize,
    found: Option<Svd>,
}

/// The search with blocks of `B` vectors, unless the matrix is too small for it.
pub(super) fn lanczos<'a, const B: usize>(
    matrix: impl Operator<B> + 'a,
    is_transposed: bool,
    rank: usize,
    options: &SvdOptions,
) -> Option<Box<dyn Shortcut + 'a>> {
    let (Extent { shape, places, .. }, tolerance) = (matrix.extent(), options.tolerance);
    let capacity = (CAPACITY.of(rank, B) + SPARE).min(places.min(shape.0).saturating_sub(B));
    if capacity < LEAST_CAPACITY.of(rank, B) || tolerance < TIGHTEST {
        return None;
    }
    let (mut rng, mut basis) = (stream(options.seed, 0), Basis::new(places));
    let block: Vec<_> = (0..places).map(|_| [(); B].map(|()| normal(&mut rng))).collect();
    basis.push(&block);
    let outside = basis.orthonormalize(0..0)?.lower;
    Some(Box::new(Lanczos {
        matrix,
        is_transposed,
        rank,
        tolerance,
        rng,
        basis,
        projected: Mat::zeros(capacity, capacity),
        outside,
        kept: 0,
        block,
        slowest: (rank - 1, 1.0),
        untested: 0,
        found: None,
    }))
}

impl Count {
    fn of(&self, rank: usize, block: usize) -> usize {
        self.0 * rank + self.1 * block
    }
}

impl<M: Operator<B>, const B: usize> Lanczos<M, B> {
    /// The number of vectors in `Q`.
    fn size(&self) -> usize {
        self.basis.size() - B
    }

    /// Adds a block.
    fn extend(&mut self) -> Option<()> {
        let (old, basis) = (self.size(), &mut self.basis);
        basis.read(&mut self.block);
        self.matrix.apply(&mut self.block, None);
        basis.push(&self.block);
        let near = if old == self.kept { 0 } else { old - B }..old + B;
        let image = basis.orthonormalize(near.clone())?;
        self.projected.get_mut(old..old + B, near.clone()).copy_from(&image.parts);
        self.outside = image.lower;
        let weights = gaussian(1, old - near.start, &mut self.rng);
        if basis.drift(near.start, weights.as_ref(), B) > MOST_DRIFT.min(DRIFT * self.tolerance) {
            // The block before it has drifted nearly as far, and would pass that on.
            self.outside = &self.outside * basis.orthonormalize(0..old)?.lower.get(B.., B..);
        }
        self.untested += self.matrix.extent().cost + PLACE_COST * B * self.block.len();
        Some(())
    }

    /// Keeps the leading Ritz vectors and the next block.
    fn restart(&mut self, ritz: &Eigen) -> Option<()> {
        self.kept = self.rank + (self.size() - self.rank) / 3;
        self.basis.rotate(ritz.vectors.subcols(0, self.kept));
        self.basis.orthonormalize(0..self.kept)?;
        self.projected.fill(0.0);
        (0..self.kept).for_each(|i| self.projected[(i, i)] = ritz.values[i]);
        Some(())
    }

    fn lower(&self) -> MatRef<'_, f64> {
        self.projected.get(..self.size(), ..self.size())
    }

    /// `‖AᵀA·v − θ·v‖` for the Ritz vector with these coordinates, by the recurrence.
    fn misfit(&self, coordinates: &[f64]) -> f64 {
        let last = MatRef::from_row_major_slice(&coordinates[self.size() - B..], 1, B);
        (last * &self.outside).norm_l2()
    }

    /// Estimates the residual of the slowest triplet, if that is worth its time. The more digits
    /// are missing, the longer a test waits.
    fn test(&mut self) -> Option<()> {
        let (size, digits) = (self.size(), (self.slowest.1 / self.tolerance).log10() as usize);
        if size < FIRST_TEST.of(self.rank, B) || self.untested < digits * TEST_COST * B * size {
            return Some(());
        }
        let largest = self.lower().diagonal().column_vector().norm_max();
        SOUND.contains(&largest.sqrt()).then_some(())?;
        let band = Band { lower: self.lower(), kept: self.kept, width: B };
        match band.eigenpair(self.slowest.0, RESOLVED * RESOLVED * largest) {
            Some((value, vector)) => {
                // A zero pivot gives NaN, which `min` drops.
                let residual = self.misfit(&vector) / (value * largest.max(value)).sqrt();
                (self.slowest.1, self.untested) = (residual.min(1.0), 0);
                Some(())
            }
            None => (size < LEAST_CAPACITY.of(self.rank, B)).then_some(()),
        }
    }

    /// Estimates every residual, and then finishes if all are small, or restarts if `is_full`.
    fn review(&mut self, is_full: bool) -> Option<()> {
        let ritz = symmetric_eigen(self.lower()).ok()?;
        let s = resolved_roots(&ritz.values[..self.rank])?;
        let residual = |i| (i, self.misfit(ritz.vectors.col_as_slice(i)) / (s[i] * s[0]));
        self.slowest = (0..self.rank).map(residual).max_by(|a, b| a.1.total_cmp(&b.1))?;
        if self.slowest.1 > self.tolerance {
            return if is_full { self.restart(&ritz) } else { Some(()) };
        }
        // A block's worth of copies of a value may hide another, which matters unless they come last.
        let is_tied = |run: &[f64]| run[0] - run[B - 1] <= TIED * self.tolerance * s[0];
        (!s[..self.rank - 1].windows(B).any(is_tied)).then_some(())?;
        let (found, residual) = self.verified(&ritz)?;
        (self.found, self.slowest.1) = (Some(found), residual);
        (residual <= self.tolerance).then_some(())
    }

    /// The Ritz triplets, and the largest of their true relative residuals.
    fn verified(&mut self, ritz: &Eigen) -> Option<(Svd, f64)> {
        let (Extent { shape: (rows, cols), places, .. }, rank) = (self.matrix.extent(), self.rank);
        let s = resolved_roots(&ritz.values[..rank])?;
        let (mut u, mut v) = rayon::join(|| Mat::zeros(rows, rank), || Mat::zeros(cols, rank));
        self.basis.times(ritz.vectors.subcols(0, rank), v.subrows_mut(0, places));
        orthonormalize(v.subrows_mut(0, places))?;
        let mut worst = 0.0f64;
        for first in (0..rank).step_by(B) {
            // From `v/σ`, the products are `u` and `Aᵀu`.
            let picks: [_; B] = from_fn(|k| (first + k).min(rank - 1));
            let right = picks.map(|j| (&v.col_as_slice(j)[..places], s[j].recip()));
            for (i, place) in self.block.iter_mut().enumerate() {
                *place = from_fn(|k| right[k].0[i] * right[k].1);
            }
            self.matrix.apply(&mut self.block, Some(u.subcols_mut(first, B.min(rank - first))));
            let (mut squares, values) = ([0.0; B], picks.map(|j| s[j]));
            for (i, back) in self.block.iter().enumerate() {
                (0..B).for_each(|k| squares[k] += (back[k] - values[k] * right[k].0[i]).powi(2));
            }
            worst = worst.max(max_abs(&squares).sqrt() / s[0]);
        }
        orthonormalize(u.as_mut())?;
        self.matrix.restore(v.as_mut());
        let found = Svd { u, s, v };
        Some((if self.is_transposed { found.transposed() } else { found }, worst))
    }
}

impl<M: Operator<B>, const B: usize> Shortcut for Lanczos<M, B> {
    fn step(&mut self) -> Option<f64> {
        let mut products = 0;
        while self.found.is_none()
            && (products < PRODUCTS || self.size() < FIRST_TEST.of(self.rank, B))
        {
            self.extend()?;
            self.test()?;
            let is_full = self.size() + B > self.projected.nrows();
            if is_full || self.slowest.1 <= self.tolerance {
                self.review(is_full)?;
            }
            products += 1;
        }
        Some(self.slowest.1)
    }

    fn triplets(&mut self) -> Option<Svd> {
        self.found.take().or_else(|| Some(self.verified(&symmetric_eigen(self.lower()).ok()?)?.0))
    }
}
