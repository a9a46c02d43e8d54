//! The methods that lower a robust misfit over the factors.

use lr_core::{Factored, run};
use lr_linalg::stream;
use lr_nonconvex::robust::{
    self, CellSteps, FactoredSgm, Factors, Form, Incremental, MedianTruncated, RobustProblem,
    Schedule, StepRule, Subgradient, Update, clipped_start, truncated_spectral_start,
};

use super::{Family, Job, Recipe, Source, Task};
use crate::solve::Solved;
use crate::{Error, Order, Start};

pub const GEOMETRIC: Recipe =
    Recipe { tasks: &[Task::Sense, Task::Rpca], ..Recipe::new(Family::Robust, geometric) };

pub const MEDIAN_TRUNCATED: Recipe = Recipe::new(Family::Robust, |job| {
    let (problem, start) = job.robust_start()?;
    finish(MedianTruncated::new(problem, start)?, job)
});

pub const INCREMENTAL: Recipe = Recipe {
    is_incremental: true,
    ..Recipe::new(Family::Robust, |job| incremental(Update::Subgradient, job))
};

pub const PROXIMAL_POINT: Recipe =
    Recipe { solve: |job| incremental(Update::ProximalPoint, job), ..INCREMENTAL };

pub const PROX_LINEAR: Recipe =
    Recipe { solve: |job| incremental(Update::ProxLinear, job), ..INCREMENTAL };

fn geometric(job: &Job) -> Result<Solved, Error> {
    if let Source::Cells(entries) = job.source {
        let start = clipped_start(entries, job.rank(), job.settings.seed)?;
        return finish(FactoredSgm::new(entries, start, CellSteps::default())?, job);
    }
    let (problem, start) = job.robust_start()?;
    finish(Subgradient::new(problem, start, StepRule::GEOMETRIC)?, job)
}

fn incremental(update: Update, job: &Job) -> Result<Solved, Error> {
    let order = match job.settings.order {
        Order::Cyclic => robust::Order::Cyclic,
        Order::Shuffled => robust::Order::Shuffled,
        Order::Random => robust::Order::Random,
    };
    let schedule = Schedule { seed: job.settings.seed, ..Schedule::new(update, order) };
    let (_, start) = job.robust_start()?;
    let solver =
        Incremental::new(job.measurements(), job.problem.data, job.form(), start, schedule);
    finish(solver?, job)
}

fn finish(mut solver: impl Factors, job: &Job) -> Result<Solved, Error> {
    let report = run(&mut solver, job.control)?;
    Ok(Solved { x: solver.factors().clone(), report, certificate: None })
}

impl<'a> Job<'a> {
    fn form(&self) -> Form {
        if self.settings.psd { Form::Psd } else { Form::Rectangular }
    }

    /// The ℓ1 problem, and the first factors of a method that solves it.
    pub(super) fn robust_start(&self) -> Result<(RobustProblem<'a>, Factored), Error> {
        let (form, rank, seed) = (self.form(), self.rank(), self.settings.seed);
        let problem = RobustProblem::new(self.problem.operator, self.problem.data, form)?;
        let spectral = truncated_spectral_start(&problem, rank, seed)?;
        if self.settings.start == Start::Spectral {
            return Ok((problem, spectral));
        }
        // As large as the spectral start, since the default steps follow the start's size.
        let mut random = form.gaussian(self.problem.shape(), rank, &mut stream(seed, 1));
        let factor = (spectral.norm() / random.norm()).sqrt();
        random.u.scale(factor);
        random.v.scale(factor);
        Ok((problem, random))
    }
}
