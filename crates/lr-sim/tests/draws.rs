//! What the generators promise about their draws.

use lr_core::{Axis, Entries, Factored};
use lr_sim::{Completion, Pattern};

fn line_counts(entries: &Entries, axis: Axis) -> Vec<usize> {
    let lines = entries.mask().lines(axis);
    (0..lines.count()).map(|i| lines.line(i).len()).collect()
}

#[test]
fn the_truth_has_the_chosen_spectrum() {
    let instance = Completion::new(90, 40, 3, 900).kappa(100.0).draw().unwrap();
    let values = instance.truth.svd().unwrap().s;
    assert_eq!(values.len(), 3);
    for (value, expected) in values.iter().zip([60.0, 6.0, 0.6]) {
        assert!((value - expected).abs() < 1e-11, "{values:?}");
    }
    assert!((instance.error(&Factored::zero((90, 40))) - 1.0).abs() < 1e-14);
}

#[test]
fn gaussian_factors_give_entries_whose_variance_is_the_rank() {
    let truth = Completion::new(900, 400, 4, 9000).gaussian_factors().draw().unwrap().truth;
    assert!((truth.norm() / 600.0 - 2.0).abs() < 0.1);
}

#[test]
fn a_seed_fixes_the_draw_and_noise_changes_only_the_values() {
    let recipe = Completion::new(100, 80, 2, 4000).seed(3);
    let values = |recipe: Completion| recipe.draw().unwrap().entries.values().to_vec();
    assert_eq!(values(recipe), values(recipe));
    assert_ne!(values(recipe), values(recipe.seed(4)));
    let pairs = values(recipe).into_iter().zip(values(recipe.noise(0.5)));
    let variance = pairs.map(|(clean, noisy)| (noisy - clean).powi(2)).sum::<f64>() / 4000.0;
    assert!((variance.sqrt() - 0.5).abs() < 0.02);
}

#[test]
fn every_pattern_keeps_the_count_and_the_floor() {
    let patterns =
        [Pattern::Uniform, Pattern::PowerLaw { exponent: 1.0 }, Pattern::Banded { width: 20 }];
    for pattern in patterns {
        let entries = Completion::new(200, 150, 4, 1200).pattern(pattern).draw().unwrap().entries;
        assert_eq!(entries.len(), 1200);
        for axis in [Axis::Rows, Axis::Columns] {
            assert!(line_counts(&entries, axis).iter().all(|&count| count >= 4));
        }
    }
}

#[test]
fn masks_range_from_full_to_huge_and_sparse() {
    for (side, cells) in [(7, 49), (100_000, 400_000)] {
        assert_eq!(Completion::new(side, side, 2, cells).draw().unwrap().entries.len(), cells);
    }
}

#[test]
fn patterns_have_their_shapes() {
    let draw =
        |pattern| Completion::new(300, 300, 1, 3000).pattern(pattern).draw().unwrap().entries;
    let banded = draw(Pattern::Banded { width: 21 });
    assert!(banded.iter().all(|(i, j, _)| i.abs_diff(j) <= 10 || i.abs_diff(j) >= 290));
    let counts = line_counts(&draw(Pattern::PowerLaw { exponent: 0.8 }), Axis::Columns);
    assert!(counts[..30].iter().sum::<usize>() > 5 * counts[270..].iter().sum::<usize>());
}

#[test]
fn impossible_recipes_are_refused() {
    let good = Completion::new(10, 10, 2, 60);
    for bad in [
        Completion::new(0, 10, 1, 0),
        Completion::new(10, 10, 0, 60),
        Completion::new(10, 10, usize::MAX, 60),
        Completion::new(10, 10, 2, 101),
        good.kappa(0.5),
        good.noise(f64::NAN),
        good.least_per_line(11),
        good.pattern(Pattern::Banded { width: 0 }),
        good.pattern(Pattern::PowerLaw { exponent: 50.0 }),
    ] {
        assert!(bad.draw().is_err(), "{bad:?}");
    }
}
