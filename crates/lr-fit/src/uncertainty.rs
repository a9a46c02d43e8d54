//! How far each estimate may be off.

use lr_core::Factored;
use lr_linalg::{normal, stream};

/// Quantiles kept of the held-out errors.
const MOST_QUANTILES: usize = 999;

/// A spread for every cell, on the scale of the factors, calibrated on held-out cells.
#[derive(Clone, Debug)]
pub(crate) struct Uncertainty {
    /// The variance of each cell, in units of `scales[column]²`. One more row and one more column
    /// stand for those of which nothing is known.
    pub variance: Factored,
    /// One per column of `variance`. Kept apart, since their squares could overflow.
    pub scales: Vec<f64>,
    /// Held-out errors over their spreads, unsigned and rising. A new error falls below entry `k`
    /// of `n` with probability `(k + 1) / (n + 1)`.
    pub quantiles: Vec<f64>,
}

impl Uncertainty {
    /// Keeps evenly spaced quantiles of `errors`. With none to go by, errors are taken as normal.
    pub fn new(variance: Factored, scales: Vec<f64>, mut errors: Vec<f64>) -> Self {
        if errors.is_empty() {
            let mut rng = stream(0, 5);
            errors.extend((0..16 * MOST_QUANTILES).map(|_| normal(&mut rng).abs()));
        }
        errors.sort_by(f64::total_cmp);
        let count = errors.len().min(MOST_QUANTILES);
        let quantiles =
            (1..=count).map(|k| errors[k * (errors.len() + 1) / (count + 1) - 1]).collect();
        Self { variance, scales, quantiles }
    }

    /// The standard deviation of a cell. `None` is a row or column of which nothing is known.
    pub fn spread(&self, row: Option<usize>, column: Option<usize>) -> f64 {
        let (rows, cols) = self.variance.shape();
        let column = column.unwrap_or(cols - 1);
        self.scales[column] * self.variance.at(row.unwrap_or(rows - 1), column).max(0.0).sqrt()
    }

    /// How many spreads to either side of an estimate hold the truth with this probability.
    pub fn reach(&self, probability: f64) -> f64 {
        let count = self.quantiles.len();
        let place = probability * (count + 1) as f64;
        let at = |k: usize| k.checked_sub(1).map_or(0.0, |k| self.quantiles[k]);
        if place >= count as f64 {
            // Past the largest error seen, the tail is taken to be exponential.
            return at(count) * (1.0 - probability).ln() / -((count + 1) as f64).ln();
        }
        let below = place as usize;
        at(below) + place.fract() * (at(below + 1) - at(below))
    }
}
