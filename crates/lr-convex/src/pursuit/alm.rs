//! The inexact augmented Lagrangian method.

use lr_core::faer::Mat;
use lr_core::{Error, Factored, Limits, Solver, Step};
use lr_linalg::vector::{max_abs, norm};

use super::pace::{Measured, Pace, Rule};
use super::{LowRank, Pursuit, clip};
use crate::{at_least_one, positive};

const LIMITS: Limits = Limits { tolerance: 1e-7, max_iterations: 5000 };
/// `μ` waits until the primal residual is this many times the square of the dual one, which keeps
/// the dual test well ahead of the primal.
const LEAD: f64 = 30.0;
/// Above this primal residual `L` is still free to move, and `μ` need not wait.
const COARSE: f64 = 0.1;

/// How `μ` grows in [`Alm::scheduled`]. The default is the paper's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AlmSchedule {
    /// The first `μ`, times `‖D‖₂`.
    pub start: f64,
    /// `ρ`, which multiplies `μ` at each step.
    pub growth: f64,
    /// The largest `μ`, over the first.
    pub limit: f64,
}

impl Default for AlmSchedule {
    fn default() -> Self {
        Self { start: 1.25, growth: 1.5, limit: 1e7 }
    }
}

/// Inexact ALM (Lin, Chen and Ma 2010) for a [`Pursuit`]:
///
/// ```text
/// S = soft(D − L + Y/μ, λ/μ);  L = SVT(D − S + Y/μ, 1/μ);  Y ← Y + μ(D − L − S);  μ ← ρμ
/// ```
///
/// A step is one partial SVD and one pass over the cells. The tolerance bounds `‖D − L − S‖ / ‖L‖`
/// and the square of `μ‖ΔL‖ / ‖Y‖`.
pub struct Alm {
    problem: Pursuit,
    low_rank: LowRank,
    pace: Pace,
    /// `D − S + Y/μ`, which the next step thresholds.
    target: Vec<f64>,
    /// `Y/μ`
    shift: Vec<f64>,
}

impl Alm {
    /// The paper's constants, but `μ` pauses whenever `L` lags behind it, so it cannot freeze.
    pub fn new(problem: Pursuit) -> Result<Self, Error> {
        let rule = |_| Rule::Guarded(|primal, dual| primal > COARSE.min(LEAD * dual * dual));
        Self::start(problem, AlmSchedule::default(), rule)
    }

    /// As published: `μ` grows at every step, and the misfit is relative to `‖D‖`. If that freezes
    /// `L` short of the minimum, as it does on small or hard problems, the run ends as stalled.
    pub fn scheduled(problem: Pursuit, schedule: AlmSchedule) -> Result<Self, Error> {
        let limit = at_least_one("the limit of mu", schedule.limit)?;
        let size = norm(&problem.data.iter().copied().filter(|d| !d.is_nan()).collect::<Vec<_>>());
        let mut solver =
            Self::start(problem, schedule, |first| Rule::Fixed { floor: first / limit })?;
        solver.pace.least_size = size;
        Ok(solver)
    }

    fn start(
        problem: Pursuit,
        schedule: AlmSchedule,
        rule: impl FnOnce(f64) -> Rule,
    ) -> Result<Self, Error> {
        let decay = 1.0 / at_least_one("the growth of mu", schedule.growth)?;
        let (mut target, spectral) = problem.zero_filled()?;
        let threshold = spectral / positive("the first mu", schedule.start)?;
        let dual_norm = spectral.max(max_abs(&target) / problem.lambda).max(f64::MIN_POSITIVE);
        let shift: Vec<f64> = target.iter().map(|d| d * (threshold / dual_norm)).collect();
        for (cell, shift) in target.iter_mut().zip(&shift) {
            *cell = clip(*cell + shift, problem.lambda * threshold);
        }
        let pace = Pace::new(&problem, threshold, decay, rule(threshold));
        Ok(Self { low_rank: LowRank::zero(&problem), problem, pace, target, shift })
    }

    /// `L`
    pub fn estimate(&self) -> Factored {
        self.low_rank.x.clone()
    }

    /// `S`, with 0 in the missing cells.
    pub fn sparse(&self) -> Mat<f64> {
        self.problem.sparse(&self.low_rank.x, self.pace.threshold, |at| self.shift[at])
    }
}

impl Solver for Alm {
    fn limits(&self) -> Limits {
        LIMITS
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        let Self { problem, low_rank, pace, target, shift } = self;
        let old = low_rank.renew(problem.view(target), pace.threshold, pace.change())?;
        let ratio = pace.advance(tolerance);
        let bound = problem.lambda * pace.threshold;
        // The pass ends this step and begins the next. `S` is never stored, so that an outlier's
        // size cannot round the small terms away.
        let [misfit, multiplier, outliers] =
            problem.sweep([&low_rank.x], target, shift, |d, [l], target, shift| {
                let multiplier = *target - l;
                let misfit = multiplier - *shift;
                *shift = ratio * multiplier;
                let (pull, outlier) = match d.is_nan() {
                    true => (0.0, 0.0),
                    false => (clip(d - l + *shift, bound), (d - l).abs()),
                };
                *target = l + pull;
                [misfit * misfit, multiplier * multiplier, outlier]
            });
        let measured = Measured {
            misfit: misfit.sqrt(),
            disagreement: low_rank.x.distance(&old),
            subgradient: multiplier.sqrt(),
            outliers,
        };
        Ok(pace.judge(low_rank, &measured, tolerance))
    }
}
