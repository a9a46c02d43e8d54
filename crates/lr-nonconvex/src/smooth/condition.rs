//! The restricted condition number of `f`.

use faer::Mat;
use lr_core::{Error, Factored, LowRankPlus, check_rank};
use lr_linalg::{LinearMap, orthonormalize, stream};

use super::objective::Objective;
use super::space::Stacked;
use crate::symmetrised::Symmetrised;

/// Power iterations towards each extreme. Later ones add little to the ratio.
const ITERATIONS: usize = 100;

/// The least and greatest `⟨D, ∇²f[D]⟩ / ‖D‖²` that a search found among low-rank `D`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RestrictedCondition {
    /// An upper bound on `α`.
    pub alpha: f64,
    /// A lower bound on `β`.
    pub beta: f64,
}

impl RestrictedCondition {
    /// A lower bound on `β/α`. Where the true ratio is at most 1.5 and the rank is large enough,
    /// every critical point is global or a strict saddle (Li, Zhu and Tang 2018).
    pub fn ratio(&self) -> f64 {
        self.beta / self.alpha
    }
}

impl Objective<'_> {
    /// Estimates the extreme curvatures of `f` at `x`, along matrices of up to twice its width in
    /// rank, by power iterations that are truncated to that rank. The true extremes are hard to
    /// find, so the estimate can refute the theorem's condition but not prove it.
    pub fn restricted_condition(
        &self,
        x: &Factored,
        seed: u64,
    ) -> Result<RestrictedCondition, Error> {
        let (problem, (rows, cols)) = (&self.problem, x.shape());
        let mut curvatures = self.admit(x.clone())?.measured;
        check_rank(x.width(), x.shape())?;
        problem.loss.curvatures(&mut curvatures, problem.data);
        let (rank, mut rng) = ((2 * x.width()).min(rows).min(cols), stream(seed, 3));
        // The curvatures met while iterating `D ← keep·D + factor·∇²f[D]`.
        let mut iterate = |keep: f64, factor: f64| -> Vec<f64> {
            let mut direction = Factored::gaussian((rows, cols), rank, &mut rng);
            let advance = |_| {
                direction.v.scale(direction.norm().max(f64::MIN_POSITIVE).recip());
                let mut tested = direction.clone();
                if self.psd {
                    tested = tested.combined(0.5, 0.5, &direction.clone().transposed());
                }
                let mut weighted = problem.measure(&tested);
                let bend: f64 = weighted.iter().zip(&curvatures).map(|(e, w)| w * e * e).sum();
                let bend = bend / tested.dot(&tested);
                weighted.iter_mut().zip(&curvatures).for_each(|(e, w)| *e *= w);
                let image = problem.operator.adjoint(&weighted);
                let rest = Symmetrised { map: &*image, shift: 0.0 };
                let rest = if self.psd { &rest as &dyn LinearMap } else { &*image };
                tested.u.scale(keep);
                let next = LowRankPlus { low_rank: &tested, factor, rest };
                let mut u = next.apply(&direction.v);
                orthonormalize(&mut u, Mat::zeros(rows, 0).as_ref(), &mut rng);
                direction = Factored { v: next.apply_transpose(&u), u };
                bend
            };
            (0..ITERATIONS).map(advance).collect()
        };
        let unit = self.scale.length.powi(2) / self.scale.curvature;
        let beta = iterate(0.0, unit).into_iter().fold(0.0, f64::max);
        let alpha = iterate(1.0, -beta.recip()).into_iter().fold(beta, f64::min);
        Ok(RestrictedCondition { alpha, beta })
    }
}
