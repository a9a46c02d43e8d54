//! Tells a minimum from a point where the steps merely became too short.
//!
//! A copy of the point takes scaled subgradient steps, raised to the size of the residuals. At a
//! minimum it comes back. Short of one, the residuals are mostly error, and it removes much of that.

use lr_core::{Error, Factored, Status};

use super::form::Form;
use super::frozen_line::has_frozen_line;
use super::problem::RobustProblem;
use crate::{Misfit, Structure};

/// The first step changes the measurements by about this share of the residuals' level.
const FIRST_STEP: f64 = 0.5;
/// The last step is this share of the first, so that its ripple hides no real fall.
const LAST_STEP: f64 = 0.005;
/// These steps let the copy travel ten levels, which is ample where the fit looks exact.
const EXACT_STEPS: usize = 100;
/// Elsewhere the way down may be a narrow valley.
const INEXACT_STEPS: usize = 500;
/// A fall of the misfit by this share of the level stands for a move of about a tenth of the noise.
const REAL_FALL: f64 = 0.005;
/// A measurement that moves by this many levels was off by more than noise. That finds a few
/// frozen rows of a mask, which hardly show in the misfit.
const REAL_SHIFT: f64 = 4.0;
/// Noise cannot be fitted away, so a level that falls to this share of itself was error.
const REAL_SHARPENING: f64 = 0.5;
/// The level is at least this many tolerances, relative to the data: a converging run trails its
/// step by some tens.
const TOLERANCES: f64 = 2e3;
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
    tolerance: f64,
    steps: usize,
    most_steps: usize,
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
        let level = inlier_level(problem, x, &frozen).max(floor);
        let most_steps = if level > floor { INEXACT_STEPS } else { EXACT_STEPS };
        Self { copy: x.clone(), frozen, level, minimises_misfit, tolerance, steps: 0, most_steps }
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
        if self.steps >= self.most_steps {
            let stayed = |(a, b): (&f64, &f64)| (a - b).abs() <= REAL_SHIFT * self.level;
            let returned = measured.iter().zip(&self.frozen).all(stayed);
            // This also catches a method that does not minimise the misfit.
            let sharpened = self.most_steps == INEXACT_STEPS
                && inlier_level(problem, &self.copy, &measured) < REAL_SHARPENING * self.level;
            let is_minimum = returned
                && !sharpened
                && !has_frozen_line(problem, &self.frozen, self.copy.width(), self.tolerance);
            return Ok(Some(if is_minimum { Status::Converged } else { Status::Stalled }));
        }
        let distance = self.level / problem.gain;
        let direction = problem.form.scaled(&self.copy, &gradient, distance)?;
        let rate =
            FIRST_STEP * distance * LAST_STEP.powf(self.steps as f64 / self.most_steps as f64);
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

/// The median size of an inlier's residual. Any ℓ1 fit matches as many measurements as it has
/// unknowns, so those are passed over. The rest are read at their lower quartile, below the outliers.
fn inlier_level(problem: &RobustProblem, x: &Factored, measured: &[f64]) -> f64 {
    /// The median of `|N(0, 1)|` over its lower quartile.
    const MEDIAN_PER_QUARTILE: f64 = 2.1;
    let structure = if problem.form == Form::Psd { Structure::Psd } else { Structure::General };
    let misfit = Misfit::new(measured, problem.data, structure.unknowns(x.shape(), x.width()));
    MEDIAN_PER_QUARTILE * misfit.quantile(0.25)
}
