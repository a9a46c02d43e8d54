//! The singular value thresholding algorithm of Cai, Candès and Shen (2010).

use lr_core::{Error, Factored, Limits, LowRankPlus, Problem, Solver, Squared, Status, Step};
use lr_linalg::vector;

use crate::point::Point;
use crate::scale::{relative, typical_gain};
use crate::{NOISELESS_LIMITS, ROUNDING, Thresholding, positive};

/// The variance of the entries in the paper's main experiments, which its `τ = 5√(mn)` suits.
const PUBLISHED_VARIANCE: f64 = 10.0;
/// A step is too long if it reverses this share of the misfit. At 1 the dual stops rising.
const OVERSHOOT: f64 = 0.9;
/// A restart is due when the relative misfit is this share of the relative move from the centre.
const RESTART_MISFIT: f64 = 0.01;

/// The least nuclear norm with `𝒜(X) = y`, by ascent on the dual:
/// `X = SVTτ(C + 𝒜*(z))`, then `z ← z + δ(y − 𝒜(X))`.
///
/// The paper has `C = 0`, and so minimises `τ‖X‖* + ½‖X‖²`. At a finite `τ` that pulls the unknown
/// cells towards 0, unless there are enough measurements to pin them. So by default, whenever the
/// data is nearly matched, the centre `C` moves to `X`. This is the proximal point method, whose
/// limit has the least nuclear norm at any `τ`. Where too few measurements pin the answer, or its
/// singular values differ widely, that limit comes slowly: prefer
/// [`Continuation`](crate::Continuation) there.
///
/// Optimality is the larger of the misfit `‖𝒜(X) − y‖/‖y‖` and `‖X − C‖/min(τ, ‖X‖)`. The objective
/// is `‖X‖*`. The problem's loss plays no part.
pub struct Svt<'a> {
    problem: Problem<'a>,
    thresholding: Thresholding,
    tau: f64,
    delta: f64,
    restarts: bool,
    /// `‖𝒜*(y)‖₂`
    data_norm: f64,
    /// `z`, which is empty until the first step.
    dual: Vec<f64>,
    /// The misfit along which `z` last moved, if the centre has stayed since.
    ascent: Option<Vec<f64>>,
    centre: Point,
    current: Point,
    /// How far `X` is from its limit, judging by the misfit.
    error: f64,
}

impl<'a> Svt<'a> {
    /// The published `δ = 1.2/p`, where `p` is the share of cells known, and `τ = 5√(mn)` for the
    /// data rescaled to the paper's variance of 10. `δ` is halved whenever a step overshoots.
    pub fn new(problem: Problem<'a>) -> Result<Self, Error> {
        let problem = Problem { loss: &Squared, ..problem };
        problem.check()?;
        let gain = typical_gain(&problem);
        Ok(Self {
            problem,
            thresholding: Thresholding::default(),
            tau: 5.0 * vector::norm(problem.data) / (gain * PUBLISHED_VARIANCE).sqrt(),
            delta: 1.2 / gain,
            restarts: true,
            data_norm: problem.lambda_max(0)?,
            dual: Vec::new(),
            ascent: None,
            centre: Point::zero(&problem),
            current: Point::zero(&problem),
            error: f64::INFINITY,
        })
    }

    /// Sets the threshold `τ`, in the data's own units.
    pub fn tau(self, tau: f64) -> Result<Self, Error> {
        Ok(Self { tau: positive("tau", tau)?, ..self })
    }

    /// Sets the first step size `δ`. For a mask, convergence is proved below 2.
    pub fn delta(self, delta: f64) -> Result<Self, Error> {
        Ok(Self { delta: positive("delta", delta)?, ..self })
    }

    /// Keeps `C = 0`, as published. The answer then depends on `τ`, and optimality is the misfit
    /// alone, which the paper takes down to 1e-4.
    #[must_use]
    pub fn without_restarts(self) -> Self {
        Self { restarts: false, ..self }
    }

    /// Seeds the partial SVDs.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { thresholding: Thresholding::new(seed), ..self }
    }

    /// `X`, in balanced factors.
    pub fn estimate(&self) -> Factored {
        self.current.matrix.clone()
    }

    /// Skips the `k₀ = ⌈τ/(δ‖𝒜*(y)‖₂)⌉` steps during which `X` would stay 0.
    fn kick(&mut self) {
        let skipped = (self.tau / (self.delta * self.data_norm)).ceil();
        self.dual = self.problem.data.iter().map(|y| skipped * self.delta * y).collect();
        self.ascent = Some(self.problem.data.to_vec());
    }

    /// Moves `z` along `misfit`, or takes back half of the last move if that overshot.
    fn ascend(&mut self, misfit: Vec<f64>) {
        match &self.ascent {
            Some(last) if vector::dot(&misfit, last) < -OVERSHOOT * vector::dot(last, last) => {
                self.delta *= 0.5;
                vector::combine(&mut self.dual, 1.0, -self.delta, last);
            }
            _ => {
                vector::combine(&mut self.dual, 1.0, self.delta, &misfit);
                self.ascent = Some(misfit);
            }
        }
    }

    /// Sets `X` from `z`. Returns `‖X‖*`.
    fn threshold(&mut self) -> Result<f64, Error> {
        let rest = self.problem.operator.adjoint(&self.dual);
        let target = LowRankPlus { low_rank: &self.centre.matrix, factor: 1.0, rest: &*rest };
        let accuracy = self.thresholding.accuracy_for(0.1 * self.error);
        let svd = self.thresholding.apply(&target, self.tau, accuracy)?;
        self.current = Point::new(&self.problem, &svd);
        Ok(svd.s.iter().sum())
    }
}

impl Solver for Svt<'_> {
    fn limits(&self) -> Limits {
        NOISELESS_LIMITS
    }

    fn step(&mut self, _tolerance: f64) -> Result<Step, Error> {
        if self.data_norm == 0.0 {
            // No X fits better than 0, which is exact only if the data is 0 too.
            let optimality = Some(self.current.misfit(self.problem.data).1);
            return Ok(Step { objective: 0.0, optimality, rank: 0, end: Some(Status::Stalled) });
        }
        if self.dual.is_empty() {
            self.kick();
        }
        let objective = self.threshold()?;
        let (misfit, share) = self.current.misfit(self.problem.data);
        let moved = if self.restarts { self.current.distance(&self.centre) } else { 0.0 };
        let optimality = share.max(relative(moved, self.tau.min(self.current.norm)));
        self.error = share * self.current.norm;
        if self.restarts
            && share <= ROUNDING.max(RESTART_MISFIT * relative(moved, self.current.norm))
            && self.current.norm > 0.0
        {
            (self.centre, self.ascent) = (self.current.clone(), None);
        } else {
            self.ascend(misfit);
        }
        let end = (optimality <= 10.0 * ROUNDING).then_some(Status::Converged);
        Ok(Step { objective, optimality: Some(optimality), rank: self.current.matrix.width(), end })
    }
}
