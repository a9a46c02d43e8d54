//! The talk's phase transition for robust PCA.

use lr_convex::{Alm, AlmSchedule, Apg, ApgSchedule, Pursuit};
use lr_core::Entries;
use lr_nonconvex::Separation;
use lr_nonconvex::robust::{CellSteps, FactoredSgm, Factors, clipped_start};
use lr_sim::Corruption;

use super::kit::*;

const CONVEX: [&str; 4] = ["alm", "alm-published", "apg", "apg-published"];

pub const EXPERIMENT: Experiment = Experiment {
    name: "rpca-methods",
    shows: "robust PCA over the rank and the share of outliers",
    parameters: &[
        Parameter::choice(
            "method",
            "sgm,alm,apg,default,alm-published,apg-published",
            "only sgm is told the rank",
        ),
        Parameter::count("n", "50", "rows and columns"),
        Parameter::count("rank", "1,3,5,7,10", "of the matrix").quick("1,5"),
        Parameter::number("share", "0.05,0.1,0.2,0.3,0.4", "of outliers").quick("0.05,0.2"),
        Parameter::count("steps", "1000", "the most iterations"),
        Parameter::seeds("4").quick("1"),
    ],
    timed: false,
    run,
    figure: |table| phases(table, 3, [("outlier share", "share"), ("rank", "rank")]),
    claims,
};

fn run(point: &Point) -> Result<Outcome> {
    let (truth, data) =
        corrupted(point, Corruption::gaussian(point.number("share"), OUTLIER_SIZE))?;
    let (pursuit, control) = (Pursuit::new(data.as_ref())?, limit(point.count("steps")));
    let alm = |solver| ending(solver, Alm::estimate, &truth, &control);
    let apg = |solver| ending(solver, Apg::estimate, &truth, &control);
    let row = match point.word("method") {
        "sgm" => {
            let entries = Entries::from_dense(data.as_ref())?;
            let start = clipped_start(&entries, point.count("rank"), 0)?;
            let solver = FactoredSgm::new(&entries, start, CellSteps::default())?;
            ending(solver, |solver| solver.factors().clone(), &truth, &control)
        }
        "alm" => alm(Alm::new(pursuit)?),
        "alm-published" => alm(Alm::scheduled(pursuit, AlmSchedule::default())?),
        "apg" => apg(Apg::new(pursuit)?),
        "apg-published" => apg(Apg::scheduled(pursuit, ApgSchedule::default())?),
        _ => ending(
            Separation::dense(data.as_ref(), None, 0)?,
            Separation::estimate,
            &truth,
            &control,
        ),
    };
    [row].into_iter().collect()
}

fn claims(table: &Table) -> Vec<Claim> {
    let ahead = "its lead in the share recovered";
    vec![
        Claim::that("SGM, told the rank, recovers more than ALM and APG").at_least(
            ahead,
            lead(table, "sgm", &CONVEX),
            0.01,
        ),
        Claim::that("The default, told no rank, recovers as much as SGM").at_least(
            ahead,
            lead(table, "default", &["sgm"]),
            0.0,
        ),
        Claim::that("ALM loses nothing by pausing μ").at_least(
            ahead,
            lead(table, "alm", &["alm-published"]),
            0.0,
        ),
    ]
}
