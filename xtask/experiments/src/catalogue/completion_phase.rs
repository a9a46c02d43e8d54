//! Where each completion method recovers the matrix.

use lr_convex::{Continuation, Svt};
use lr_nonconvex::{GradientDescent, Multistart, spectral_start};

use super::kit::*;

pub const EXPERIMENT: Experiment = Experiment {
    name: "completion-phase",
    shows: "recovery over the cells per degree of freedom and the condition number",
    parameters: &[
        Parameter::choice("method", "mm,svt,gd,default", "gd and default are told the rank"),
        Parameter::count("n", "50", "rows and columns").quick("40"),
        Parameter::count("rank", "3", "of the matrix").quick("2"),
        Parameter::number("ratio", "1.5,2,3,4,6", "known cells per degree of freedom").quick("2,6"),
        Parameter::number("kappa", "1,10,100,1000", "the condition number").quick("1,100"),
        Parameter::count("steps", "1000", "the most iterations").quick("500"),
        Parameter::seeds("3").quick("1"),
    ],
    timed: false,
    run,
    figure: |table| phases(table, 4, [("cells per degree of freedom", "ratio"), ("κ", "kappa")]),
    claims,
};

fn run(point: &Point) -> Result<Outcome> {
    let (drawn, rank) =
        (completion(point)?.kappa(point.number("kappa")).draw()?, point.count("rank"));
    let (problem, truth, control) =
        (drawn.entries.problem(), &drawn.truth, limit(point.count("steps")));
    let row = match point.word("method") {
        "mm" => ending(Continuation::new(problem)?, Continuation::estimate, truth, &control),
        "svt" => ending(Svt::new(problem)?, Svt::estimate, truth, &control),
        "gd" => {
            let solver = GradientDescent::new(problem, 0.0, spectral_start(&problem, rank, 0)?)?;
            ending(solver, GradientDescent::estimate, truth, &control)
        }
        _ => {
            ending(Multistart::new(&drawn.entries, rank, 0)?, Multistart::estimate, truth, &control)
        }
    };
    [row].into_iter().collect()
}

fn claims(table: &Table) -> Vec<Claim> {
    let easy = table.only("kappa", 1).with("ratio", |ratio| ratio >= 6.0);
    let ours = table.only("method", "default").with("ratio", |ratio| ratio >= 3.0);
    vec![
        Claim::that("Every method recovers a well-conditioned matrix from plenty of cells")
            .at_least(
                "share recovered at 6 cells per degree of freedom",
                easy.mean("recovered"),
                1.0,
            ),
        Claim::that("The default recovers at any κ").at_least(
            "share recovered from 3 cells per degree of freedom",
            ours.mean("recovered"),
            0.9,
        ),
        Claim::that("The default recovers more than the others").at_least(
            "its lead in the share recovered",
            lead(table, "default", &["mm", "svt", "gd"]),
            0.01,
        ),
    ]
}
