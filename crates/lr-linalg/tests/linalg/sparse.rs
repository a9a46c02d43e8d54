use lr_linalg::faer::Mat;
use lr_linalg::{Lines, Rng, stream};
use proptest::prelude::*;
use rayon::prelude::*;

use crate::support::*;

/// Every `(line, position)`, in storage order.
fn cells(lines: &Lines) -> impl Iterator<Item = (usize, usize)> {
    (0..lines.count()).flat_map(|i| lines.line(i).iter().map(move |&j| (i, j as usize)))
}

fn check_products(lines: &Lines, width: usize, rng: &mut Rng) {
    let mut own = random_panel(lines.count(), width, rng);
    let other = random_panel(lines.span(), width, rng);
    let dot = |(i, j)| own.row(i).iter().zip(other.row(j)).map(|(a, b)| a * b).sum();
    let values: Vec<f64> = cells(lines).map(dot).collect();

    let mut sampled = vec![f64::NAN; values.len()];
    lines.sample(&own, &other, &mut sampled);
    assert_all_near(&sampled, &values, 1e-12);

    sampled.fill(f64::NAN);
    let blocks = lines.blocks(&mut own).zip(lines.split_cells(&mut sampled));
    blocks.for_each(|(block, out)| lines.sample_block(&block, &other, out));
    assert_all_near(&sampled, &values, 1e-12);

    let mut dense = Mat::<f64>::zeros(lines.count(), lines.span());
    cells(lines).zip(&values).for_each(|(cell, &value)| dense[cell] = value);
    let transposed = lines.multiply_transposed(&values, &own);
    assert_eq!(transposed.is_some(), lines.has_quick_normal());
    if let Some(image) = transposed {
        assert_near(image.as_ref(), (dense.transpose() * own.as_ref()).as_ref(), 1e-10);
    }
    lines.multiply(&values, &other, &mut own);
    assert_near(own.as_ref(), (dense * other.as_ref()).as_ref(), 1e-11);
    assert_zero_padding(&own);
}

#[test]
fn products_match_plain_loops_at_every_width() {
    let rng = &mut stream(2, 0);
    let lines = pattern((0..700).map(|i| i * 7 % 61), 60, rng);
    assert!(lines.ranges().len() > 1 && lines.has_quick_normal());
    for width in widths().chain([0]) {
        check_products(&lines, width, rng);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn products_match_plain_loops_on_any_pattern(
        lengths in prop::collection::vec(prop_oneof![0..4usize, 0..=30usize], 0..20),
        width in 1..20usize,
        seed: u64,
    ) {
        let rng = &mut stream(seed, 0);
        check_products(&pattern(lengths, 30, rng), width, rng);
    }
}
