//! Block Lanczos with full reorthogonalisation and thick restarts (Wu and Simon 2000), for the
//! largest eigenpairs of a positive semidefinite operator `N`.

use faer::{Accum, Mat, MatRef};

use crate::{Eigen, Error, Panel, Rng, gaussian, multiply_into, orthonormalize, product};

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
    pub vectors: Mat<f64>,
    /// `‖N·v − θ·v‖` for each.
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
        let (basis, image) = (self.basis.subcols(0, self.size), self.images.subcols(old, block));
        let overlap = product(basis.transpose(), image);
        self.projected.submatrix_mut(old, 0, block, self.size).copy_from(overlap.transpose());
        // The overlap is at hand, so this is a free first pass of the next orthogonalisation.
        multiply_into(self.next.as_mut(), Accum::Add, -1.0, basis, overlap.as_ref());
    }

    /// The top `count` Ritz pairs. A full basis then restarts from the top `keep`.
    pub fn ritz(&mut self, count: usize, keep: usize, rng: &mut Rng) -> Result<Ritz, Error> {
        let Eigen { mut values, vectors: rotation } =
            crate::symmetric_eigen(self.projected.submatrix(0, 0, self.size, self.size))?;
        let taken = if self.is_full() { keep } else { count };
        values.truncate(taken);
        let rotate =
            |a: MatRef<'_, f64>| product(a.subcols(0, self.size), rotation.subcols(0, taken));
        let (mut vectors, images) = (rotate(self.basis.as_ref()), rotate(self.images.as_ref()));
        let misfit = &images - &vectors * faer::ColRef::from_slice(&values).as_diagonal();
        let residuals: Vec<f64> = misfit.col_iter().map(|column| column.norm_l2()).collect();
        if self.is_full() {
            self.basis.subcols_mut(0, keep).copy_from(&vectors);
            self.images.subcols_mut(0, keep).copy_from(&images);
            self.projected.fill(0.0);
            (0..keep).for_each(|i| self.projected[(i, i)] = values[i]);
            self.size = keep;
            // The residuals span the next Lanczos block. Taking it from them, not from the
            // recurrence, repairs whatever rounding has broken.
            let mix = gaussian(keep, self.block(), rng);
            self.next = Panel::product(misfit.as_ref(), mix.as_ref());
        }
        values.truncate(count);
        vectors.truncate(vectors.nrows(), count);
        Ok(Ritz { values, vectors, residuals })
    }
}
