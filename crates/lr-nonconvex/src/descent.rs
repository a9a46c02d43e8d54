//! Gradient descent on the factors (Lee, Simchowitz, Jordan and Recht 2016).

use lr_core::{Error, Factored, Limits, Problem, Solver, Status, Step};

use crate::objective::{Objective, SMOOTH_TOLERANCE};

/// `Z ← Z − η·∇g` for `Z = [U; V]`, on any operator and smooth loss.
///
/// Each step doubles `η`, then halves it until `g` falls by `0.1·η·‖∇g‖²`. Its measure of
/// optimality is `‖∇g‖ / λ_max^1.5`.
pub struct GradientDescent<'a> {
    objective: Objective<'a>,
    x: Factored,
    value: f64,
    gradient: Factored,
    rate: f64,
}

impl<'a> GradientDescent<'a> {
    /// Starts at `start`, whose width is the rank.
    pub fn new(problem: Problem<'a>, lambda: f64, start: Factored) -> Result<Self, Error> {
        let objective = Objective::new(problem, lambda, &start)?;
        let (value, slopes) = objective.value_and_slopes(&start);
        let (gradient, rate) = (objective.gradient(&start, &slopes), 0.5 / objective.scale());
        Ok(Self { objective, x: start, value, gradient, rate })
    }

    /// The current factors.
    pub fn estimate(&self) -> Factored {
        self.x.clone()
    }

    /// Takes one step, or returns false if rounding hides every decrease.
    fn descend(&mut self) -> bool {
        let steepness = 2.0 * self.gradient.penalty();
        self.rate *= 2.0;
        while self.rate * steepness > f64::EPSILON * self.value {
            let mut next = self.x.clone();
            next.u.combine(1.0, -self.rate, &self.gradient.u);
            next.v.combine(1.0, -self.rate, &self.gradient.v);
            let (value, slopes) = self.objective.value_and_slopes(&next);
            if value < self.value - 0.1 * self.rate * steepness {
                self.gradient = self.objective.gradient(&next, &slopes);
                (self.x, self.value) = (next, value);
                return true;
            }
            self.rate /= 2.0;
        }
        false
    }
}

impl Solver for GradientDescent<'_> {
    fn limits(&self) -> Limits {
        Limits { tolerance: SMOOTH_TOLERANCE, max_iterations: 50_000 }
    }

    fn step(&mut self, _tolerance: f64) -> Result<Step, Error> {
        let moved = self.descend();
        let optimality = self.objective.optimality(&self.gradient);
        // A decrease of ‖∇g‖² is lost in the rounding of g once ‖∇g‖ is near √ε.
        let stuck = if optimality < 1e-5 { Status::Converged } else { Status::Stalled };
        let end = (!moved).then_some(stuck);
        Ok(Step { objective: self.value, optimality: Some(optimality), rank: self.x.width(), end })
    }
}
