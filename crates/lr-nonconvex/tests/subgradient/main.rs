//! The subgradient and incremental methods against known answers and the theory.

mod cells;
mod endings;
mod recovery;
mod steps;
mod theory;

use lr_core::{Control, Factored, Itemized, Status, run};
use lr_nonconvex::robust::{Factors, Form, Incremental, MedianTruncated, Order, RobustProblem};
use lr_nonconvex::robust::{Schedule, StepRule, Subgradient, Update, truncated_spectral_start};
use lr_sim::{Corruption, SensingRecipe};

const FORMS: [Form; 2] = [Form::Psd, Form::Rectangular];
const RANK: usize = 2;
const SHARE: f64 = 0.2;

/// A small problem with eight measurements per unknown.
fn recipe(form: Form) -> SensingRecipe {
    let clean = match form {
        Form::Psd => SensingRecipe::psd(12, RANK, 190),
        Form::Rectangular => SensingRecipe::new(10, 7, RANK, 240),
    };
    clean.corruption(Corruption::gaussian(SHARE, 10.0))
}

/// Every method that needs no more than the data, by name, with its defaults.
fn methods<'a>(
    operator: &'a dyn Itemized,
    data: &'a [f64],
    form: Form,
    rank: usize,
) -> Vec<(String, Box<dyn Factors + 'a>)> {
    let problem = RobustProblem::new(operator, data, form).unwrap();
    let start = truncated_spectral_start(&problem, rank, 0).unwrap();
    let median = MedianTruncated::new(problem, start.clone()).unwrap();
    let mut all: Vec<(String, Box<dyn Factors>)> = vec![("median".into(), Box::new(median))];
    for rule in [StepRule::GEOMETRIC, StepRule::SCALED] {
        let solver = Subgradient::new(problem, start.clone(), rule).unwrap();
        all.push((format!("{rule:?}"), Box::new(solver)));
    }
    for (update, order) in Update::ALL.into_iter().flat_map(|u| Order::ALL.map(|order| (u, order)))
    {
        let schedule = Schedule::new(update, order);
        let solver = Incremental::new(operator, data, form, start.clone(), schedule).unwrap();
        all.push((format!("{update:?} {order:?}"), Box::new(solver)));
    }
    all
}

/// How a run ends, and its error.
fn outcome(solver: &mut dyn Factors, truth: &Factored) -> (Status, f64) {
    let status = run(solver, &Control::default()).unwrap().status;
    (status, solver.factors().distance(truth) / truth.norm())
}
