//! Ang's small example.

use lr_convex::{Continuation, ProximalGradient};
use lr_sim::Completion;

use super::kit::*;

pub const EXPERIMENT: Experiment = Experiment {
    name: "mm-toy",
    shows: "Ang's MM on a small matrix, at a fixed λ and with continuation",
    parameters: &[
        Parameter::count("n", "40", "rows and columns"),
        Parameter::count("rank", "2", "of the matrix"),
        Parameter::number("known", "0.7", "share of the cells"),
        Parameter::number("lambda", "0.1,0.01,0.001,0", "λ / λ_max, or 0 for continuation"),
        Parameter::count("steps", "3000", "the most iterations"),
        Parameter::seeds("1"),
    ],
    timed: false,
    run,
    figure,
    claims,
};

fn run(point: &Point) -> Result<Outcome> {
    let n = point.count("n");
    let cells = (point.number("known") * (n * n) as f64) as usize;
    let recipe = Completion::new(n, n, point.count("rank"), cells).gaussian_factors();
    let drawn = recipe.seed(point.seed()).draw()?;
    let (problem, control) = (drawn.entries.problem(), limit(point.count("steps")));
    match point.number("lambda") * problem.lambda_max(0)? {
        0.0 => trace(Continuation::new(problem)?, Continuation::estimate, &drawn.truth, &control),
        lambda => {
            let solver = ProximalGradient::mm(problem, lambda)?;
            trace(solver, ProximalGradient::estimate, &drawn.truth, &exactly(point.count("steps")))
        }
    }
}

fn figure(table: &Table) -> Figure {
    let (fixed, xy) = (table.with("lambda", |lambda| lambda > 0.0), ["iteration", "error"]);
    let chart = Chart::new("", ("iteration", Log), (ERROR, Log))
        .runs_by(["λ / λmax = ", "lambda"], Trace, &fixed, xy)
        .runs("continuation", Trace, &table.only("lambda", 0), xy);
    Figure::new("MM at a fixed λ stops at an error in proportion to λ", 1, [chart])
}

fn claims(table: &Table) -> Vec<Claim> {
    let fixed = table.with("lambda", |lambda| lambda > 0.0);
    let bias = fixed.ends().worst(|end| end.max("error") / end.max("lambda"));
    vec![
        never_rises(&fixed),
        Claim::disputed("Ang: MM at a fixed λ solves the noiseless problem").at_most(
            "least final error",
            fixed.ends().min("error"),
            RECOVERED,
        ),
        Claim::that("Its error is in proportion to λ").within(
            "greatest error over λ / λ_max",
            bias,
            0.5..=5.0,
        ),
        Claim::that("Continuation recovers the matrix").at_most(
            "final error",
            table.only("lambda", 0).ends().max("error"),
            1e-6,
        ),
    ]
}
