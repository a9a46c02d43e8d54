//! Robust PCA through the front door.

use lr_fit::faer::Mat;
use lr_fit::{Control, Entries, Fit, Method, Observed, Settings, Sparse, Status, rpca};
use lr_sim::{Corrupted, Corruption, RobustPca};

fn recipe() -> RobustPca {
    RobustPca::new(150, 60, 3, Corruption::gaussian(0.05, 30.0))
}

#[track_caller]
fn fit<'a>(data: impl Into<Observed<'a>>, settings: &Settings) -> Fit {
    let fit = rpca(data, settings, &Control::default()).unwrap();
    assert_eq!(fit.summary.status, Status::Converged, "{settings:?}");
    fit
}

fn places(sparse: Sparse, rows: usize) -> Vec<(usize, usize)> {
    let mut found = Vec::new();
    (0..rows).for_each(|i| sparse.outliers(i, |j, _, _| found.push((i, j))));
    found
}

/// The error of a fit of `drawn` with its columns in `units`, and the outliers that it found.
fn fit_in_units(drawn: &Corrupted, unit: impl Fn(usize) -> f64) -> (f64, Vec<(usize, usize)>) {
    let entries = drawn.entries.map(|_, j, value| value * unit(j));
    let model = fit(&entries, &Settings::default()).model;
    let truth = drawn.truth.to_dense();
    let found = Mat::from_fn(truth.nrows(), truth.ncols(), |i, j| model.predict(i, j) / unit(j));
    let outliers = places(model.sparse(&Observed::from(&entries)).unwrap(), truth.nrows());
    ((found - &truth).norm_l2() / truth.norm_l2(), outliers)
}

#[test]
fn every_method_finds_the_truth_and_its_outliers_from_a_matrix_or_a_list() {
    let drawn = recipe().missing(0.1).draw().unwrap();
    let matrix = drawn.dense();
    for (method, rank) in
        [(Method::Auto, None), (Method::Alm, None), (Method::Apg, None), (Method::Sgm, Some(3))]
    {
        for data in [Observed::from(matrix.as_ref()), Observed::from(&drawn.entries)] {
            let Fit { model, summary } =
                fit(data.clone(), &Settings { method, rank, ..Settings::default() });
            assert!(
                drawn.error(model.factors()) < 1e-6,
                "{method:?}: {:e}",
                drawn.error(model.factors())
            );
            assert_eq!(places(model.sparse(&data).unwrap(), 150), drawn.outliers);
            assert_eq!(
                (summary.rank, summary.noise, summary.outliers),
                (3, Some(0.0), Some(drawn.outliers.len()))
            );
        }
    }
}

#[test]
fn exact_data_is_recovered_in_any_units() {
    let drawn = recipe().draw().unwrap();
    for step in [1.0, 1.8, 10.0, 1e20f64] {
        let (error, outliers) = fit_in_units(&drawn, |j| step.powi(j as i32 % 5 - 2));
        assert!(error < 1e-6 && outliers == drawn.outliers, "{error:e} at {step}");
    }
}

#[test]
fn noisy_columns_in_different_units_are_fitted_as_well_as_in_one() {
    let drawn = recipe().noise(0.1).draw().unwrap();
    let (plain, _) = fit_in_units(&drawn, |_| 1.0);
    for step in [1.0, 1.8, 1000f64] {
        let (error, outliers) = fit_in_units(&drawn, |j| step.powi(j as i32 % 5));
        let wrong = outliers.iter().filter(|cell| !drawn.outliers.contains(cell)).count();
        let share = outliers.len() as f64 / drawn.outliers.len() as f64;
        assert!(
            error < 1.3 * plain && wrong < 25 && share > 0.95,
            "{step}: {error} {plain} {wrong} {share}"
        );
    }
}

#[test]
fn small_columns_under_even_noise_keep_one_scale() {
    let drawn =
        RobustPca::new(200, 100, 1, Corruption::gaussian(0.05, 30.0)).noise(0.002).draw().unwrap();
    let summary = fit(&drawn.entries, &Settings::default()).summary;
    assert!(
        !summary.problem.contains("per column") && summary.rank == 1,
        "{} {}",
        summary.problem,
        summary.rank
    );
    assert!((summary.noise.unwrap() / 0.002 - 1.0).abs() < 0.15);
}

#[test]
fn an_outlier_near_overflow_does_no_harm() {
    let drawn = recipe().draw().unwrap();
    let mut matrix = drawn.dense();
    matrix[(7, 7)] = -1e300;
    let Fit { model, summary } = fit(matrix.as_ref(), &Settings::default());
    assert!(drawn.error(model.factors()) < 1e-6 && summary.train_rmse.unwrap() < 1e-6);
    matrix[(7, 7)] = f64::INFINITY;
    let refusal = rpca(matrix.as_ref(), &Settings::default(), &Control::default()).unwrap_err();
    assert!(refusal.to_string().contains("row 8, column 8"));
}

