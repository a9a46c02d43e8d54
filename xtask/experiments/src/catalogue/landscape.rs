//! The talk's two surfaces, for `X = uuᵀ` with `u = ±(½, ½)`.

use lr_core::Operator;
use lr_linalg::{Panel as Factor, stream};
use lr_sim::{Corruption, Ensemble};

use super::kit::*;

/// Steps from 0 to 1 along each axis. Being even, it puts the truth on the grid.
const STEPS: i32 = 40;

pub const EXPERIMENT: Experiment = Experiment {
    name: "landscape",
    shows: "the ℓ2 and ℓ1 objectives over U, for the 2 × 2 matrix of quarters with outliers",
    parameters: &[
        Parameter::choice("loss", "l2,l1", "mean square or mean size of the residuals"),
        Parameter::count("m", "100", "measurements"),
        Parameter::number("share", "0.1", "of outliers"),
        Parameter::count("draw", "1", "which random problem"),
    ],
    timed: false,
    run,
    figure,
    claims,
};

fn run(point: &Point) -> Result<Outcome> {
    let (m, rng) = (point.count("m"), &mut stream(point.count("draw") as u64, 0));
    let operator = Ensemble::Gaussian.draw((2, 2), m, rng)?;
    let measure = |u: [f64; 2]| {
        let (u, mut measured) = (Factor::from_fn(2, 1, |i, _| u[i]), vec![0.0; m]);
        operator.measure(&u, &u, &mut measured);
        measured
    };
    let mut data = measure([0.5, 0.5]);
    Corruption::gaussian(point.number("share"), OUTLIER_SIZE).apply(&mut data, rng)?;
    let power = if point.word("loss") == "l2" { 2 } else { 1 };
    let value = |u| {
        measure(u).iter().zip(&data).map(|(x, y)| (x - y).abs().powi(power)).sum::<f64>() / m as f64
    };
    let axis = || (-STEPS..=STEPS).map(|k| f64::from(k) / f64::from(STEPS));
    let grid: Vec<_> =
        axis().flat_map(|a| axis().map(move |b| [a, b])).map(|u| (u, value(u))).collect();
    let low = grid.iter().map(|cell| cell.1).fold(f64::INFINITY, f64::min);
    let high = grid.iter().map(|cell| cell.1).fold(low, f64::max);
    let row = |&([a, b], f): &([f64; 2], f64)| {
        let distance = (a - 0.5).hypot(b - 0.5).min((a + 0.5).hypot(b + 0.5));
        // The root spreads the contours out near the minimum.
        let depth = 1.0 - ((f - low) / (high - low)).sqrt();
        json!({ "u1": a, "u2": b, "f": f, "depth": depth, "distance": distance })
    };
    Ok(grid.iter().map(row).collect())
}

fn figure(table: &Table) -> Figure {
    let panels = table.groups("loss").into_iter().map(|(loss, rows)| {
        let (low, high) = (rows.min("f"), rows.max("f"));
        let title =
            format!("{}: from {low:.2} (dark) to {high:.2} (light)", loss.replace('l', "ℓ"));
        Chart::map(title, &rows, [("u₁", "u1"), ("u₂", "u2")], "depth")
            .series("truth", Rings, vec![[0.5, 0.5], [-0.5, -0.5]])
            .series("minimum", Crosses, rows.only("depth", 1).points("u1", "u2"))
    });
    Figure::new(
        format!("The objective over U, with {:.0}% outliers", 100.0 * table.min("share")),
        2,
        panels,
    )
}

fn claims(table: &Table) -> Vec<Claim> {
    let miss = |loss| table.only("loss", loss).only("depth", 1).max("distance");
    vec![
        Claim::that("Zhu: the ℓ1 minimum is the truth").at_most("their distance", miss("l1"), 0.0),
        Claim::that("Zhu: outliers move the ℓ2 minimum").at_least("its distance", miss("l2"), 0.05),
    ]
}
