//! The stages on the way to the target: when one ends, and the penalty of the next.

use lr_core::Error;

use super::{MOST_STAGE_STEPS, ROUGH, RankGrowth};
use crate::is_well_sampled;

/// A stage on the way ends when it could gain only this share of its objective or penalty.
const LOOSE: f64 = 1e-3;
/// A hasty one ends at this share.
const HASTY: f64 = 0.1;
/// Stages are hasty within this factor of the target.
const NEAR_TARGET: f64 = 30.0;
/// While the penalty steers the fit, a stage divides it by at most this: the fit moves as it falls,
/// and may uncover components where the gradient now shows none.
const STEEPEST: f64 = 10.0;
/// An idle one still keeps spare components from fitting the residual with rounding noise, at a huge
/// size. So it must not fall much faster than the residual does.
const STEEPEST_IDLE: f64 = 1e3;
/// A penalty below this share of the weakest component no longer steers the fit.
const IDLE: f64 = 1e-2;
/// On plenty of well spread cells, a fit with all its components needs none below this share.
const SETTLED: f64 = 0.3;
/// No fit needs one below this share of `λ_max`.
const FAINTEST: f64 = 1e-10;

impl RankGrowth<'_> {
    /// Whether this stage need only point the way. Stages must converge while they tell true
    /// components from spurious ones, which a target penalty nearby does for them.
    fn is_hasty(&self) -> bool {
        self.stage.lambda() <= NEAR_TARGET * self.target
    }

    /// Whether a hasty stage is over as it begins.
    pub(super) fn needs_no_step(&self) -> bool {
        !self.in_last_stage() && self.is_hasty() && self.stage_is_over()
    }

    pub(super) fn stage_is_over(&self) -> bool {
        let share = if self.is_hasty() { HASTY } else { LOOSE };
        let enough = share * self.stage.objective().min(2.0 * self.stage.column_penalty());
        self.stage_steps >= MOST_STAGE_STEPS || self.stage.decrement() <= enough
    }

    /// The relative residual, while a fit with no penalty still has one to steer it. If that meets
    /// the tolerance, the stages that are left have nothing to gain.
    pub(super) fn early_residual(&self) -> Option<f64> {
        (self.target == 0.0 && self.stage.lambda() > 0.0)
            .then(|| self.misfit().sqrt() / self.data_norm())
    }

    /// Ends a stage on the way to the target penalty.
    pub(super) fn advance(&mut self) -> Result<(), Error> {
        let x = self.pruned(self.penalty(self.stage.lambda()))?;
        let outside = self.candidates(&x, ROUGH)?;
        let (top, first) = (outside.s.first().copied(), self.lambda_max.is_none());
        let lambda_max = *self.lambda_max.get_or_insert(top.unwrap_or(0.0));
        let penalty = self.penalty(if first { lambda_max / 4.0 } else { self.stage.lambda() });
        // A capped fit has few places, so a component must stand out clearly to take one.
        let bar = if self.cap().is_some() && !first { 1.5 } else { 1.0 } * penalty.lambda;
        let all_stand_out = outside.s.last().is_some_and(|&least| least > bar);
        let x = x.grown(&*self.blocks, outside, bar, penalty.lambda)?;
        let mut lambda = penalty.lambda;
        if !first && !all_stand_out {
            let weakest = x.s.last().map_or(0.0, |sigma| sigma * penalty.density);
            let least = lambda / if lambda < IDLE * weakest { STEEPEST_IDLE } else { STEEPEST };
            // Nothing can enter before the penalty comes down to the top candidate.
            lambda = (lambda / self.fall).min(top.unwrap_or(lambda).max(least));
            let is_well_sampled =
                || self.blocks.whole().is_some_and(|all| is_well_sampled(all, x.s.len()));
            let is_idle =
                || lambda < IDLE * weakest || (lambda < SETTLED * weakest && is_well_sampled());
            if lambda < FAINTEST * lambda_max
                || (top.is_none() && self.cap().is_some() && is_idle())
            {
                lambda = 0.0;
            }
        }
        self.begin_stage(&x, lambda)
    }
}
