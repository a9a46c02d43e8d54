//! The two factorisations, and arithmetic on their variable `Z`.

use faer::{Mat, Scale};
use lr_core::{Error, Factored};
use lr_linalg::{LinearMap, Panel, Rng, gaussian, symmetric_eigen};

/// Gram matrices are damped by at least this share of their norm, so a spare column cannot
/// blow up a scaled step.
const LEAST_DAMPING: f64 = 1e-12;

/// How `X` is factored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `X = UUᵀ` and `Z = U`. Both factors of a [`Factored`] hold `U`.
    Psd,
    /// `X = UVᵀ` and `Z = [U; V]`.
    Rectangular,
}

impl Form {
    /// `⟨a, b⟩`, as values of `Z`.
    pub fn dot(self, a: &Factored, b: &Factored) -> f64 {
        a.u.dot(&b.u) + if self == Self::Psd { 0.0 } else { a.v.dot(&b.v) }
    }

    /// `‖Z‖`
    pub fn norm(self, z: &Factored) -> f64 {
        self.dot(z, z).sqrt()
    }

    /// Factors of independent N(0, 1) entries.
    pub fn gaussian(self, (rows, cols): (usize, usize), rank: usize, rng: &mut Rng) -> Factored {
        let u: Panel = gaussian(rows, rank, rng).as_ref().into();
        let v =
            if self == Self::Psd { u.clone() } else { gaussian(cols, rank, rng).as_ref().into() };
        Factored { u, v }
    }

    /// The gradient of `factor·⟨s, X⟩` with respect to `Z`.
    pub(super) fn pull_back(self, s: &dyn LinearMap, factor: f64, x: &Factored) -> Factored {
        let mut gradient = Factored { u: s.apply(&x.v), v: s.apply_transpose(&x.u) };
        if self == Self::Psd {
            gradient.u.combine(1.0, 1.0, &gradient.v);
            gradient.v.clone_from(&gradient.u);
        }
        scale(&mut gradient, factor);
        gradient
    }

    /// `Z ← Z − rate·direction`. Returns the length of the move, relative to `Z`.
    pub(super) fn descend(self, x: &mut Factored, rate: f64, direction: &Factored) -> f64 {
        let movement = ratio(rate.abs() * self.norm(direction), self.norm(x));
        x.u.combine(1.0, -rate, &direction.u);
        x.v.combine(1.0, -rate, &direction.v);
        movement
    }

    /// The scaled direction `(D_U·(VᵀV + δI)⁻¹, D_V·(UᵀU + δI)⁻¹)` for `δ = damping`, sized so that a
    /// unit step along it changes `X` by about 1.
    pub(super) fn scaled(
        self,
        x: &Factored,
        gradient: &Factored,
        damping: f64,
    ) -> Result<Factored, Error> {
        let divide = |part: &Panel, factor: &Panel| -> Result<Panel, Error> {
            let gram = symmetric_eigen(factor.gram().as_ref())?;
            let damping = damping.max(LEAST_DAMPING * gram.values[0]);
            let inverses: Vec<f64> = gram.values.iter().map(|v| ratio(1.0, v + damping)).collect();
            let mut rotated = Panel::product(part.as_ref(), gram.vectors.as_ref());
            rotated.scale_columns(&inverses);
            Ok(Panel::product(rotated.as_ref(), gram.vectors.transpose()))
        };
        let u = divide(&gradient.u, &x.v)?;
        let v = if self == Self::Psd { u.clone() } else { divide(&gradient.v, &x.u)? };
        let mut direction = Factored { u, v };
        let length = self.dot(&direction, gradient).sqrt();
        scale(&mut direction, ratio(1.0, length));
        Ok(direction)
    }

    /// The same matrix with `UᵀU = VᵀV`. Factors of deficient rank are left as they are.
    pub(super) fn balanced(self, x: &Factored) -> Result<Factored, Error> {
        if self == Self::Psd {
            return Ok(x.clone());
        }
        let svd = x.svd()?;
        Ok(if svd.s.len() == x.width() { Factored::from_svd(&svd) } else { x.clone() })
    }

    /// `Z` as one matrix. `V` is its last rows in either form.
    pub(super) fn stack(self, x: &Factored) -> Panel {
        if self == Self::Psd {
            return x.u.clone();
        }
        let (rows, cols) = x.shape();
        let row = |i| if i < rows { x.u.row(i) } else { x.v.row(i - rows) };
        Panel::from_fn(rows + cols, x.width(), |i, j| row(i)[j])
    }
}

/// `a / b`, or 0 where `b` is 0: zero factors and zero gradients give no step.
pub(super) fn ratio(a: f64, b: f64) -> f64 {
    if b == 0.0 { 0.0 } else { a / b }
}

/// `Z ← factor·Z`
pub(super) fn scale(z: &mut Factored, factor: f64) {
    z.u.scale(factor);
    z.v.scale(factor);
}

/// `max(‖U‖₂², ‖V‖₂²)`, which is `σ₁(X)` for balanced factors.
pub(super) fn squared_spectral_norm(x: &Factored) -> Result<f64, Error> {
    let top = |factor: &Panel| symmetric_eigen(factor.gram().as_ref()).map(|gram| gram.values[0]);
    Ok(top(&x.u)?.max(top(&x.v)?))
}

/// `B = UᵀU − VᵀV`
pub(super) fn imbalance(x: &Factored) -> Mat<f64> {
    x.u.gram() - x.v.gram()
}

/// Adds `factor·(UB, −VB)` to `gradient`.
pub(super) fn add_imbalance(gradient: &mut Factored, factor: f64, x: &Factored, b: &Mat<f64>) {
    let b = b * Scale(factor);
    gradient.u.combine(1.0, 1.0, &Panel::product(x.u.as_ref(), b.as_ref()));
    gradient.v.combine(1.0, -1.0, &Panel::product(x.v.as_ref(), b.as_ref()));
}
