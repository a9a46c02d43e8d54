//! Accelerated proximal gradient with continuation.

use lr_core::faer::Mat;
use lr_core::{Error, Factored, Limits, Solver, Step};

use super::pace::{Measured, Pace, Rule};
use super::{LowRank, Pursuit, clip};
use crate::{at_least_one, positive};

const LIMITS: Limits = Limits { tolerance: 1e-7, max_iterations: 20_000 };
/// The dual residual at which a value of `μ` is done with. What is left undone costs more steps
/// at every smaller `μ`.
const SETTLED: f64 = 3e-3;
/// A settled start allows a bolder cut than the paper's.
const GUARDED_DECAY: f64 = 0.5;

/// How `μ` falls in [`Apg::scheduled`]. The default is the paper's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ApgSchedule {
    /// The first `μ`, over `‖D‖₂`.
    pub start: f64,
    /// `η`, which multiplies `μ` at each step.
    pub decay: f64,
    /// The least `μ`, over `‖D‖₂`.
    pub floor: f64,
}

impl Default for ApgSchedule {
    fn default() -> Self {
        Self { start: 0.99, decay: 0.9, floor: 1e-9 }
    }
}

/// What a cell remembers. `D − S` stands for `S`, so that an outlier's size cannot round it away.
#[derive(Clone, Copy)]
struct Cell {
    cleaned: f64,
    /// The last change in `cleaned`.
    moved: f64,
}

/// APG (Lin, Ganesh, Wright, Wu, Chen and Ma 2009) for a [`Pursuit`]. It minimises
/// `μ(‖L‖* + λ‖S‖₁) + ½‖D − L − S‖²` while `μ` falls. From the extrapolated `L'` and `S'`:
///
/// ```text
/// R = (L' + S' − D)/2;  L = SVT(L' − R, μ/2);  S = soft(S' − R, λμ/2);  μ ← ημ
/// ```
///
/// The tolerance bounds `‖D − L − S‖ / ‖L‖`, and the square of the relative distance between the
/// subgradients of the two norms.
pub struct Apg {
    problem: Pursuit,
    low_rank: LowRank,
    previous: Factored,
    pace: Pace,
    /// `L' − R`, which a step thresholds.
    target: Vec<f64>,
    cells: Vec<Cell>,
    /// Nesterov's `t`, and the weight of the next extrapolation.
    momentum: (f64, f64),
}

impl Apg {
    /// Halves `μ` each time that the fit has settled, so it cannot freeze, and restarts the
    /// momentum when that points uphill.
    pub fn new(problem: Pursuit) -> Result<Self, Error> {
        let schedule = ApgSchedule { decay: GUARDED_DECAY, ..ApgSchedule::default() };
        Self::start(problem, schedule, |_| Rule::Guarded(|_, dual| dual < SETTLED))
    }

    /// As published: `μ` falls at every step, with no restart, until it reaches the floor or the
    /// misfit is within the tolerance. If `L` is then frozen short of the minimum, the run ends
    /// as stalled.
    pub fn scheduled(problem: Pursuit, schedule: ApgSchedule) -> Result<Self, Error> {
        let floor = positive("the floor of mu", schedule.floor)?;
        Self::start(problem, schedule, |spectral| Rule::Fixed { floor: floor * spectral / 2.0 })
    }

    fn start(
        problem: Pursuit,
        schedule: ApgSchedule,
        rule: impl FnOnce(f64) -> Rule,
    ) -> Result<Self, Error> {
        at_least_one("1 over the decay of mu", 1.0 / schedule.decay)?;
        let (target, spectral) = problem.zero_filled()?;
        let threshold = positive("the first mu", schedule.start)? * spectral / 2.0;
        Ok(Self {
            low_rank: LowRank::zero(&problem),
            previous: Factored::zero(problem.shape),
            pace: Pace::new(&problem, threshold, schedule.decay, rule(spectral)),
            cells: target.iter().map(|&cleaned| Cell { cleaned, moved: 0.0 }).collect(),
            momentum: (1.0, 0.0),
            target,
            problem,
        })
    }

    /// `L`
    pub fn estimate(&self) -> Factored {
        self.low_rank.x.clone()
    }

    /// `S`, with 0 in the missing cells.
    pub fn sparse(&self) -> Mat<f64> {
        self.problem.sparse(&self.low_rank.x, 2.0 * self.pace.threshold, |_| 0.0)
    }
}

impl Solver for Apg {
    fn limits(&self) -> Limits {
        LIMITS
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        let Self { problem, low_rank, previous, pace, target, cells, momentum } = self;
        let ((t, weight), bound) = (*momentum, problem.lambda * pace.threshold);
        let ahead = low_rank.x.combined(1.0 + weight, -weight, previous);
        problem.sweep([&ahead], target, cells, |d, [l], target, cell| {
            let cleaned = cell.cleaned + weight * cell.moved;
            *target = if d.is_nan() { l } else { 0.5 * (l + cleaned) };
            []
        });
        *previous = low_rank.renew(problem.view(target), pace.threshold, pace.change())?;
        let [misfit, disagreement, subgradient, outliers, uphill] = problem.sweep(
            [&low_rank.x, previous, &ahead],
            target,
            cells,
            |d, [l, old, ahead], &mut target, cell| {
                let (of_low_rank, uphill) = (target - l, (ahead - l) * (l - old));
                let squared = of_low_rank * of_low_rank;
                if d.is_nan() {
                    return [0.0, squared, squared, 0.0, uphill];
                }
                let of_sparse = clip(d - target, bound);
                let (cleaned, expected) = (target + of_sparse, weight * cell.moved);
                *cell = Cell { cleaned, moved: cleaned - cell.cleaned };
                let uphill = uphill + (expected - cell.moved) * cell.moved;
                [
                    (cleaned - l).powi(2),
                    (of_low_rank - of_sparse).powi(2),
                    squared,
                    (d - l).abs(),
                    uphill,
                ]
            },
        );
        let measured = Measured {
            misfit: misfit.sqrt(),
            disagreement: disagreement.sqrt(),
            subgradient: subgradient.sqrt(),
            outliers,
        };
        let step = pace.judge(low_rank, &measured, tolerance);
        let next = 0.5 + (0.25 + t * t).sqrt();
        let restarts = uphill > 0.0 && !pace.is_on_schedule(tolerance);
        *momentum = if restarts { (1.0, 0.0) } else { (next, (t - 1.0) / next) };
        pace.advance(tolerance);
        Ok(step)
    }
}
