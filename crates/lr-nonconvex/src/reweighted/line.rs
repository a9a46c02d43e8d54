//! The best step along a line in the factors, found without touching the operator.

use super::misfit::{rise, weight};

/// The function is close to a parabola, so a few Gauss-Newton steps find its minimum.
const REFINEMENTS: usize = 3;
/// After this many halvings a step is lost in rounding.
const HALVINGS: usize = 50;

/// Along `Z + t·D`, residual `i` is `eᵢ + t·aᵢ + t²·bᵢ`, and the penalty rises by
/// `t·penalty_slope + t²/2·penalty_curvature`.
pub(super) struct Line<'a> {
    pub residuals: &'a [f64],
    pub linear: &'a [f64],
    pub quadratic: &'a [f64],
    pub scale: f64,
    pub penalty_slope: f64,
    pub penalty_curvature: f64,
}

impl Line<'_> {
    /// A step `t` and the fall of the objective there. Both are 0 if no step lowers it.
    pub fn minimum(&self) -> (f64, f64) {
        let first = self.refined(0.0);
        let refined = (1..REFINEMENTS).fold(first, |t, _| self.refined(t));
        let halved = std::iter::successors(Some(first), |t| Some(t / 2.0)).take(HALVINGS);
        let mut steps = std::iter::once(refined).chain(halved).map(|t| (t, self.fall(t)));
        steps.find(|&(_, fall)| fall > 0.0).unwrap_or_default()
    }

    fn terms(&self) -> impl Iterator<Item = (f64, f64, f64)> {
        self.residuals.iter().zip(self.linear).zip(self.quadratic).map(|((&e, &a), &b)| (e, a, b))
    }

    fn refined(&self, t: f64) -> f64 {
        let mut slope = self.penalty_slope + t * self.penalty_curvature;
        let mut curvature = self.penalty_curvature;
        for (e, a, b) in self.terms() {
            let (residual, rate) = (e + t * (a + t * b), a + 2.0 * t * b);
            let weighted = weight(residual, self.scale) * rate;
            slope += weighted * residual;
            curvature += weighted * rate;
        }
        t - slope / curvature
    }

    fn fall(&self, t: f64) -> f64 {
        let loss: f64 = self.terms().map(|(e, a, b)| rise(e, t * (a + t * b), self.scale)).sum();
        -(loss + t * (self.penalty_slope + 0.5 * t * self.penalty_curvature))
    }
}
