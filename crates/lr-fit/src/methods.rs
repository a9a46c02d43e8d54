//! Runs the smooth solver that the settings name on known cells.

use lr_convex::{Continuation, ProximalGradient, Svt};
use lr_core::{Certificate, Control, Entries, Factored, Problem, Record, Report};
use lr_nonconvex::{AlternatingMinimization, Multistart, RankGrowth};

use crate::polish::solve_and_polish;
use crate::{Error, Method, Settings, smooth};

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
        $crate::methods::Solved { x: solver.estimate(), report, certificate: None }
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
    problem.loss = settings.binary_link().map_or(problem.loss, |link| link.loss());
    Ok(match settings.method {
        Method::Auto => match settings.rank {
            Some(rank) if lambda == 0.0 => solved!(Multistart::new(entries, rank, seed)?, control),
            None if lambda > 0.0 => {
                let solver = RankGrowth::new(entries, None, lambda, seed)?;
                let answer = |s: &RankGrowth| (s.estimate(), s.certificate());
                solve_and_polish(solver, answer, &problem, lambda, seed, control)?
            }
            rank => solved!(RankGrowth::new(entries, rank, lambda, seed)?, control),
        },
        Method::Mm | Method::PlainMm if lambda > 0.0 => {
            let solver = proximal(problem, settings, lambda)?;
            solve_and_polish(solver, |s| (s.estimate(), None), &problem, lambda, seed, control)?
        }
        Method::Altmin if !settings.is_binary() => {
            let start = smooth::start(&problem, settings)?;
            solved!(AlternatingMinimization::new(entries, lambda, start)?, control)
        }
        _ => solve_on_any_operator(problem, settings, lambda, control)?,
    })
}

/// Runs one of the named smooth methods that need nothing of the operator but its products.
pub(crate) fn solve_on_any_operator(
    problem: Problem,
    settings: &Settings,
    lambda: f64,
    control: &Control,
) -> Result<Solved, Error> {
    let seed = settings.seed;
    Ok(match settings.method {
        Method::Mm if lambda == 0.0 => solved!(Continuation::new(problem)?.seed(seed), control),
        Method::Mm | Method::PlainMm => solved!(proximal(problem, settings, lambda)?, control),
        Method::Svt => solved!(Svt::new(problem)?.seed(seed), control),
        method if method.is_smooth() => smooth::solve(problem, settings, lambda, control)?,
        other => {
            return Err(Error::Settings(format!(
                "--method {} is not for the squared loss",
                other.name()
            )));
        }
    })
}

fn proximal<'a>(
    problem: Problem<'a>,
    settings: &Settings,
    lambda: f64,
) -> Result<ProximalGradient<'a>, Error> {
    let is_plain = settings.method == Method::PlainMm;
    let build = if is_plain { ProximalGradient::mm } else { ProximalGradient::accelerated };
    Ok(build(problem, lambda)?.seed(settings.seed))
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
