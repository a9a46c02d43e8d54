//! Seeded random streams.

use faer::Mat;
use rand::{RngExt, SeedableRng};

/// The generator behind every random choice. Its output is the same on every platform.
pub type Rng = rand::rngs::Xoshiro256PlusPlus;

/// Stream number `index` of `seed`. Give each parallel task its own.
pub fn stream(seed: u64, index: u64) -> Rng {
    let base: u64 = Rng::seed_from_u64(seed).random();
    Rng::seed_from_u64(base ^ index)
}

/// One draw from N(0, 1).
#[inline]
pub fn normal(rng: &mut Rng) -> f64 {
    rng.sample(rand_distr::StandardNormal)
}

/// A matrix of independent N(0, 1) entries.
pub fn gaussian(rows: usize, cols: usize, rng: &mut Rng) -> Mat<f64> {
    Mat::from_fn(rows, cols, |_, _| normal(rng))
}

/// `count` distinct numbers below `length`, in random order. `count` must not exceed `length`.
pub fn sample_indices(length: usize, count: usize, rng: &mut Rng) -> Vec<usize> {
    rand::seq::index::sample(rng, length, count).into_vec()
}
