//! The fit that is given no penalty: exact where it can be, and honest where it cannot.

use lr_fit::faer::Mat;
use lr_fit::{Control, Duplicates, Entries, Factored, Fit, Settings, Status, Triplets, complete};
use lr_linalg::{normal, stream};
use lr_sim::{Completion, Instance, Pattern};

use crate::{estimate, fit, table};

fn at_most(rank: Option<usize>) -> Settings {
    Settings { rank, ..Settings::default() }
}

fn fitted(instance: &Instance, rank: Option<usize>) -> Fit {
    complete(&instance.entries, &at_most(rank), &Control::default()).unwrap()
}

/// Checks that at least four of five draws are recovered.
#[track_caller]
fn assert_recovers(rank: Option<usize>, draw: impl Fn(u64) -> Instance) {
    let error = |instance: Instance| instance.error(fitted(&instance, rank).model.factors());
    let errors: Vec<f64> = (0..5).map(draw).map(error).collect();
    assert!(errors.iter().filter(|&&error| error <= 1e-6).count() >= 4, "{errors:?}");
}

/// The same cells of another matrix.
fn with_truth(instance: &Instance, truth: Factored) -> Instance {
    Instance { entries: instance.entries.map(|i, j, _| truth.at(i, j)), truth }
}

#[test]
fn matrices_near_the_limit_are_recovered() {
    let freedom = 5 * 595;
    for kappa in [1.0, 10.0, 1e5] {
        for (rank, cells) in [(Some(5), 3 * freedom / 2), (None, 2 * freedom)] {
            let recipe = Completion::new(300, 300, 5, cells).kappa(kappa);
            assert_recovers(rank, |seed| recipe.seed(seed).draw().unwrap());
        }
    }
}

#[test]
fn a_burst_of_false_components_does_not_end_the_search() {
    let recipe = Completion::new(2000, 2000, 5, 60_000).kappa(1000.0);
    assert_recovers(None, |seed| recipe.seed(seed).draw().unwrap());
}

#[test]
fn a_band_is_recovered() {
    let recipe = Completion::new(100, 100, 4, 2000).pattern(Pattern::Banded { width: 30 });
    for rank in [Some(4), None] {
        assert_recovers(rank, |seed| recipe.seed(seed).draw().unwrap());
    }
}

#[test]
fn offsets_do_not_count_towards_the_rank() {
    let side = |ones| Mat::from_fn(80, 2, |i, a| if a == ones { 1.0 } else { (i * i % 7) as f64 });
    let offsets = Factored::new(side(0).as_ref(), side(1).as_ref());
    assert_recovers(Some(3), |seed| {
        let plain = Completion::new(80, 80, 3, 2000).seed(seed).draw().unwrap();
        with_truth(&plain, plain.truth.combined(1.0, 1.0, &offsets))
    });
}

#[test]
fn each_column_is_exact_in_its_own_unit() {
    let plain = Completion::new(300, 12, 3, 2600).least_per_line(4).draw().unwrap();
    let unit = |j: usize| 1e3f64.powi(j as i32 - 6);
    let v = Mat::from_fn(12, 3, |j, a| plain.truth.v.row(j)[a] * unit(j));
    let mixed = with_truth(&plain, Factored::new(plain.truth.u.as_ref(), v.as_ref()));
    let model = fitted(&mixed, None).model;
    let errors = Mat::from_fn(300, 12, |i, j| model.predict(i, j) / unit(j) - plain.truth.at(i, j));
    assert!(errors.norm_max() < 1e-6);
}

#[test]
fn a_wrong_answer_from_too_few_cells_admits_its_error() {
    let instance = Completion::new(50, 50, 12, 1109).draw().unwrap();
    for rank in [Some(12), None] {
        let Fit { model, summary } = fitted(&instance, rank);
        let errors = Mat::from_fn(50, 50, |i, j| model.predict(i, j) - instance.truth.at(i, j));
        let (rmse, claimed) = (errors.norm_l2() / 50.0, summary.estimated_rmse.unwrap());
        assert!(summary.status != Status::Converged || rmse < 1e-6 || rmse < 2.0 * claimed);
    }
}

#[test]
fn the_fill_of_noisy_data_scales_with_it() {
    let data = table(Completion::new(30, 12, 2, 250).noise(0.2));
    let plain = estimate(&data, &at_most(None));
    for factor in [1e-150, 3.0, 1e150] {
        let scaled = estimate(&(&data * factor), &at_most(None));
        let change = (scaled / factor - &plain).norm_max() / plain.norm_max();
        assert!(change < 1e-9, "times {factor:e}: {change:e}");
    }
}

