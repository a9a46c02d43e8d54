//! The distance between factors ignores rotations, and nothing else.

use lr_core::faer::{Mat, mat};
use lr_linalg::{gaussian, stream, thin_qr};
use lr_nonconvex::procrustes_distance;
use proptest::prelude::*;

fn distance(a: &Mat<f64>, b: &Mat<f64>) -> f64 {
    procrustes_distance(a.as_ref(), b.as_ref()).unwrap()
}

proptest! {
    #![proptest_config(crate::cases(32))]

    #[test]
    fn rotation_changes_nothing(seed: u64, rank in 1..7usize, other in 1..7usize) {
        let rng = &mut stream(seed, 0);
        let (a, b) = (gaussian(20, rank, rng), gaussian(20, other, rng));
        let rotated = &a * thin_qr(gaussian(rank, rank, rng).as_ref()).q;
        prop_assert!(distance(&a, &rotated) < 1e-12);
        prop_assert!((distance(&a, &b) - distance(&b, &rotated)).abs() < 1e-12);
        // The minimum is ‖a‖² + ‖b‖² − 2‖bᵀa‖*.
        let overlap: f64 = (b.transpose() * &a).singular_values().unwrap().iter().sum();
        let squared = a.squared_norm_l2() + b.squared_norm_l2() - 2.0 * overlap;
        prop_assert!((distance(&a, &b).powi(2) - squared).abs() < 1e-10);
    }
}

#[test]
fn factors_of_different_heights_are_refused() {
    assert!(procrustes_distance(mat![[1.0], [2.0]].as_ref(), mat![[1.0]].as_ref()).is_err());
}
