//! Median-truncated gradient descent (Li, Chi, Zhang and Liang 2017).

use lr_core::{Error, Factored, Limits, Solver, Step, median_size};

use super::form::{Form, add_imbalance, imbalance, ratio, squared_spectral_norm};
use super::problem::RobustProblem;
use super::track::{Factors, LIMITS, Move, Track};

/// Residuals past this many medians are left out. That is 2.7 standard deviations of a Gaussian.
const TRUNCATION: f64 = 4.0;
/// The published step, in units of `1/σ₁`.
const RATE: f64 = 0.4;
/// The published weight of `(UB, −VB)` in the gradient.
const BALANCE: f64 = 0.125;

/// Gradient descent on the squared residuals that are at most four times their median size.
///
/// The cutoff never rises, so under dense noise the set of kept residuals settles. The reported
/// objective is the ℓ1 misfit, and the measure of optimality is `‖ΔZ‖ / ‖Z‖`.
pub struct MedianTruncated<'a> {
    track: Track<'a>,
    measured: Vec<f64>,
    cutoff: f64,
}

impl<'a> MedianTruncated<'a> {
    /// Starts at `start`, whose width is the rank.
    pub fn new(problem: RobustProblem<'a>, start: Factored) -> Result<Self, Error> {
        let track = Track::new(problem, start, false)?;
        Ok(Self { measured: problem.measure(&track.x), track, cutoff: f64::INFINITY })
    }
}

impl Solver for MedianTruncated<'_> {
    fn limits(&self) -> Limits {
        // A step removes only a few percent of the error, or less.
        Limits { tolerance: 0.1 * LIMITS.tolerance, ..LIMITS }
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        self.track.step(tolerance, |problem, x| {
            let mut kept = problem.residuals(&self.measured);
            self.cutoff = self.cutoff.min(TRUNCATION * median_size(&kept));
            kept.iter_mut().filter(|e| e.abs() > self.cutoff).for_each(|e| *e = 0.0);

            let form = problem.form;
            let share = if form == Form::Psd { 0.5 } else { 1.0 };
            let factor = share / (problem.count() * problem.gain.powi(2));
            let mut gradient = form.pull_back(&*problem.operator.adjoint(&kept), factor, x);
            if form == Form::Rectangular {
                add_imbalance(&mut gradient, BALANCE, x, &imbalance(x));
            }
            // The answer's σ₁ is at least ‖X‖/√r, however small the start.
            let least = problem.expected_norm() / (x.width() as f64).sqrt();
            let rate = ratio(RATE, squared_spectral_norm(x)?.max(least));
            let movement = form.descend(x, rate, &gradient);
            self.measured = problem.measure(x);
            Ok(Move { objective: problem.misfit(&self.measured), movement })
        })
    }
}

impl Factors for MedianTruncated<'_> {
    fn factors(&self) -> &Factored {
        &self.track.x
    }
}
