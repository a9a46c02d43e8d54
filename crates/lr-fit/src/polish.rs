//! More digits for a convex fit, where they cost next to nothing.
//!
//! The default gap of 1e-4 leaves about four digits in the cells. That is ample for a large noisy
//! table, but a small one is checked by hand.

use lr_core::{Certificate, Control, Factored, Problem, Solver, Status, certify, run};

use crate::Error;
use crate::method::Job;
use crate::solve::{Solved, continue_trace};

/// The gap to polish towards, a little above what rounding lets a proof show.
const POLISHED_GAP: f64 = 1e-12;
/// The operations to spend: some milliseconds. Counting them keeps the result repeatable.
const BUDGET: f64 = 1e8;
/// What a step costs however small the table, in operations.
const STEP_OVERHEAD: f64 = 5e4;

/// Runs a solver of `min f(X) + λ‖X‖*`. If the caller set no tolerance and steps are cheap, it goes
/// on past the solver's own, and keeps the fit with the smaller gap.
pub(crate) fn solve_and_polish<S: Solver>(
    mut solver: S,
    answer: impl Fn(&S) -> (Factored, Option<Certificate>),
    job: &Job,
) -> Result<Solved, Error> {
    let Job { ref problem, lambda, settings, control, .. } = *job;
    let report = run(&mut solver, control)?;
    let (x, certificate) = answer(&solver);
    let mut solved = Solved { x, report, certificate };
    let Some(&last) = solved.report.trace.last() else { return Ok(solved) };
    let gap = last.step.optimality.unwrap_or(0.0);
    let allowed = control.max_iterations.map_or(usize::MAX, |most| most - last.iteration);
    let steps = affordable_steps(problem, last.step.rank).min(allowed);
    let wanted = control.tolerance.is_none() && solved.report.status == Status::Converged;
    // Twice the digits take about twice the steps, and less than that is not worth starting.
    if !wanted || gap <= POLISHED_GAP || steps < last.iteration {
        return Ok(solved);
    }
    let further = Control {
        tolerance: Some(POLISHED_GAP),
        max_iterations: Some(steps),
        progress: None,
        ..control.after(last.elapsed)
    };
    let polishing = run(&mut solver, &further)?;
    let x = answer(&solver).0;
    let proof = certify(problem, &x.svd()?, lambda, 0.1 * POLISHED_GAP, settings.seed)?;
    if proof.gap < gap {
        (solved.x, solved.certificate) = (x, Some(proof));
        continue_trace(&mut solved.report.trace, polishing.trace);
    }
    Ok(solved)
}

/// The steps that the budget pays for, each with normal equations for every line.
fn affordable_steps(problem: &Problem, rank: usize) -> usize {
    let ((rows, cols), rank) = (problem.shape(), rank.max(1) as f64);
    let terms = 4.0 * problem.data.len() as f64 + (rows + cols) as f64 * rank;
    (BUDGET / (STEP_OVERHEAD + terms * rank * (rank + 4.0))) as usize
}
