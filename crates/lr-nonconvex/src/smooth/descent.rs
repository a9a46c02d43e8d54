//! Gradient descent on the factors, alone and with steps along negative curvature.

use lr_core::{Error, Factored, Limits, Solver, Step};

use super::objective::SmoothProblem;
use super::walk::{FIRST_ORDER, Walk};

/// `Z ← Z − η·∇g` for `Z = [U; V]` (Lee, Simchowitz, Jordan and Recht 2016).
///
/// Each step doubles `η`, then halves it until `g` falls by `0.1·η·‖∇g‖²`. From a
/// [`random_start`](crate::random_start) it avoids saddles, but it stays on one that it is given.
///
/// Every smooth method measures optimality as `‖∇g‖` over `λ_max` times the length of a leading
/// column, which does not change with the scale of the data or of the operator.
pub struct GradientDescent<'a> {
    walk: Walk<'a>,
}

impl<'a> GradientDescent<'a> {
    /// Starts at `start`, whose width is the rank.
    pub fn new(
        problem: impl Into<SmoothProblem<'a>>,
        lambda: f64,
        start: Factored,
    ) -> Result<Self, Error> {
        Ok(Self { walk: Walk::new(problem.into(), lambda, start)? })
    }

    walk_methods!();
}

impl Solver for GradientDescent<'_> {
    fn limits(&self) -> Limits {
        FIRST_ORDER
    }

    fn step(&mut self, _tolerance: f64) -> Result<Step, Error> {
        let moved = self.walk.descend();
        Ok(self.walk.report(moved))
    }
}

/// [`GradientDescent`] that, wherever it comes to rest, looks for the Hessian's least eigenvalue and
/// follows its eigenvector if that is negative (Curtis and Robinson 2017).
pub struct NegativeCurvature<'a> {
    walk: Walk<'a>,
}

impl<'a> NegativeCurvature<'a> {
    /// Starts at `start`, whose width is the rank.
    pub fn new(
        problem: impl Into<SmoothProblem<'a>>,
        lambda: f64,
        start: Factored,
    ) -> Result<Self, Error> {
        GradientDescent::new(problem, lambda, start).map(|GradientDescent { walk }| Self { walk })
    }

    walk_methods!(seeded);
}

impl Solver for NegativeCurvature<'_> {
    fn limits(&self) -> Limits {
        FIRST_ORDER
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        let moved = self.walk.descend();
        self.walk.report_or_escape(moved, tolerance)
    }
}
