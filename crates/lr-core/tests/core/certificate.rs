use lr_core::faer::Mat;
use lr_core::{Entries, Factored, Loss, Problem, Squared, certify};
use lr_linalg::{Svd, gaussian, stream, thin_svd};

use crate::support::*;

/// The squared loss, with its conjugate withheld.
struct NoConjugate;

impl Loss for NoConjugate {
    fn value(&self, x: f64, y: f64) -> f64 {
        Squared.value(x, y)
    }

    fn slope(&self, x: f64, y: f64) -> f64 {
        Squared.slope(x, y)
    }
}

fn gradient(entries: &Entries, x: &Svd) -> Mat<f64> {
    let x = dense(&Factored::from_svd(x));
    zero_filled(&entries.map(|i, j, value| x[(i, j)] - value))
}

fn spectral_norm(a: &Mat<f64>) -> f64 {
    a.singular_values().unwrap()[0]
}

/// Noisy rank-3 data, its penalty, and dense proximal gradient steps from zero to the minimum.
fn descent(shape: (usize, usize)) -> (Entries, f64, Vec<Svd>) {
    let rng = &mut stream(1, 0);
    let noisy = dense(&random_factored(shape, 3, rng)) + gaussian(shape.0, shape.1, rng);
    let entries = sample_half(&noisy, rng);
    let lambda = 0.25 * spectral_norm(&zero_filled(&entries));
    let mut path = vec![Svd::empty(shape.0, shape.1)];
    for step in 0..120 {
        let target = dense(&Factored::from_svd(&path[step])) - gradient(&entries, &path[step]);
        let mut svd = thin_svd(target.as_ref()).unwrap();
        svd.s.iter_mut().for_each(|s| *s -= lambda);
        let rank = svd.s.partition_point(|&s| s > 0.0);
        path.push(svd.truncated(rank));
    }
    (entries, lambda, path)
}

fn objective(entries: &Entries, x: &Svd, lambda: f64) -> f64 {
    0.5 * gradient(entries, x).squared_norm_l2() + lambda * x.s.iter().sum::<f64>()
}

/// The smaller is solved densely, and the others by Lanczos.
const SHAPES: [(usize, usize); 3] = [(12, 9), (130, 100), (100, 130)];

#[test]
fn the_gap_matches_a_dense_computation() {
    for (entries, lambda, path) in SHAPES.map(descent) {
        let data = zero_filled(&entries);
        let lambda_max = entries.problem().lambda_max(0).unwrap();
        assert_close(lambda_max / spectral_norm(&data), 1.0, 1e-10);
        for x in path.iter().step_by(6) {
            let (slopes, primal) = (gradient(&entries, x), objective(&entries, x, lambda));
            let norm = spectral_norm(&slopes);
            let z = entries.iter().map(|(i, j, y)| (slopes[(i, j)] * (lambda / norm).min(1.0), y));
            let dual: f64 = z.map(|(z, y)| -0.5 * z * z - z * y).sum();
            let proof = certify(&entries.problem(), x, lambda, 1e-9, 0).unwrap();
            assert_close(proof.objective / primal, 1.0, 1e-12);
            assert_close(proof.gap, 1.0 - dual / primal, 1e-8);
            assert!((norm..norm * (1.0 + 2e-9)).contains(&proof.gradient_norm));
        }
    }
}

#[test]
fn the_gap_bounds_the_excess_and_closes_at_the_minimum() {
    for (entries, lambda, path) in SHAPES.map(descent) {
        let best = &path[path.len() - 1];
        // Dropping a component leaves a point that looks optimal within its own spaces.
        let lacking = best.clone().truncated(best.s.len() - 1);
        for loss in [&Squared as &dyn Loss, &NoConjugate] {
            let problem = Problem { loss, ..entries.problem() };
            for x in path.iter().step_by(5).chain([&lacking]) {
                let excess =
                    1.0 - objective(&entries, best, lambda) / objective(&entries, x, lambda);
                let proof = certify(&problem, x, lambda, 1e-5, 0).unwrap();
                assert!(proof.gap >= excess, "{} < {excess}", proof.gap);
                assert!(proof.gradient_norm >= spectral_norm(&gradient(&entries, x)));
            }
            assert_close(certify(&problem, best, lambda, 1e-7, 0).unwrap().gap, 0.0, 1e-5);
        }
    }
}

#[test]
fn zero_is_proved_optimal_above_the_largest_useful_penalty() {
    let entries = sample_half(&gaussian(8, 6, &mut stream(2, 0)), &mut stream(3, 0));
    let lambda = 1.001 * spectral_norm(&zero_filled(&entries));
    for entries in [entries.map(|_, _, _| 0.0), entries] {
        let proof = certify(&entries.problem(), &Svd::empty(8, 6), lambda, 1e-6, 0).unwrap();
        assert_close(proof.gap, 0.0, 1e-14);
    }
}
