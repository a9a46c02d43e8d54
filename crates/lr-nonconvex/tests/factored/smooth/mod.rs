//! The methods for any smooth loss, and the verdicts on their answers.

mod agreement;
mod derivatives;
mod saddles;

use lr_core::{
    Control, Factored, Identity, Logistic, Operator, Probit, Problem, Squared, Status, run,
};
use lr_linalg::{normal, stream, vector};
use lr_nonconvex::{
    AlternatingMinimization, CubicRegularization, GradientDescent, NegativeCurvature,
};
use lr_nonconvex::{PerturbedDescent, SmoothProblem, TrustRegion};
use lr_sim::{Completion, SensingRecipe};

/// A method's converged answer, and its number of steps.
type Method = fn(SmoothProblem, f64, Factored) -> (Factored, usize);

macro_rules! method {
    ($build:path) => {
        (stringify!($build), |problem, lambda, start| {
            let mut solver = $build(problem, lambda, start).unwrap();
            let report = run(&mut solver, &Control::default()).unwrap();
            assert_eq!(
                report.status,
                Status::Converged,
                "{}: {:?}",
                stringify!($build),
                report.trace.last()
            );
            (solver.estimate(), report.iterations())
        })
    };
}

/// The first four escape saddles, and the first two of those use a model of second order.
const METHODS: [(&str, Method); 6] = [
    method!(TrustRegion::new),
    method!(CubicRegularization::new),
    method!(NegativeCurvature::new),
    method!(PerturbedDescent::new),
    method!(GradientDescent::new),
    method!(AlternatingMinimization::general),
];

/// Visits factorisation, sensing, completion and both 1-bit models of a rank-2 `truth`, each with
/// a penalty that is large enough to hide most of the noise.
fn for_each_model(truth: &Factored, mut visit: impl FnMut(&str, Problem, f64)) {
    let (rows, cols) = truth.shape();
    let identity = Identity { shape: (rows, cols) };
    let sensing = SensingRecipe::new(rows, cols, 2, 260).draw().unwrap().operator;
    let entries = Completion::new(rows, cols, 2, rows * cols * 3 / 4).draw().unwrap().entries;
    let models: [(_, &dyn Operator, &dyn lr_core::Loss, _); 5] = [
        ("factorisation", &identity, &Squared, false),
        ("sensing", &sensing, &Squared, false),
        ("completion", entries.mask(), &Squared, false),
        ("logistic", entries.mask(), &Logistic, true),
        ("probit", entries.mask(), &Probit, true),
    ];
    for (name, operator, loss, is_binary) in models {
        let (mut data, mut rng) = (vec![0.0; operator.count()], stream(5, 0));
        operator.measure(&truth.u, &truth.v, &mut data);
        let noise = 0.05 * vector::rms(&data);
        for value in &mut data {
            *value += noise * normal(&mut rng);
            *value = if is_binary { value.signum() } else { *value };
        }
        let problem = Problem { operator, data: &data, loss };
        visit(name, problem, problem.lambda_max(0).unwrap() * if is_binary { 0.45 } else { 0.1 });
    }
}

fn truth(rows: usize, cols: usize) -> Factored {
    Completion::new(rows, cols, 2, rows * cols).seed(3).draw().unwrap().truth
}
