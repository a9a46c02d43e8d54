//! The convex solvers against their definitions, published figures and worked examples.

mod general;
mod invariance;
mod noiseless;
mod penalised;
mod pursuit;
mod thresholding;

use lr_convex::{Continuation, ProximalGradient, Svt};
use lr_core::faer::{Mat, mat};
use lr_core::{Control, Entries, Factored, Problem, Solver, Status, run};
use lr_sim::{Completion, Instance};

/// Runs to convergence, at `tolerance` or the default. Returns the number of steps.
fn converge(solver: &mut dyn Solver, tolerance: Option<f64>) -> usize {
    let report = run(solver, &Control { tolerance, ..Control::default() }).unwrap();
    assert_eq!(report.status, Status::Converged, "{:?}", report.trace.last());
    report.iterations()
}

/// The answers of MM and of its accelerated form.
fn penalised_answers(problem: Problem, lambda: f64) -> [Factored; 2] {
    [ProximalGradient::mm, ProximalGradient::accelerated].map(|new| {
        let mut solver = new(problem, lambda).unwrap();
        converge(&mut solver, Some(1e-10));
        solver.estimate()
    })
}

/// The answers of continuation and of SVT, at their defaults.
fn noiseless_answers(problem: Problem) -> [Factored; 2] {
    let (mut continuation, mut svt) =
        (Continuation::new(problem).unwrap(), Svt::new(problem).unwrap());
    converge(&mut continuation, None);
    converge(&mut svt, None);
    [continuation.estimate(), svt.estimate()]
}

/// A `side × side` product of Gaussian factors.
fn square(side: usize, rank: usize, cells: usize) -> Instance {
    Completion::new(side, side, rank, cells).gaussian_factors().draw().unwrap()
}

/// The hole is 1 at the least nuclear norm, and 4 at rank 1.
fn one_hole() -> Entries {
    Entries::from_dense(mat![[1.0, 2.0], [2.0, f64::NAN]].as_ref()).unwrap()
}

/// `SVTₜ(y)` by a full SVD.
fn dense_threshold(y: &Mat<f64>, threshold: f64) -> Mat<f64> {
    let mut svd = lr_linalg::thin_svd(y.as_ref()).unwrap();
    svd.s.iter_mut().for_each(|value| *value = (*value - threshold).max(0.0));
    Factored::from_svd(&svd).to_dense()
}

#[track_caller]
fn assert_near(found: &Factored, expected: &Mat<f64>, tolerance: f64) {
    let error = (found.to_dense() - expected).norm_max();
    assert!(error <= tolerance * expected.norm_max(), "off by {error:e}");
}