#[test]
fn new_rows_are_cleaned_as_well_as_fitted_ones() {
    for (noise, bound) in [(0.0, 1e-6), (0.05, 0.02)] {
        let drawn = RobustPca::new(300, 60, 3, Corruption::uniform(0.15, 1e4))
            .noise(noise)
            .missing(0.1)
            .draw()
            .unwrap();
        let (matrix, truth) = (drawn.dense(), drawn.truth.to_dense());
        let model = fit(matrix.subrows(0, 200), &Settings::default()).model;
        let rows = Entries::from_dense(matrix.subrows(200, 100)).unwrap();
        let new = model.transform(&rows).unwrap();
        let error = (new.model.factors().to_dense() - truth.subrows(200, 100)).norm_l2();
        assert!(error < bound * truth.subrows(200, 100).norm_l2(), "{error:e}");
        let struck = drawn.outliers.iter().filter(|cell| cell.0 >= 200).count();
        assert!(new.sparse(&Observed::from(&rows)).unwrap().count().abs_diff(struck) <= 3);
    }
}

#[test]
fn robust_completion_of_a_noisy_table_is_nearly_as_good_as_without_the_outliers() {
    // Offsets and many weak components, which a robust fit alone takes for noise.
    let recipe = lr_sim::Completion::new(200, 24, 10, 3800).kappa(8.0).noise(0.1);
    let lr_sim::Instance { entries, truth } = recipe.draw().unwrap();
    let offset = |j: usize| 5.0 * j as f64;
    let clean = entries.map(|_, j, value| value + offset(j));
    let struck =
        clean.map(|i, j, value| value + if (7 * i + 3 * j) % 41 == 0 { 60.0 } else { 0.0 });
    let error = |entries, loss| {
        let settings = Settings { loss, ..Settings::default() };
        let model = lr_fit::complete(entries, &settings, &Default::default()).unwrap().model;
        Mat::from_fn(200, 24, |i, j| model.predict(i, j) - offset(j) - truth.at(i, j)).norm_l2()
    };
    let (best, robust) = (error(&clean, None), error(&struck, Some(lr_fit::Loss::Robust)));
    assert!(robust < 1.5 * best, "{robust} against {best}");
}

#[test]
fn a_narrow_exact_table_is_recovered_past_the_robust_search() {
    let lr_sim::Instance { entries, truth } =
        lr_sim::Completion::new(200, 6, 2, 1080).least_per_line(4).draw().unwrap();
    let Fit { model, summary } =
        fit(&entries.map(|_, _, value| value + 10.0), &Settings::default());
    assert_eq!((summary.rank, summary.outliers), (3, Some(0)));
    let errors = Mat::from_fn(200, 6, |i, j| model.predict(i, j) - 10.0 - truth.at(i, j));
    assert!(errors.norm_max() < 1e-5, "{}", errors.norm_max());
}

#[test]
fn the_expected_error_counts_ordinary_cells_that_are_set_aside_but_not_outliers() {
    let drawn =
        RobustPca::new(150, 40, 2, Corruption::uniform(0.0, 1.0)).noise(0.02).draw().unwrap();
    let size = drawn.truth.norm() / 6000f64.sqrt();
    let is_hole = |i: usize, j: usize| (i + 3 * j).is_multiple_of(5);
    // A floor, as in a detector, is beyond a low rank; spikes are no part of the truth.
    for (floor, spike) in [(-2.5 * size, 0.0), (f64::NEG_INFINITY, size)] {
        let full = drawn.dense();
        let truth = Mat::from_fn(150, 40, |i, j| full[(i, j)].max(floor));
        let data = Mat::from_fn(150, 40, |i, j| match (7 * i + j) % 23 {
            _ if is_hole(i, j) => f64::NAN,
            0 => truth[(i, j)] + spike * ((i % 20) as f64 - 9.5),
            _ => truth[(i, j)],
        });
        let entries = Entries::from_dense(data.as_ref()).unwrap();
        let settings = Settings { loss: Some(lr_fit::Loss::Robust), ..Settings::default() };
        let Fit { model, summary } =
            lr_fit::complete(&entries, &settings, &Control::default()).unwrap();
        let miss = |i, j| f64::from(is_hole(i, j)) * (model.predict(i, j) - truth[(i, j)]);
        let error = Mat::from_fn(150, 40, miss).norm_l2() / 1200f64.sqrt();
        let ratio = summary.estimated_rmse.unwrap() / error;
        assert!((0.5..2.0).contains(&ratio), "{ratio} with a floor of {floor}");
    }
}

#[test]
fn a_row_of_nothing_but_outliers_is_named_and_the_others_are_exact() {
    let drawn = recipe().draw().unwrap();
    let mut matrix = drawn.dense();
    (0..60).for_each(|j| matrix[(41, j)] = 30.0 * ((j * j) as f64).sin());
    let Fit { model, summary } =
        rpca(matrix.as_ref(), &Settings::default(), &Control::default()).unwrap();
    assert_eq!(summary.status, Status::Stalled);
    assert!(summary.warnings.concat().contains("row 42 has too many outliers"), "{summary:?}");
    let mut errors = model.factors().to_dense() - drawn.truth.to_dense();
    errors.row_mut(41).fill(0.0);
    assert!(errors.norm_max() < 1e-6);
}

#[test]
fn the_noise_of_a_small_crowded_table_leaves_the_outliers_out() {
    for (rows, cols) in [(30, 20), (50, 50), (200, 12)] {
        let recipe = RobustPca::new(rows, cols, 2, Corruption::uniform(0.3, 15.0)).noise(0.05);
        let noise = fit(&recipe.draw().unwrap().entries, &Settings::default()).summary.noise;
        assert!((noise.unwrap() / 0.05 - 1.0).abs() < 0.2, "{noise:?} at {rows} × {cols}");
    }
}
