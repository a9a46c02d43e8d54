//! Runs the solver that the settings name on a sensing problem.

use lr_core::{Control, Problem, run};
use lr_nonconvex::{LeastSquares, Reweighted, Structure};

use super::Posed;
use crate::method::{Job, Source};
use crate::solve::{Solved, solved};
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
        let Self { problem, dense, settings, structure, lambda, .. } = *self;
        let (Problem { operator, data, .. }, &Settings { rank, seed, .. }) = (problem, settings);
        if self.is_search() {
            return self.search(control);
        }
        let solved = match settings.method {
            Method::Auto => {
                solved!(LeastSquares::new(operator, data, rank, structure, lambda, seed)?, control)
            }
            _ => Job { problem, source: Source::Matrices(dense), lambda, settings, control }
                .solve()?,
        };
        Ok((solved, structure))
    }

    /// The default fit, at the lowest rank that it finds.
    pub fn search(&self, control: &Control) -> Result<(Solved, Structure), Error> {
        let (Problem { operator, data, .. }, &Settings { rank, seed, .. }) =
            (self.problem, self.settings);
        let mut solver = Reweighted::new(operator, data, rank, self.structure, self.robust, seed)?;
        let report = run(&mut solver, control)?;
        Ok((Solved { x: solver.estimate(), report, certificate: None }, solver.structure()))
    }
}
