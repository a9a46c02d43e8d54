use lr_core::Factored;
use lr_core::faer::Mat;
use lr_linalg::stream;
use proptest::prelude::*;

use crate::support::*;

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn svd_matches_the_dense_one(
        shape in (1..40usize, 1..40usize),
        width in 0..14usize,
        redundant: bool,
        seed: u64,
    ) {
        let x = random_factored(shape, width, &mut stream(seed, 0));
        let x = if redundant { x.combined(0.25, 0.75, &x) } else { x };
        let (svd, a) = (x.svd().unwrap(), dense(&x));
        prop_assert_eq!(svd.s.len(), width.min(shape.0).min(shape.1));
        for (found, expected) in svd.s.iter().zip(a.singular_values().unwrap()) {
            assert_close(*found, expected, 1e-11);
        }
        let identity = Mat::identity(svd.s.len(), svd.s.len());
        for q in [&svd.u, &svd.v] {
            assert_near((q.transpose() * q).as_ref(), identity.as_ref(), 1e-12);
        }
        let balanced = Factored::from_svd(&svd);
        assert_near(balanced.to_dense().as_ref(), a.as_ref(), 1e-11);
        assert_close(balanced.penalty(), svd.s.iter().sum(), 1e-10);
        assert_close(balanced.dot(&x), a.squared_norm_l2(), 1e-9);
    }

    #[test]
    fn the_leading_components_are_those_of_the_svd(
        shape in (1..40usize, 1..40usize),
        width in 1..10usize,
        count in 1..12usize,
        seed: u64,
    ) {
        // Columns of very different sizes, which cancel between the two factors.
        let mut x = random_factored(shape, width, &mut stream(seed, 0));
        let expected = Factored::from_svd(&x.svd().unwrap().truncated(count));
        let sizes: Vec<f64> = (0..width).map(|a| 10f64.powi(a as i32)).collect();
        x.u.scale_columns(&sizes);
        x.v.scale_columns(&sizes.iter().map(|size| 1.0 / size).collect::<Vec<_>>());
        prop_assert!(x.leading(count).unwrap().distance(&expected) < 1e-6 * expected.norm());
    }

    #[test]
    fn distance_is_accurate_between_near_equal_matrices(
        shape in (1..120usize, 1..120usize),
        width in 1..30usize,
        digits in 0..16,
        seed: u64,
    ) {
        let rng = &mut stream(seed, 0);
        let (x, nudge) = (random_factored(shape, width, rng), random_factored(shape, width, rng));
        let mut near = x.clone();
        near.u.combine(1.0, 0.1f64.powi(digits), &nudge.u);
        near.v.combine(1.0, 0.1f64.powi(digits), &nudge.v);
        let expected = (dense(&x) - dense(&near)).norm_l2();
        assert_close(x.distance(&near), expected, 1e-14 * (x.norm() + expected));
    }
}

#[test]
fn svd_follows_extreme_scales() {
    let x = random_factored((30, 20), 3, &mut stream(1, 0));
    for scale in [1e-200, 1e200] {
        let mut scaled = x.clone();
        scaled.u.scale(scale);
        assert_close(scaled.svd().unwrap().s[2] / scale, x.svd().unwrap().s[2], 1e-12);
        assert_close(scaled.norm() / scale, x.norm(), 1e-12);
    }
}

#[test]
fn factors_that_are_not_finite_have_no_svd() {
    let mut x = random_factored((30, 20), 3, &mut stream(2, 0));
    x.u.row_mut(4)[1] = f64::NAN;
    assert_eq!(x.svd().unwrap_err(), lr_linalg::Error::NotFinite.into());
}
