//! Least squares at a given rank, on patterns with false minima.

use std::path::Path;

use lr_core::faer::{Mat, mat};
use lr_core::{Control, Entries, Factored, Report, Status, has_run_away, run};
use lr_linalg::stream;
use lr_nonconvex::{Multistart, RankGrowth, Wiberg};
use lr_sim::{Cell, Completion, Instance, gaussian_product, observe};

use crate::{converge, default_answer};

fn fit(entries: &Entries, rank: usize, seed: u64) -> (Factored, Report) {
    let mut solver = Multistart::new(entries, rank, seed).unwrap();
    let report = run(&mut solver, &Control::default()).unwrap();
    (solver.estimate(), report)
}

/// 40 × 120 at rank 4, with 10 consecutive rows known in each column.
fn banded(noise: f64, seed: u64) -> Instance {
    let rng = &mut stream(seed, u64::MAX);
    let truth = gaussian_product((40, 120), 4, rng).unwrap();
    let column = |j: u32| (0..10).map(move |k| ((j / 3).clamp(5, 35) - 5 + k, j));
    let cells: Vec<Cell> = (0..120).flat_map(column).collect();
    Instance { entries: observe(&truth, &cells, noise, rng).unwrap(), truth }
}

#[test]
fn a_band_is_recovered() {
    for seed in 0..10 {
        let instance = banded(0.0, seed);
        let (x, report) = fit(&instance.entries, 4, seed);
        assert_eq!(report.status, Status::Converged);
        assert!(instance.error(&x) < 1e-6, "seed {seed}: {:e}", instance.error(&x));
    }
}

#[test]
fn exact_bands_too_long_for_second_order_steps_are_recovered() {
    for (side, rank, width, asked) in [(2500, 1, 3, 1), (1100, 2, 60, 2), (700, 3, 30, 5)] {
        let rng = &mut stream(0, u64::MAX);
        let truth = gaussian_product((side as usize, side as usize), rank, rng).unwrap();
        let column = |j: u32| {
            (0..width).map(move |k| (j.saturating_sub(width / 2).min(side - width) + k, j))
        };
        let cells: Vec<Cell> = (0..side).flat_map(column).collect();
        let instance = Instance { entries: observe(&truth, &cells, 0.0, rng).unwrap(), truth };
        let (x, report) = fit(&instance.entries, asked, 0);
        assert!(report.status == Status::Converged && report.iterations() <= 51, "rank {rank}");
        assert!(instance.error(&x) < 1e-6, "rank {rank}: {:e}", instance.error(&x));
    }
}

#[test]
fn a_dense_table_is_solved_in_one_step_only_if_it_is_exact() {
    for (rows, cols, noise) in [(300, 200, 0.0), (200, 300, 0.0), (300, 200, 1e-6)] {
        let recipe = Completion::new(rows, cols, 7, 40_000).kappa(1e4).noise(noise);
        let instance = recipe.draw().unwrap();
        let (x, report) = fit(&instance.entries, 7, 0);
        assert!(report.status == Status::Converged && (report.iterations() == 1) == (noise == 0.0));
        assert!(instance.error(&x) < 1e-10 + 1e3 * noise, "{:e}", instance.error(&x));
    }
}

#[test]
fn matrices_near_the_limit_are_recovered() {
    for kappa in [1.0, 10.0, 1e5] {
        for seed in 0..20 {
            let recipe = Completion::new(300, 300, 5, 3 * 5 * 595 / 2).kappa(kappa);
            let instance = recipe.seed(seed).draw().unwrap();
            let error = instance.error(&fit(&instance.entries, 5, seed).0);
            assert!(error < 1e-6, "kappa {kappa}, seed {seed}: {error:e}");
        }
    }
}

#[test]
fn an_easy_problem_takes_one_attempt() {
    for (cells, noise) in [(1200, 0.0), (3000, 0.1)] {
        let recipe = Completion::new(100, 80, 3, cells).gaussian_factors().noise(noise);
        let entries = recipe.draw().unwrap().entries;
        let mut alone = RankGrowth::new(&entries, Some(3), 0.0, 0).unwrap();
        let steps = run(&mut alone, &Control::default()).unwrap().iterations();
        let (x, report) = fit(&entries, 3, 0);
        assert_eq!((x, report.iterations()), (alone.estimate(), steps));
    }
}

