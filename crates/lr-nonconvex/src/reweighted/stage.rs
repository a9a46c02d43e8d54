//! A descent at one rank and pace, run until it is exact or has settled.

use lr_core::Error;

use super::descent::Descent;
use super::misfit::Pace;

/// A step that removes less than this share of the weighted squares is idle. On the way to an
/// exact fit each step removes several percent, even with few measurements.
const IDLE_FALL: f64 = 1e-3;
/// A step is not idle while the scale of the loss shrinks by more than this factor.
const IDLE_SHRINKAGE: f64 = 0.99;
/// Conjugate gradients have single slow steps, so a stage ends only on several in a row.
const IDLE_STEPS: usize = 3;
/// Steps in which the residuals must halve. Slower than that, no exact fit is within reach.
const STEPS_TO_HALVE: usize = 100;

pub(super) enum Outcome {
    Running,
    Exact,
    Settled,
}

pub(super) struct Stage<'a> {
    pub fit: Descent<'a>,
    idle: usize,
    /// The size of the residuals when they last halved, and the steps since.
    halved: (f64, usize),
}

impl<'a> Stage<'a> {
    pub fn new(fit: Descent<'a>) -> Self {
        Self { fit, idle: 0, halved: (f64::INFINITY, 0) }
    }

    pub fn advance(&mut self, tolerance: f64) -> Result<Outcome, Error> {
        let (scale, fit) = (self.fit.scale, &mut self.fit);
        let fall = fit.advance()?;
        let size = fit.misfit.quantile(fit.pace.quorum());
        if size <= tolerance * fit.misfit.signal {
            return Ok(Outcome::Exact);
        }
        let squares = fit.misfit.moments(fit.scale).squared_slope;
        let is_idle = fall <= IDLE_FALL * squares && fit.scale >= IDLE_SHRINKAGE * scale;
        self.idle = if is_idle { self.idle + 1 } else { 0 };
        let (last, steps) = self.halved;
        self.halved = if size < last / 2.0 { (size, 0) } else { (last, steps + 1) };
        let allowed = if fit.pace == Pace::Patient { 3 * IDLE_STEPS } else { IDLE_STEPS };
        // With an unknown per measurement an exact fit exists, however badly conditioned the way.
        let is_square = fit.misfit.unknowns == fit.given.data.len();
        let has_settled = (self.idle >= allowed && !is_square) || self.halved.1 >= STEPS_TO_HALVE;
        Ok(if has_settled { Outcome::Settled } else { Outcome::Running })
    }
}
