//! The talk's incremental methods.
//!
//! With spare columns `f` rises only as the square of the distance, so it is not sharp. Those runs
//! take steps of `μ₀/√k`. The theorem bounds the gradient of the Moreau envelope, which is at most
//! a constant times `√(f − min f)`.

use lr_core::Solver;
use lr_nonconvex::robust::{Factors, Form, Incremental, Order, RobustProblem, Schedule, StepRule};
use lr_nonconvex::robust::{Subgradient, Update, factor_distance, truncated_spectral_start};

use super::kit::*;

/// An epoch of small steps may go as far as this many full steps.
const EPOCH_STEPS: f64 = 3.0;
const SPARE_COLUMNS: usize = 2;

pub const EXPERIMENT: Experiment = Experiment {
    name: "incremental",
    shows: "three incremental methods in three orders beside full SGM, with and without sharpness",
    parameters: &[
        Parameter::choice(
            "objective",
            "sharp,blunt",
            "at the true rank, or with two spare columns",
        ),
        Parameter::choice("order", "cyclic,shuffled,random", "of the measurements"),
        Parameter::choice(
            "method",
            "sgm-slow,sgm,subgradient,prox-linear,proximal-point",
            "sgm and sgm-slow take full steps",
        ),
        Parameter::count("n", "30", "rows and columns"),
        Parameter::count("rank", "3", "of the matrix"),
        Parameter::number("ratio", "10", "measurements over n·rank"),
        Parameter::number("share", "0.3", "of outliers"),
        Parameter::number("beta", "0.8", "decay per epoch; in random order, per two"),
        Parameter::number("slow-beta", "0.93", "the decay of sgm-slow"),
        Parameter::count("epochs", "200", "passes over the measurements"),
        Parameter::seeds("1"),
    ],
    timed: false,
    run,
    figure,
    claims,
};

fn run(point: &Point) -> Result<Outcome> {
    let (form, is_sharp) = (Form::Psd, point.word("objective") == "sharp");
    let drawn = robust_sensing(point, form)?;
    let problem = RobustProblem::new(&drawn.operator, &drawn.data, form)?;
    let width = point.count("rank") + if is_sharp { 0 } else { SPARE_COLUMNS };
    let mut x = truncated_spectral_start(&problem, width, 0)?;
    let (order, decay) = match point.word("order") {
        "cyclic" => (Order::Cyclic, point.number("beta")),
        "shuffled" => (Order::Shuffled, point.number("beta")),
        _ => (Order::Random, point.number("beta").sqrt()),
    };
    let (update, decay) = match point.word("method") {
        "subgradient" => (Some(Update::Subgradient), decay),
        "prox-linear" => (Some(Update::ProxLinear), decay),
        "proximal-point" => (Some(Update::ProximalPoint), decay),
        "sgm" => (None, point.number("beta")),
        _ => (None, point.number("slow-beta")),
    };
    let (first, mut outcome) = (problem.first_step(&x)?, Outcome::default());
    let least = problem.value(&drawn.truth);
    for epoch in 1..=point.count("epochs") {
        let fall = if is_sharp { decay.powi(epoch as i32 - 1) } else { (epoch as f64).powf(-0.5) };
        if fall < f64::EPSILON {
            break;
        }
        // A solver's own steps fall geometrically, so each epoch gets a new one.
        let mut solver: Box<dyn Factors> = match update {
            Some(update) => {
                let first = Some(fall * first * EPOCH_STEPS / drawn.data.len() as f64);
                let schedule = Schedule { update, order, first, decay, seed: epoch as u64 };
                Box::new(Incremental::new(&drawn.operator, &drawn.data, form, x, schedule)?)
            }
            None => Box::new(Subgradient::new(
                problem,
                x,
                StepRule::Geometric { first: Some(fall * first), decay },
            )?),
        };
        Solver::step(&mut *solver, f64::MIN_POSITIVE)?;
        x = solver.factors().clone();
        let distance = factor_distance(form, &x, &drawn.truth)?;
        let root = (problem.value(&x) - least).abs().sqrt();
        outcome.rows.push(json!({ "epoch": epoch, "distance": distance, "root_excess": root }));
    }
    Ok(outcome)
}

fn figure(table: &Table) -> Figure {
    let mut panels = Vec::new();
    for (objective, rows) in table.groups("objective") {
        for (order, rows) in rows.groups("order") {
            let (title, by) = (format!("{objective}, {order}"), ["", "method"]);
            panels.push(if objective == "sharp" {
                let chart = Chart::new(title, ("epoch", Linear), (DISTANCE, Decades(-12, 2)));
                chart.runs_by(by, Trace, &rows, ["epoch", "distance"])
            } else {
                let guide = [1.0, rows.max("epoch")].map(|k| [k, 4.0 * k.powf(-0.25)]);
                Chart::new(title, ("epoch", Log), ("√(f − f*)", Decades(-1, 1)))
                    .runs_by(by, Trace, &rows, ["epoch", "root_excess"])
                    .series("slope −¼", Guide, guide.into())
            });
        }
    }
    Figure::new(
        "Incremental methods, at the true rank (sharp) and above it (blunt)",
        table.groups("order").len(),
        panels,
    )
}

fn claims(table: &Table) -> Vec<Claim> {
    let worst = |rows: &Table, measure: fn(&Table) -> f64| {
        let methods = ["subgradient", "prox-linear", "proximal-point"];
        methods
            .map(|name| rows.only("method", name).worst(measure))
            .into_iter()
            .fold(f64::NAN, f64::max)
    };
    let (sharp, blunt) = (table.only("objective", "sharp"), table.only("objective", "blunt"));
    // The power of k over the last nine tenths of the epochs.
    let power = |run: &Table| {
        let least_by = |epoch| run.with("epoch", |k| k <= epoch).min("root_excess");
        (least_by(run.max("epoch")) / least_by(run.max("epoch") / 10.0)).log10()
    };
    vec![
        Claim::that("Zhu: on a sharp objective every method converges linearly, in every order")
            .at_most(
                "greatest final distance",
                worst(&sharp, |run| run.ends().max("distance")),
                1e-6,
            ),
        Claim::that("Full SGM freezes if its steps fall as fast").at_least(
            "its final distance",
            sharp.only("method", "sgm").ends().min("distance"),
            1e-6,
        ),
        Claim::that("Zhu: without sharpness the rate is k^(−1/4)").within(
            "flattest power in √(f − f*)",
            worst(&blunt, power),
            -0.35..=-0.15,
        ),
    ]
}