#[test]
fn second_order_steps_reach_the_same_weighted_minimum() {
    let recipe = Completion::new(20, 30, 2, 400).gaussian_factors().noise(0.1);
    let plain = recipe.draw().unwrap().entries;
    let weighted = plain.clone().with_weights((0..400).map(|k| f64::from(1 + k % 7)).collect());
    for entries in [plain, weighted.unwrap()] {
        let (mut solver, best) =
            (Wiberg::new(&entries, 2, 0).unwrap(), default_answer(&entries, 2, 0.0));
        let report = run(&mut solver, &Control::default()).unwrap();
        assert!(report.status == Status::Converged && report.iterations() < 25);
        assert!(solver.estimate().distance(&best) < 1e-6 * best.norm());
    }
}

#[test]
fn second_order_steps_cope_with_empty_lines_and_refuse_large_problems() {
    let hole = f64::NAN;
    let table = mat![[1.0, 2.0, hole], [2.0, hole, hole], [hole, hole, hole], [3.0, 6.0, hole]];
    let entries = Entries::from_dense(table.as_ref()).unwrap();
    for rank in 1..=3 {
        let mut solver = Wiberg::new(&entries, rank, 0).unwrap();
        converge(&mut solver);
        let x = solver.estimate();
        assert!(entries.problem().value(&x) < 1e-16 && x.at(0, 2) == 0.0 && x.at(2, 0) == 0.0);
    }
    let large = Completion::new(1001, 1001, 2, 5000).draw().unwrap().entries;
    assert!(Wiberg::new(&large, 2, 0).is_err());
}

#[test]
fn a_problem_with_no_minimum_runs_away() {
    let entries = Entries::from_dense(mat![[0.0, 1.0], [1.0, f64::NAN]].as_ref()).unwrap();
    for seed in 0..20 {
        let (x, report) = fit(&entries, 1, seed);
        assert_eq!(report.status, Status::Diverged, "seed {seed}");
        assert!(x.to_dense().is_all_finite() && has_run_away(&entries, &x));
    }
}

#[test]
fn a_limit_on_steps_covers_every_attempt() {
    let entries = banded(0.01, 0).entries;
    let steps = fit(&entries, 4, 0).1.iterations();
    let mut solver = Multistart::new(&entries, 4, 0).unwrap();
    let control = Control { max_iterations: Some(steps - 1), ..Control::default() };
    assert_eq!(run(&mut solver, &control).unwrap().status, Status::IterationLimit);
    assert!(solver.attempts() > 1 && entries.problem().value(&solver.estimate()) < 0.1);
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let entries = Completion::new(200, 100, 3, 1800).noise(0.01).draw().unwrap().entries;
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut solver = Wiberg::new(&entries, 3, 0).unwrap();
            let _ = run(&mut solver, &Control { max_iterations: Some(10), ..Control::default() });
            solver.estimate()
        })
    });
    assert_eq!(one, three);
}

/// The best known values are from Hong and Fitzgibbon (2015).
#[test]
fn the_dinosaur_tracks_reach_their_best_known_fit() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/vision");
    for (name, best) in [("dino_trimmed.csv", 1.084673), ("dino.csv", 1.134558)] {
        let Ok(text) = std::fs::read_to_string(folder.join(name)) else {
            println!("skipped: {name} is not beside the checkout");
            continue;
        };
        let cells = |line: &str| line.split(',').map(|x| x.parse().unwrap_or(f64::NAN)).collect();
        let rows: Vec<Vec<f64>> = text.lines().map(cells).collect();
        let table = Mat::from_fn(rows.len(), rows[0].len(), |i, j| rows[i][j]);
        let entries = Entries::from_dense(table.as_ref()).unwrap();
        for seed in 0..2 {
            let (x, report) = fit(&entries, 4, seed);
            let rmse = (2.0 * entries.problem().value(&x) / entries.len() as f64).sqrt();
            assert!((rmse - best).abs() < 1e-6, "{name}, seed {seed}: {rmse}");
            assert!(report.status == Status::Converged && !has_run_away(&entries, &x));
        }
    }
}
