//! Losses for 1-bit data: `−ln P(y | x)` for a label `y = ±1`.
//!
//! Any other label has the loss NaN, so that a solver refuses it and names the measurement.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use crate::Loss;

/// `y·x`, which is positive where the label agrees with the prediction.
#[inline]
fn margin(x: f64, y: f64) -> f64 {
    if y.abs() == 1.0 { y * x } else { f64::NAN }
}

/// `ln(1 + exp(−y·x))`, for `y = ±1`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Logistic;

impl Logistic {
    /// `P(y = 1 | x) = 1/(1 + exp(−x))`
    #[inline]
    pub fn probability(x: f64) -> f64 {
        1.0 / (1.0 + (-x).exp())
    }
}

impl Loss for Logistic {
    #[inline]
    fn value(&self, x: f64, y: f64) -> f64 {
        let t = margin(x, y);
        (-t).max(0.0) + (-t.abs()).exp().ln_1p()
    }

    #[inline]
    fn slope(&self, x: f64, y: f64) -> f64 {
        -y * Self::probability(-y * x)
    }

    #[inline]
    fn curvature(&self, x: f64, _: f64) -> f64 {
        let odds = (-x.abs()).exp();
        odds / (1.0 + odds).powi(2)
    }

    fn max_curvature(&self) -> Option<f64> {
        Some(0.25)
    }

    fn conjugate(&self, z: f64, y: f64) -> Option<f64> {
        let (a, x_ln_x) = (-y * z, |x: f64| if x > 0.0 { x * x.ln() } else { 0.0 });
        Some(if (0.0..=1.0).contains(&a) { x_ln_x(a) + x_ln_x(1.0 - a) } else { f64::INFINITY })
    }
}

/// `−ln Φ(y·x)`, for `y = ±1` and the standard normal distribution function `Φ`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Probit;

/// Below this margin Laplace's continued fraction takes over from `erfc`, which would lose the
/// curvature to cancellation, and at last underflow.
const TAIL: f64 = -8.0;
/// At [`TAIL`], this many terms of the fraction reach rounding level.
const TERMS: u8 = 20;

impl Probit {
    /// `P(y = 1 | x) = Φ(x)`
    #[inline]
    pub fn probability(x: f64) -> f64 {
        0.5 * libm::erfc(-x * FRAC_1_SQRT_2)
    }

    /// `a = φ(t)/Φ(t)` and `a + t`.
    fn hazard(t: f64) -> (f64, f64) {
        if t < TAIL {
            let excess = (1..=TERMS).rev().fold(0.0, |rest, k| f64::from(k) / (rest - t));
            return (excess - t, excess);
        }
        let a = (-0.5 * t * t).exp() / (TAU.sqrt() * Self::probability(t));
        (a, a + t)
    }
}

impl Loss for Probit {
    fn value(&self, x: f64, y: f64) -> f64 {
        match margin(x, y) {
            t if t < TAIL => 0.5 * t * t + (TAU.sqrt() * Self::hazard(t).0).ln(),
            t if t < 0.0 => -Self::probability(t).ln(),
            t => -(-Self::probability(-t)).ln_1p(),
        }
    }

    fn slope(&self, x: f64, y: f64) -> f64 {
        -y * Self::hazard(y * x).0
    }

    fn curvature(&self, x: f64, y: f64) -> f64 {
        let (a, excess) = Self::hazard(y * x);
        a * excess
    }

    fn max_curvature(&self) -> Option<f64> {
        Some(1.0)
    }
}
