//! Tables small enough to check by hand.

use lr_fit::faer::{Mat, mat};
use lr_fit::{Fit, Method, Settings, Status, Summary};
use lr_linalg::{normal, stream};

use crate::{estimate, fit, holes_as_zeros, settings};

const HOLE: f64 = f64::NAN;

#[test]
fn a_penalised_fit_has_six_digits_by_default() {
    for method in [Method::Auto, Method::Mm] {
        for lambda in [1.0, 0.9, 0.5, 0.1, 0.01, 0.001] {
            let settings = Settings { method, ..settings(None, lambda) };
            let cases = [
                (mat![[3.0, 0.0], [0.0, 1.0]], mat![[3.0 - lambda, 0.0], [0.0, 1.0 - lambda]]),
                (mat![[1.0, 2.0], [2.0, HOLE]], mat![[1.0, 2.0 - lambda], [2.0 - lambda, 1.0]]),
            ];
            for (table, expected) in cases {
                let error = (estimate(&table, &settings) - expected).norm_max();
                assert!(error < 5e-7, "{method:?} at {lambda} is off by {error:e} on {table:?}");
            }
        }
    }
}

#[test]
fn every_unlinked_group_is_fitted() {
    let table = mat![
        [1.0, 2.0, HOLE, HOLE],
        [2.0, 4.0, HOLE, HOLE],
        [HOLE, HOLE, 1.0, 3.0],
        [HOLE, HOLE, 2.0, 6.0]
    ];
    // Each block has one singular value, which the penalty lowers.
    let sizes = [5.0, 50f64.sqrt()];
    for method in [Method::Auto, Method::Gd, Method::Altmin] {
        for (seed, lambda) in (0..5).flat_map(|seed| [(seed, 0.0), (seed, 1.0)]) {
            let settings = Settings { method, seed, ..settings(Some(1), lambda) };
            let expected = Mat::from_fn(4, 4, |i, j| table[(i, j)] * (1.0 - lambda / sizes[i / 2]));
            let x = estimate(&table, &settings);
            assert!(holes_as_zeros(&(&x - expected)).norm_max() < 1e-6, "{settings:?}: {x:?}");
            assert!(x.as_ref().min().unwrap() > 0.0 && x.norm_max() < 7.0, "{settings:?}: {x:?}");
        }
    }
}

#[test]
fn no_penalty_matches_unlinked_groups_with_modest_fills() {
    let table = mat![
        [HOLE, 1.0, HOLE, -2.0],
        [2.0, HOLE, -2.0, HOLE],
        [1.0, HOLE, 2.0, HOLE],
        [-1.0, HOLE, HOLE, HOLE]
    ];
    let x = estimate(&table, &settings(None, 0.0));
    assert!(holes_as_zeros(&(&x - &table)).norm_max() < 1e-6 && x.norm_max() < 4.0, "{x:?}");
}

/// Up to 7 × 7, with holes. Odd seeds give whole numbers, and so ties and zeros.
fn random_table(seed: u64) -> Mat<f64> {
    let rng = &mut stream(seed, 0);
    let (rows, cols, bar) = (2 + seed / 2 % 6, 2 + seed / 12 % 6, 0.3 + 0.4 * normal(rng));
    Mat::from_fn(rows as usize, cols as usize, |i, j| match 1.5 * normal(rng) {
        _ if i + j > 0 && normal(rng) > bar => HOLE,
        value if seed % 2 == 1 => value.round(),
        value => value,
    })
}

/// The summary of a finite fit, its largest residual, and its largest cell over the table's.
fn measure(table: &Mat<f64>, settings: &Settings) -> (Summary, f64, f64) {
    let Fit { model, summary } = fit(table, settings);
    let x = model.factors().to_dense();
    assert!(x.is_all_finite(), "{table:?}");
    let growth = x.norm_max() / holes_as_zeros(table).norm_max().max(1.0);
    (summary, holes_as_zeros(&(&x - table)).norm_max(), growth)
}

/// The last seeds give groups that only zeros link, where a fit can feed on rounding noise.
fn random_tables() -> impl Iterator<Item = Mat<f64>> {
    (0..300).chain([1483, 1951]).map(random_table)
}

#[test]
fn no_penalty_and_no_rank_matches_any_table_with_modest_fills() {
    for table in random_tables() {
        let (summary, residual, growth) = measure(&table, &settings(None, 0.0));
        assert_eq!(summary.status, Status::Converged, "{table:?}");
        assert!(residual < 1e-6 && growth < 20.0, "{residual:e}, {growth:e}: {table:?}");
    }
}

#[test]
fn at_a_given_rank_a_modest_exact_fit_converges_and_a_huge_one_does_not() {
    for (table, rank) in random_tables().flat_map(|table| [1, 2, 3].map(|r| (table.clone(), r))) {
        let rank = rank.min(table.nrows()).min(table.ncols());
        let (summary, residual, growth) = measure(&table, &settings(Some(rank), 0.0));
        if summary.status == Status::Converged {
            assert!(growth < 1e4, "{growth:e} at rank {rank}: {table:?}");
        } else {
            assert!(residual > 1e-10 || growth > 1e4, "{summary:?} at rank {rank}: {table:?}");
        }
    }
}

#[test]
fn a_small_convex_fit_is_proved_far_past_the_default_gap() {
    for table in random_tables() {
        let summary = measure(&table, &settings(None, 0.3)).0;
        assert_eq!(summary.status, Status::Converged, "{table:?}");
        assert!(summary.gap.unwrap() < 1e-8, "{:?}: {table:?}", summary.gap);
    }
}
