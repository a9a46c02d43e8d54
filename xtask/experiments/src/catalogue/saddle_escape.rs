//! The talk's benign geometry, on `f = ½‖X − M‖²`, whose restricted condition number is 1.

use lr_core::faer::Mat;
use lr_core::{Identity, Problem, Squared};
use lr_nonconvex::{AlternatingMinimization, CubicRegularization, GradientDescent};
use lr_nonconvex::{NegativeCurvature, PerturbedDescent, TrustRegion, random_start};

use super::kit::*;

/// `M = diag(1, DECAY, DECAY², …)`. Being diagonal, it has saddles that rounding does not disturb.
const DECAY: f64 = 0.7;
const ESCAPING: [&str; 4] = ["perturbed", "curvature", "trust-region", "cubic"];

pub const EXPERIMENT: Experiment = Experiment {
    name: "saddle-escape",
    shows: "every smooth method from a strict saddle and from random starts",
    parameters: &[
        Parameter::choice(
            "method",
            "gd,perturbed,curvature,trust-region,cubic,alternating",
            "the solver",
        ),
        Parameter::choice("start", "saddle,random", "the saddle lacks the leading component"),
        Parameter::count("n", "20", "rows and columns"),
        Parameter::count("rank", "3", "of the convex minimiser"),
        Parameter::count("width", "3,6", "columns in each factor"),
        Parameter::seeds("3").quick("2"),
    ],
    timed: false,
    run,
    figure,
    claims,
};

fn run(point: &Point) -> Result<Outcome> {
    let [n, rank, width] = ["n", "rank", "width"].map(|name| point.count(name));
    let lambda = DECAY.powf(rank as f64 - 0.5);
    let diagonal = |i: usize, j: usize| if i == j { DECAY.powi(i as i32) } else { 0.0 };
    let data: Vec<f64> = (0..n * n).map(|at| diagonal(at / n, at % n)).collect();
    let problem = Problem { operator: &Identity { shape: (n, n) }, data: &data, loss: &Squared };
    // Any choice of the components above λ, each lowered by λ, is a critical point.
    let critical = |columns, first| {
        let root = |i, j| if j < first { 0.0 } else { (diagonal(i, j) - lambda).max(0.0).sqrt() };
        let factor = Mat::from_fn(n, columns, root);
        Factored::new(factor.as_ref(), factor.as_ref())
    };
    let start = match point.word("start") {
        "saddle" => critical(width, 1),
        _ => random_start(&problem, width, point.seed())?,
    };
    macro_rules! follow {
        ($solver:expr) => {
            trace($solver, |solver| solver.estimate(), &critical(rank, 0), &Control::default())
        };
    }
    let seed = point.seed();
    match point.word("method") {
        "gd" => follow!(GradientDescent::new(problem, lambda, start)?),
        "perturbed" => follow!(PerturbedDescent::new(problem, lambda, start)?.seed(seed)),
        "curvature" => follow!(NegativeCurvature::new(problem, lambda, start)?.seed(seed)),
        "trust-region" => follow!(TrustRegion::new(problem, lambda, start)?.seed(seed)),
        "cubic" => follow!(CubicRegularization::new(problem, lambda, start)?.seed(seed)),
        _ => follow!(AlternatingMinimization::general(problem, lambda, start)?),
    }
}

fn figure(table: &Table) -> Figure {
    let mut panels = Vec::new();
    for (start, rows) in table.only("seed", 0).groups("start") {
        for (width, rows) in rows.groups("width") {
            let title = format!("{start} start, {width} columns");
            let chart = Chart::new(title, ("iteration", Log), (ERROR, Decades(-10, 1)));
            panels.push(chart.runs_by(["", "method"], Trace, &rows, ["iteration", "error"]));
        }
    }
    let title =
        format!("Reaching the convex minimiser, of rank {} (first seed)", table.min("rank"));
    Figure::new(title, table.groups("width").len(), panels)
}

fn claims(table: &Table) -> Vec<Claim> {
    let ends = table.with("width", |width| width >= table.min("rank")).ends();
    let from_saddle = |method| ends.only("start", "saddle").only("method", method).max("error");
    let escaping = ESCAPING.map(from_saddle).into_iter().fold(f64::NAN, f64::max);
    vec![
        Claim::that("Zhu: from a random start every method finds the convex minimiser").at_most(
            "greatest error",
            ends.only("start", "random").max("error"),
            1e-6,
        ),
        Claim::that("Zhu: kicks and curvature lead from a strict saddle to that minimiser")
            .at_most("greatest error", escaping, 1e-6),
        Claim::that("Plain gradient descent stays on the saddle").at_least(
            "its error",
            from_saddle("gd"),
            0.1,
        ),
    ]
}
