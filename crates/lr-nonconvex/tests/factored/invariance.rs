//! Scaling, transposing or permuting the data does the same to the answer.

use lr_core::Entries;
use lr_core::faer::Mat;
use lr_sim::Completion;
use proptest::prelude::*;

use crate::{answers, cases};

const SHAPE: (usize, usize) = (31, 23);

/// Checks that every solver commutes with `change`, which multiplies the data's size by `factor`.
fn commutes(seed: u64, factor: f64, change: impl Fn(&Mat<f64>) -> Mat<f64>) {
    let recipe = Completion::new(SHAPE.0, SHAPE.1, 2, 450).noise(0.02).seed(seed);
    let entries = recipe.draw().unwrap().entries;
    let mut table = Mat::full(SHAPE.0, SHAPE.1, f64::NAN);
    entries.iter().for_each(|(i, j, value)| table[(i, j)] = value);
    let changed = Entries::from_dense(change(&table).as_ref()).unwrap();
    for lambda in [0.0, 1.0] {
        let pairs =
            answers(&entries, 2, lambda).into_iter().zip(answers(&changed, 2, factor * lambda));
        for (solver, (before, after)) in pairs.enumerate() {
            let error = (change(&before.to_dense()) - after.to_dense()).norm_l2() / after.norm();
            assert!(error < 1e-5, "solver {solver} at λ = {lambda} is off by {error:e}");
        }
    }
}

fn shuffled(count: usize) -> impl Strategy<Value = Vec<usize>> {
    Just((0..count).collect::<Vec<_>>()).prop_shuffle()
}

proptest! {
    #![proptest_config(cases(6))]

    #[test]
    fn scale(seed: u64, exponent in -18.0..18f64) {
        let factor = 10f64.powf(exponent);
        commutes(seed, factor, |x| x * factor);
    }

    #[test]
    fn transpose(seed: u64) {
        commutes(seed, 1.0, |x| x.transpose().to_owned());
    }

    #[test]
    fn permutation(seed: u64, rows in shuffled(SHAPE.0), cols in shuffled(SHAPE.1)) {
        commutes(seed, 1.0, |x| Mat::from_fn(SHAPE.0, SHAPE.1, |i, j| x[(rows[i], cols[j])]));
    }
}
