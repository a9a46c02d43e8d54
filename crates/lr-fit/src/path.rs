//! Fits along a falling penalty, each started from the last and scored on held-out cells.

use std::time::Instant;

use lr_core::{Control, Entries, Status, check_lambda, run};
use lr_linalg::vector;
use lr_nonconvex::RankGrowth;

use crate::pattern::Pattern;
use crate::penalized::Prepared;
use crate::solve::Solved;
use crate::subset::{HELD_OUT_EVERY, hold_out};
use crate::{Error, Fit, Loss, Method, Settings, Summary, Table};

/// Where [`Penalties::Steps`] ends, as a share of `λ_max`.
const LAST_STEP: f64 = 1e-3;
const MOST_STEPS: usize = 1000;
/// [`Penalties::Search`] ends this many penalties past the best,
const PATIENCE: usize = 2;
/// or after this many in all.
const MOST_SEARCH_STEPS: usize = 40;

/// The penalties to try. `λ_max` is the least at which the low-rank part is zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Penalties {
    /// From `λ_max`, falling by `√2` until the held-out error has passed its least.
    #[default]
    Search,
    /// This many, evenly spaced on a log scale from `λ_max` to a thousandth of it.
    Steps(usize),
    /// These, from the largest.
    Given(Vec<f64>),
}

/// The fits along a path of penalties.
#[derive(Clone, Debug)]
pub struct LambdaPath {
    /// One per penalty, falling. `estimated_rmse` is the RMSE on the held-out cells.
    pub steps: Vec<Summary>,
    /// The step with the least held-out error, but with the status and warnings of the whole path.
    pub best: Summary,
}

impl Penalties {
    fn list(&self, lambda_max: impl FnOnce() -> Result<f64, Error>) -> Result<Vec<f64>, Error> {
        let (count, ratio) = match self {
            Self::Search => (MOST_SEARCH_STEPS, std::f64::consts::FRAC_1_SQRT_2),
            &Self::Steps(count @ 2..=MOST_STEPS) => {
                (count, LAST_STEP.powf(1.0 / (count - 1) as f64))
            }
            Self::Steps(count) => {
                return Err(Error::Settings(format!(
                    "--steps must be from 2 to {MOST_STEPS}, not {count}"
                )));
            }
            Self::Given(lambdas) if lambdas.is_empty() => {
                return Err(Error::Settings("--lambdas needs at least one penalty".into()));
            }
            Self::Given(lambdas) => {
                lambdas.iter().copied().try_for_each(check_lambda)?;
                let mut lambdas = lambdas.clone();
                lambdas.sort_by(|a, b| b.total_cmp(a));
                lambdas.dedup();
                return Ok(lambdas);
            }
        };
        Ok(std::iter::successors(Some(lambda_max()?), |last| Some(last * ratio))
            .take(count)
            .collect())
    }
}

/// Fits nine tenths of the known cells at each penalty, and scores each fit on the other tenth.
///
/// `settings` gives the rank, centring, scaling, bounds and seed, and no penalty, method,
/// other loss or `psd`. The time limit is for the whole path, and the other limits are for each fit.
pub fn lambda_path<'a>(
    table: impl Into<Table<'a>>,
    penalties: &Penalties,
    settings: &Settings,
    control: &Control,
) -> Result<LambdaPath, Error> {
    let table = table.into();
    if settings.lambda.is_some() || settings.method != Method::Auto {
        return Err(Error::Settings("a path takes neither --lambda nor --method".into()));
    }
    if settings.psd || settings.loss.is_some_and(|loss| loss != Loss::Squared) {
        return Err(Error::Settings("a path is for the squared loss, and takes no --psd".into()));
    }
    let count = table.entries.len();
    if count < HELD_OUT_EVERY {
        return Err(Error::Settings(format!(
            "a path holds out a tenth of the known cells, so it needs at least {HELD_OUT_EVERY}, not {count}"
        )));
    }
    control.check()?;
    crate::footprint::check_completion(table.entries, settings)?;
    let (training, held_out) = hold_out(table.entries, settings.seed)?;
    let trial = Table { entries: &training, ..table.clone() };
    let steps = rayon::scope(|_| walk(&trial, &held_out, penalties, settings, control))?;

    let position = best_position(&steps);
    let mut best = steps[position].clone();
    best.warnings.extend(Pattern::of(table.entries).warnings(&table));
    if let Some(step) = steps.iter().find(|step| step.status != Status::Converged) {
        let (lambda, status) = (step.lambda.unwrap_or_default(), step.status.name());
        best.warnings.push(format!("the fit at λ = {lambda:?} did not converge: {status}"));
        best.status = step.status;
    } else if position > 0 && position + 1 == steps.len() && best.lambda != Some(0.0) {
        best.warnings
            .push("the best penalty is the least that was tried; a lower one may do better".into());
    }
    Ok(LambdaPath { steps, best })
}

fn walk(
    trial: &Table,
    held_out: &Entries,
    penalties: &Penalties,
    settings: &Settings,
    control: &Control,
) -> Result<Vec<Summary>, Error> {
    let (started, pattern) = (Instant::now(), Pattern::of(trial.entries));
    let prepared = Prepared::new(trial, &pattern, settings);
    let lambda_max = || Ok(prepared.entries.problem().lambda_max(settings.seed)? * prepared.unit());
    let lambdas = penalties.list(lambda_max)?;
    let mut solver = RankGrowth::new(
        &prepared.entries,
        settings.rank,
        prepared.penalty(lambdas[0]),
        settings.seed,
    )?;
    let mut steps = Vec::new();
    for lambda in lambdas {
        solver.set_lambda(prepared.penalty(lambda))?;
        let report = run(&mut solver, &control.after(started.elapsed()))?;
        let solved = Solved { x: solver.estimate(), report, certificate: solver.certificate() };
        let settings = Settings { lambda: Some(lambda), ..settings.clone() };
        let Fit { mut model, mut summary } = prepared.assess(solved, &settings, control)?;
        model.bounds = settings.bounds;
        let errors: Vec<f64> =
            held_out.iter().map(|(i, j, value)| model.predict(i, j) - value).collect();
        summary.estimated_rmse = Some(vector::rms(&errors));
        let interrupted = summary.status.is_interrupted();
        steps.push(summary);
        let past_the_best = steps.len() > best_position(&steps) + PATIENCE;
        if interrupted || (past_the_best && *penalties == Penalties::Search) {
            break;
        }
    }
    Ok(steps)
}

/// The first step with the least held-out error.
fn best_position(steps: &[Summary]) -> usize {
    let error = |step: usize| steps[step].estimated_rmse.unwrap_or(f64::INFINITY);
    (0..steps.len()).min_by(|&a, &b| error(a).total_cmp(&error(b))).unwrap_or_default()
}
