//! The trust-region Newton method (Steihaug 1983).

use lr_core::{Error, Factored, Limits, Solver, Step};

use super::model::Model;
use super::objective::SmoothProblem;
use super::walk::{SECOND_ORDER, Walk};

/// Minimises the quadratic model of `g` within a ball, by preconditioned conjugate gradients. The
/// ball grows while the model predicts well, and shrinks when it does not. Saddles are left as in
/// [`NegativeCurvature`](crate::NegativeCurvature).
pub struct TrustRegion<'a> {
    walk: Walk<'a>,
    radius: f64,
}

impl<'a> TrustRegion<'a> {
    /// Starts at `start`, whose width is the rank.
    pub fn new(
        problem: impl Into<SmoothProblem<'a>>,
        lambda: f64,
        start: Factored,
    ) -> Result<Self, Error> {
        let walk = Walk::new(problem.into(), lambda, start)?;
        Ok(Self { radius: walk.objective.scale.length, walk })
    }

    walk_methods!(seeded);

    /// Returns false if only rounding is left.
    fn advance(&mut self, tolerance: f64) -> Result<bool, Error> {
        let model = Model::new(&self.walk.objective, &self.walk.point, tolerance)?;
        let proposal = model.minimize_within(self.radius);
        let ratio = self.walk.attempt(&proposal);
        // The thresholds of Nocedal and Wright's Algorithm 4.1.
        self.radius = match ratio {
            None => self.walk.objective.scale.length,
            Some(..0.25) => proposal.length / 4.0,
            Some(0.75..) => self.radius.max(2.0 * proposal.length),
            Some(_) => self.radius,
        };
        Ok(ratio.is_some())
    }
}

impl Solver for TrustRegion<'_> {
    fn limits(&self) -> Limits {
        SECOND_ORDER
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        let moved = self.walk.point.optimality > 0.0 && self.advance(tolerance)?;
        self.walk.report_or_escape(moved, tolerance)
    }
}
