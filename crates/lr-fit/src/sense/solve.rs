//! Runs the solver that the settings name on a sensing problem.

use lr_core::{Control, Problem, run};
use lr_linalg::stream;
use lr_nonconvex::robust::{
    self, Factors, Form, Incremental, MedianTruncated, RobustProblem, Schedule, StepRule,
    Subgradient, Update, truncated_spectral_start,
};
use lr_nonconvex::{LeastSquares, Reweighted, Structure};

use super::Posed;
use crate::methods::{Solved, solve_on_any_operator, solved};
use crate::{Error, Method, Order, Settings, Start};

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
            _ if robust => self.solve_l1(control)?,
            _ => solve_on_any_operator(problem, settings, lambda, control)?,
        };
        Ok((solved, structure))
    }

    /// Runs one of the named robust methods.
    fn solve_l1(&self, control: &Control) -> Result<Solved, Error> {
        let Problem { operator, data, .. } = self.problem;
        let Settings { method, rank, psd, order, start, seed, .. } = *self.settings;
        let (form, rank) =
            (if psd { Form::Psd } else { Form::Rectangular }, rank.unwrap_or_default());
        let problem = RobustProblem::new(operator, data, form)?;
        let mut x = truncated_spectral_start(&problem, rank, seed)?;
        if start == Start::Random {
            // As large as the spectral start, since the default steps follow the start's size.
            let size = x.norm();
            x = form.gaussian(operator.shape(), rank, &mut stream(seed, 1));
            let factor = (size / x.norm()).sqrt();
            x.u.scale(factor);
            x.v.scale(factor);
        }
        let order = match order {
            Order::Cyclic => robust::Order::Cyclic,
            Order::Shuffled => robust::Order::Shuffled,
            Order::Random => robust::Order::Random,
        };
        let incremental = |update, x| {
            let schedule = Schedule { seed, ..Schedule::new(update, order) };
            Incremental::new(self.dense, data, form, x, schedule)
        };
        let mut solver: Box<dyn Factors> = match method {
            Method::Mtgd => Box::new(MedianTruncated::new(problem, x)?),
            Method::IncrementalSubgradient => Box::new(incremental(Update::Subgradient, x)?),
            Method::ProximalPoint => Box::new(incremental(Update::ProximalPoint, x)?),
            Method::ProxLinear => Box::new(incremental(Update::ProxLinear, x)?),
            _ => Box::new(Subgradient::new(problem, x, StepRule::GEOMETRIC)?),
        };
        let report = run(&mut *solver, control)?;
        Ok(Solved { x: solver.factors().clone(), report, certificate: None })
    }
}
