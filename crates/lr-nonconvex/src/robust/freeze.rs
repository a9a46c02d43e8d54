//! Tells a minimum from a point where the steps merely became too short.
//!
//! A copy of the point takes scaled subgradient steps, raised to the size of the residuals. At a
//! minimum it comes back. Short of one, the residuals are mostly error, and it removes much of that.

use lr_core::{Error, Factored, Status, median_size};

use super::problem::RobustProblem;

/// The first step changes the measurements by about this share of the residuals' level.
const FIRST_STEP: f64 = 0.5;
/// With this decay and count, the copy can travel ten levels, and ends on steps of 0.003 levels.
const DECAY: f64 = 0.95;
const STEPS: usize = 100;
/// A fall of the misfit by this share of the level is more than the ripple around a noisy minimum.
const REAL_FALL: f64 = 0.02;
/// A measurement that moves by this many levels was off by more than noise. That finds a few
/// frozen rows of a mask, which hardly show in the misfit.
const REAL_SHIFT: f64 = 4.0;
/// The level is at least this many tolerances, relative to the data: a converging run trails its
/// step by some tens.
const TOLERANCES: f64 = 1e3;
/// That floor stays above rounding, and well below the data.
const FLOOR_RANGE: (f64, f64) = (1e-12, 0.1);

/// The test, in progress.
pub(super) struct FreezeTest {
    copy: Factored,
    /// The measurements of the point under test.
    frozen: Vec<f64>,
    /// The size of an inlier's residual there.
    level: f64,
    /// Whether the method minimises the ℓ1 misfit, so that a fall counts against it.
    minimises_misfit: bool,
    steps: usize,
}

impl FreezeTest {
    pub fn new(
        problem: &RobustProblem,
        x: &Factored,
        tolerance: f64,
        minimises_misfit: bool,
    ) -> Self {
        let frozen = problem.measure(x);
        let floor = (TOLERANCES * tolerance).clamp(FLOOR_RANGE.0, FLOOR_RANGE.1) * problem.typical;
        let level = median_size(&problem.residuals(&frozen)).max(floor);
        Self { copy: x.clone(), frozen, level, minimises_misfit, steps: 0 }
    }

    /// Takes one step, and gives the verdict once there is one.
    pub fn step(&mut self, problem: &RobustProblem) -> Result<Option<Status>, Error> {
        if self.copy.penalty() == 0.0 {
            // No subgradient leaves zero factors, so only zero data confirm them.
            return Ok(Some(if problem.typical == 0.0 {
                Status::Converged
            } else {
                Status::Stalled
            }));
        }
        let (measured, gradient) = problem.measure_with_subgradient(&self.copy);
        if self.minimises_misfit && self.fall(problem, &measured) > REAL_FALL * self.level {
            return Ok(Some(Status::Stalled));
        }
        if self.steps >= STEPS {
            let stayed = |(a, b): (&f64, &f64)| (a - b).abs() <= REAL_SHIFT * self.level;
            let returned = measured.iter().zip(&self.frozen).all(stayed);
            return Ok(Some(if returned { Status::Converged } else { Status::Stalled }));
        }
        let distance = self.level / problem.gain;
        let direction = problem.form.scaled(&self.copy, &gradient, distance)?;
        let rate = FIRST_STEP * distance * DECAY.powi(self.steps as i32);
        problem.form.descend(&mut self.copy, rate, &direction);
        self.steps += 1;
        Ok(None)
    }

    /// How far the misfit has fallen. Moving `y` between the two values changes nothing but keeps
    /// huge outliers from rounding the difference away.
    fn fall(&self, problem: &RobustProblem, measured: &[f64]) -> f64 {
        let falls = self.frozen.iter().zip(measured).zip(problem.data).map(|((&old, &new), &y)| {
            let y = y.max(old.min(new)).min(old.max(new));
            (old - y).abs() - (new - y).abs()
        });
        falls.sum::<f64>() / problem.count()
    }
}
