//! A row of the first table of Lin, Chen and Ma (2010).

use lr_convex::{Alm, AlmSchedule, Pursuit};
use lr_core::Solver;
use lr_sim::Corruption;

use super::kit::*;
use super::published::Published;

const ROW: Published = Published {
    method: "Inexact ALM",
    setting: &[("n", 500.0), ("rank", 25.0), ("share", 0.05), ("size", 500.0)],
    iterations: (20.0, "Lin, Chen and Ma: inexact ALM takes 20 SVDs"),
    error: (5.2e-7, "Lin, Chen and Ma: its error is 5.2e-7"),
};
/// The paper stops at this `‖D − L − S‖ / ‖D‖`. Our own stop tests optimality too, and comes later.
const TOLERANCE: f64 = 1e-7;

pub const EXPERIMENT: Experiment = Experiment {
    name: "alm-table",
    shows: "inexact ALM with its published settings, beside the published result",
    parameters: &[
        Parameter::count("n", "500", "rows and columns"),
        Parameter::count("rank", "25", "of the matrix"),
        Parameter::number("share", "0.05", "of outliers"),
        Parameter::number("size", "500", "outliers are uniform within ± this"),
        Parameter::seeds("5").quick("1"),
    ],
    timed: false,
    run,
    figure: |table| ROW.figure(table),
    claims: |table| ROW.claims(table),
};

fn run(point: &Point) -> Result<Outcome> {
    let (truth, data) =
        corrupted(point, Corruption::uniform(point.number("share"), point.number("size")))?;
    let mut solver = Alm::scheduled(Pursuit::new(data.as_ref())?, AlmSchedule::default())?;
    let mut outcome = Outcome::default();
    for iteration in 1..=solver.limits().max_iterations {
        // A step ends with the next one's `S`.
        let sparse = solver.sparse();
        let (end, low_rank) = (solver.step(TOLERANCE)?.end, solver.estimate());
        let misfit = (&data - low_rank.to_dense() - sparse).norm_l2() / data.norm_l2();
        outcome.rows.push(
            json!({ "iteration": iteration, "error": error(&low_rank, &truth), "misfit": misfit }),
        );
        if misfit <= TOLERANCE || end.is_some() {
            break;
        }
    }
    Ok(outcome)
}
