//! Cross-validation within one Markov chain, which doubles as its burn-in.

use lr_core::{Axis, Entries};
use lr_linalg::{sample_indices, stream, vector};
use lr_nonconvex::Sampler;

use super::budget::Budget;
use super::units::{Units, moments};
use crate::Error;

/// Each fold hides one cell in this many, so that its fit is nearly as good as the final one.
const FOLDS: usize = 20;
/// Folds are added until this many cells have been held out.
const ENOUGH_CELLS: usize = 4000;
const MOST_CELLS: usize = 50_000;

/// A known cell, and what a fit that did not see it made of it.
pub(super) struct HeldCell {
    pub column: usize,
    pub value: f64,
    pub estimate: f64,
    /// The error on the standardised scale, in units of the spread that the fit claimed.
    pub surprise: f64,
}

pub(super) struct Trial {
    pub cells: Vec<HeldCell>,
    /// The held-out error over that of the column means, with the columns standardised.
    pub score: f64,
}

impl Trial {
    /// `entries` are the `data` in `units`. The final run will take `samples` samples.
    pub fn run(
        sampler: &mut Sampler,
        data: &Entries,
        entries: &Entries,
        units: &Units,
        samples: usize,
        seed: u64,
        budget: &mut Budget,
    ) -> Result<Self, Error> {
        let size = (data.len() / FOLDS).clamp(1, MOST_CELLS);
        let folds = ENOUGH_CELLS.div_ceil(size).min(FOLDS).min(data.len());
        let places = sample_indices(data.len(), folds * size, &mut stream(seed, 6));
        let (rows, mut cells) = (data.mask().lines(Axis::Rows), Vec::new());
        for (fold, places) in places.chunks(size).enumerate() {
            let held: Vec<(usize, usize)> =
                places.iter().map(|&place| rows.locate(place)).collect();
            let length = (samples / 4).clamp(10, 20);
            let burn_in = if fold == 0 { 2 * length } else { length / 2 };
            let mut sampling = sampler.sampling(burn_in, length, &held);
            budget.run(&mut sampling)?;
            if budget.is_spent() {
                break;
            }
            let posterior = sampling.posterior();
            for ((&place, (i, j)), estimate) in places.iter().zip(held).zip(posterior.held) {
                let surprise =
                    (entries.values()[place] - estimate).abs() / posterior.variance.at(i, j).sqrt();
                cells.push(HeldCell {
                    column: j,
                    value: data.values()[place],
                    estimate: units.restore(j, estimate),
                    surprise,
                });
            }
        }
        let (means, spreads) = moments(data);
        let norm = |guess: &dyn Fn(&HeldCell) -> f64| {
            let varied = cells.iter().filter(|cell| spreads[cell.column] > 0.0);
            vector::rms(
                &varied
                    .map(|cell| (guess(cell) - cell.value) / spreads[cell.column])
                    .collect::<Vec<_>>(),
            )
        };
        let score = norm(&|cell| cell.estimate) / norm(&|cell| means[cell.column]);
        Ok(Self { cells, score })
    }

    /// The root mean square error, where a cell of column `j` counts `weights[j]` times.
    pub fn rmse(&self, weights: &[f64]) -> Option<f64> {
        let mean_weight = self.cells.iter().map(|cell| weights[cell.column]).sum::<f64>()
            / self.cells.len() as f64;
        let error = |cell: &HeldCell| {
            (cell.estimate - cell.value) * (weights[cell.column] / mean_weight).sqrt()
        };
        (mean_weight > 0.0).then(|| vector::rms(&self.cells.iter().map(error).collect::<Vec<_>>()))
    }
}
