//! Perturbed gradient descent (Jin, Ge, Netrapalli, Kakade and Jordan 2017).

use lr_core::{Error, Factored, Limits, Solver, Step};

use super::objective::SmoothProblem;
use super::space::Stacked;
use super::walk::{FIRST_ORDER, ROUNDING, Walk};

/// The least length of a kick, beside a leading column: within reach of the quadratic model, and
/// far above rounding.
const KICK: f64 = 1e-3;

/// [`GradientDescent`](crate::GradientDescent) that takes a small random kick wherever it comes to
/// rest, and ends once a kick leads to nothing lower. It never uses the Hessian.
///
/// The paper fixes the step and the time allowed for an escape from constants that are unknown in
/// practice. Here the step is searched for, and a kick is judged when the descent next rests.
pub struct PerturbedDescent<'a> {
    walk: Walk<'a>,
    /// Where the last kick was taken, and the report that would have ended the run there.
    rest: Option<(Factored, Step)>,
}

impl<'a> PerturbedDescent<'a> {
    /// Starts at `start`, whose width is the rank.
    pub fn new(
        problem: impl Into<SmoothProblem<'a>>,
        lambda: f64,
        start: Factored,
    ) -> Result<Self, Error> {
        Ok(Self { walk: Walk::new(problem.into(), lambda, start)?, rest: None })
    }

    walk_methods!(seeded);
}

impl Solver for PerturbedDescent<'_> {
    fn limits(&self) -> Limits {
        FIRST_ORDER
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        let walk = &mut self.walk;
        let moved = walk.descend();
        let (step, scale) = (walk.report(moved), walk.objective.scale);
        if !walk.is_at_rest(moved, tolerance) {
            return Ok(step);
        }
        // Two rests at one minimum differ by less than this.
        let margin = ROUNDING * step.objective.abs() + tolerance * scale.gradient() * scale.length;
        if let Some((x, earlier)) = self.rest.take()
            && step.objective >= earlier.objective - margin
        {
            walk.jump(x);
            return Ok(earlier);
        }
        let x = walk.point.x.clone();
        let direction = walk.objective.random_direction(x.width(), &mut walk.rng);
        // A kick whose gradient is within the tolerance would rest at once.
        walk.jump(x.moved(KICK.max(tolerance.sqrt()) * scale.length, &direction));
        self.rest = Some((x, step));
        Ok(walk.report_unfinished())
    }
}