#[test]
fn any_small_table_gets_finite_estimates() {
    let rng = &mut stream(0, 0);
    for case in 0..300 {
        let (rows, cols, holes) = (1 + case % 5, 1 + case / 5 % 5, [9.0, 0.5, -0.5][case % 3]);
        let data = Mat::from_fn(rows, cols, |i, j| match (normal(rng), case / 25 % 6) {
            _ if (i, j) != (rows / 2, 0) && normal(rng) > holes => f64::NAN,
            (_, 0) => 0.0,
            (_, 1) => 7.0,
            (value, 2) => value.round(),
            (value, 3) => f64::from(value > 0.5),
            (value, 4) => (3.0 * value).exp() * 1e3f64.powi(j as i32),
            (value, _) => value,
        });
        let rank = (case >= 150).then_some(rows.min(cols).div_ceil(2));
        let Fit { model, summary } = fit(&data, &at_most(rank));
        let estimates = Mat::from_fn(rows, cols, |i, j| model.predict(i, j));
        let is_finite =
            estimates.is_all_finite() && summary.estimated_rmse.is_none_or(f64::is_finite);
        assert!(is_finite && summary.status == Status::Converged, "{data:?} {estimates:?}");
    }
}

#[test]
fn noise_that_a_small_fit_takes_in_does_not_count_towards_its_rank() {
    for (rows, cols, rank) in [(20, 10, 2), (50, 20, 3), (60, 40, 6), (200, 30, 4)] {
        let recipe = Completion::new(rows, cols, rank, rows * cols * 3 / 4).noise(0.2);
        // Now and then the sampler's path, which rounding changes, leaves one component more.
        let mut found =
            [0, 1, 2].map(|seed| fitted(&recipe.seed(seed).draw().unwrap(), None).summary.rank);
        found.sort_unstable();
        assert_eq!(found[1], rank, "{rows} × {cols}: {found:?}");
    }
}

#[test]
fn weak_components_under_strong_ones_are_not_taken_for_noise() {
    let draw = |rank, seed| Completion::new(500, 300, rank, 45_000).gaussian_factors().seed(seed);
    let Instance { entries, truth: strong } = draw(2, 0).noise(0.1).draw().unwrap();
    let weak = draw(20, 1).draw().unwrap().truth;
    let share = 0.22 * strong.norm() / weak.norm();
    let entries = entries.map(|i, j, value| value + share * weak.at(i, j));
    let Fit { model, summary } =
        complete(&entries, &Settings::default(), &Control::default()).unwrap();
    let error = model.factors().distance(&strong.combined(1.0, share, &weak));
    assert!(
        summary.rank > 15 && error < 0.6 * share * weak.norm(),
        "rank {}, {error}",
        summary.rank
    );
}

#[test]
fn a_long_table_is_recovered_from_the_survey_of_a_sample() {
    for (rows, cols) in [(35_000, 100), (100, 35_000)] {
        let instance = Completion::new(rows, cols, 4, 1_100_000).kappa(30.0).draw().unwrap();
        let fit = complete(&instance.entries, &Settings::default(), &Control::default()).unwrap();
        assert!(instance.error(fit.model.factors()) < 1e-6 && fit.summary.rank == 4);
    }
}

/// The first components of such a table follow its fullest lines, and are too many for the others.
#[test]
fn a_few_full_lines_do_not_hide_an_exact_fit() {
    let (rows, cols) = (3000, 1000);
    let busy = Pattern::PowerLaw { exponent: 1.0 };
    let instance = Completion::new(rows, cols, 2, 40_000).gaussian_factors().draw().unwrap();
    let mut cells = busy.draw((rows, cols), 40_000, &mut stream(1, 0)).unwrap();
    cells.extend(
        (0..rows as u32).flat_map(|i| [0, 137, 411, 700, 893].map(|j| (i, (i + j) % cols as u32))),
    );
    let mut triplets = Triplets::default();
    cells
        .into_iter()
        .for_each(|(i, j)| triplets.push(i, j, instance.truth.at(i as usize, j as usize)));
    let entries = Entries::from_triplets(rows, cols, triplets, Duplicates::Last).unwrap();
    let instance = Instance { entries, ..instance };
    assert!(instance.error(fitted(&instance, None).model.factors()) < 1e-7);
}

/// Scaling each column makes the noise uneven, and one noisy column looks like a component.
#[test]
fn a_small_noisy_table_reports_its_true_rank() {
    for (rows, cols, rank) in [(200, 30, 3), (300, 20, 2), (600, 25, 3)] {
        for seed in 0..3 {
            let recipe = Completion::new(rows, cols, rank, 4 * rows * cols / 5).gaussian_factors();
            let instance = recipe.noise(0.2).seed(seed).draw().unwrap();
            let found = fitted(&instance, None).summary.rank;
            assert_eq!(found, rank, "{rows} × {cols}, seed {seed}");
        }
    }
}
