//! A matrix kept as `U·Vᵀ`.

use faer::{Accum, Mat, MatRef};
use lr_linalg::{
    LinearMap, Panel, Svd, multiply_into, orthonormalize, product, stream, thin_svd, vector,
};

use crate::Error;

/// Singular values below this share of the largest are rounding noise.
const NEGLIGIBLE: f64 = 1e-14;

/// `X = u·vᵀ`. Both factors have the same number of columns, which may be none.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Factored {
    /// One row per row of `X`. `u.as_ref()` is a faer matrix.
    pub u: Panel,
    /// One row per column of `X`.
    pub v: Panel,
}

impl Factored {
    /// Copies two factors.
    ///
    /// # Panics
    /// If they differ in their number of columns.
    pub fn new(u: MatRef<'_, f64>, v: MatRef<'_, f64>) -> Self {
        assert_eq!(u.ncols(), v.ncols(), "the factors must have equally many columns");
        Self { u: u.into(), v: v.into() }
    }

    /// The zero matrix, with no columns in its factors.
    pub fn zero((rows, cols): (usize, usize)) -> Self {
        Self { u: Panel::zeros(rows, 0), v: Panel::zeros(cols, 0) }
    }

    /// Balanced factors, `U√Σ` and `V√Σ`, for which `½(‖u‖² + ‖v‖²) = ‖X‖*`.
    pub fn from_svd(svd: &Svd) -> Self {
        let roots: Vec<f64> = svd.s.iter().map(|s| s.sqrt()).collect();
        let mut x = Self::new(svd.u.as_ref(), svd.v.as_ref());
        x.u.scale_columns(&roots);
        x.v.scale_columns(&roots);
        x
    }

    /// The rows and columns of `X`.
    pub fn shape(&self) -> (usize, usize) {
        (self.u.nrows(), self.v.nrows())
    }

    /// The number of columns in each factor, which bounds the rank.
    pub fn width(&self) -> usize {
        self.u.ncols()
    }

    /// `Xᵀ`
    #[must_use]
    pub fn transposed(self) -> Self {
        Self { u: self.v, v: self.u }
    }

    /// `X[i, j]`
    pub fn at(&self, i: usize, j: usize) -> f64 {
        self.u.row(i).iter().zip(self.v.row(j)).map(|(a, b)| a * b).sum()
    }

    /// All of `X`.
    pub fn to_dense(&self) -> Mat<f64> {
        product(self.u.as_ref(), self.v.as_ref().transpose())
    }

    /// `a·self + b·other`, with the factors side by side.
    #[must_use]
    pub fn combined(&self, a: f64, b: f64, other: &Self) -> Self {
        let mut u = Panel::beside(&[self.u.as_ref(), other.u.as_ref()]);
        u.scale_columns(&[vec![a; self.width()], vec![b; other.width()]].concat());
        Self { u, v: Panel::beside(&[self.v.as_ref(), other.v.as_ref()]) }
    }

    /// `⟨self, other⟩`
    pub fn dot(&self, other: &Self) -> f64 {
        let left = product(self.u.as_ref().transpose(), other.u.as_ref());
        let right = product(self.v.as_ref().transpose(), other.v.as_ref());
        faer::zip!(&left, &right).map(|faer::unzip!(a, b)| a * b).sum()
    }

    /// `½(‖u‖² + ‖v‖²)`, which is at least `‖X‖*`.
    pub fn penalty(&self) -> f64 {
        0.5 * (self.u.dot(&self.u) + self.v.dot(&self.v))
    }

    /// The Frobenius norm, accurate even where the factors' columns nearly cancel.
    pub fn norm(&self) -> f64 {
        self.core().1.norm_l2()
    }

    /// `‖self − other‖`
    pub fn distance(&self, other: &Self) -> f64 {
        self.combined(1.0, -1.0, other).norm()
    }

    /// The singular triplets of `X`, without those that are zero to rounding.
    pub fn svd(&self) -> Result<Svd, Error> {
        let (left, core, right) = self.core();
        let small = thin_svd(core.as_ref())?;
        let rank = small.s.iter().take_while(|&&s| s > NEGLIGIBLE * small.s[0]).count();
        let Svd { u, s, v } = small.truncated(rank);
        Ok(Svd { u: product(left.as_ref(), u.as_ref()), s, v: product(right.as_ref(), v.as_ref()) })
    }

    /// `X = left·core·rightᵀ`, with orthonormal columns in `left` and `right`.
    fn core(&self) -> (Panel, Mat<f64>, Panel) {
        let ((left, r_left), (right, r_right)) = (span(&self.u), span(&self.v));
        (left, product(r_left.as_ref(), r_right.transpose()), right)
    }
}

/// `factor = q·r`, with orthonormal columns in `q`.
fn span(factor: &Panel) -> (Panel, Mat<f64>) {
    let rows = factor.nrows();
    if factor.ncols() >= rows {
        return (Panel::from_fn(rows, rows, |i, j| f64::from(i == j)), factor.as_ref().to_owned());
    }
    let mut q = factor.clone();
    q.scale(1.0 / vector::binary_scale(vector::max_abs(factor.padded())));
    orthonormalize(&mut q, Mat::zeros(rows, 0).as_ref(), &mut stream(0, 0));
    let r = product(q.as_ref().transpose(), factor.as_ref());
    (q, r)
}

/// `low_rank + factor·rest`, as a map. With a sparse `rest`, a product costs `O(N + (m + n)·r)`.
pub struct LowRankPlus<'a> {
    /// The factored part.
    pub low_rank: &'a Factored,
    /// Multiplies `rest`.
    pub factor: f64,
    /// The other part.
    pub rest: &'a dyn LinearMap,
}

impl LowRankPlus<'_> {
    fn add(&self, mut image: Panel, outer: &Panel, inner: &Panel, x: &Panel) -> Panel {
        image.scale(self.factor);
        let coordinates = product(inner.as_ref().transpose(), x.as_ref());
        multiply_into(image.as_mut(), Accum::Add, 1.0, outer.as_ref(), coordinates.as_ref());
        image
    }
}

impl LinearMap for LowRankPlus<'_> {
    fn shape(&self) -> (usize, usize) {
        self.rest.shape()
    }

    fn apply(&self, x: &Panel) -> Panel {
        self.add(self.rest.apply(x), &self.low_rank.u, &self.low_rank.v, x)
    }

    fn apply_transpose(&self, x: &Panel) -> Panel {
        self.add(self.rest.apply_transpose(x), &self.low_rank.v, &self.low_rank.u, x)
    }

    fn work(&self) -> usize {
        let (rows, cols) = self.shape();
        self.rest.work().saturating_add((rows + cols) * self.low_rank.width())
    }
}
