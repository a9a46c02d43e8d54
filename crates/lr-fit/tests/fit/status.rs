//! A fit with no best answer does not pass for a good one.

use lr_fit::faer::mat;
use lr_fit::{Method, Settings, Start, Status};

use crate::{fit, settings};

const HOLE: f64 = f64::NAN;

#[test]
fn a_problem_with_no_minimum_never_converges() {
    for method in [Method::Auto, Method::Gd, Method::Altmin] {
        for (start, seed) in
            Start::ALL.iter().flat_map(|&start| (0..3).map(move |seed| (start, seed)))
        {
            let settings = Settings { method, start, seed, ..settings(Some(1), 0.0) };
            let fit = fit(&mat![[0.0, 1.0], [1.0, HOLE]], &settings);
            assert_ne!(
                fit.summary.status,
                Status::Converged,
                "{settings:?}: {:?}",
                fit.model.factors().to_dense()
            );
            assert!(fit.model.predict(1, 1).is_finite() && !fit.summary.warnings.is_empty());
        }
    }
}

#[test]
fn a_line_that_is_rightly_small_or_unfitted_is_no_saddle() {
    for table in [mat![[3.0, 0.0], [0.0, 1.0]], mat![[1.0, 1e-9], [2.0, 2e-9], [HOLE, 3e-9]]] {
        let summary = fit(&table, &settings(Some(1), 0.0)).summary;
        assert_eq!((summary.status, summary.warnings), (Status::Converged, Vec::new()));
    }
}

#[test]
fn an_option_with_no_effect_is_named() {
    let table = mat![[1.0, 2.0, 3.0], [2.0, 4.0, HOLE], [3.0, 6.0, 9.0]];
    let idle = |settings| {
        let given = Settings { center: lr_fit::Center::Rows, start: Start::Random, ..settings };
        let warnings = fit(&table, &given).summary.warnings.concat();
        ["--center rows has no", "--start random has no"].map(|text| warnings.contains(text))
    };
    assert_eq!(idle(Settings::default()), [true, true]);
    assert_eq!(idle(settings(None, 1.0)), [false, true]);
    assert_eq!(idle(Settings { method: Method::Gd, ..settings(Some(1), 1.0) }), [false, false]);
}
