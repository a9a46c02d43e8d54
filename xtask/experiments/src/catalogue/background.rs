//! The talk's background subtraction. Each frame is a column.

use std::path::Path;

use anyhow::{Context, ensure};
use lr_core::{Entries, Solver, faer::Mat};
use lr_nonconvex::robust::{Factors, Form, RobustProblem, StepRule, Subgradient, clipped_start};

use super::kit::*;
use crate::Grey;

/// The talk shows every tenth iteration up to the 50th.
const SHOWN: [usize; 6] = [0, 10, 20, 30, 40, 50];
/// With fewer frames, no majority tells the background.
const FEWEST_FRAMES: usize = 3;
const EXTENSIONS: [&str; 9] = ["png", "jpg", "jpeg", "tif", "tiff", "pbm", "pgm", "ppm", "pnm"];

pub const EXPERIMENT: Experiment = Experiment {
    name: "background",
    shows: "a frame and its background, as the subgradient method finds it",
    parameters: &[
        Parameter::path("frames", "a folder of pictures, in place of a generated clip"),
        Parameter::count("side", "128", "larger frames are shrunk to this").quick("48"),
        Parameter::count("length", "60", "the most frames, spread evenly over the clip"),
        Parameter::count("rank", "1", "of the background"),
        Parameter::number("beta", "0.9", "the step's decay"),
    ],
    timed: false,
    run,
    figure,
    claims,
};

/// A street under changing light. With `traffic`, a ball crosses it, and a van waits and leaves.
fn street(side: usize, time: f64, traffic: bool) -> Grey {
    Grey::from_fn(((3 * side).div_ceil(4), side), |i, j| {
        let (x, y) = (j as f64 / side as f64, i as f64 / side as f64);
        let is_van =
            (x - 0.3 - 4.0 * (time - 0.3).max(0.0)).abs() < 0.14 && (y - 0.55).abs() < 0.08;
        let is_ball = (x - 0.9 + 0.8 * time).hypot(y - 0.25 - 0.1 * (9.0 * time).sin()) < 0.06;
        let is_window = (8.0 * x).fract() > 0.5 && (10.0 * y).fract() > 0.5;
        let scene = if y > 0.42 {
            150.0 - 90.0 * y
        } else if is_window {
            110.0
        } else {
            170.0 + 30.0 * x
        };
        match traffic {
            true if is_van => 250.0,
            true if is_ball => 10.0,
            _ => scene * (1.0 + 0.1 * (5.0 * time).sin()),
        }
    })
}

fn read(folder: &Path, side: usize, length: usize) -> Result<Vec<Grey>> {
    let mut paths = Vec::new();
    for entry in
        std::fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?
    {
        let path = entry?.path();
        if path
            .extension()
            .is_some_and(|own| EXTENSIONS.iter().any(|one| own.eq_ignore_ascii_case(one)))
        {
            paths.push(path);
        }
    }
    paths.sort();
    let (count, mut frames) = (length.min(paths.len()), Vec::<Grey>::new());
    for path in (0..count).map(|k| &paths[k * paths.len() / count]) {
        frames.push(Grey::read(path, side)?);
        let is_alike = frames[0].shape == frames[frames.len() - 1].shape;
        ensure!(is_alike, "{} differs in size from the first frame", path.display());
    }
    Ok(frames)
}

fn run(point: &Point) -> Result<Outcome> {
    let (side, length, folder) = (point.count("side"), point.count("length"), point.path("frames"));
    let clip =
        |traffic| (0..length).map(|k| street(side, k as f64 / length as f64, traffic)).collect();
    let frames: Vec<Grey> =
        folder.map_or_else(|| Ok(clip(true)), |folder| read(folder, side, length))?;
    ensure!(
        frames.len() >= FEWEST_FRAMES,
        "a clip needs at least {FEWEST_FRAMES} frames, not {}",
        frames.len()
    );
    let (shape, shown) = (frames[0].shape, frames.len() / 5);
    let matrix = |frames: &[Grey]| {
        Mat::from_fn(shape.0 * shape.1, frames.len(), |i, j| f64::from(frames[j].pixels[i]))
    };
    let (data, truth) = (matrix(&frames), folder.is_none().then(|| matrix(&clip(false))));
    let entries = Entries::from_dense(data.as_ref())?;
    let start = clipped_start(&entries, point.count("rank"), 0)?;
    let problem = RobustProblem::new(entries.mask(), entries.values(), Form::Rectangular)?;
    // These steps are sized by the frames. The start's median residual is too small to erase a ghost.
    let rule = StepRule::Scaled { first: None, decay: point.number("beta") };
    let mut solver = Subgradient::new(problem, start, rule)?;
    let mut outcome =
        Outcome { rows: Vec::new(), pictures: vec![("frame".into(), frames[shown].clone())] };
    for iteration in 0..=SHOWN[SHOWN.len() - 1] {
        if iteration > 0 {
            solver.step(f64::MIN_POSITIVE)?;
        }
        let found = solver.factors().to_dense();
        let gap = |other: &Mat<f64>| (&found - other).norm_l1() / entries.len() as f64;
        let mut row = json!({ "iteration": iteration, "misfit": gap(&data) });
        if let Some(truth) = &truth {
            row["error"] = gap(truth).into();
        }
        outcome.rows.push(row);
        if SHOWN.contains(&iteration) {
            let picture = Grey::from_fn(shape, |i, j| found[(i * shape.1 + j, shown)]);
            outcome.pictures.push((format!("iteration {iteration}"), picture));
        }
    }
    Ok(outcome)
}

fn figure(table: &Table) -> Figure {
    let chart = Chart::new("mean distance", ("iteration", Linear), ("grey levels", Log))
        .runs("from the frames", Trace, table, ["iteration", "misfit"])
        .runs("from the true background", Trace, table, ["iteration", "error"]);
    let panels = table.pictures().iter().map(Panel::from).chain([chart.into()]);
    Figure::new("A frame, and its background as SGM finds it", 4, panels)
}

fn claims(table: &Table) -> Vec<Claim> {
    let (start, end) = (table.only("iteration", 0), table.ends());
    vec![
        Claim::that("SGM lowers the ℓ1 misfit").at_most(
            "last over first",
            end.max("misfit") / start.max("misfit"),
            1.0,
        ),
        Claim::that("Zhu: 50 steps find the background, where it is known").at_most(
            "mean error in grey levels",
            end.max("error"),
            1.0,
        ),
    ]
}
