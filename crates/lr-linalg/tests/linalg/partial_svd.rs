use std::iter::repeat_n;

use lr_linalg::faer::{Mat, mat};
use lr_linalg::{Error, LinearMap, Panel, PartialSvd, Svd, SvdOptions};
use lr_linalg::{gaussian, leading_right, partial_svd, stream, thin_svd};
use proptest::prelude::*;

use crate::support::*;

#[track_caller]
fn check_from(start: Option<&Svd>, a: &Mat<f64>, expected: &[f64], bound: f64) {
    let options = SvdOptions { start, ..SvdOptions::default() };
    let svd = partial_svd(a, expected.len(), &options).unwrap();
    assert_all_near(&svd.s, expected, bound * expected[0]);
    assert_triplets_of(a, &svd, 1e-9);
}

/// The top `count` of a spectrum, in a tall matrix and in a wide one.
#[track_caller]
fn check_spectrum((rows, cols): (usize, usize), values: &[f64], count: usize) {
    let a = assemble(&triplets(rows, cols, values));
    let expected: Vec<f64> = values.iter().copied().chain(repeat_n(0.0, count)).collect();
    check_from(None, &a, &expected[..count], 3e-14);
    check_from(None, &a.transpose().to_owned(), &expected[..count], 3e-14);
}

/// `head`, then `count` values evenly spaced from 1 to 0.
fn with_ramp(head: impl IntoIterator<Item = f64>, count: usize) -> Vec<f64> {
    head.into_iter().chain((0..count).map(|i| 1.0 - i as f64 / (count - 1) as f64)).collect()
}

/// `I − (P + Pᵀ)/2` for the cyclic shift `P`, whose values come in pairs.
fn ring(size: usize) -> Mat<f64> {
    let adjacent = |i, j| (i + 1) % size == j || (j + 1) % size == i;
    Mat::from_fn(size, size, |i, j| f64::from(i == j) - 0.5 * f64::from(adjacent(i, j)))
}

#[test]
fn rings_and_identities_keep_their_repeated_values() {
    check_from(None, &ring(20), &[2.0, 1.951057, 1.951057, 1.809017, 1.809017], 1e-6);
    let value = |k: f64| 1.0 + (std::f64::consts::TAU * k / 200.0).cos();
    check_from(None, &ring(200), &[0.0, 1.0, 1.0, 2.0, 2.0].map(value), 1e-13);
    check_from(None, &Mat::identity(10, 10), &[1.0; 3], 1e-14);
    check_from(None, &Mat::identity(300, 300), &[1.0; 30], 1e-14);
}

#[test]
fn all_values_of_small_singular_matrices() {
    for (a, expected) in [
        (mat![[0.0, 0.0], [0.0, 1.0]], &[1.0, 0.0][..]),
        (mat![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]], &[16.848103, 1.068370, 0.0]),
        (Mat::zeros(3, 3), &[0.0; 3]),
    ] {
        check_from(None, &a, expected, 1e-7);
        let thin = thin_svd(a.as_ref()).unwrap();
        assert_all_near(&thin.s, expected, 1e-6);
        assert_triplets_of(&a, &thin, 1e-14);
    }
}

#[test]
fn clustered_and_evenly_spaced_values() {
    check_spectrum((300, 200), &with_ramp([5.0, 5.0, 5.0, 5.0, 2.0, 2.0], 194), 6);
    check_spectrum((300, 200), &with_ramp([], 200), 6);
}

#[test]
fn zeros_past_the_rank() {
    check_spectrum((300, 200), &[3.0, 2.0, 1.0], 6);
    check_spectrum((300, 200), &[], 6);
    check_spectrum((400, 300), &[1.0], 30);
}

#[test]
fn zeros_past_the_rank_without_rounding_noise() {
    let diagonal = Mat::from_fn(300, 200, |i, j| f64::from(i == j && i < 2));
    check_from(None, &diagonal, &[1.0, 1.0, 0.0, 0.0], 1e-14);
    check_from(None, &Mat::ones(400, 225), &[300.0, 0.0, 0.0], 1e-14);
}

#[test]
fn more_copies_of_a_value_than_a_block_has_columns() {
    for count in [8, 9, 20, 25] {
        check_spectrum((400, 300), &with_ramp(repeat_n(3.0, 20), 280), count);
    }
    let buried = [9.0, 7.0].into_iter().chain(repeat_n(1.01, 20));
    check_spectrum((400, 300), &with_ramp(buried, 270), 24);
}

#[test]
fn graded_values_down_to_rounding_level() {
    for count in [8, 15, 29] {
        let value = |i| 1e-14f64.powf(i as f64 / (count - 1) as f64);
        check_spectrum((400, 300), &(0..count).map(value).collect::<Vec<_>>(), count);
    }
}

