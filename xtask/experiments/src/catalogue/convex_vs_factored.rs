//! The talk's completion experiment.

use std::time::{Duration, Instant};

use lr_convex::Continuation;
use lr_nonconvex::{GradientDescent, Multistart, spectral_start};
use lr_sim::Completion;

use super::kit::*;

/// Enough for the convex method to recover a matrix wherever its problem does.
const CONVEX_TOLERANCE: f64 = 1e-5;
/// The error of gradient descent is up to some tens of times its tolerance.
const DESCENT_TOLERANCE: f64 = 1e-6;

pub const EXPERIMENT: Experiment = Experiment {
    name: "convex-vs-factored",
    shows: "time and error of convex and factored completion, as the matrix grows",
    parameters: &[
        Parameter::choice("method", "convex,gd,default", "continued MM, gradient descent or ours"),
        Parameter::count("largest", "100000", "n goes 100, 300, 1000, … up to this").quick("100"),
        Parameter::count("rank", "5", "of the matrix"),
        Parameter::count("ratio", "6", "known cells over n·rank"),
        Parameter::count("limit", "10", "seconds after which a method gives up"),
        Parameter::seeds("1"),
    ],
    timed: true,
    run,
    figure,
    claims,
};

fn run(point: &Point) -> Result<Outcome> {
    let (rank, mut outcome) = (point.count("rank"), Outcome::default());
    let sizes = (2..10).flat_map(|power| [1, 3].map(|digit| digit * 10usize.pow(power)));
    for n in sizes.take_while(|&n| n <= point.count("largest").max(100)) {
        let recipe = Completion::new(n, n, rank, point.count("ratio") * n * rank);
        let drawn = recipe.gaussian_factors().seed(point.seed()).draw()?;
        let (problem, truth) = (drawn.entries.problem(), &drawn.truth);
        let time_limit = Some(Duration::from_secs_f64(point.number("limit")));
        let until = |tolerance| Control { time_limit, tolerance, ..Control::default() };
        let began = Instant::now();
        let mut row = match point.word("method") {
            "convex" => ending(
                Continuation::new(problem)?,
                Continuation::estimate,
                truth,
                &until(Some(CONVEX_TOLERANCE)),
            ),
            "gd" => {
                let solver =
                    GradientDescent::new(problem, 0.0, spectral_start(&problem, rank, 0)?)?;
                ending(solver, GradientDescent::estimate, truth, &until(Some(DESCENT_TOLERANCE)))
            }
            _ => ending(
                Multistart::new(&drawn.entries, rank, 0)?,
                Multistart::estimate,
                truth,
                &until(None),
            ),
        }?;
        (row["n"], row["seconds"]) = (n.into(), began.elapsed().as_secs_f64().into());
        let gave_up = row["status"] == lr_core::Status::TimeLimit.name();
        outcome.rows.push(row);
        if gave_up {
            break;
        }
    }
    Ok(outcome)
}

fn figure(table: &Table) -> Figure {
    let cut = table.only("status", lr_core::Status::TimeLimit.name());
    let panels = [("seconds on one core", "seconds"), (ERROR, "error")].map(|(name, y)| {
        Chart::new("", ("rows and columns n", Log), (name, Log))
            .runs_by(["", "method"], Joined, table, ["n", y])
            .series("stopped at the time limit", Rings, cut.points("n", y))
    });
    let (rank, ratio) = (table.min("rank"), table.min("ratio"));
    Figure::new(
        format!("Completing an n × n matrix of rank {rank} from {ratio}nr cells"),
        2,
        panels,
    )
}

fn claims(table: &Table) -> Vec<Claim> {
    let [convex, gd, ours] = ["convex", "gd", "default"].map(|name| table.only("method", name));
    let finished =
        |rows: &Table| rows.with("seconds", |seconds| seconds < table.min("limit")).max("error");
    let lead = convex.ends().mean("seconds") / gd.only("n", convex.max("n")).mean("seconds");
    vec![
        Claim::that("Zhu: gradient descent on the factors finds the matrix").at_most(
            "greatest error within the time limit",
            finished(&gd),
            RECOVERED,
        ),
        Claim::that("So does the default").at_most(
            "greatest error within the time limit",
            finished(&ours),
            RECOVERED,
        ),
        Claim::disputed("Zhu: so does the convex problem").at_most(
            "its error at n = 100",
            convex.only("n", 100).max("error"),
            RECOVERED,
        ),
        Claim::timed("Zhu: the factored form scales, and the convex one does not").at_least(
            "convex time over gradient descent's, at its largest n",
            lead,
            10.0,
        ),
    ]
}
