//! Block Lanczos with full reorthogonalisation and thick restarts (Wu and Simon 2000), for the
//! largest eigenpairs of a positive semidefinite operator `N`.

use faer::{Accum, Mat};

use crate::{
    Eigen, Error, LinearMap, Panel, Rng, gaussian, multiply_into, orthonormalize, product, vector,
};

/// An orthonormal basis `Q`, with `N·Q` and `QᵀN·Q`.
pub(crate) struct Krylov {
    basis: Mat<f64>,
    images: Mat<f64>,
    projected: Mat<f64>,
    size: usize,
    next: Panel,
}

/// The best eigenpairs that a basis holds.
pub(crate) struct Ritz {
    pub values: Vec<f64>,
    /// The vectors' coordinates in the basis.
    rotation: Mat<f64>,
    /// `‖N·v − θ·v‖` for each of the wanted pairs.
    pub residuals: Vec<f64>,
}

impl Krylov {
    /// An empty basis with room for `capacity` vectors, which grows from `start`.
    pub fn new(start: Panel, capacity: usize) -> Self {
        let basis = Mat::zeros(start.nrows(), capacity);
        let projected = Mat::zeros(capacity, capacity);
        Self { images: basis.clone(), basis, projected, size: 0, next: start }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn block(&self) -> usize {
        self.next.ncols()
    }

    pub fn is_full(&self) -> bool {
        self.size + self.block() > self.basis.ncols()
    }

    /// Adds one block.
    pub fn extend(&mut self, operator: impl Fn(&Panel) -> Panel, rng: &mut Rng) {
        let (old, block) = (self.size, self.block());
        orthonormalize(&mut self.next, self.basis.subcols(0, old), rng);
        self.basis.subcols_mut(old, block).copy_from(self.next.as_ref());
        self.next = operator(&self.next);
        self.images.subcols_mut(old, block).copy_from(self.next.as_ref());
        self.size += block;
        let basis = self.basis.subcols(0, self.size);
        let overlap = basis.apply_transpose(&self.next);
        self.projected
            .submatrix_mut(old, 0, block, self.size)
            .copy_from(overlap.as_ref().transpose());
        // The overlap is at hand, so this is a free first pass of the next orthogonalisation.
        multiply_into(self.next.as_mut(), Accum::Add, -1.0, basis, overlap.as_ref());
    }

    /// The top `count` Ritz pairs, with residuals from the Lanczos recurrence, which costs little:
    /// only the last block's image has a part outside the basis.
    pub fn estimate(&self, count: usize) -> Result<Ritz, Error> {
        let Eigen { values, vectors: rotation } =
            crate::symmetric_eigen(self.projected.submatrix(0, 0, self.size, self.size))?;
        let last = rotation.submatrix(self.size - self.block(), 0, self.block(), count);
        let weighted = product(self.next.gram().as_ref(), last);
        let residuals =
            (0..count).map(|i| (last.col(i).transpose() * weighted.col(i)).max(0.0).sqrt());
        Ok(Ritz { residuals: residuals.collect(), values, rotation })
    }

    /// Replaces the estimated residuals by true ones, and returns at least their Ritz vectors.
    /// A full basis then restarts from the top `keep`.
    pub fn verify(&mut self, ritz: &mut Ritz, keep: usize, rng: &mut Rng) -> Mat<f64> {
        let taken = if self.is_full() { keep } else { ritz.residuals.len() };
        let rotate =
            |a: &Mat<f64>| product(a.subcols(0, self.size), ritz.rotation.subcols(0, taken));
        let (vectors, mut misfit) = (rotate(&self.basis), rotate(&self.images));
        if self.is_full() {
            self.basis.subcols_mut(0, keep).copy_from(&vectors);
            self.images.subcols_mut(0, keep).copy_from(&misfit);
        }
        for (i, &value) in ritz.values[..taken].iter().enumerate() {
            vector::combine(misfit.col_as_slice_mut(i), 1.0, -value, vectors.col_as_slice(i));
        }
        for (i, residual) in ritz.residuals.iter_mut().enumerate() {
            *residual = vector::norm(misfit.col_as_slice(i));
        }
        if self.is_full() {
            self.projected.fill(0.0);
            (0..keep).for_each(|i| self.projected[(i, i)] = ritz.values[i]);
            self.size = keep;
            // The residuals span the next Lanczos block. Taking it from them, not from the
            // recurrence, repairs whatever rounding has broken.
            let mix = gaussian(keep, self.block(), rng);
            self.next = Panel::product(misfit.as_ref(), mix.as_ref());
        }
        vectors
    }
}