#[test]
fn small_values_with_a_slow_decay_under_a_large_one() {
    for top in [1e3, 1e6] {
        check_spectrum((300, 200), &with_ramp([top], 199), 5);
    }
}

#[test]
fn extreme_scales() {
    for scale in [1e-200, 1e200] {
        for values in [with_ramp([5.0, 2.0, 2.0], 100), vec![1.0, 1e-7]] {
            check_spectrum((300, 200), &values.iter().map(|s| s * scale).collect::<Vec<_>>(), 4);
        }
    }
}

#[test]
fn a_warm_start_on_lesser_triplets_does_not_hide_a_clearly_larger_one() {
    for top in [3.0, 1.3] {
        let truth = triplets(400, 300, &with_ramp([top], 299));
        let (u, v) = (truth.u.subcols(1, 6).to_owned(), truth.v.subcols(1, 6).to_owned());
        let start = Svd { u, s: truth.s[1..7].to_vec(), v };
        for count in [1, 3] {
            check_from(Some(&start), &assemble(&truth), &truth.s[..count], 1e-14);
        }
    }
}

#[test]
fn a_good_warm_start_saves_steps() {
    let truth = triplets(200, 300, &with_ramp([], 200));
    let (a, near) = (assemble(&truth), truth.truncated(4));
    let steps = |start| {
        let options = SvdOptions { start, ..SvdOptions::default() };
        let mut search = PartialSvd::new(&a, 4, &options).unwrap();
        (1..1000).find(|_| search.step().unwrap() <= options.tolerance).unwrap()
    };
    assert!(steps(Some(&near)) < steps(None));
}

#[test]
fn finishing_early_gives_lower_bounds() {
    let truth = triplets(300, 200, &with_ramp([], 200));
    let a = assemble(&truth);
    let svd = PartialSvd::new(&a, 5, &SvdOptions::default()).unwrap().finish().unwrap();
    assert_orthonormal(svd.u.as_ref());
    assert_eq!(svd.s.len(), 5);
    assert!(svd.s.iter().zip(&truth.s).all(|(found, exact)| (0.5..=*exact).contains(found)));
}

#[test]
fn bad_input_is_refused() {
    let refusal = |a: &Mat<f64>, count| partial_svd(a, count, &SvdOptions::default()).unwrap_err();
    for size in [5, 200] {
        for bad in [f64::NAN, f64::INFINITY] {
            let mut a = ring(size);
            a[(3, 1)] = bad;
            assert_eq!(refusal(&a, 2), Error::NotFinite);
        }
    }
    for rank in [0, 4] {
        assert_eq!(refusal(&Mat::ones(3, 5), rank), Error::Rank { rank, most: 3 });
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_staircase_of_values(
        (rows, cols, count) in (60..260usize, 60..260usize, 1..30usize),
        stairs in prop::collection::vec((1..14usize, prop_oneof![0.0..0.1, 0.0..6.0]), 1..8),
    ) {
        let (mut values, mut level) = (Vec::new(), 1.0);
        for (copies, digits_lost) in stairs {
            values.extend(repeat_n(level, copies));
            level *= 0.1f64.powf(digits_lost);
        }
        values.resize(rows.min(cols), 0.0);
        check_from(None, &assemble(&triplets(rows, cols, &values)), &values[..count], 1e-10);
    }
}

#[test]
fn the_normal_product_alone_gives_the_leading_right_vectors() {
    // The narrow matrix is decomposed whole, and the other by Lanczos steps.
    for (rows, cols) in [(200, 20), (150, 300)] {
        let a = gaussian(rows, cols, &mut stream(1, 0));
        let normal = |x: &Panel| Ok::<_, Error>(a.apply_normal(x));
        let found = leading_right((cols, rows * cols), 12, &SvdOptions::default(), normal).unwrap();
        let expected = thin_svd(a.as_ref()).unwrap();
        for k in 0..12 {
            assert!((found.s[k] / expected.s[k] - 1.0).abs() < 1e-12);
            assert!(((found.v.col(k).transpose() * expected.v.col(k)).abs() - 1.0).abs() < 1e-10);
        }
    }
}

/// Evenly spaced values take hundreds of steps to tell apart.
#[test]
fn a_tight_bound_on_the_norm_ends_however_long_it_takes() {
    let side = 400;
    let a = Mat::from_fn(side, side, |i, j| f64::from(i == j) * (1 + i) as f64 / side as f64);
    let bound = lr_linalg::spectral_norm_bound(&a, &|_| 1e-13, 0).unwrap();
    assert!((1.0..1.0 + 1e-12).contains(&bound), "{bound}");
}
