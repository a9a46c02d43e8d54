//! Runs the solver that the settings name on a sensing problem.

use lr_core::{Control, Problem, run};
use lr_nonconvex::{LeastSquares, Reweighted, Structure};

use super::Posed;
use crate::methods::{Solved, solve_on_any_operator, solved};
use crate::{Error, Method, Settings};

impl Posed<'_> {
    /// Whether the fit chooses its own rank, up to any that is given.
    pub fn is_search(&self) -> bool {
        let Settings { method, rank, lambda, .. } = *self.settings;
        let is_stated = self.lambda > 0.0 || (lambda.is_some() && rank.is_some());
        method == Method::Auto && (self.robust || !is_stated)
    }

    /// The fit and its structure.
    pub fn solve(&self, control: &Control) -> Result<(Solved, Structure), Error> {
        let Self { problem, settings, structure, lambda, robust, .. } = *self;
        let (Problem { operator, data, .. }, &Settings { rank, seed, .. }) = (problem, settings);
        if self.is_search() {
            let mut solver = Reweighted::new(operator, data, rank, structure, robust, seed)?;
            let report = run(&mut solver, control)?;
            let solved = Solved { x: solver.estimate(), report, certificate: None };
            return Ok((solved, solver.structure()));
        }
        let solved = match settings.method {
            Method::Auto => {
                solved!(LeastSquares::new(operator, data, rank, structure, lambda, seed)?, control)
            }
            _ => solve_on_any_operator(problem, settings, lambda, control)?,
        };
        Ok((solved, structure))
    }
}
