//! When the threshold falls, and when a run is over.
//!
//! A step leaves a subgradient of `‖L‖*` and one of `λ‖S‖₁`. At the minimum they agree and
//! `L + S = D`. A threshold that falls too fast forces `L + S = D` while they still differ, and
//! then barely moves again. The papers test only the sum; the test here covers both.

use lr_core::{Status, Step};
use lr_linalg::vector::norm;

use super::{LowRank, Pursuit};
use crate::ROUNDING;
use crate::scale::relative;

/// Below this tolerance the threshold is so small that rounding hides the subgradients.
const TIGHTEST: f64 = 1e-10;
/// A fixed schedule has frozen if the dual residual takes more steps than this to halve.
const PATIENCE: usize = 50;

/// The norms that a step measures.
pub(super) struct Measured {
    /// `‖D − L − S‖`
    pub misfit: f64,
    /// The distance between the two subgradients, times the threshold.
    pub disagreement: f64,
    /// The size of a subgradient, times the threshold.
    pub subgradient: f64,
    /// `‖D − L‖₁`
    pub outliers: f64,
}

/// How the threshold falls.
pub(super) enum Rule {
    /// At every step, down to `floor`.
    Fixed { floor: f64 },
    /// Only when this holds of the primal and the dual residual.
    Guarded(fn(f64, f64) -> bool),
}

/// The threshold of the singular values, and the residuals that steer it.
pub(super) struct Pace {
    pub threshold: f64,
    /// The misfit is relative to `‖L‖`, or to this if it is larger.
    pub least_size: f64,
    decay: f64,
    rule: Rule,
    lambda: f64,
    /// The relative misfit and disagreement of the last step.
    residuals: (f64, f64),
    /// The smaller of the two, in the data's units.
    change: f64,
    /// The dual residual when it last halved, and the steps since.
    halved: (f64, usize),
}

impl Pace {
    pub fn new(problem: &Pursuit, threshold: f64, decay: f64, rule: Rule) -> Self {
        Self {
            threshold,
            least_size: problem.least_cell(),
            decay,
            rule,
            lambda: problem.lambda,
            residuals: (1.0, 0.0),
            change: threshold,
            halved: (f64::INFINITY, 0),
        }
    }

    /// The size below which an error in the next thresholding goes unnoticed.
    pub fn change(&self) -> f64 {
        self.change
    }

    /// Whether the threshold is following a fixed schedule, and has not reached its end.
    pub fn is_on_schedule(&self, tolerance: f64) -> bool {
        matches!(self.rule, Rule::Fixed { floor } if self.threshold > floor)
            && self.residuals.0 > tolerance.max(TIGHTEST)
    }

    /// Lowers the threshold if the last step allows it. Returns the new one over the old.
    pub fn advance(&mut self, tolerance: f64) -> f64 {
        let (primal, dual) = self.residuals;
        let ratio = match self.rule {
            _ if primal <= tolerance.max(TIGHTEST) => 1.0,
            Rule::Fixed { floor } => self.decay.max(floor / self.threshold),
            Rule::Guarded(is_ready) if is_ready(primal, dual) => self.decay,
            Rule::Guarded(_) => 1.0,
        };
        self.threshold *= ratio;
        ratio
    }

    /// Takes in a step. The dual residual counts squared, as it does in the objective.
    pub fn judge(&mut self, low_rank: &LowRank, measured: &Measured, tolerance: f64) -> Step {
        let size = norm(&low_rank.values);
        let primal = relative(measured.misfit, size.max(self.least_size));
        let dual =
            relative((measured.disagreement - ROUNDING * size).max(0.0), measured.subgradient);
        self.residuals = (primal, dual);
        self.change = measured.misfit.max(measured.disagreement).min(self.threshold);
        let is_held = matches!(self.rule, Rule::Fixed { .. }) && !self.is_on_schedule(tolerance);
        let (mark, steps) = self.halved;
        if is_held {
            self.halved = if 2.0 * dual < mark { (dual, 0) } else { (mark, steps + 1) };
        }
        let optimality = primal.max(dual * dual);
        let end = match optimality <= TIGHTEST {
            true => Some(Status::Converged),
            false => (self.halved.1 > PATIENCE).then_some(Status::Stalled),
        };
        Step {
            objective: low_rank.values.iter().sum::<f64>() + self.lambda * measured.outliers,
            optimality: Some(optimality),
            rank: low_rank.values.len(),
            end,
        }
    }
}
