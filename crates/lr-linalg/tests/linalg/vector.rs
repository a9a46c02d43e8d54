use lr_linalg::{stream, vector};

use crate::support::{assert_all_near, normals};

#[test]
fn operations_match_plain_loops() {
    let rng = &mut stream(1, 0);
    for length in (0..70).chain([32_768, 32_769, 100_003]) {
        let (a, b) = (normals(length, rng), normals(length, rng));
        let dot: f64 = a.iter().zip(&b).map(|(a, b)| a * b).sum();
        let norm = a.iter().map(|a| a * a).sum::<f64>().sqrt();
        let found = [vector::dot(&a, &b), vector::norm(&a)];
        assert_all_near(&found, &[dot, norm], 1e-14 * length as f64);
        assert_eq!(vector::max_abs(&a), a.iter().fold(0.0, |top, x| x.abs().max(top)));

        let mut mixed = a.clone();
        vector::combine(&mut mixed, 0.5, -3.0, &b);
        vector::scale(&mut mixed, 4.0);
        let expected: Vec<f64> = a.iter().zip(&b).map(|(a, b)| 2.0 * a - 12.0 * b).collect();
        assert_all_near(&mixed, &expected, 1e-13);
    }
}

#[test]
fn max_abs_does_not_hide_nan() {
    assert!(vector::max_abs(&[1.0, -f64::NAN, f64::INFINITY]).is_nan());
}

#[test]
fn binary_scale_is_an_invertible_power_of_two() {
    let sizes = [0.0, 1.0, 0.3, 7.9, 5e-324, f64::MAX];
    let expected = [1.0, 1.0, 0.25, 4.0, f64::MIN_POSITIVE, 2f64.powi(1023)];
    assert_eq!(sizes.map(vector::binary_scale), expected);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_environment_caps_the_instruction_set() {
    let allowed: &[&str] = match std::env::var("LR_SIMD").as_deref() {
        Ok("portable") => &["portable"],
        Ok("avx2") => &["avx2", "portable"],
        _ => &["avx512", "avx2", "portable"],
    };
    assert!(allowed.contains(&lr_linalg::instruction_set()));
}
