//! Each solver finds the truth, or the convex minimum, in the expected number of steps.

use lr_convex::ProximalGradient;
use lr_core::{Control, Duplicates, Entries, Factored, Solver, Status, Triplets, run, run_watched};
use lr_nonconvex::{AlternatingMinimization, GradientDescent, RankGrowth};
use lr_sim::{Completion, Instance};

use crate::{answers, default_answer, starts};

/// `n = 100`, rank 5 and `6nr` cells.
fn reference(seed: u64) -> Instance {
    Completion::new(100, 100, 5, 3000).gaussian_factors().seed(seed).draw().unwrap()
}

/// The steps until the error is below 1e-6, where it must still be at the default tolerance.
fn steps<S: Solver>(instance: &Instance, mut solver: S, estimate: fn(&S) -> Factored) -> usize {
    let mut errors = Vec::new();
    let watch = |solver: &S, _: &_| errors.push(instance.error(&estimate(solver)));
    let report = run_watched(&mut solver, &Control::default(), watch).unwrap();
    assert!(errors[errors.len() - 1] < 1e-6, "{:?}", report.trace.last());
    1 + errors.iter().take_while(|&&error| error >= 1e-6).count()
}

/// A NumPy prototype takes up to 160 gradient steps or 30 sweeps. Other draws may take twice that.
#[test]
fn textbook_methods_recover_the_truth_from_both_starts() {
    for instance in (0..3).map(reference) {
        let entries = &instance.entries;
        for start in starts(entries, 5) {
            let descent = GradientDescent::new(entries.problem(), 0.0, start.clone()).unwrap();
            let alternating = AlternatingMinimization::new(entries, 0.0, start).unwrap();
            let descents = steps(&instance, descent, GradientDescent::estimate);
            let sweeps = steps(&instance, alternating, AlternatingMinimization::estimate);
            assert!(descents <= 320 && sweeps <= 60, "{descents} steps, {sweeps} sweeps");
        }
    }
}

#[test]
fn with_a_penalty_all_reach_the_convex_minimum() {
    let entries = reference(0).entries;
    let lambda = 0.1 * entries.problem().lambda_max(0).unwrap();
    let mut convex = ProximalGradient::accelerated(entries.problem(), lambda).unwrap();
    let _ = run(&mut convex, &Control { tolerance: Some(1e-9), ..Control::default() }).unwrap();
    let minimum = convex.estimate();
    for rank in [minimum.width(), minimum.width() + 3] {
        for (solver, x) in answers(&entries, rank, lambda).iter().enumerate() {
            let error = x.distance(&minimum) / minimum.norm();
            assert!(error < 1e-5, "solver {solver} at rank {rank} is off by {error:e}");
        }
    }
}

#[test]
fn the_default_recovers_well_and_ill_conditioned_matrices() {
    for (rows, cols) in [(200, 200), (120, 300), (300, 120)] {
        for (kappa, seed) in [1.0, 1000.0].into_iter().flat_map(|k| (0..4).map(move |s| (k, s))) {
            let instance =
                Completion::new(rows, cols, 5, 8000).kappa(kappa).seed(seed).draw().unwrap();
            let error = instance.error(&default_answer(&instance.entries, 5, 0.0));
            assert!(error < 1e-6, "{rows} × {cols}, κ = {kappa}, seed {seed}: {error:e}");
        }
    }
}

/// One row and one column hold every cell, so a sweep moves only `1/n` of the way.
#[test]
fn the_default_is_quick_on_a_cross() {
    let (side, mut cells) = (100_000, Triplets::default());
    (0..side).for_each(|k| cells.push(0, k, 2.0));
    (1..side).for_each(|k| cells.push(k, 0, 2.0));
    let entries = Entries::from_triplets(100_000, 100_000, cells, Duplicates::Refuse).unwrap();
    let mut solver = RankGrowth::new(&entries, Some(1), 0.0, 0).unwrap();
    let control = Control { max_iterations: Some(100), ..Control::default() };
    assert_eq!(run(&mut solver, &control).unwrap().status, Status::Converged);
    assert!((solver.estimate().at(4, 8) - 2.0).abs() < 2e-6);
}

#[test]
fn room_for_more_components_adds_none_to_an_exact_fit() {
    for (kappa, seed) in [1.0, 1e3, 1e5].into_iter().flat_map(|k| (0..3).map(move |s| (k, s))) {
        let instance = Completion::new(200, 200, 4, 8000).kappa(kappa).seed(seed).draw().unwrap();
        let x = default_answer(&instance.entries, 8, 0.0);
        assert!(x.width() == 4 && instance.error(&x) < 1e-6, "κ = {kappa}, seed {seed}");
    }
}

/// Sweeps alone need hundreds of steps to balance the factors under so faint a penalty. The second
/// fit is wide enough to reuse its Cholesky factors.
#[test]
fn a_faint_penalty_is_met_in_few_steps() {
    for rank in [4, 20] {
        let entries = Completion::new(150, 120, rank, 14_000).kappa(5.0).draw().unwrap().entries;
        let lambda = 1e-3 * entries.problem().lambda_max(0).unwrap();
        let mut solver = RankGrowth::new(&entries, Some(rank), lambda, 0).unwrap();
        let steps = run(&mut solver, &Control::default()).unwrap().iterations();
        let x = solver.estimate().svd().unwrap();
        let gap = lr_core::certify(&entries.problem(), &x, lambda, 1e-7, 0).unwrap().gap;
        assert!(steps <= 25 && gap < 1e-5, "rank {rank}: gap {gap:e} after {steps} steps");
    }
}
