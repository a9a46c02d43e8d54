//! Sensing, against the truth that was measured.

use lr_fit::{Control, Loss, Method, Order, Recovery, Sensing, Settings, Start, Status, sense};
use lr_sim::{Corruption, SensingInstance, SensingRecipe};

fn draw(recipe: SensingRecipe, share: f64) -> SensingInstance {
    recipe.corruption(Corruption::gaussian(share, 10.0)).draw().unwrap()
}

fn solve(drawn: &SensingInstance, settings: &Settings) -> Recovery {
    sense(&drawn.operator, &drawn.data, settings, &Control::default()).unwrap()
}

#[track_caller]
fn assert_recovers(drawn: &SensingInstance, settings: &Settings) {
    let Recovery { x, outliers, summary, .. } = solve(drawn, settings);
    assert!(drawn.error(&x) < 1e-6, "off by {:e} with {settings:?}", drawn.error(&x));
    assert_eq!((summary.status, summary.rank), (Status::Converged, drawn.truth.width()));
    assert_eq!((outliers.unwrap(), summary.warnings), (drawn.outliers.clone(), Vec::new()));
}

/// Multiplies each entry of each matrix by `factor(matrix, cell)`, and measures the truth again.
fn reshaped(mut drawn: SensingInstance, factor: impl Fn(usize, usize) -> f64) -> SensingInstance {
    let ((rows, cols), before) = (drawn.truth.shape(), drawn.problem().measure(&drawn.truth));
    let values = drawn.operator.values().iter().enumerate();
    let values = values.map(|(at, a)| a * factor(at / (rows * cols), at % (rows * cols)));
    drawn.operator = Sensing::new((rows, cols), values.collect()).unwrap();
    let after = drawn.problem().measure(&drawn.truth);
    for (i, y) in drawn.data.iter_mut().enumerate() {
        *y = after[i] + (*y - before[i]) * factor(i, 0);
    }
    drawn
}

#[test]
fn no_options_find_the_rank_and_the_outliers() {
    let general = SensingRecipe::new(16, 12, 3, 300);
    for (recipe, share) in [(general, 0.0), (general, 0.3), (general.kappa(1e3), 0.2)] {
        assert_recovers(&draw(recipe, share), &Settings::default());
    }
}

#[test]
fn symmetry_is_noticed_where_a_general_matrix_has_too_many_unknowns() {
    // 144 right measurements, for 144 unknowns of a general matrix.
    assert_recovers(&draw(SensingRecipe::psd(20, 4, 180), 0.2), &Settings::default());
}

#[test]
fn a_given_rank_is_a_cap_and_withstands_half_outliers() {
    let drawn = draw(SensingRecipe::psd(20, 2, 280), 0.5);
    for rank in [2, 4] {
        assert_recovers(&drawn, &Settings { rank: Some(rank), psd: true, ..Settings::default() });
    }
}

#[test]
fn the_scales_of_the_measurements_do_not_matter() {
    let drawn = draw(SensingRecipe::new(10, 8, 2, 160), 0.2);
    let scales: [fn(usize) -> f64; 3] = [|_| 1e200, |_| 1e-200, |i| 10f64.powi(i as i32 % 7)];
    for scale in scales {
        assert_recovers(&reshaped(drawn.clone(), |i, _| scale(i)), &Settings::default());
    }
}

#[test]
fn matrices_of_zeros_are_no_witnesses() {
    let drawn = draw(SensingRecipe::new(10, 8, 2, 480), 0.2);
    let mut drawn = reshaped(drawn, |i, _| f64::from(i % 3 == 0));
    drawn.outliers.retain(|i| i % 3 == 0);
    assert_recovers(&drawn, &Settings::default());
}

#[test]
fn noise_adds_no_components_and_its_effect_is_estimated() {
    let recipe = SensingRecipe::new(16, 12, 2, 400).noise(0.05);
    let squared = Settings { loss: Some(Loss::Squared), ..Settings::default() };
    let clean = draw(recipe, 0.0);
    let least = clean.error(&solve(&clean, &squared).x);
    for drawn in [clean, draw(recipe, 0.2)] {
        let found = solve(&drawn, &Settings::default());
        let error = drawn.error(&found.x);
        assert_eq!((found.summary.status, found.summary.rank), (Status::Converged, 2));
        assert!(error < 1.5 * least, "{error} against {least}");
        assert!((0.6..1.6).contains(&(found.relative_error.unwrap() / error)));
    }
}

#[test]
fn noise_is_not_fitted_away_at_three_measurements_per_unknown() {
    for seed in 0..3 {
        let drawn = draw(SensingRecipe::new(16, 14, 2, 168).noise(0.05).seed(seed), 0.0);
        let Recovery { x, summary, .. } = solve(&drawn, &Settings::default());
        assert!(summary.status == Status::Converged && summary.rank <= 3, "rank {}", summary.rank);
        let noise = 0.05 / lr_linalg::vector::rms(&drawn.data);
        assert!(drawn.error(&x) < 1.5 * noise, "{} against {noise}", drawn.error(&x));
    }
}

