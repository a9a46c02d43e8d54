//! With no penalty given: the lowest rank that fits, or a penalty, whichever predicts better.

use std::time::Instant;

use lr_core::{Control, Entries, Factored, Status};
use lr_linalg::{sample_indices, stream, vector};

use super::solve;
use crate::methods::Solved;
use crate::subset::subset;
use crate::{Error, Settings};

/// One cell in this many is held out.
const HELD_OUT: usize = 10;
/// A misfit below this share of the data is an exact fit, which no penalty can improve.
const EXACT: f64 = 1e-6;
/// The tolerance of inexact fits, far below their error on new cells.
const ROUGH: f64 = 1e-4;
/// The penalty is halved while that lowers the held-out squared error by this share.
const GAIN: f64 = 0.02;
/// The most halvings, which leave a millionth of `λ_max`.
const HALVINGS: i32 = 20;

/// The fit of one triangle's cells, and its penalty if it has one.
pub(super) fn fit(
    triangle: &Entries,
    settings: &Settings,
    control: &Control,
) -> Result<(Solved, Option<f64>), Error> {
    let started = Instant::now();
    let run = |entries: &Entries, lambda, tolerance| {
        let time_limit = control.time_limit.map(|limit| limit.saturating_sub(started.elapsed()));
        solve(entries.problem(), settings, lambda, &Control { tolerance, time_limit, ..*control })
    };
    let is_interrupted =
        |fit: &Solved| matches!(fit.report.status, Status::TimeLimit | Status::Cancelled);
    let (mut plain, problem) = (run(triangle, 0.0, control.tolerance)?, triangle.problem());
    let is_exact = (2.0 * problem.value(&plain.x)).sqrt() <= EXACT * vector::norm(problem.data);
    let has_converged = plain.report.status == Status::Converged;
    if (is_exact && has_converged) || is_interrupted(&plain) || triangle.len() < HELD_OUT {
        return Ok((plain, None));
    }

    let mut is_held = vec![false; triangle.len()];
    for cell in
        sample_indices(triangle.len(), triangle.len() / HELD_OUT, &mut stream(settings.seed, 0))
    {
        is_held[cell] = true;
    }
    let (held, kept) =
        (subset(triangle, |cell| is_held[cell])?, subset(triangle, |cell| !is_held[cell])?);
    let error = |x: &Factored| held.problem().value(x);
    let (mut best, mut chosen) = (f64::INFINITY, None);
    if has_converged {
        best = error(&run(&kept, 0.0, Some(ROUGH))?.x);
    }
    let (lambda_max, mut last) = (kept.problem().lambda_max(settings.seed)?, f64::INFINITY);
    for lambda in (1..=HALVINGS).map(|halvings| lambda_max / 2f64.powi(halvings)) {
        let trial = run(&kept, lambda, Some(ROUGH))?;
        if is_interrupted(&trial) {
            plain.report.status = trial.report.status;
            return Ok((plain, None));
        }
        let error = error(&trial.x);
        if error < best {
            (best, chosen) = (error, Some(lambda));
        }
        // `λ_max` is that of the triangle alone, and the PSD fit may stay zero a little below it.
        if trial.x.width() > 0 && error > (1.0 - GAIN) * std::mem::replace(&mut last, error) {
            break;
        }
    }
    Ok(match chosen {
        Some(lambda) => (run(triangle, lambda, control.tolerance.or(Some(ROUGH)))?, chosen),
        None => (plain, None),
    })
}
