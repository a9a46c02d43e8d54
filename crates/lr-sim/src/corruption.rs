//! Sparse gross errors.

use lr_core::Error;
use lr_linalg::{Rng, normal, sample_indices};
use rand::RngExt;

use crate::{require, require_size};

/// The distribution of an outlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outliers {
    /// N(0, size²).
    Gaussian,
    /// Uniform in ±size.
    Uniform,
}

/// Outliers, added to a random share of some values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Corruption {
    /// The share of the values that is struck, from 0 to 1. The count is rounded.
    pub share: f64,
    /// The size of an outlier, in the values' units.
    pub size: f64,
    /// How outliers are distributed.
    pub outliers: Outliers,
}

impl Corruption {
    /// No outliers.
    pub const NONE: Self = Self::gaussian(0.0, 0.0);

    /// Outliers with the standard deviation `size`.
    pub const fn gaussian(share: f64, size: f64) -> Self {
        Self { share, size, outliers: Outliers::Gaussian }
    }

    /// Outliers between `−size` and `size`.
    pub const fn uniform(share: f64, size: f64) -> Self {
        Self { share, size, outliers: Outliers::Uniform }
    }

    /// Adds the outliers to `values`, and returns their places in rising order.
    pub fn apply(&self, values: &mut [f64], rng: &mut Rng) -> Result<Vec<usize>, Error> {
        let share = self.share;
        require((0.0..=1.0).contains(&share), "the share of outliers", "from 0 to 1", share)?;
        require_size("the size of the outliers", self.size)?;
        let count = (share * values.len() as f64).round() as usize;
        let mut struck = sample_indices(values.len(), count, rng);
        struck.sort_unstable();
        for &place in &struck {
            let draw = match self.outliers {
                Outliers::Gaussian => normal(rng),
                Outliers::Uniform => rng.random_range(-1.0..1.0),
            };
            values[place] += self.size * draw;
        }
        Ok(struck)
    }
}
