//! Dense decompositions on faer, with explicit parallelism and safe scaling.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::qr::no_pivoting::factor;
use faer::linalg::{evd, householder, svd};
use faer::{ColMut, Conj, Mat, MatRef, Par, Scale};

use crate::Error;
use crate::vector::binary_scale;

/// Singular triplets, `A·v = u·diag(s)`, with orthonormal columns in `u` and `v`.
#[derive(Clone, Debug)]
pub struct Svd {
    /// Left singular vectors.
    pub u: Mat<f64>,
    /// Singular values, largest first.
    pub s: Vec<f64>,
    /// Right singular vectors.
    pub v: Mat<f64>,
}

impl Svd {
    /// No triplets of a `rows × cols` matrix.
    pub fn empty(rows: usize, cols: usize) -> Self {
        Self { u: Mat::zeros(rows, 0), s: Vec::new(), v: Mat::zeros(cols, 0) }
    }

    /// Keeps at most the first `count` triplets.
    #[must_use]
    pub fn truncated(mut self, count: usize) -> Self {
        self.s.truncate(count);
        self.u.truncate(self.u.nrows(), self.s.len());
        self.v.truncate(self.v.nrows(), self.s.len());
        self
    }

    /// The triplets of the transposed matrix.
    #[must_use]
    pub fn transposed(self) -> Self {
        Self { u: self.v, s: self.s, v: self.u }
    }
}

/// Eigenpairs of a symmetric matrix.
#[derive(Clone, Debug)]
pub struct Eigen {
    /// Eigenvalues, largest first.
    pub values: Vec<f64>,
    /// Orthonormal eigenvectors, as columns.
    pub vectors: Mat<f64>,
}

/// `A = q·r`
#[derive(Clone, Debug)]
pub struct Qr {
    /// Orthonormal columns, as many as the shorter side of `A`.
    pub q: Mat<f64>,
    /// Upper triangular.
    pub r: Mat<f64>,
}

/// Threads pay only on large decompositions.
fn threads_for(a: MatRef<'_, f64>) -> Par {
    if a.nrows().min(a.ncols()) >= 384 { Par::rayon(0) } else { Par::Seq }
}

/// `a` scaled to entries of about 1, and the scale.
fn normalized(a: MatRef<'_, f64>) -> Result<(Mat<f64>, f64), Error> {
    if !a.is_all_finite() {
        return Err(Error::NotFinite);
    }
    let scale = binary_scale(a.norm_max());
    Ok((a * Scale(1.0 / scale), scale))
}

/// All `min(rows, cols)` singular triplets of `a`.
pub fn thin_svd(a: MatRef<'_, f64>) -> Result<Svd, Error> {
    let (rows, cols, count) = (a.nrows(), a.ncols(), a.nrows().min(a.ncols()));
    if count == 0 {
        return Ok(Svd::empty(rows, cols));
    }
    let (par, thin) = (threads_for(a), svd::ComputeSvdVectors::Thin);
    let (a, scale) = normalized(a)?;
    let (mut u, mut s, mut v) =
        (Mat::zeros(rows, count), vec![0.0; count], Mat::zeros(cols, count));
    let scratch = svd::svd_scratch::<f64>(rows, cols, thin, thin, par, Default::default());
    svd::svd(
        a.as_ref(),
        ColMut::from_slice_mut(&mut s).as_diagonal_mut(),
        Some(u.as_mut()),
        Some(v.as_mut()),
        par,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .map_err(|_| Error::NotConverged { rows, cols })?;
    crate::vector::scale(&mut s, scale);
    Ok(Svd { u, s, v })
}

/// All eigenpairs of a symmetric matrix, given by its lower triangle.
pub fn symmetric_eigen(a: MatRef<'_, f64>) -> Result<Eigen, Error> {
    let (size, par) = (a.nrows(), threads_for(a));
    let (mut values, mut vectors) = (vec![0.0; size], Mat::zeros(size, size));
    if size == 0 {
        return Ok(Eigen { values, vectors });
    }
    let (a, scale) = normalized(a)?;
    let wanted = evd::ComputeEigenvectors::Yes;
    let scratch = evd::self_adjoint_evd_scratch::<f64>(size, wanted, par, Default::default());
    evd::self_adjoint_evd(
        a.as_ref(),
        ColMut::from_slice_mut(&mut values).as_diagonal_mut(),
        Some(vectors.as_mut()),
        par,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .map_err(|_| Error::NotConverged { rows: size, cols: size })?;
    let values = values.iter().rev().map(|value| value * scale).collect();
    Ok(Eigen { values, vectors: vectors.reverse_cols().to_owned() })
}

/// The thin Householder QR decomposition, which is accurate at any rank.
pub fn thin_qr(a: MatRef<'_, f64>) -> Qr {
    let (rows, cols, count) = (a.nrows(), a.ncols(), a.nrows().min(a.ncols()));
    if count == 0 {
        return Qr { q: Mat::zeros(rows, 0), r: Mat::zeros(0, cols) };
    }
    let (par, block) = (threads_for(a), factor::recommended_block_size::<f64>(rows, cols));
    let (mut packed, mut coefficients) = (a.to_owned(), Mat::zeros(block, count));
    let to_factor = factor::qr_in_place_scratch::<f64>(rows, cols, block, par, Default::default());
    let to_apply = householder::apply_block_householder_sequence_on_the_left_in_place_scratch::<f64>(
        rows, block, count,
    );
    let mut buffer = MemBuffer::new(to_factor.or(to_apply));
    let stack = MemStack::new(&mut buffer);
    factor::qr_in_place(packed.as_mut(), coefficients.as_mut(), par, stack, Default::default());
    let mut q = Mat::identity(rows, count);
    householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
        packed.subcols(0, count),
        coefficients.as_ref(),
        Conj::No,
        q.as_mut(),
        par,
        stack,
    );
    Qr { q, r: Mat::from_fn(count, cols, |i, j| if i <= j { packed[(i, j)] } else { 0.0 }) }
}
