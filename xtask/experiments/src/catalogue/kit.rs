//! What most experiments use.

pub use anyhow::Result;
pub use lr_core::{Control, Factored};
pub use serde_json::json;

pub use crate::Scale::{Decades, Linear, Log};
pub use crate::Stroke::{Crosses, Guide, Joined, Rings, Trace};
pub use crate::{Chart, Claim, Experiment, Figure, Outcome, Panel, Parameter, Point, Table};

use lr_core::faer::{Mat, MatRef};
use lr_core::{Solver, run, run_watched};
use lr_linalg::stream;
use lr_nonconvex::robust::Form;
use lr_sim::{Completion, Corruption, SensingInstance, SensingRecipe, gaussian_product};
use serde_json::Value;

/// The talk's outliers have a variance of 100.
pub const OUTLIER_SIZE: f64 = 10.0;
/// A relative error up to this counts as recovery.
pub const RECOVERED: f64 = 1e-4;

pub const ERROR: &str = "relative error";
pub const DISTANCE: &str = "Procrustes distance";

/// At most `steps` steps.
pub fn limit(steps: usize) -> Control<'static> {
    Control { max_iterations: Some(steps), ..Control::default() }
}

/// All of `steps` steps, unless rounding ends them.
pub fn exactly(steps: usize) -> Control<'static> {
    Control { tolerance: Some(f64::MIN_POSITIVE), ..limit(steps) }
}

pub fn error(x: &Factored, truth: &Factored) -> f64 {
    x.distance(truth) / truth.norm()
}

/// Runs a solver, and returns one row on how it ended.
pub fn ending<S: Solver>(
    mut solver: S,
    estimate: fn(&S) -> Factored,
    truth: &Factored,
    control: &Control,
) -> Result<Value> {
    let report = run(&mut solver, control)?;
    let error = error(&estimate(&solver), truth);
    Ok(json!({
        "iterations": report.iterations(),
        "status": report.status.name(),
        "error": error,
        "recovered": u8::from(error <= RECOVERED),
    }))
}

/// Runs a solver, and returns a row for each step.
pub fn trace<S: Solver>(
    mut solver: S,
    estimate: fn(&S) -> Factored,
    truth: &Factored,
    control: &Control,
) -> Result<Outcome> {
    let mut rows = Vec::new();
    let _ = run_watched(&mut solver, control, |solver, record| {
        let (error, objective) = (error(&estimate(solver), truth), record.step.objective);
        rows.push(json!({ "iteration": record.iteration, "error": error, "objective": objective }));
    })?;
    Ok(rows.into_iter().collect())
}

/// Ang's guarantee, for the runs of plain MM in `table`.
pub fn never_rises(table: &Table) -> Claim {
    let rise = table.worst(|run| {
        let values = run.column("objective");
        values.windows(2).map(|pair| pair[1] / pair[0] - 1.0).fold(0.0, f64::max)
    });
    Claim::that("Ang: no MM step raises the objective").at_most(
        "largest relative rise",
        rise,
        1e-10,
    )
}

/// A completion problem from the parameters `n`, `rank` and `ratio`, the cells per degree of freedom.
pub fn completion(point: &Point) -> Result<Completion> {
    let (n, rank) = (point.count("n"), point.count("rank"));
    lr_core::check_rank(rank, (n, n))?;
    let cells = (point.number("ratio") * (rank * (2 * n - rank)) as f64).round() as usize;
    Ok(Completion::new(n, n, rank, cells).seed(point.seed()))
}

/// The talk's robust sensing problem, from the parameters `n`, `rank`, `ratio` and `share`.
pub fn robust_sensing(point: &Point, form: Form) -> Result<SensingInstance> {
    let (n, rank) = (point.count("n"), point.count("rank"));
    let count = (point.number("ratio") * n as f64 * rank as f64).round() as usize;
    let recipe = match form {
        Form::Psd => SensingRecipe::psd(n, rank, count),
        Form::Rectangular => SensingRecipe::new(n, n, rank, count),
    };
    let corruption = Corruption::gaussian(point.number("share"), OUTLIER_SIZE);
    Ok(recipe.corruption(corruption).seed(point.seed()).draw()?)
}

/// A product of Gaussian factors, from the parameters `n` and `rank`, and its cells with outliers.
pub fn corrupted(point: &Point, corruption: Corruption) -> Result<(Factored, Mat<f64>)> {
    // Solvers count their streams from 0, and must not share the truth's.
    let (n, rng) = (point.count("n"), &mut stream(point.seed(), u64::MAX));
    let truth = gaussian_product((n, n), point.count("rank"), rng)?;
    let mut outliers = vec![0.0; n * n];
    corruption.apply(&mut outliers, rng)?;
    let data = truth.to_dense() + MatRef::from_column_major_slice(&outliers, n, n);
    Ok((truth, data))
}

/// A map of successes for each `method`, over two named columns.
pub fn phases(table: &Table, columns: usize, axes: [(&'static str, &str); 2]) -> Figure {
    let map = |(method, rows): (String, Table)| Chart::map(method, &rows, axes, "recovered");
    let (n, draws) = (table.min("n"), table.max("seed") + 1.0);
    let title =
        format!("Percent recovered to an error of {RECOVERED:e} (n = {n}, draws = {draws})");
    Figure::new(title, columns, table.groups("method").into_iter().map(map))
}

/// The share of runs that `method` recovers, less the best share among `others`.
pub fn lead(table: &Table, method: &str, others: &[&str]) -> f64 {
    let share = |method: &&str| table.only("method", method).mean("recovered");
    share(&method) - others.iter().map(share).fold(f64::NAN, f64::max)
}
