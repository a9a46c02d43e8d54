//! Losses that a few gross errors cannot dominate.

/// A loss `ρ(e) ≥ 0` of the residual `e = x − y`, whose slope is bounded.
///
/// It may have a corner or fail to be convex, so it is no [`Loss`](crate::Loss), and the smooth
/// solvers do not take it.
pub trait RobustLoss: Sync {
    /// `ρ(e)`
    fn value(&self, residual: f64) -> f64;

    /// `ρ′(e)`, or the least subgradient at a corner.
    fn slope(&self, residual: f64) -> f64;

    /// `Σ ρ(eᵢ)`
    fn total(&self, residuals: &[f64]) -> f64 {
        residuals.iter().map(|&residual| self.value(residual)).sum()
    }
}

/// The ℓ1 loss `|e|`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Absolute;

impl RobustLoss for Absolute {
    #[inline]
    fn value(&self, residual: f64) -> f64 {
        residual.abs()
    }

    #[inline]
    fn slope(&self, residual: f64) -> f64 {
        f64::from(residual > 0.0) - f64::from(residual < 0.0)
    }
}

/// `c²/2·ln(1 + e²/c²)`: the squared loss near 0, and ever less steep beyond `c`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cauchy {
    /// `c`, which must be above 0.
    pub scale: f64,
}

impl Cauchy {
    /// `w = 1/(1 + e²/c²)`. The parabola `w·t²/2`, raised to touch the loss at `e`, lies above it.
    #[inline]
    pub fn weight(&self, residual: f64) -> f64 {
        1.0 / (1.0 + (residual / self.scale).powi(2))
    }
}

impl RobustLoss for Cauchy {
    #[inline]
    fn value(&self, residual: f64) -> f64 {
        0.5 * self.scale.powi(2) * (residual / self.scale).powi(2).ln_1p()
    }

    #[inline]
    fn slope(&self, residual: f64) -> f64 {
        self.weight(residual) * residual
    }
}

/// The median of `|values|` (the upper one of an even count), or 0 if there are none.
pub fn median_size(values: &[f64]) -> f64 {
    let mut sizes: Vec<f64> = values.iter().map(|value| value.abs()).collect();
    if sizes.is_empty() {
        return 0.0;
    }
    *sizes.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1
}
