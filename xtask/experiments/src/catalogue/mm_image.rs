//! Ang's image test.

use lr_convex::ProximalGradient;
use lr_core::{Entries, faer::Mat, run_watched};
use lr_linalg::{sample_indices, stream};

use super::kit::*;
use crate::Grey;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/images/camera.png");

pub const EXPERIMENT: Experiment = Experiment {
    name: "mm-image",
    shows: "Ang's MM on a photograph with missing pixels",
    parameters: &[
        Parameter::path("image", "a PNG, JPEG, TIFF or PNM file, in place of the sample"),
        Parameter::count("side", "512", "larger pictures are shrunk to this").quick("128"),
        Parameter::number("missing", "0.2", "share of the pixels"),
        Parameter::number("lambda", "100", "λ, for levels from 0 to 255"),
        Parameter::count("steps", "80", "the most iterations").quick("50"),
    ],
    timed: false,
    run,
    figure,
    claims,
};

fn run(point: &Point) -> Result<Outcome> {
    let original = Grey::read(point.path("image").unwrap_or(SAMPLE.as_ref()), point.count("side"))?;
    let (shape @ (rows, cols), missing) = (original.shape, point.number("missing"));
    let count = (missing * (rows * cols) as f64) as usize;
    anyhow::ensure!((1..rows * cols).contains(&count), "some pixels must be missing, and some not");
    let truth = Mat::from_fn(rows, cols, |i, j| original.at(i, j));
    let mut damaged = truth.clone();
    for at in sample_indices(rows * cols, count, &mut stream(0, u64::MAX)) {
        damaged[(at / cols, at % cols)] = f64::NAN;
    }
    let entries = Entries::from_dense(damaged.as_ref())?;
    let mut solver = ProximalGradient::mm(entries.problem(), point.number("lambda"))?;
    let mut outcome = Outcome::default();
    let _ = run_watched(&mut solver, &limit(point.count("steps")), |solver, record| {
        let errors = solver.estimate().to_dense() - &truth;
        let known: f64 = entries.iter().map(|(i, j, _)| errors[(i, j)].powi(2)).sum();
        outcome.rows.push(json!({
            "iteration": record.iteration,
            "objective": record.step.objective,
            "rmse_missing": ((errors.squared_norm_l2() - known) / count as f64).sqrt(),
            "rmse_known": (known / entries.len() as f64).sqrt(),
        }));
    })?;
    let rebuilt = solver.estimate().to_dense();
    outcome.pictures = vec![
        ("original".into(), original),
        (format!("{:.0}% missing", 100.0 * missing), Grey::from_fn(shape, |i, j| damaged[(i, j)])),
        ("rebuilt".into(), Grey::from_fn(shape, |i, j| rebuilt[(i, j)])),
    ];
    Ok(outcome)
}

fn figure(table: &Table) -> Figure {
    let chart = Chart::new("error", ("iteration", Linear), ("RMSE in grey levels", Log))
        .runs("missing pixels", Trace, table, ["iteration", "rmse_missing"])
        .runs("known pixels", Trace, table, ["iteration", "rmse_known"]);
    let panels = table.pictures().iter().map(Panel::from).chain([chart.into()]);
    Figure::new(format!("MM on a photograph, at λ = {}", table.min("lambda")), 4, panels)
}

fn claims(table: &Table) -> Vec<Claim> {
    let end = table.ends();
    vec![
        never_rises(table),
        Claim::that("Ang: MM rebuilds the picture").at_most(
            "RMSE of the missing pixels, of 255",
            end.max("rmse_missing"),
            25.0,
        ),
        Claim::disputed("Ang: the result keeps the known pixels").at_most(
            "their RMSE",
            end.max("rmse_known"),
            0.5,
        ),
    ]
}
