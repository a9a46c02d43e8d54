//! The noiseless problem, as a sequence of penalised ones.

use lr_core::{Error, Factored, Limits, Problem, Solver, Squared, Status, Step};
use lr_linalg::vector;

use crate::descent::Descent;
use crate::{NOISELESS_LIMITS, ROUNDING, Thresholding};

/// `λ` falls by this between stages, unless the misfit has fallen by as much.
const SHRINK: f64 = 0.25;
/// A stage ends when the relative move is this share of the relative misfit,
const STAGE_MOVE: f64 = 0.02;
/// and the stationarity is this small.
const STAGE_STATIONARITY: f64 = 0.02;

/// The least nuclear norm with `𝒜(X) = y`, by accelerated MM at a falling `λ`.
///
/// Lowering `λ` alone leaves a bias in proportion to it, while the steps that lower the norm shrink
/// with it too. So each stage also adds its residual to the data of the next, which is the method
/// of multipliers (Hestenes 1969; Yin, Osher, Goldfarb and Darbon 2008). `λ` starts at `λ_max/4`
/// and then falls while the misfit lags, or rises while stationarity does.
///
/// Optimality is the largest of the misfit `‖𝒜(X) − y‖/‖y‖`, the last move over `‖X‖`, and the
/// *square* of the relative distance from the multiplier to `∂‖X‖*`. The objective is `‖X‖*`. The
/// problem's loss plays no part.
pub struct Continuation<'a> {
    problem: Problem<'a>,
    descent: Descent,
    lambda: f64,
    least_lambda: f64,
    /// What this stage fits: `y` plus `λ` times the multiplier.
    targets: Vec<f64>,
    /// The relative misfit at the end of the last stage.
    stage_misfit: f64,
}

impl<'a> Continuation<'a> {
    /// Starts at `X = 0`.
    pub fn new(problem: Problem<'a>) -> Result<Self, Error> {
        let problem = Problem { loss: &Squared, ..problem };
        let descent = Descent::new(&problem, true)?;
        let lambda_max = problem.lambda_max(0)?;
        Ok(Self {
            problem,
            descent,
            lambda: (SHRINK * lambda_max).max(f64::MIN_POSITIVE),
            least_lambda: ROUNDING * lambda_max,
            targets: problem.data.to_vec(),
            stage_misfit: 0.0,
        })
    }

    /// Seeds the partial SVDs.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.descent.thresholding = Thresholding::new(seed);
        self
    }

    /// `X`, in balanced factors.
    pub fn estimate(&self) -> Factored {
        self.descent.current.matrix.clone()
    }

    /// The penalty of the stage in progress.
    pub fn lambda(&self) -> f64 {
        self.lambda
    }

    /// `targets ← y + (λ⁺/λ)(targets − 𝒜(X))`, which keeps the multiplier as `λ` changes.
    fn next_stage(&mut self, misfit: f64, stationarity: f64) {
        // A low λ helps the misfit and slows the rest, so it follows whichever lags.
        let shrink = if stationarity.powi(2) * SHRINK > misfit && misfit > 0.0 {
            SHRINK.recip()
        } else if misfit > (SHRINK * self.stage_misfit).max(stationarity.powi(2)) {
            SHRINK
        } else {
            1.0
        };
        vector::combine(&mut self.targets, shrink, -shrink, &self.descent.current.measured);
        vector::combine(&mut self.targets, 1.0, 1.0, self.problem.data);
        (self.lambda, self.stage_misfit) = (shrink * self.lambda, misfit);
        self.descent.restart();
    }
}

impl Solver for Continuation<'_> {
    fn limits(&self) -> Limits {
        NOISELESS_LIMITS
    }

    fn step(&mut self, _tolerance: f64) -> Result<Step, Error> {
        self.descent.advance(&Problem { data: &self.targets, ..self.problem }, self.lambda, 1.0)?;
        let (_, misfit) = self.descent.current.misfit(self.problem.data);
        let (moved, stationarity) =
            (self.descent.relative_move(), self.descent.stationarity(self.lambda));
        let optimality = misfit.max(moved).max(stationarity.powi(2));
        if moved <= ROUNDING || (moved <= STAGE_MOVE * misfit && stationarity <= STAGE_STATIONARITY)
        {
            self.next_stage(misfit, stationarity);
        }
        let end = if optimality <= ROUNDING {
            Some(Status::Converged)
        } else {
            // A misfit that no penalty removes: the measurements contradict one another.
            (self.lambda <= self.least_lambda).then_some(Status::Stalled)
        };
        let (objective, rank) = (self.descent.nuclear_norm(), self.descent.svd.s.len());
        Ok(Step { objective, optimality: Some(optimality), rank, end })
    }
}
