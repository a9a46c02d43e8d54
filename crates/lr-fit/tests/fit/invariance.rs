//! The front door takes data of any scale, either way round and in any order.

use lr_fit::faer::Mat;
use lr_fit::{Center, Settings};
use lr_sim::Completion;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{assert_near, estimate, settings, table};

fn noisy(seed: u64) -> Mat<f64> {
    table(Completion::new(24, 18, 2, 320).noise(0.05).seed(seed))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn scale(seed: u64, exponent in -250.0..250f64, center in prop::sample::select(Center::ALL), scale: bool) {
        let (table, factor) = (noisy(seed), 10f64.powf(exponent));
        let plain = Settings { center, scale, ..settings(Some(2), 0.5) };
        // Scaled columns have no units, and then neither has the penalty.
        let scaled = Settings { lambda: Some(if scale { 0.5 } else { 0.5 * factor }), ..plain.clone() };
        assert_near(&(estimate(&(&table * factor), &scaled) / factor), &estimate(&table, &plain), &scaled);
    }

    #[test]
    fn transpose(seed: u64, center in prop::sample::select(&[Center::None, Center::Mean, Center::Both][..])) {
        let (table, settings) = (noisy(seed), Settings { center, ..settings(Some(2), 0.5) });
        let found = estimate(&table.transpose().to_owned(), &settings).transpose().to_owned();
        assert_near(&found, &estimate(&table, &settings), &settings);
    }

    #[test]
    fn permutation(seed: u64, center in prop::sample::select(Center::ALL), scale: bool) {
        let (table, settings) = (noisy(seed), Settings { center, scale, ..settings(Some(2), 0.5) });
        let permute = |x: &Mat<f64>| Mat::from_fn(24, 18, |i, j| x[(7 * i % 24, (5 * j + 3) % 18)]);
        assert_near(&estimate(&permute(&table), &settings), &permute(&estimate(&table, &settings)), &settings);
    }
}
