use lr_core::faer::{Mat, Scale};
use lr_core::{Entries, Factored};
use lr_sim::Completion;

use crate::{assert_near, noiseless_answers, penalised_answers};

fn answers(data: &Mat<f64>, lambda: f64) -> Vec<Factored> {
    let entries = Entries::from_dense(data.as_ref()).unwrap();
    [penalised_answers(entries.problem(), lambda), noiseless_answers(entries.problem())].concat()
}

/// Changing the data must change every solver's answer in the same way.
fn assert_commutes(scale: f64, change: impl Fn(&Mat<f64>) -> Mat<f64>) {
    let mut data = Mat::full(30, 24, f64::NAN);
    let entries = Completion::new(30, 24, 2, 500).kappa(2.0).draw().unwrap().entries;
    entries.iter().for_each(|(i, j, value)| data[(i, j)] = value);
    for (before, after) in answers(&data, 2.0).iter().zip(answers(&change(&data), 2.0 * scale)) {
        assert_near(&after, &change(&before.to_dense()), 1e-7);
    }
}

#[test]
fn under_scale() {
    for scale in [1e-40, 3e40] {
        assert_commutes(scale, |a| a * Scale(scale));
    }
}

#[test]
fn under_transpose() {
    assert_commutes(1.0, |a| a.transpose().to_owned());
}

#[test]
fn under_permutation() {
    assert_commutes(1.0, |a| Mat::from_fn(30, 24, |i, j| a[((7 * i + 3) % 30, (5 * j + 1) % 24)]));
}
