//! How fast the ℓ1 objective rises from the truth.

use lr_core::run as solve;
use lr_linalg::stream;
use lr_nonconvex::robust::{
    Factors, Form, Rip, RobustProblem, StepRule, Subgradient, factor_distance,
};

use super::kit::*;

/// Random matrices behind the isometry constants, and random directions at each distance.
const TRIALS: usize = 50;
/// The search for a point below the truth takes this many subgradient steps.
const SEARCH_STEPS: usize = 600;

/// Distances from the truth, whose factor has a norm near `√(n·rank)`.
const RADII: [f64; 7] = [1e-3, 0.1, 0.25, 0.5, 1.0, 1.5, 2.0];

pub const EXPERIMENT: Experiment = Experiment {
    name: "sharpness",
    shows: "f − f* against the distance from the truth, with the theorem's bound",
    parameters: &[
        Parameter::count("n", "20", "rows and columns"),
        Parameter::count("rank", "2", "of the matrix"),
        Parameter::number("ratio", "3,30", "measurements over n·rank"),
        Parameter::number("share", "0,0.2,0.3,0.4", "of outliers"),
        Parameter::seeds("1"),
    ],
    timed: false,
    run,
    figure,
    claims,
};

fn run(point: &Point) -> Result<Outcome> {
    let (form, rank, seed) = (Form::Psd, point.count("rank"), point.seed());
    let drawn = robust_sensing(point, form)?;
    let (truth, problem) = (&drawn.truth, RobustProblem::new(&drawn.operator, &drawn.data, form)?);
    let rip = Rip::sample(&drawn.operator, (2 * rank).min(point.count("n")), TRIALS, seed)?;
    let promised = rip.sharpness_bound(&problem, point.number("share"), truth.svd()?.s[rank - 1]);
    let (base, rng) = (problem.value(truth), &mut stream(seed, 0));
    let mut search = Subgradient::new(problem, truth.clone(), StepRule::GEOMETRIC)?;
    let _ = solve(&mut search, &limit(SEARCH_STEPS))?;
    let undercut = (base - problem.value(search.factors())).max(0.0);
    let mut outcome = Outcome::default();
    for radius in RADII {
        let mut least = [f64::INFINITY, 1.0];
        for _ in 0..TRIALS {
            let mut x = form.gaussian(truth.shape(), rank, rng);
            x.u.combine(radius / form.norm(&x), 1.0, &truth.u);
            x.v.clone_from(&x.u);
            let found = [problem.value(&x) - base, factor_distance(form, &x, truth)?];
            if found[0] / found[1] < least[0] / least[1] {
                least = found;
            }
        }
        let ([rise, distance], bound) = (least, promised * least[1]);
        let margin = (rise - bound) / distance;
        outcome.rows.push(json!({
            "distance": distance, "rise": rise, "bound": bound, "margin": margin, "undercut": undercut,
        }));
    }
    Ok(outcome)
}

fn figure(table: &Table) -> Figure {
    let (by, mut panels) = (["share ", "share"], Vec::new());
    let mut search = Chart::new(
        "a search below the truth",
        ("outlier share", Linear),
        ("f* − least f found", Linear),
    );
    for (ratio, rows) in table.groups("ratio") {
        let chart = Chart::new(format!("m = {ratio}nr"), (DISTANCE, Linear), ("f − f*", Linear));
        let chart = chart.runs_by(by, Joined, &rows, ["distance", "rise"]);
        panels.push(chart.runs_by(
            by,
            Guide,
            &rows.with("bound", |b| b > 0.0),
            ["distance", "bound"],
        ));
        search = search.means(format!("m = {ratio}nr"), &rows, ["share", "undercut"]);
    }
    panels.push(search);
    Figure::new(
        "The least rise in random directions. Dashed: the bound, where it is above 0",
        3,
        panels,
    )
}

fn claims(table: &Table) -> Vec<Claim> {
    let minority = table.with("share", |share| share < 0.5);
    let plenty = minority.with("ratio", |ratio| ratio >= 10.0);
    vec![
        Claim::that("Zhu: f − f* ≥ a·dist, with the theorem's a").at_least(
            "least slope beyond a, where a > 0",
            table.with("bound", |bound| bound > 0.0).min("margin"),
            0.0,
        ),
        Claim::that("With 10nr measurements or more, the truth is the minimum").at_most(
            "f* − least f found",
            plenty.max("undercut"),
            1e-9,
        ),
        Claim::disputed("Zhu: it is for any share of outliers below ½").at_most(
            "f* − least f found",
            minority.max("undercut"),
            1e-9,
        ),
    ]
}
