//! The factored solvers against known answers, the convex solver and their symmetries.

mod bayes;
mod invariance;
mod multistart;
mod path;
mod procrustes;
mod recovery;
mod separation;
mod smooth;
mod weights;

use lr_core::{Control, Entries, Factored, Solver, Status, run};
use lr_nonconvex::{AlternatingMinimization, GradientDescent, RankGrowth};
use lr_nonconvex::{random_start, spectral_start};
use proptest::test_runner::{Config, RngSeed};

fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

#[track_caller]
fn converge(solver: &mut dyn Solver) {
    let report = run(solver, &Control::default()).unwrap();
    assert_eq!(report.status, Status::Converged, "{:?}", report.trace.last());
}

fn default_answer(entries: &Entries, rank: usize, lambda: f64) -> Factored {
    let mut solver = RankGrowth::new(entries, Some(rank), lambda, 0).unwrap();
    converge(&mut solver);
    solver.estimate()
}

/// A random start and a spectral one.
fn starts(entries: &Entries, rank: usize) -> [Factored; 2] {
    [random_start, spectral_start].map(|start| start(&entries.problem(), rank, 0).unwrap())
}

/// The answers of the default, then of gradient descent and alternating minimisation from each start.
fn answers(entries: &Entries, rank: usize, lambda: f64) -> Vec<Factored> {
    let mut answers = vec![default_answer(entries, rank, lambda)];
    for start in starts(entries, rank) {
        let mut descent = GradientDescent::new(entries.problem(), lambda, start.clone()).unwrap();
        let mut alternating = AlternatingMinimization::new(entries, lambda, start).unwrap();
        converge(&mut descent);
        converge(&mut alternating);
        answers.extend([descent.estimate(), alternating.estimate()]);
    }
    answers
}
