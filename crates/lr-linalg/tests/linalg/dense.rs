use lr_linalg::faer::{Accum, Mat, Scale, concat, mat};
use lr_linalg::{Error, Panel, gaussian, multiply_into, orthonormalize, stream};
use lr_linalg::{symmetric_eigen, thin_qr, thin_svd};
use proptest::prelude::*;

use crate::support::*;

#[test]
fn products_match_faer_however_they_are_split() {
    let rng = &mut stream(8, 0);
    let whole = [(0, 3, 2), (4, 0, 3), (7, 5, 3), (120, 120, 120)];
    let split = [(2051, 70, 17), (17, 70, 2051), (21, 9001, 13), (13, 9001, 21), (601, 1030, 9)];
    for (rows, inner, cols) in whole.into_iter().chain(split) {
        let (a, b) = (gaussian(rows, inner, rng), gaussian(inner, cols, rng));
        let expected = &a * &b * Scale(-0.5);
        let mut out = Panel::from_fn(rows, cols, |_, _| f64::NAN);
        multiply_into(out.as_mut(), Accum::Replace, -0.5, a.as_ref(), b.as_ref());
        assert_near(out.as_ref(), expected.as_ref(), 1e-11);
        multiply_into(out.as_mut(), Accum::Add, -1.0, a.as_ref(), b.as_ref());
        assert_near(out.as_ref(), (expected * Scale(3.0)).as_ref(), 1e-10);
        assert_zero_padding(&out);
    }
}

/// The result is orthonormal beside `basis`, and together they span every column of `block`.
fn check_orthonormalize(block: &Mat<f64>, basis: &Mat<f64>) {
    let mut q = Panel::from(block.as_ref());
    orthonormalize(&mut q, basis.as_ref(), &mut stream(0, 0));
    assert_zero_padding(&q);
    let all = concat![[basis, q.as_ref()]];
    assert_orthonormal(all.as_ref());
    for column in block.col_iter().map(|column| column.as_mat()) {
        let projected = &all * (all.transpose() * column);
        assert_near(projected.as_ref(), column, 1e-13 * column.norm_l2());
    }
}

#[test]
fn orthonormalize_replaces_columns_with_nothing_new() {
    let rng = &mut stream(9, 0);
    let (basis, fresh) = (orthonormal(50, 6, rng), gaussian(50, 3, rng));
    let (zeros, none) = (Mat::<f64>::zeros(50, 2), Mat::zeros(50, 0));
    let dependent = concat![[zeros, fresh, fresh, basis, &fresh * gaussian(3, 4, rng)]];
    for block in [&zeros, &basis, &dependent, &Mat::ones(50, 44), &Mat::identity(50, 5)] {
        for basis in [&none, &basis, &Mat::identity(50, 6)] {
            check_orthonormalize(block, basis);
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn orthonormalize_keeps_the_span_at_any_condition(
        (width, known, spare) in (1..70usize, 0..10usize, 0..60usize),
        digits in 0..40,
        seed: u64,
    ) {
        let (rows, rng) = (width + known + spare, &mut stream(seed, 0));
        let value = |i| 0.1f64.powf(f64::from(digits) * i as f64 / width as f64);
        let values: Vec<f64> = (0..width).map(value).collect();
        let block = assemble(&triplets(rows, width, &values));
        check_orthonormalize(&block, &orthonormal(rows, known, rng));
    }

    #[test]
    fn decompositions_rebuild_their_matrix(
        (rows, cols, rank) in (1..40usize, 1..40usize, 0..45usize),
        scale in prop::sample::select(vec![1.0, 1e-200, 1e200]),
        seed: u64,
    ) {
        let rng = &mut stream(seed, 0);
        let a = gaussian(rows, rank, rng) * gaussian(rank, cols, rng);
        let qr = thin_qr(a.as_ref());
        assert_orthonormal(qr.q.as_ref());
        assert_near((qr.q * qr.r).as_ref(), a.as_ref(), 1e-12);

        let gram = a.transpose() * &a * Scale(scale);
        let eigen = symmetric_eigen(gram.as_ref()).unwrap();
        assert!(eigen.values.is_sorted_by(|a, b| a >= b));
        let rebuilt = scaled_columns(&eigen.vectors, &eigen.values) * eigen.vectors.transpose();
        assert_near(rebuilt.as_ref(), gram.as_ref(), 1e-13 * eigen.values[0]);

        let a = a * Scale(scale);
        let svd = thin_svd(a.as_ref()).unwrap();
        assert_eq!(svd.s.len(), rows.min(cols));
        assert_triplets_of(&a, &svd, 1e-13);
    }
}

#[test]
fn thin_svd_refuses_values_that_are_not_finite() {
    for bad in [f64::NAN, f64::INFINITY] {
        assert_eq!(thin_svd(mat![[1.0, bad]].as_ref()).unwrap_err(), Error::NotFinite);
    }
}
