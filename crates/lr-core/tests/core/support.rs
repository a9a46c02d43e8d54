//! Random inputs and dense references.

use lr_core::faer::{Mat, MatRef};
use lr_core::{Entries, Factored};
use lr_linalg::{Rng, gaussian, normal};
use proptest::test_runner::{Config, RngSeed};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn random_factored((rows, cols): (usize, usize), width: usize, rng: &mut Rng) -> Factored {
    Factored::new(gaussian(rows, width, rng).as_ref(), gaussian(cols, width, rng).as_ref())
}

pub fn dense(x: &Factored) -> Mat<f64> {
    x.u.as_ref() * x.v.as_ref().transpose()
}

/// About half of the cells of `a`.
pub fn sample_half(a: &Mat<f64>, rng: &mut Rng) -> Entries {
    let cell = |i, j| if normal(rng) > 0.0 { a[(i, j)] } else { f64::NAN };
    Entries::from_dense(Mat::from_fn(a.nrows(), a.ncols(), cell).as_ref()).unwrap()
}

pub fn zero_filled(entries: &Entries) -> Mat<f64> {
    let mut a = Mat::zeros(entries.shape().0, entries.shape().1);
    entries.iter().for_each(|(i, j, value)| a[(i, j)] = value);
    a
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, bound: f64) {
    assert!((found - expected).abs() <= bound, "{found:e} is not within {bound:e} of {expected:e}");
}

#[track_caller]
pub fn assert_near(found: MatRef<'_, f64>, expected: MatRef<'_, f64>, bound: f64) {
    assert_close((found - expected).norm_l2(), 0.0, bound);
}
