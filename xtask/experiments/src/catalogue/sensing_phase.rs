//! The talk's phase transition for robust sensing.

use lr_nonconvex::robust::{Factors, Form, MedianTruncated, RobustProblem, StepRule, Subgradient};
use lr_nonconvex::{Reweighted, Structure, robust::truncated_spectral_start};

use super::kit::*;

pub const EXPERIMENT: Experiment = Experiment {
    name: "sensing-phase",
    shows: "recovery of UUᵀ over the share of outliers and the number of measurements",
    parameters: &[
        Parameter::choice("method", "sgm,median-truncated,default", "each is told the rank"),
        Parameter::count("n", "30", "rows and columns").quick("20"),
        Parameter::count("rank", "3", "of the matrix").quick("2"),
        Parameter::number("ratio", "2,3,4,5,7", "measurements over n·rank").quick("3,7"),
        Parameter::number("share", "0,0.1,0.2,0.3,0.4,0.5", "of outliers").quick("0.1,0.3,0.4"),
        Parameter::count("steps", "2000", "the most iterations"),
        Parameter::seeds("5").quick("2"),
    ],
    timed: false,
    run,
    figure: |table| phases(table, 3, [("outlier share", "share"), ("measurements / nr", "ratio")]),
    claims,
};

fn run(point: &Point) -> Result<Outcome> {
    let (drawn, rank) = (robust_sensing(point, Form::Psd)?, point.count("rank"));
    let (operator, truth, control) =
        (drawn.operator.symmetric()?, &drawn.truth, limit(point.count("steps")));
    let problem = RobustProblem::new(&operator, &drawn.data, Form::Psd)?;
    let start = truncated_spectral_start(&problem, rank, 0)?;
    let row = match point.word("method") {
        "sgm" => {
            let solver = Subgradient::new(problem, start, StepRule::GEOMETRIC)?;
            ending(solver, |solver| solver.factors().clone(), truth, &control)
        }
        "median-truncated" => ending(
            MedianTruncated::new(problem, start)?,
            |solver| solver.factors().clone(),
            truth,
            &control,
        ),
        _ => {
            let solver =
                Reweighted::new(&operator, &drawn.data, Some(rank), Structure::Psd, true, 0)?;
            ending(solver, Reweighted::estimate, truth, &control)
        }
    };
    [row].into_iter().collect()
}

fn claims(table: &Table) -> Vec<Claim> {
    let sgm = table.only("method", "sgm");
    let easy = sgm.with("ratio", |ratio| ratio >= 5.0).with("share", |share| share <= 0.3);
    vec![
        Claim::that("Zhu: SGM withstands 30% outliers, given 5nr measurements").at_least(
            "share recovered",
            easy.mean("recovered"),
            0.9,
        ),
        Claim::that("SGM recovers about as much as median-truncated descent").at_least(
            "its lead in the share recovered",
            lead(table, "sgm", &["median-truncated"]),
            -0.1,
        ),
        Claim::that("The default recovers as much as either").at_least(
            "its lead in the share recovered",
            lead(table, "default", &["sgm", "median-truncated"]),
            0.0,
        ),
    ]
}
