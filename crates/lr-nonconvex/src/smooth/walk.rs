//! The state and the moves that the smooth methods share.

use lr_core::{Error, Factored, Limits, Status, Step};
use lr_linalg::{Rng, stream};

use super::model::Proposal;
use super::objective::{Objective, Point, SmoothProblem};
use super::space::Stacked;
use super::verdict::{CRITICAL, Verdict};

/// The limits of a method whose steps cost about one gradient.
pub(super) const FIRST_ORDER: Limits = Limits { tolerance: 1e-9, max_iterations: 50_000 };
/// The limits of a method whose steps each minimise a model.
pub(super) const SECOND_ORDER: Limits = Limits { max_iterations: 2_000, ..FIRST_ORDER };
/// A step is taken if `g` falls by this share of what was predicted.
pub(super) const SUFFICIENT: f64 = 0.1;
/// The share of `g` that rounding in a long sum can hide.
pub(super) const ROUNDING: f64 = 1e-13;

pub(super) struct Walk<'a> {
    pub objective: Objective<'a>,
    pub point: Point,
    pub rng: Rng,
    /// The last gradient step's `η`.
    rate: f64,
}

impl<'a> Walk<'a> {
    pub fn new(problem: SmoothProblem<'a>, lambda: f64, start: Factored) -> Result<Self, Error> {
        let objective = Objective::new(problem, lambda)?;
        let (point, rate) = (objective.admit(start)?, 0.5 / objective.scale.curvature);
        Ok(Self { objective, point, rng: stream(0, 0), rate })
    }

    pub fn jump(&mut self, x: Factored) {
        self.point = self.objective.point(self.objective.trial(x));
    }

    /// Moves by `t·direction`, halving `t` from `first` until `g` falls by enough of `predicted(t)`.
    /// Returns `t`, or `None` if rounding hides every decrease.
    pub fn search(
        &mut self,
        direction: &Factored,
        first: f64,
        predicted: impl Fn(f64) -> f64,
    ) -> Option<f64> {
        let (mut t, value) = (first, self.point.value);
        while t.is_finite() && predicted(t) > f64::EPSILON * value.abs() {
            let trial = self.objective.trial(self.point.x.moved(t, direction));
            if trial.value < value - SUFFICIENT * predicted(t) {
                self.point = self.objective.point(trial);
                return Some(t);
            }
            t /= 2.0;
        }
        None
    }

    /// Takes one gradient step, or returns false if rounding hides every decrease.
    pub fn descend(&mut self) -> bool {
        let downhill = self.point.gradient.clone().times(-1.0);
        let steepness = downhill.inner(&downhill);
        let rate = self.search(&downhill, 2.0 * self.rate, |t| t * steepness);
        self.rate = rate.unwrap_or(self.rate);
        rate.is_some()
    }

    /// Takes the proposed step if it is good enough. Returns the fall in `g` over the predicted
    /// one, or `None` if only rounding is left.
    pub fn attempt(&mut self, proposal: &Proposal) -> Option<f64> {
        let trial = self.objective.trial(self.point.x.moved(1.0, &proposal.step));
        let (fall, noise) = (self.point.value - trial.value, ROUNDING * self.point.value.abs());
        if proposal.decrease > noise {
            let ratio = if fall.is_finite() { fall / proposal.decrease } else { 0.0 };
            if ratio >= SUFFICIENT {
                self.point = self.objective.point(trial);
            }
            return Some(ratio);
        }
        // The gradient can still judge a step that is too small for `g` to.
        let point = self.objective.point(trial);
        (fall >= -noise && point.optimality < self.point.optimality).then(|| {
            self.point = point;
            1.0
        })
    }

    /// Whether the first-order work is done, given whether the last step could move.
    pub fn is_at_rest(&self, moved: bool, tolerance: f64) -> bool {
        !moved || self.point.optimality <= tolerance
    }

    /// Reports the point. A decrease of `‖∇g‖²` is lost in the rounding of `g` once `‖∇g‖` is near
    /// `√ε`, so a walk that cannot move has converged if the point is critical.
    pub fn report(&self, moved: bool) -> Step {
        let Point { value, optimality, ref x, .. } = self.point;
        let stuck = if optimality <= CRITICAL { Status::Converged } else { Status::Stalled };
        Step {
            objective: value,
            optimality: Some(optimality),
            rank: x.width(),
            end: (!moved).then_some(stuck),
        }
    }

    /// Reports a point at which the run must not end, however small its gradient.
    pub fn report_unfinished(&self) -> Step {
        Step { optimality: None, ..self.report(true) }
    }

    /// Like [`report`](Self::report), but first leaves a strict saddle along its negative curvature
    /// (Curtis and Robinson 2017). A Krylov space grown from the gradient sees nothing there.
    pub fn report_or_escape(&mut self, moved: bool, tolerance: f64) -> Result<Step, Error> {
        if self.is_at_rest(moved, tolerance)
            && let Verdict::StrictSaddle { eigenvalue, direction } =
                self.objective.classify(&self.point, &mut self.rng)?
        {
            let scale = self.objective.scale;
            let first = scale.length * (-eigenvalue / scale.curvature).sqrt();
            if self.search(&direction, first, |t| -0.5 * t * t * eigenvalue).is_some() {
                return Ok(self.report_unfinished());
            }
        }
        Ok(self.report(moved))
    }
}
