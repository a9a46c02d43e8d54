//! The error that a positive semidefinite fit expects, against the error that it makes.

use lr_fit::faer::Mat;
use lr_fit::{Control, Entries, Fit, Penalties, Settings, lambda_path};
use lr_linalg::{gaussian, sample_indices, stream, vector};

use crate::fit;

const SIDE: usize = 60;

fn psd() -> Settings {
    Settings { psd: true, ..Settings::default() }
}

/// The expected and the true error on the holes of `UUᵀ + noise`, of which half a triangle is known.
fn errors(noise: f64, unit: f64) -> (f64, f64) {
    let rng = &mut stream(5, 0);
    let (u, disturbance) = (gaussian(SIDE, 3, rng), gaussian(SIDE, SIDE, rng));
    let whole = (&u * u.transpose() + disturbance * noise) * unit;
    let mut table = Mat::from_fn(SIDE, SIDE, |i, j| if j <= i { whole[(i, j)] } else { f64::NAN });
    let places = sample_indices(SIDE * SIDE, SIDE * SIDE / 2, rng).into_iter();
    let holes: Vec<_> = places.map(|at| (at / SIDE, at % SIDE)).filter(|(i, j)| j <= i).collect();
    holes.iter().for_each(|&hole| table[hole] = f64::NAN);
    let Fit { model, summary } = fit(&table, &psd());
    let misses: Vec<_> =
        holes.iter().map(|&(i, j)| (model.predict(i, j) - whole[(i, j)]) / unit).collect();
    (summary.estimated_rmse.unwrap() / unit, vector::rms(&misses))
}

#[test]
fn the_expected_error_is_near_the_true_one_at_any_scale() {
    for unit in [1.0, 1e60] {
        let (expected, made) = errors(0.3, unit);
        assert!((0.75..1.33).contains(&(expected / made)), "{expected} against {made}");
    }
    let (expected, made) = errors(0.0, 1.0);
    assert!(expected.max(made) < 1e-6, "{expected} against {made}");
}

#[test]
fn a_match_with_no_cell_to_spare_promises_nothing() {
    let table = lr_fit::faer::mat![[1.0, 2.0], [2.0, f64::NAN]];
    assert_eq!(fit(&table, &psd()).summary.estimated_rmse, None);
}

#[test]
fn a_path_refuses_it() {
    let entries = Entries::from_dense(Mat::full(5, 5, 1.0).as_ref()).unwrap();
    let refusal = lambda_path(&entries, &Penalties::Search, &psd(), &Control::default());
    assert!(refusal.unwrap_err().to_string().contains("--psd"));
}
