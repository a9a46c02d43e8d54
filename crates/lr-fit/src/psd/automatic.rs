//! With no penalty given: the lowest rank that fits, or a penalty, whichever predicts better.

use std::time::Instant;

use lr_core::{Control, Entries, Factored, Status};
use lr_linalg::vector;
use lr_nonconvex::{Structure, is_determined};

use super::solve;
use crate::automatic::misfit;
use crate::solve::Solved;
use crate::subset::{HELD_OUT_EVERY, hold_out};
use crate::{Error, Settings};

/// A misfit below this share of the data is an exact fit, which no penalty can improve.
const EXACT: f64 = 1e-6;
/// The tolerance of inexact fits, far below their error on new cells.
const ROUGH: f64 = 1e-4;
/// The penalty is halved while that lowers the held-out squared error by this share.
const GAIN: f64 = 0.02;
/// The most halvings, which leave a millionth of `λ_max`.
const HALVINGS: i32 = 20;

/// A fit, and how it was chosen.
pub(super) struct Chosen {
    pub solved: Solved,
    pub lambda: Option<f64>,
    /// The error to expect on an unknown cell, if any cell was left to tell it.
    pub rmse: Option<f64>,
}

/// Fits the cells of one triangle.
pub(super) fn fit(
    triangle: &Entries,
    settings: &Settings,
    control: &Control,
) -> Result<Chosen, Error> {
    let started = Instant::now();
    let run = |entries: &Entries, lambda, tolerance| {
        solve(entries, settings, lambda, &Control { tolerance, ..control.after(started.elapsed()) })
    };
    let solved = run(triangle, 0.0, control.tolerance)?;
    let mut plain = Chosen { solved, lambda: None, rmse: None };
    let (Solved { x, report, .. }, problem) = (&plain.solved, triangle.problem());
    let is_exact = (2.0 * problem.value(x)).sqrt() <= EXACT * vector::norm(problem.data);
    let has_converged = report.status == Status::Converged;
    if is_exact && has_converged {
        // The misfit stands for the error only if no other matrix would match as well.
        let is_tested = Structure::Psd.unknowns(x.shape(), x.width()) < triangle.len()
            && (x.width() == 0
                || is_determined(problem.operator, x, Structure::Psd, settings.seed)?);
        plain.rmse = is_tested.then(|| misfit(triangle, x, &[]));
        return Ok(plain);
    }
    if report.status.is_interrupted() || triangle.len() < HELD_OUT_EVERY {
        return Ok(plain);
    }

    let (kept, held) = hold_out(triangle, settings.seed)?;
    let error = |x: &Factored| held.problem().value(x);
    let (mut best, mut penalty, mut rmse) = (f64::INFINITY, None, None);
    if has_converged {
        let trial = run(&kept, 0.0, Some(ROUGH))?;
        (best, rmse) = (error(&trial.x), Some(misfit(&held, &trial.x, &[])));
    }
    let (lambda_max, mut last) = (kept.problem().lambda_max(settings.seed)?, f64::INFINITY);
    for lambda in (1..=HALVINGS).map(|halvings| lambda_max / 2f64.powi(halvings)) {
        let trial = run(&kept, lambda, Some(ROUGH))?;
        if trial.report.status.is_interrupted() {
            plain.solved.report.status = trial.report.status;
            return Ok(plain);
        }
        let error = error(&trial.x);
        if error < best {
            (best, penalty, rmse) = (error, Some(lambda), Some(misfit(&held, &trial.x, &[])));
        }
        // `λ_max` is that of the triangle alone, and the PSD fit may stay zero a little below it.
        if trial.x.width() > 0 {
            if error > (1.0 - GAIN) * last {
                break;
            }
            last = error;
        }
    }
    let solved = match penalty {
        Some(lambda) => run(triangle, lambda, control.tolerance.or(Some(ROUGH)))?,
        None => plain.solved,
    };
    Ok(Chosen { solved, lambda: penalty, rmse })
}
