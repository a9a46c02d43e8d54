//! The ℓ1/ℓ2 restricted isometry.

use std::f64::consts::FRAC_2_PI;

use lr_core::faer::Mat;
use lr_core::{Absolute, RobustLoss, Sensing};
use lr_linalg::{product, stream, symmetric_eigen};
use lr_nonconvex::robust::Rip;
use lr_sim::Ensemble;

use super::kit::*;

pub const EXPERIMENT: Experiment = Experiment {
    name: "rip",
    shows: "‖A(X)‖₁ / (m‖X‖) closing on √(2/π) as measurements grow",
    parameters: &[
        Parameter::choice("ensemble", "gaussian,signs", "entries N(0, 1) or ±1"),
        Parameter::count("n", "20", "rows and columns"),
        Parameter::count("rank", "2,8", "of X"),
        Parameter::count("m", "30,100,300,1000,3000,10000", "measurements").quick("100,5000"),
        Parameter::count("trials", "200", "random matrices X").quick("30"),
        Parameter::seeds("3").quick("1"),
    ],
    timed: false,
    run,
    figure,
    claims,
};

fn run(point: &Point) -> Result<Outcome> {
    let [n, rank, m, trials] = ["n", "rank", "m", "trials"].map(|name| point.count(name));
    let ensemble =
        if point.word("ensemble") == "signs" { Ensemble::Signs } else { Ensemble::Gaussian };
    let operator = ensemble.draw((n, n), m, &mut stream(point.seed(), u64::MAX))?;
    let Rip { lower, upper } = Rip::sample(&operator, rank, trials, point.seed())?;
    let searched = least_seen(&operator, m, n, rank)?;
    Ok([json!({ "lower": lower, "upper": upper, "searched": searched })].into_iter().collect())
}

/// The ratio for the least measured `X` within the first `rank` columns. Those have `n·rank`
/// unknowns, so fewer measurements miss some `X` entirely.
fn least_seen(operator: &Sensing, m: usize, n: usize, rank: usize) -> Result<f64> {
    let part = Mat::from_fn(m, n * rank, |i, at| operator.matrix(i)[(at % n, at / n)]);
    let eigen = symmetric_eigen(product(part.transpose(), part.as_ref()).as_ref())?;
    let measured = product(part.as_ref(), eigen.vectors.subcols(n * rank - 1, 1));
    Ok(Absolute.total(measured.col_as_slice(0)) / m as f64)
}

fn figure(table: &Table) -> Figure {
    let limit = [table.min("m"), table.max("m")].map(|m| [m, FRAC_2_PI.sqrt()]);
    let panels = table.groups("ensemble").into_iter().map(|(ensemble, rows)| {
        let chart = Chart::new(ensemble, ("measurements m", Log), ("‖A(X)‖₁ / (m‖X‖)", Linear))
            .means("greatest at random", &rows, ["m", "upper"])
            .means("least at random", &rows, ["m", "lower"])
            .series("√(2/π)", Guide, limit.into());
        rows.groups("rank").iter().fold(chart, |chart, (rank, rows)| {
            chart.means(format!("searched, rank {rank}"), rows, ["m", "searched"])
        })
    });
    Figure::new(format!("The ℓ1/ℓ2 isometry for {0} × {0} matrices", table.min("n")), 2, panels)
}

fn claims(table: &Table) -> Vec<Claim> {
    let gap = |ensemble| {
        let rows = table.only("m", table.max("m")).only("ensemble", ensemble);
        (rows.max("upper") - FRAC_2_PI.sqrt()).max(FRAC_2_PI.sqrt() - rows.min("lower"))
    };
    let few = table.only("m", 5.0 * table.min("n")).only("rank", table.max("rank"));
    vec![
        Claim::that("Zhu: both constants close on √(2/π) for Gaussian measurements").at_most(
            "δ among random X at the largest m",
            gap("gaussian"),
            0.05,
        ),
        Claim::that("Zhu: ±1 measurements have the property too").at_most(
            "δ among random X at the largest m",
            gap("signs"),
            0.05,
        ),
        Claim::disputed("Zhu: a multiple of n measurements is enough, whatever the rank").at_least(
            "searched ratio at m = 5n and the highest rank",
            few.min("searched"),
            0.01,
        ),
    ]
}
