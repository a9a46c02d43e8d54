//! What the robust solvers share: the current point, and how a run ends.

use lr_core::{Error, Factored, Limits, Solver, Status, Step};

use super::freeze::FreezeTest;
use super::problem::RobustProblem;

/// The error trails the step by a factor of some tens, so this leaves it below 1e-7.
pub(super) const LIMITS: Limits = Limits { tolerance: 1e-9, max_iterations: 10_000 };
/// `‖Z‖²` this many times past both the start and the data has run away, yet cannot overflow.
const RUNAWAY: f64 = 1e20;

/// A solver that shows its current factors, for instance to [`lr_core::run_watched`].
pub trait Factors: Solver {
    /// The current factors.
    fn factors(&self) -> &Factored;
}

/// What one move did.
pub(super) struct Move {
    /// The objective after it.
    pub objective: f64,
    /// `‖ΔZ‖ / ‖Z‖`
    pub movement: f64,
}

/// A point that moves until its moves fall to the tolerance, then stays for a [`FreezeTest`].
pub(super) struct Track<'a> {
    pub problem: RobustProblem<'a>,
    pub x: Factored,
    minimises_misfit: bool,
    ceiling: f64,
    test: Option<(FreezeTest, Move)>,
}

impl<'a> Track<'a> {
    pub fn new(
        problem: RobustProblem<'a>,
        x: Factored,
        minimises_misfit: bool,
    ) -> Result<Self, Error> {
        problem.check_factors(&x)?;
        let ceiling = RUNAWAY * x.penalty().max(problem.expected_norm());
        Ok(Self { problem, x, minimises_misfit, ceiling, test: None })
    }

    /// One step of a solver whose move is `advance`.
    pub fn step(
        &mut self,
        tolerance: f64,
        advance: impl FnOnce(&RobustProblem, &mut Factored) -> Result<Move, Error>,
    ) -> Result<Step, Error> {
        let rank = self.x.width();
        // A tighter tolerance than the last run's sets the point moving again.
        self.test.take_if(|(_, last)| last.movement > tolerance);
        if let Some((test, last)) = &mut self.test {
            let end = test.step(&self.problem)?;
            let optimality = (end == Some(Status::Converged)).then_some(last.movement);
            return Ok(Step { objective: last.objective, optimality, rank, end });
        }
        let last = advance(&self.problem, &mut self.x)?;
        let mut step = Step { objective: last.objective, optimality: None, rank, end: None };
        if self.x.penalty() > self.ceiling || self.x.penalty().is_nan() {
            step.end = Some(Status::Diverged);
        } else if last.movement <= tolerance {
            let test = FreezeTest::new(&self.problem, &self.x, tolerance, self.minimises_misfit);
            self.test = Some((test, last));
        } else {
            step.optimality = Some(last.movement);
        }
        Ok(step)
    }
}
