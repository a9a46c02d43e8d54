//! Runs the smooth solver that the settings name on known cells.

use lr_convex::{Continuation, ProximalGradient, Svt};
use lr_core::{Certificate, Control, Entries, Factored, Record, Report, run};
use lr_nonconvex::{
    AlternatingMinimization, GradientDescent, Multistart, RankGrowth, random_start, spectral_start,
};

use crate::polish::solve_and_polish;
use crate::{Error, Method, Settings, Start};

/// What a solver leaves behind.
pub(crate) struct Solved {
    pub x: Factored,
    pub report: Report,
    /// The proof, if the solver made one for `x`.
    pub certificate: Option<Certificate>,
}

/// Runs the method of `settings`, which must suit them, with `lambda` in the units of `entries`.
pub(crate) fn solve(
    entries: &Entries,
    settings: &Settings,
    lambda: f64,
    control: &Control,
) -> Result<Solved, Error> {
    let (problem, seed) = (entries.problem(), settings.seed);
    let start = || match (settings.start, settings.rank.unwrap_or_default()) {
        (Start::Spectral, rank) => spectral_start(&problem, rank, seed),
        (Start::Random, rank) => random_start(&problem, rank, seed),
    };
    macro_rules! solved {
        ($solver:expr) => {{
            let mut solver = $solver;
            let report = run(&mut solver, control)?;
            Solved { x: solver.estimate(), report, certificate: None }
        }};
    }
    let proximal = |solver: ProximalGradient| {
        solve_and_polish(
            solver.seed(seed),
            |s| (s.estimate(), None),
            entries,
            lambda,
            seed,
            control,
        )
    };
    Ok(match settings.method {
        Method::Auto => match settings.rank {
            Some(rank) if lambda == 0.0 => solved!(Multistart::new(entries, rank, seed)?),
            None if lambda > 0.0 => {
                let solver = RankGrowth::new(entries, None, lambda, seed)?;
                let answer = |s: &RankGrowth| (s.estimate(), s.certificate());
                solve_and_polish(solver, answer, entries, lambda, seed, control)?
            }
            rank => solved!(RankGrowth::new(entries, rank, lambda, seed)?),
        },
        Method::Mm if lambda == 0.0 => solved!(Continuation::new(problem)?.seed(seed)),
        Method::Mm => proximal(ProximalGradient::accelerated(problem, lambda)?)?,
        Method::PlainMm => proximal(ProximalGradient::mm(problem, lambda)?)?,
        Method::Svt => solved!(Svt::new(problem)?.seed(seed)),
        Method::Gd => solved!(GradientDescent::new(problem, lambda, start()?)?),
        Method::Altmin => solved!(AlternatingMinimization::new(entries, lambda, start()?)?),
        robust => {
            return Err(Error::Settings(format!(
                "--method {} is not for the squared loss",
                robust.name()
            )));
        }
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
