//! Dense operators and robust losses against their definitions.

use lr_core::{Absolute, Cauchy, Error, Factored, Itemized, Operator, RobustLoss, Sensing};
use lr_linalg::{Panel, gaussian, normal, stream, vector};

fn draws(count: usize, seed: u64) -> Vec<f64> {
    let rng = &mut stream(seed, 0);
    (0..count).map(|_| normal(rng)).collect()
}

fn factors(rows: usize, cols: usize) -> Factored {
    let [u, v] = [(rows, 1), (cols, 2)].map(|(side, k)| gaussian(side, 3, &mut stream(9, k)));
    Factored::new(u.as_ref(), v.as_ref())
}

fn measured(operator: &dyn Operator, u: &Panel, v: &Panel) -> Vec<f64> {
    let mut out = vec![0.0; operator.count()];
    operator.measure(u, v, &mut out);
    out
}

#[test]
fn a_measurement_is_an_inner_product() {
    let (operator, x) = (Sensing::new((4, 5), draws(60, 0)).unwrap(), factors(4, 5));
    for (k, y) in measured(&operator, &x.u, &x.v).into_iter().enumerate() {
        let direct: f64 = (0..20).map(|c| operator.stacked()[(k, c)] * x.at(c / 5, c % 5)).sum();
        assert!((y - direct).abs() < 1e-12);
        assert_eq!(operator.patch(k).values[(2, 3)], operator.values()[20 * k + 13]);
    }
}

#[test]
fn adjoints_match_in_one_pass_or_two() {
    // Enough rows for the sum to be split.
    let (count, x) = (403, factors(30, 30));
    let full = Sensing::new((30, 30), draws(900 * count, 0)).unwrap();
    let (half, z) = (full.symmetric().unwrap(), draws(count, 1));
    for operator in [&full as &dyn Operator, &half] {
        let (y, image) = (measured(operator, &x.u, &x.v), operator.adjoint(&z).apply(&x.v));
        assert!((vector::dot(&y, &z) - image.dot(&x.u)).abs() < 1e-8);
        let (mut again, scratch) = (vec![0.0; count], &mut Vec::new());
        let fused = operator.measure_and_adjoint((&x.u, &x.v), &|i, _| z[i], &mut again, scratch);
        assert!((fused.apply(&x.v).as_ref() - image.as_ref()).norm_max() < 1e-9);
        assert!(again.iter().zip(&y).all(|(a, b)| (a - b).abs() < 1e-10));
    }
    let pairs = measured(&full, &x.u, &x.u).into_iter().zip(measured(&half, &x.u, &x.u));
    assert!(pairs.into_iter().all(|(a, b)| (a - b).abs() < 1e-10));
}

#[test]
fn bad_matrices_are_refused() {
    assert!(matches!(Sensing::new((2, 2), vec![0.0; 7]), Err(Error::Count { .. })));
    let refusal = Sensing::new((1, 2), vec![0.0, 0.0, 0.0, f64::NAN]).unwrap_err();
    assert!(refusal.to_string().starts_with("row 1, column 2 of measurement matrix 2"));
    assert!(Sensing::new((1, 2), vec![0.0; 2]).unwrap().symmetric().is_err());
}

#[test]
fn robust_slopes_are_derivatives_and_cauchy_weights_majorise() {
    let cauchy = Cauchy { scale: 0.7 };
    for (e, t) in draws(50, 2).into_iter().zip(draws(50, 3)) {
        for loss in [&cauchy as &dyn RobustLoss, &Absolute] {
            let quotient = (loss.value(e + 1e-6) - loss.value(e - 1e-6)) / 2e-6;
            assert!((quotient - loss.slope(e)).abs() < 1e-8);
        }
        assert!(cauchy.value(t) <= cauchy.value(e) + 0.5 * cauchy.weight(e) * (t * t - e * e));
    }
}
