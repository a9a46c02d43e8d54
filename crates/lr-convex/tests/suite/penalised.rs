use lr_convex::ProximalGradient;
use lr_core::faer::{Mat, mat};
use lr_core::{Control, Entries, Solver, Status, run};
use lr_sim::Completion;

use crate::{assert_near, converge, dense_threshold, one_hole, penalised_answers, square};

#[test]
fn mm_takes_the_steps_of_angs_algorithm_2() {
    let entries = Completion::new(260, 200, 3, 20_000).noise(0.1).draw().unwrap().entries;
    let lambda = 0.3 * entries.problem().lambda_max(0).unwrap();
    let mut noiseless = ProximalGradient::mm(entries.problem(), lambda).unwrap();
    let mut noisy = ProximalGradient::noisy_mm(entries.problem(), 1.0 / lambda).unwrap();
    let mut x = Mat::zeros(260, 200);
    for _ in 0..12 {
        entries.iter().for_each(|(i, j, value)| x[(i, j)] = value);
        x = dense_threshold(&x, lambda);
        for solver in [&mut noiseless, &mut noisy] {
            solver.step(1e-10).unwrap();
            assert_near(&solver.estimate(), &x, 1e-9);
        }
    }
}

#[test]
fn mm_never_raises_the_objective() {
    for seed in 0..4 {
        let entries =
            Completion::new(150, 170, 3, 6000).noise(0.3).seed(seed).draw().unwrap().entries;
        let lambda = 0.3 * entries.problem().lambda_max(0).unwrap();
        let mut solver = ProximalGradient::mm(entries.problem(), lambda).unwrap();
        let report = run(&mut solver, &Control::default()).unwrap();
        assert_eq!(report.status, Status::Converged);
        assert!(
            report.trace.is_sorted_by(|a, b| b.step.objective <= a.step.objective * (1.0 + 1e-13))
        );
    }
}

/// The figures of a dense NumPy implementation on other draws, with twice its steps allowed.
#[test]
fn steps_and_errors_match_the_reference() {
    let instance = square(100, 5, 3000);
    let problem = instance.entries.problem();
    for (share, steps, error) in [(0.1, [160, 60], 0.23), (0.01, [1750, 235], 0.038)] {
        let lambda = share * problem.lambda_max(0).unwrap();
        for (new, steps) in [ProximalGradient::mm, ProximalGradient::accelerated].iter().zip(steps)
        {
            let mut solver = new(problem, lambda).unwrap();
            assert!(converge(&mut solver, Some(1e-6)) <= 2 * steps);
            assert!(solver.certificate().unwrap().gap <= 1e-6);
            assert!((instance.error(&solver.estimate()) / error - 1.0).abs() < 0.5);
        }
    }
}

#[test]
fn along_a_warm_path_the_error_falls_with_lambda() {
    let instance = square(100, 5, 4000);
    let lambda_max = instance.entries.problem().lambda_max(0).unwrap();
    let mut solver = ProximalGradient::accelerated(instance.entries.problem(), lambda_max).unwrap();
    let mut steps = 0;
    for stage in 1..=10 {
        solver.set_lambda(lambda_max / 4f64.powi(stage)).unwrap();
        steps += converge(&mut solver, Some(1e-3));
    }
    let error = instance.error(&solver.estimate());
    assert!(steps <= 600 && error < 2e-5, "{steps} steps, error {error:e}");
}

#[test]
fn one_hole_has_its_closed_form() {
    for lambda in [1.0, 0.5, 0.05] {
        for x in penalised_answers(one_hole().problem(), lambda) {
            assert_near(&x, &mat![[1.0, 2.0 - lambda], [2.0 - lambda, 1.0]], 1e-4);
        }
    }
}

#[test]
fn a_full_matrix_has_its_values_shrunk() {
    let entries = Entries::from_dense(mat![[3.0, 0.0], [0.0, 1.0]].as_ref()).unwrap();
    for (lambda, first, second, rank) in
        [(0.5, 2.5, 0.5, 2), (2.0, 1.0, 0.0, 1), (3.0, 0.0, 0.0, 0)]
    {
        for x in penalised_answers(entries.problem(), lambda) {
            assert_near(&x, &mat![[first, 0.0], [0.0, second]], 1e-12);
            assert_eq!(x.width(), rank);
        }
    }
}

#[test]
fn a_large_lambda_or_zero_data_gives_zero() {
    let entries = square(150, 2, 3000).entries;
    let (lambda_max, zeros) =
        (entries.problem().lambda_max(0).unwrap(), entries.map(|_, _, _| 0.0));
    for (entries, lambda) in [(&entries, lambda_max), (&entries, 1e9), (&zeros, 1.0)] {
        assert!(penalised_answers(entries.problem(), lambda).iter().all(|x| x.width() == 0));
    }
}

#[test]
fn a_lambda_too_small_to_move_x_is_not_convergence() {
    let entries = one_hole();
    let mut solver = ProximalGradient::mm(entries.problem(), 1e-20).unwrap();
    assert_eq!(run(&mut solver, &Control::default()).unwrap().status, Status::Stalled);
}

#[test]
fn lambda_must_be_positive_and_finite() {
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(ProximalGradient::mm(one_hole().problem(), bad).is_err());
        assert!(ProximalGradient::noisy_mm(one_hole().problem(), bad).is_err());
    }
}
