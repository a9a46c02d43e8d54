use lr_convex::Thresholding;
use lr_core::Factored;
use lr_core::faer::{Mat, Scale};
use lr_linalg::{gaussian, stream, thin_svd};

use crate::{assert_near, dense_threshold};

/// `X` minimises `½‖X − Y‖² + t‖X‖*` exactly when `‖Y − X‖₂ ≤ t` and `⟨Y − X, X⟩ = t‖X‖*`.
#[test]
fn it_is_the_proximal_map_of_the_nuclear_norm() {
    let mut operator = Thresholding::default();
    for (rows, cols, threshold) in
        [(1, 4, 0.5), (9, 6, 0.0), (9, 6, 2.0), (200, 260, 27.0), (30, 30, 99.0)]
    {
        let y = gaussian(rows, cols, &mut stream(1, 0));
        let svd = operator.apply(&y, threshold, 1e-12).unwrap();
        let x = Factored::from_svd(&svd).to_dense();
        let rest = &y - &x;
        assert!(thin_svd(rest.as_ref()).unwrap().s[0] <= threshold + 1e-9);
        let overlap = (rest.transpose() * &x).diagonal().column_vector().sum();
        assert!((overlap - threshold * svd.s.iter().sum::<f64>()).abs() < 1e-7);
    }
}

#[test]
fn a_warm_start_follows_the_rank_up_and_down() {
    let (mut operator, mut rng) = (Thresholding::new(5), stream(2, 0));
    let mut y = gaussian(260, 220, &mut rng);
    for threshold in [29.5, 27.0, 30.0, 28.0] {
        y += gaussian(260, 220, &mut rng) * Scale(0.1);
        let x = Factored::from_svd(&operator.apply(&y, threshold, 1e-12).unwrap());
        assert_near(&x, &dense_threshold(&y, threshold), 1e-8);
    }
}

#[test]
fn bad_input_is_refused() {
    let apply =
        |entry, threshold| Thresholding::default().apply(&Mat::full(3, 3, entry), threshold, 1e-9);
    assert!(apply(1.0, -1.0).is_err());
    assert!(apply(f64::NAN, 1.0).is_err());
}
