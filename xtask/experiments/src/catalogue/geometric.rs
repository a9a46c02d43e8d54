//! The subgradient method with steps `μ₀·βᵏ`, as both of its experiments run and judge it.

use std::f64::consts::FRAC_2_PI;

use lr_core::{Operator, run_watched};
use lr_nonconvex::robust::{Factors, Form, Rip, RobustProblem, StepRule, Subgradient};
use lr_nonconvex::robust::{factor_distance, truncated_spectral_start};

use super::kit::*;

pub const N: Parameter = Parameter::count("n", "50", "rows and columns").quick("24");
pub const RANK: Parameter = Parameter::count("rank", "7", "of the matrix").quick("3");
pub const SHARE: Parameter = Parameter::number("share", "0.3", "of outliers");
pub const MU0: Parameter = Parameter::number("mu0", "0.1,1,10", "the first step");
pub const BETA: Parameter = Parameter::number("beta", "0.8,0.9,0.95,0.98", "the step's decay");
pub const STEPS: Parameter = Parameter::count("steps", "600", "iterations");

pub fn run(point: &Point, form: Form, balance: f64) -> Result<Outcome> {
    let (drawn, rank) = (robust_sensing(point, form)?, point.count("rank"));
    let packed = (form == Form::Psd).then(|| drawn.operator.symmetric()).transpose()?;
    let operator = packed.as_ref().map_or(&drawn.operator as &dyn Operator, |packed| packed);
    let problem = RobustProblem::new(operator, &drawn.data, form)?.with_balance(balance)?;
    // The theorem's radius 2a/b is largest for a perfect isometry.
    let ideal = Rip { lower: FRAC_2_PI.sqrt(), upper: FRAC_2_PI.sqrt() };
    let sharpness =
        ideal.sharpness_bound(&problem, point.number("share"), drawn.truth.svd()?.s[rank - 1]);
    let basin = 2.0 * sharpness.max(0.0) / ideal.weak_convexity_bound(&problem);
    // Only factors that have overflowed have no distance.
    let distance = |x: &Factored| factor_distance(form, x, &drawn.truth).unwrap_or(f64::INFINITY);
    let start = truncated_spectral_start(&problem, rank, point.seed())?;
    let mut rows = vec![json!({ "iteration": 0, "distance": distance(&start), "basin": basin })];
    let rule =
        StepRule::Geometric { first: Some(point.number("mu0")), decay: point.number("beta") };
    let mut solver = Subgradient::new(problem, start, rule)?;
    let _ = run_watched(&mut solver, &exactly(point.count("steps")), |solver, record| {
        rows.push(json!({ "iteration": record.iteration, "distance": distance(solver.factors()) }));
    })?;
    Ok(rows.into_iter().collect())
}

pub fn figure(table: &Table, subject: &str) -> Figure {
    let panels = table.groups("mu0").into_iter().map(|(mu0, rows)| {
        Chart::new(format!("μ₀ = {mu0}"), ("iteration", Linear), (DISTANCE, Decades(-12, 4)))
            .runs_by(["β = ", "beta"], Trace, &rows, ["iteration", "distance"])
    });
    let (n, rank, ratio, share) =
        (table.min("n"), table.min("rank"), table.min("ratio"), table.min("share"));
    Figure::new(
        format!("{subject}: n = {n}, r = {rank}, m = {ratio}nr, {:.0}% outliers", 100.0 * share),
        3,
        panels,
    )
}

pub fn claims(table: &Table) -> Vec<Claim> {
    let suitable = table.only("mu0", 1).only("beta", 0.95);
    // These steps lie past the approach and before rounding.
    let rate = suitable.worst(|run| {
        let at = |step| run.only("iteration", step).max("distance");
        (at(400) / at(200)).powf(1.0 / 200.0)
    });
    let outside =
        table.only("iteration", 0).worst(|start| start.max("distance") / start.max("basin"));
    vec![
        Claim::that("Zhu: SGM finds the factors").at_most(
            "final distance at μ₀ = 1, β = 0.95",
            suitable.ends().max("distance"),
            1e-6,
        ),
        Claim::that("Zhu: the distance falls as βᵏ").within(
            "its rate at β = 0.95",
            rate,
            0.945..=0.955,
        ),
        Claim::disputed("Zhu: it does so for any β < 1").at_most(
            "greatest final distance at μ₀ = 1",
            table.only("mu0", 1).with("beta", |beta| beta <= 0.95).ends().max("distance"),
            1e-6,
        ),
        Claim::disputed("Zhu: the spectral start lies within 2a/b of the truth").at_most(
            "its distance over 2a/b",
            outside,
            1.0,
        ),
    ]
}
