//! The last stage: whether its fit is the answer, or needs other components or more steps.

use lr_core::{Certificate, Error, Factored, Status, certify_roughly, is_runaway};
use lr_linalg::{Svd, product};

use super::{MOST_STAGE_STEPS, ROUGH, RankGrowth};
use crate::components::Components;

/// Reviews in a row that fail to shrink the gap, before the fit counts as stalled.
const PATIENCE: usize = 12;

/// The optimality, if it was measured, and the status, if the fit has ended.
type Verdict = (Option<f64>, Option<Status>);

impl RankGrowth<'_> {
    pub(super) fn last_stage_is_due(&self, tolerance: f64) -> bool {
        let near = self.stage.decrement() <= self.review_at * self.stage.objective();
        self.is_settled(tolerance) || self.is_overdue() || near
    }

    fn is_overdue(&self) -> bool {
        self.cap().is_none() && self.stage_steps.is_multiple_of(MOST_STAGE_STEPS)
    }

    fn predicted_change(&self) -> f64 {
        // No step gains more than all of the objective, whatever a singular model predicts.
        (2.0 * self.stage.decrement().max(0.0).min(self.stage.objective())).sqrt()
            / self.data_norm()
    }

    /// Whether the last stage of a capped fit has nothing more to gain.
    pub fn is_settled(&self, tolerance: f64) -> bool {
        self.cap().is_some()
            && (self.predicted_change() <= tolerance || self.stage.is_at_rounding())
    }

    /// Starts the last stage again if `x`, with what exceeds `bar` outside it, has other
    /// components than the current fit. Returns whether it did.
    fn reshape(&mut self, x: &Components, bar: f64, tolerance: f64) -> Result<bool, Error> {
        let outside = match self.is_complete {
            true => Svd::empty(0, x.svd.v.nrows()),
            false => self.candidates(x, tolerance)?,
        };
        let grown = x.grown(&*self.blocks, outside, bar, self.target)?;
        self.is_complete = grown.s.len() == x.count();
        let changed = x.count() != self.stage.v().ncols() || grown.s.len() != x.count();
        if changed {
            self.begin_stage(&grown, self.target)?;
        }
        Ok(changed)
    }

    fn has_run_away(&self) -> Result<bool, Error> {
        let squares = self.blocks.row_gram()?.dot(&self.stage.v().gram().as_ref().into());
        let growth = (squares * self.blocks.outline().density()).sqrt() / self.data_norm();
        Ok(is_runaway(growth, || self.misfit().sqrt() / self.data_norm()))
    }

    /// Reviews the last stage of a capped fit.
    pub(super) fn review_capped(&mut self, tolerance: f64) -> Result<Verdict, Error> {
        let (settled, stuck) = (self.is_settled(tolerance), self.stuck);
        self.is_complete &= !(settled || stuck);
        if self.target > 0.0 {
            let x = self.pruned(self.penalty(self.target))?;
            if self.reshape(&x, (1.0 + 1e-4) * self.target, if settled { 1e-3 } else { ROUGH })? {
                return Ok((None, None));
            }
        }
        self.review_at = 0.0;
        Ok(if !(settled || stuck) {
            (None, None)
        } else if self.target == 0.0 && self.has_run_away()? {
            (None, Some(Status::Diverged))
        } else {
            (
                Some(self.predicted_change()),
                Some(if settled { Status::Converged } else { Status::Stalled }),
            )
        })
    }

    /// Reviews the last stage of a convex fit.
    pub(super) fn review_convex(&mut self, tolerance: f64) -> Result<Verdict, Error> {
        let x = self.pruned(self.penalty(self.target))?;
        let (mut gap, mut norm) = x.inner_gap(self.misfit(), self.target)?;
        // A proof is dear, so it waits until it could succeed, unless the fit may have stalled.
        let is_pruned = x.count() < self.stage.v().ncols();
        let mut improved = true;
        if (gap <= tolerance && !is_pruned) || x.count() == 0 || self.stuck || self.is_overdue() {
            let proof = self.prove(&x, tolerance)?;
            (gap, norm) = (proof.gap, proof.gradient_norm);
            if gap <= tolerance {
                return Ok((Some(gap), None));
            }
            self.is_complete = false;
            improved = gap < 0.9 * self.best_gap.0;
            self.best_gap =
                if improved { (gap, 0) } else { (self.best_gap.0, self.best_gap.1 + 1) };
        }
        let (reached, excess) =
            (self.stage.decrement() / self.stage.objective(), norm / self.target - 1.0);
        let sharpness =
            (ROUGH * 0.3f64.powi(self.best_gap.1 as i32)).max(excess.clamp(1e-8, ROUGH));
        let is_reshaped = self.reshape(&x, (1.0 + tolerance / 2.0) * self.target, sharpness)?;
        let has_grown = self.stage.v().ncols() > x.count();
        if has_grown && excess > ROUGH {
            self.best_gap.1 = 0;
        } else if !is_reshaped && (!improved || self.stuck) {
            // A new stage drops the history of steps, which may have gone stale.
            self.begin_stage(&x.svd, self.target)?;
        }
        if excess <= ROUGH && !has_grown {
            // The gap falls as the gradient does, which is as the root of the decrement.
            self.review_at =
                self.review_at.min(reached) * (0.3 * (tolerance / gap).powi(2)).clamp(3e-3, 0.3);
        }
        let end = (self.best_gap.1 >= PATIENCE).then_some(Status::Stalled);
        Ok(((gap > tolerance).then_some(gap), end))
    }

    /// The certificate of `x`, which is kept with it if it meets the tolerance.
    fn prove(&mut self, x: &Components, tolerance: f64) -> Result<Certificate, Error> {
        let unproved = || Error::Blocks("on several machines, a penalty needs a rank too".into());
        let problem = self.blocks.whole().ok_or_else(unproved)?.problem();
        let u = product(self.blocks.rows()?.as_ref(), x.svd.u.as_ref());
        let whole = Svd { u, ..x.svd.clone() };
        let proof = certify_roughly(&problem, &whole, self.target, tolerance / 4.0, self.seed)?;
        self.proved = (proof.gap <= tolerance).then(|| (Factored::from_svd(&whole), proof));
        Ok(proof)
    }
}