#[test]
fn outliers_as_small_as_the_signal_are_found_or_the_fit_is_not_converged() {
    for (count, seed) in [168, 250].into_iter().flat_map(|count| (0..4).map(move |k| (count, k))) {
        let recipe = SensingRecipe::new(16, 14, 2, count).seed(seed);
        let signal = lr_linalg::vector::rms(&recipe.draw().unwrap().data);
        let drawn = recipe.corruption(Corruption::gaussian(0.4, 0.5 * signal)).draw().unwrap();
        let found = solve(&drawn, &Settings::default());
        let is_exact = drawn.error(&found.x) < 1e-6;
        assert_eq!(found.summary.status == Status::Converged, is_exact);
        assert!(is_exact || count < 250);
    }
}

#[test]
fn a_wrong_fit_is_not_converged() {
    let recipe = |count| SensingRecipe::new(12, 10, 2, count);
    let unseen_row = reshaped(draw(recipe(200), 0.0), |_, cell| f64::from(cell < 110));
    for drawn in [draw(recipe(30), 0.0), draw(recipe(200), 1.0), unseen_row] {
        for rank in [None, Some(2)] {
            let found = solve(&drawn, &Settings { rank, ..Settings::default() });
            assert_eq!(found.summary.status, Status::Stalled);
        }
    }
}

#[test]
fn each_named_robust_method_recovers() {
    let drawn = draw(SensingRecipe::psd(8, 2, 200), 0.2);
    for (method, order) in [
        (Method::Sgm, Order::default()),
        (Method::Mtgd, Order::default()),
        (Method::IncrementalSubgradient, Order::Cyclic),
        (Method::ProximalPoint, Order::Shuffled),
        (Method::ProxLinear, Order::Random),
    ] {
        for psd in [false, true] {
            assert_recovers(
                &drawn,
                &Settings { method, order, psd, rank: Some(2), ..Settings::default() },
            );
        }
    }
}

/// Here the ℓ1 minimum is not the truth, which the default still finds.
#[test]
fn a_named_method_past_its_limit_is_not_converged() {
    let mut refuted = 0;
    for seed in 0..4 {
        let drawn = draw(SensingRecipe::psd(14, 2, 95).seed(seed), 0.35);
        let default = Settings { rank: Some(2), psd: true, ..Settings::default() };
        if drawn.error(&solve(&drawn, &default).x) > 1e-6 {
            continue;
        }
        for method in [Method::Sgm, Method::Mtgd, Method::ProxLinear] {
            let Recovery { x, summary, .. } =
                solve(&drawn, &Settings { method, ..default.clone() });
            assert!(summary.status != Status::Converged || drawn.error(&x) < 1e-6, "{method:?}");
            refuted += usize::from(summary.warnings.concat().contains("another matrix matches"));
        }
    }
    assert!(refuted > 0);
}

#[test]
fn an_option_with_no_effect_is_named() {
    let drawn = draw(SensingRecipe::psd(8, 2, 200), 0.0);
    let given = Settings {
        rank: Some(2),
        order: Order::Cyclic,
        start: Start::Random,
        ..Settings::default()
    };
    let idle = |method| {
        let warnings =
            solve(&drawn, &Settings { method, ..given.clone() }).summary.warnings.concat();
        ["--start random has no effect", "--order cyclic has no effect"]
            .map(|text| warnings.contains(text))
    };
    assert_eq!(idle(Method::Auto), [true, true]);
    assert_eq!(idle(Method::Gd), [false, true]);
    assert_eq!(idle(Method::ProxLinear), [false, false]);
}

#[test]
fn a_penalty_gives_the_convex_optimum() {
    let drawn = draw(SensingRecipe::psd(10, 2, 150).noise(0.1), 0.0);
    let penalized = Settings { lambda: Some(40.0), ..Settings::default() };
    let ours = solve(&drawn, &penalized).summary;
    let reference = solve(&drawn, &Settings { method: Method::Mm, ..penalized.clone() }).summary;
    assert!(ours.status == Status::Converged && ours.gap.unwrap() < 1e-4);
    assert!((ours.objective.unwrap() / reference.objective.unwrap() - 1.0).abs() < 1e-4);
    let psd = solve(&drawn, &Settings { psd: true, ..penalized });
    assert!(psd.summary.objective >= ours.objective && drawn.error(&psd.x) < 0.1);
    assert!(psd.x.u.column_dots(&psd.x.v).iter().all(|&eigenvalue| eigenvalue > 0.0));
}
