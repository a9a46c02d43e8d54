//! Runs the method that the settings name on known cells, and holds what any solver leaves behind.

use lr_core::{Certificate, Control, Entries, Factored, Record, Report};
use lr_nonconvex::{Multistart, RankGrowth};

use crate::method::{Job, Source};
use crate::polish::solve_and_polish;
use crate::{Error, Method, Settings};

/// What a solver leaves behind.
pub(crate) struct Solved {
    pub x: Factored,
    pub report: Report,
    /// The proof, if the solver made one for `x`.
    pub certificate: Option<Certificate>,
}

/// Runs a solver that has an `estimate`.
macro_rules! solved {
    ($solver:expr, $control:expr) => {{
        let mut solver = $solver;
        let report = lr_core::run(&mut solver, $control)?;
        $crate::solve::Solved { x: solver.estimate(), report, certificate: None }
    }};
}
pub(crate) use solved;

/// Runs the method of `settings`, which must suit them, with `lambda` in the units of `entries`.
pub(crate) fn solve(
    entries: &Entries,
    settings: &Settings,
    lambda: f64,
    control: &Control,
) -> Result<Solved, Error> {
    let (mut problem, seed) = (entries.problem(), settings.seed);
    problem.loss = settings.loss_recipe().map_or(problem.loss, |recipe| recipe.function);
    let job = Job { problem, source: Source::Cells(entries), lambda, settings, control };
    if settings.method != Method::Auto {
        return job.solve();
    }
    Ok(match settings.rank {
        Some(rank) if lambda == 0.0 => solved!(Multistart::new(entries, rank, seed)?, control),
        None if lambda > 0.0 => {
            let solver = RankGrowth::new(entries, None, lambda, seed)?;
            solve_and_polish(solver, |solver| (solver.estimate(), solver.certificate()), &job)?
        }
        rank => solved!(RankGrowth::new(entries, rank, lambda, seed)?, control),
    })
}

/// Adds the steps of a later run to `trace`, counting on from its last step and time.
pub(crate) fn continue_trace(trace: &mut Vec<Record>, later: Vec<Record>) {
    let (steps, time) = (trace.len(), trace.last().map(|last| last.elapsed).unwrap_or_default());
    trace.extend(later.into_iter().map(|record| Record {
        iteration: steps + record.iteration,
        elapsed: time + record.elapsed,
        ..record
    }));
}
