//! 1-bit readings of a matrix of scores.

use lr_core::Entries;
use rand::RngExt;

use crate::Instance;

impl Instance {
    /// The known cells as labels: 1 with the `probability` of the cell's value, and otherwise −1.
    pub fn labels(&self, probability: impl Fn(f64) -> f64, seed: u64) -> Entries {
        // The first three streams of a seed draw the instance itself.
        let [_, _, _, mut rng] = crate::streams(seed);
        self.entries
            .map(|_, _, score| if rng.random::<f64>() < probability(score) { 1.0 } else { -1.0 })
    }
}
