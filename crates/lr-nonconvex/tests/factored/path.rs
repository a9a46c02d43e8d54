//! A path of penalties, each started from the fit before it.

use lr_core::{Control, Entries, Status, run};
use lr_nonconvex::RankGrowth;
use lr_sim::Completion;

fn noisy() -> Entries {
    Completion::new(80, 60, 4, 2000).gaussian_factors().noise(0.3).draw().unwrap().entries
}

/// Runs to convergence, and returns the steps taken and the objective.
fn finish(solver: &mut RankGrowth, entries: &Entries, lambda: f64) -> (usize, f64) {
    let report = run(solver, &Control::default()).unwrap();
    assert_eq!((report.status, solver.lambda()), (Status::Converged, lambda));
    let x = solver.estimate();
    let nuclear_norm: f64 = x.svd().unwrap().s.iter().sum();
    (report.iterations(), entries.problem().value(&x) + lambda * nuclear_norm)
}

#[test]
fn a_warm_path_reaches_the_cold_optima_in_fewer_steps() {
    let entries = noisy();
    let falling: Vec<f64> = (0..12).map(|k| 60.0 * 0.7f64.powi(k)).collect();
    for rank in [None, Some(4)] {
        let mut warm = RankGrowth::new(&entries, rank, falling[0], 0).unwrap();
        let (mut warm_steps, mut cold_steps) = (0, 0);
        for &lambda in &falling {
            warm.set_lambda(lambda).unwrap();
            let mut cold = RankGrowth::new(&entries, rank, lambda, 0).unwrap();
            let [warm, cold] = [&mut warm, &mut cold].map(|fit| finish(fit, &entries, lambda));
            assert!((warm.1 / cold.1 - 1.0).abs() < 1e-4, "{rank:?} at {lambda}");
            (warm_steps, cold_steps) = (warm_steps + warm.0, cold_steps + cold.0);
        }
        assert!(warm_steps < cold_steps, "{rank:?}: {warm_steps} against {cold_steps}");
    }
}

#[test]
fn the_penalty_may_change_either_way_at_any_step() {
    let entries = noisy();
    for (steps, lambda) in [1, 4, 5000].into_iter().flat_map(|k| [(k, 1.5), (k, 20.0), (k, 1e3)]) {
        let mut warm = RankGrowth::new(&entries, None, 3.0, 0).unwrap();
        let _ = run(&mut warm, &Control { max_iterations: Some(steps), ..Control::default() });
        assert!(warm.set_lambda(-1.0).is_err());
        warm.set_lambda(lambda).unwrap();
        let mut cold = RankGrowth::new(&entries, None, lambda, 0).unwrap();
        let [warm, cold] = [&mut warm, &mut cold].map(|fit| finish(fit, &entries, lambda).1);
        assert!((warm / cold - 1.0).abs() < 1e-4, "{lambda} after {steps} steps");
    }
}
