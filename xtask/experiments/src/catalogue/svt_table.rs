//! A row of the first table of Cai, Candès and Shen (2010).

use lr_convex::Svt;

use super::kit::*;
use super::published::Published;

const ROW: Published = Published {
    method: "SVT",
    setting: &[("n", 1000.0), ("rank", 10.0), ("ratio", 6.0)],
    iterations: (117.0, "Cai, Candès and Shen: SVT takes 117 iterations"),
    error: (1.6e-4, "Cai, Candès and Shen: its error is 1.6e-4"),
};
/// The paper stops at this relative misfit.
const TOLERANCE: f64 = 1e-4;

pub const EXPERIMENT: Experiment = Experiment {
    name: "svt-table",
    shows: "SVT with its published settings, beside the published result",
    parameters: &[
        Parameter::count("n", "1000", "rows and columns"),
        Parameter::count("rank", "10", "of the matrix"),
        Parameter::number("ratio", "6", "known cells per degree of freedom"),
        Parameter::seeds("5").quick("1"),
    ],
    timed: false,
    run,
    figure: |table| ROW.figure(table),
    claims: |table| ROW.claims(table),
};

fn run(point: &Point) -> Result<Outcome> {
    let drawn = completion(point)?.gaussian_factors().draw()?;
    let solver =
        Svt::new(drawn.entries.problem())?.tau(5.0 * point.number("n"))?.without_restarts();
    let control = Control { tolerance: Some(TOLERANCE), ..Control::default() };
    trace(solver, Svt::estimate, &drawn.truth, &control)
}
