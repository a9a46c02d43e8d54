//! The 1-bit losses, against SciPy and against differences.

use lr_core::{Error, Identity, Logistic, Loss, Probit, Problem, Squared};

#[test]
fn probit_matches_scipy_far_into_the_tails() {
    // −scipy.special.log_ndtr(t)
    let references = [
        (-500.0, 125007.1335506316),
        (-40.0, 804.6084420137539),
        (-8.5, 39.19739642821768),
        (-7.5, 31.075890902890006),
        (-1.0, 1.8410216450092634),
        (0.5, 0.36894641528865635),
        (9.0, 1.1285884059538324e-19),
    ];
    for (t, expected) in references {
        assert!((Probit.value(-t, -1.0) / expected - 1.0).abs() < 1e-13, "{t}");
    }
}

#[test]
fn slopes_and_curvatures_are_derivatives() {
    for loss in [&Squared as &dyn Loss, &Logistic, &Probit] {
        for x in [-800.0, -40.0, -8.0, -2.0, 0.0, 0.3, 8.0, 40.0, 800.0] {
            for y in [-1.0, 1.0] {
                let derivative = |f: &dyn Fn(f64) -> f64| (f(x + 1e-4) - f(x - 1e-4)) / 2e-4;
                let (slope, curvature) = (loss.slope(x, y), loss.curvature(x, y));
                assert!((derivative(&|x| loss.value(x, y)) - slope).abs() < 1e-6, "{x} {y}");
                assert!((derivative(&|x| loss.slope(x, y)) - curvature).abs() < 1e-6, "{x} {y}");
                assert!((0.0..=loss.max_curvature().unwrap()).contains(&curvature));
            }
        }
    }
}

#[test]
fn the_logistic_conjugate_meets_fenchel_equality() {
    for (x, y) in [(-800.0, 1.0), (-1.5, 1.0), (0.2, -1.0), (800.0, 1.0)] {
        let z = Logistic.slope(x, y);
        assert!((Logistic.value(x, y) + Logistic.conjugate(z, y).unwrap() - z * x).abs() < 1e-12);
    }
}

#[test]
fn a_third_label_is_refused_by_its_place() {
    for loss in [&Logistic as &dyn Loss, &Probit] {
        let problem =
            Problem { operator: &Identity { shape: (1, 3) }, data: &[1.0, -1.0, 0.0], loss };
        assert!(matches!(problem.lambda_max(0), Err(Error::LossNotFinite { index: 2, .. })));
    }
}
