use lr_convex::{Continuation, Svt};
use lr_core::faer::mat;
use lr_core::{Control, Status, run};

use crate::{assert_near, converge, noiseless_answers, one_hole, square};

#[test]
fn enough_cells_recover_the_truth() {
    for instance in [square(100, 5, 4000), square(300, 3, 14_000)] {
        for x in noiseless_answers(instance.entries.problem()) {
            assert!(instance.error(&x) < 1e-6);
        }
    }
}

#[test]
fn one_hole_is_filled_for_the_least_nuclear_norm() {
    for x in noiseless_answers(one_hole().problem()) {
        assert_near(&x, &mat![[1.0, 2.0], [2.0, 1.0]], 5e-7);
    }
}

#[test]
fn too_few_cells_give_a_lower_norm_than_the_truth_has() {
    let instance = square(30, 3, 300);
    let mut solver = Continuation::new(instance.entries.problem()).unwrap();
    converge(&mut solver, None);
    let x = solver.estimate();
    assert!(instance.entries.iter().all(|(i, j, value)| (x.at(i, j) - value).abs() < 1e-6));
    assert!(x.penalty() < instance.truth.svd().unwrap().s.iter().sum());
}

/// Cai, Candès and Shen report 117 steps and an error of 1.6e-4.
#[test]
fn svt_matches_its_paper() {
    let instance = square(1000, 10, 119_400);
    let mut solver = Svt::new(instance.entries.problem()).unwrap().without_restarts();
    assert!((100..140).contains(&converge(&mut solver, Some(1e-4))));
    assert!(instance.error(&solver.estimate()) < 3e-4);
}

/// The hole minimises `τ√((1 − x)² + 16) + x²/2`.
#[test]
fn without_restarts_tau_pulls_the_hole_towards_zero() {
    let (entries, tau) = (one_hole(), 4.0);
    let mut solver = Svt::new(entries.problem()).unwrap().tau(tau).unwrap().without_restarts();
    converge(&mut solver, None);
    let x = solver.estimate().at(1, 1);
    assert!((x - tau * (1.0 - x) / (1.0 - x).hypot(4.0)).abs() < 1e-6);
}

#[test]
fn svt_recovers_from_too_long_a_step() {
    let instance = square(40, 2, 900);
    let mut solver = Svt::new(instance.entries.problem()).unwrap().delta(1000.0).unwrap();
    converge(&mut solver, None);
    assert!(instance.error(&solver.estimate()) < 1e-6);
}

#[test]
fn a_tiny_tau_matches_the_data_but_is_not_convergence() {
    let entries = one_hole();
    let mut solver = Svt::new(entries.problem()).unwrap().tau(1e-9).unwrap();
    let control = Control { max_iterations: Some(500), ..Control::default() };
    assert_eq!(run(&mut solver, &control).unwrap().status, Status::IterationLimit);
}

#[test]
fn zero_data_gives_zero() {
    let zeros = one_hole().map(|_, _, _| 0.0);
    assert!(noiseless_answers(zeros.problem()).iter().all(|x| x.width() == 0));
}
