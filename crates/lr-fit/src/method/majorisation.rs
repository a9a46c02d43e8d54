//! Majorisation-minimisation, which is the proximal gradient method on the nuclear norm.

use lr_convex::{Continuation, ProximalGradient};

use super::{Family, Job, Recipe, Source};
use crate::Error;
use crate::polish::solve_and_polish;
use crate::solve::{Solved, solved};

pub const ACCELERATED: Recipe = Recipe::new(Family::Convex, |job| {
    if job.lambda == 0.0 {
        return Ok(solved!(Continuation::new(job.problem)?.seed(job.settings.seed), job.control));
    }
    descend(ProximalGradient::accelerated(job.problem, job.lambda)?, job)
});

pub const PLAIN: Recipe = Recipe {
    objection: |settings| (!settings.is_penalized()).then_some("needs a --lambda above 0"),
    ..Recipe::new(Family::Convex, |job| {
        descend(ProximalGradient::mm(job.problem, job.lambda)?, job)
    })
};

fn descend(solver: ProximalGradient, job: &Job) -> Result<Solved, Error> {
    let solver = solver.seed(job.settings.seed);
    match job.source {
        Source::Cells(_) => solve_and_polish(solver, |solver| (solver.estimate(), None), job),
        // Polishing prices a step by the number of cells, and a dense measurement costs far more.
        Source::Matrices(_) => Ok(solved!(solver, job.control)),
    }
}
