//! Weighted fits against a dense reference that counts a cell once per unit of weight.

use lr_convex::ProximalGradient;
use lr_core::faer::{Mat, MatRef};
use lr_core::{Entries, Error, Factored, certify};
use lr_nonconvex::RankGrowth;
use lr_sim::Completion;

use crate::{answers, converge};

const HEAVIEST: usize = 4;

fn copies(row: usize, col: usize) -> usize {
    1 + (7 * row + col * col) % HEAVIEST
}

fn weighted(rows: usize, cols: usize) -> Entries {
    let recipe = Completion::new(rows, cols, 2, 200).gaussian_factors().noise(0.1);
    let entries = recipe.draw().unwrap().entries;
    let weights = entries.iter().map(|(i, j, _)| copies(i, j) as f64).collect();
    entries.with_weights(weights).unwrap()
}

/// Every cell, once per unit of weight.
fn repeated(entries: &Entries) -> impl Iterator<Item = (usize, usize, f64)> {
    entries.iter().flat_map(|cell| std::iter::repeat_n(cell, copies(cell.0, cell.1)))
}

fn misfit(entries: &Entries, x: MatRef<'_, f64>) -> f64 {
    repeated(entries).map(|(i, j, value)| (x[(i, j)] - value).powi(2)).sum()
}

fn objective(entries: &Entries, x: MatRef<'_, f64>, lambda: f64) -> f64 {
    0.5 * misfit(entries, x) + lambda * x.singular_values().unwrap().iter().sum::<f64>()
}

/// Dense proximal gradient steps.
fn reference(entries: &Entries, lambda: f64) -> Mat<f64> {
    let (mut x, step) = (Mat::zeros(entries.shape().0, entries.shape().1), 1.0 / HEAVIEST as f64);
    for _ in 0..2000 {
        let mut moved = x.clone();
        repeated(entries).for_each(|(i, j, value)| moved[(i, j)] += step * (value - x[(i, j)]));
        let svd = moved.thin_svd().unwrap();
        let sizes = svd.S().column_vector().map(|s: &f64| (s - step * lambda).max(0.0));
        x = svd.U() * sizes.as_diagonal() * svd.V().transpose();
    }
    x
}

#[test]
fn whole_weights_count_as_repeated_cells() {
    for entries in [weighted(20, 15), weighted(15, 20)] {
        let lambda = 3.0;
        let best = reference(&entries, lambda);
        let mut growth = RankGrowth::new(&entries, None, lambda, 0).unwrap();
        let mut proximal = ProximalGradient::accelerated(entries.problem(), lambda).unwrap();
        converge(&mut growth);
        converge(&mut proximal);
        let least = objective(&entries, best.as_ref(), lambda);
        for x in [growth.estimate(), proximal.estimate()] {
            assert!(
                (objective(&entries, x.to_dense().as_ref(), lambda) / least - 1.0).abs() < 1e-4
            );
        }
        let summed = misfit(&entries, growth.estimate().to_dense().as_ref());
        assert!((growth.misfit() / summed - 1.0).abs() < 1e-6);
        for x in answers(&entries, growth.estimate().width(), lambda) {
            assert!((x.to_dense() - &best).norm_l2() < 1e-5 * best.norm_l2());
        }
    }
}

#[test]
fn the_weighted_gap_bounds_the_distance_from_the_minimum() {
    let (entries, lambda) = (weighted(20, 15), 3.0);
    let best = reference(&entries, lambda);
    let least = objective(&entries, best.as_ref(), lambda);
    for shrink in [0.0, 0.5, 0.99, 1.0, 1.1] {
        let x = Factored::new((shrink * &best).as_ref(), Mat::identity(15, 15).as_ref());
        let proof = certify(&entries.problem(), &x.svd().unwrap(), lambda, 1e-8, 0).unwrap();
        let reached = objective(&entries, x.to_dense().as_ref(), lambda);
        assert!((proof.objective / reached - 1.0).abs() < 1e-10);
        assert!(proof.gap >= 1.0 - least / reached - 1e-12);
        assert!(shrink != 1.0 || proof.gap < 1e-6);
    }
}

#[test]
fn weights_follow_their_cells() {
    let flipped = weighted(20, 15).map(|_, _, value| -value).transposed();
    let expected: Vec<f64> = flipped.iter().map(|(j, i, _)| copies(i, j) as f64).collect();
    assert_eq!(flipped.weights(), Some(&expected[..]));
}

#[test]
fn a_bad_weight_is_refused_with_its_cell() {
    let entries = Entries::from_dense(Mat::ones(2, 2).as_ref()).unwrap();
    for weight in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let error = entries.clone().with_weights(vec![1.0, 1.0, weight, 1.0]).unwrap_err();
        assert!(error.to_string().starts_with("row 2, column 1 has the weight"), "{error}");
    }
    assert!(matches!(entries.with_weights(vec![1.0]), Err(Error::Count { .. })));
}
