//! Cross-validation within one Markov chain, which doubles as its burn-in.

use lr_core::Factored;
use lr_linalg::{sample_indices, stream, vector};
use lr_nonconvex::Sampler;

use super::budget::Budget;
use super::choices::median;
use super::effort::Effort;
use crate::Error;
use crate::store::Data;
use crate::units::Units;

/// Each fold hides one cell in this many, so that its fit is nearly as good as the final one.
const FOLDS: usize = 20;
/// Folds are added until the lower number of cells has been held out, and up to the higher while
/// a few large errors dominate.
const ENOUGH_CELLS: (usize, usize) = (3000, 12_000);
/// The relative standard error of the mean squared error that is good enough.
const PRECISE: f64 = 0.05;
const MOST_CELLS: usize = 50_000;
/// A fold averages a quarter as many samples as the final run, within these bounds.
const FOLD_SAMPLES: (usize, usize) = (10, 20);
/// It takes no more than one sample for this many cells, as a tiny table's error is rough anyway.
const CELLS_PER_SAMPLE: usize = 25;
/// Fewer held-out cells than this give only a rough idea of the error.
const TELLING: usize = 30;
/// Standard errors by which one trial must lead another.
const CLEARLY: f64 = 1.5;

/// A known cell, and what a fit that did not see it made of it.
pub(super) struct HeldCell {
    pub column: usize,
    pub value: f64,
    pub estimate: f64,
    /// The part of the error that comes of a fold's few samples.
    jitter: f64,
    /// The size of the error on the standardised scale.
    miss: f64,
    /// The same in units of the spread that its fold claimed.
    surprise: f64,
    typical_spread: f64,
}

pub(super) struct Trial {
    pub cells: Vec<HeldCell>,
}

/// The median spread along a diagonal that wraps around.
fn typical_spread(variance: &Factored) -> f64 {
    let (rows, cols) = (variance.shape().0 - 1, variance.shape().1 - 1);
    let variances = (0..rows.max(cols)).map(|k| variance.at(k % rows, k % cols));
    median(variances.collect()).map_or(1.0, f64::sqrt)
}

fn is_precise(cells: &[HeldCell]) -> bool {
    let errors: Vec<f64> = cells.iter().map(|cell| cell.estimate - cell.value).collect();
    let size = vector::norm(&errors);
    let shares: Vec<f64> = errors.iter().map(|error| (error / size).powi(2)).collect();
    size == 0.0 || vector::norm(&shares) <= PRECISE
}

/// The places, in row order, of the cells that each fold hides.
pub(super) fn folds(cells: usize, seed: u64) -> Vec<Vec<usize>> {
    let size = (cells / FOLDS).clamp(1, MOST_CELLS);
    let folds = ENOUGH_CELLS.1.div_ceil(size).min(FOLDS).min(cells);
    let places = sample_indices(cells, folds * size, &mut stream(seed, 6));
    places.chunks(size).map(<[usize]>::to_vec).collect()
}

/// The final run's many samples average the folds' jitter away. It is never most of the error.
pub(super) fn without_jitter(error: f64, jitter: f64) -> f64 {
    error * (1.0 - (jitter / error).powi(2)).max(0.5).sqrt()
}

pub(super) fn few_cells_warning(held: usize) -> Option<String> {
    let warning = "so few cells are known that the fills and their estimated error are rough";
    (1..TELLING).contains(&held).then(|| warning.into())
}

impl Trial {
    /// The `sampler` has the `data` in `units`.
    pub fn run(
        sampler: &mut Sampler,
        data: &Data,
        units: &Units,
        Effort { samples, most_folds, .. }: Effort,
        seed: u64,
        budget: &mut Budget,
    ) -> Result<Self, Error> {
        let mut cells = Vec::new();
        for (fold, places) in folds(data.pattern.cells(), seed).iter().enumerate().take(most_folds)
        {
            let known = data.store.cells_at(places)?;
            let held: Vec<(usize, usize)> = known.iter().map(|&(i, j, _)| (i, j)).collect();
            // An even number, so that the halves of a run can be compared.
            let length = (samples / 4).min(data.pattern.cells() / CELLS_PER_SAMPLE);
            let length = length.clamp(FOLD_SAMPLES.0, FOLD_SAMPLES.1).next_multiple_of(2);
            let burn_in = if fold == 0 { 2 * length } else { length / 2 };
            let mut sampling = sampler.sampling(burn_in, length, &held)?;
            budget.run(&mut sampling)?;
            if budget.is_spent() {
                break;
            }
            let posterior = sampling.posterior()?;
            let typical_spread = typical_spread(&posterior.variance);
            for ((i, j, value), (estimate, jitter)) in known.into_iter().zip(posterior.held) {
                let spread = posterior.variance.at(i, j).sqrt();
                let miss = (units.standardize(j, value) - estimate).abs();
                cells.push(HeldCell {
                    column: j,
                    value,
                    estimate: units.restore(j, estimate),
                    jitter: units.restore(j, estimate + jitter) - units.restore(j, estimate),
                    miss,
                    surprise: miss / spread,
                    typical_spread,
                });
            }
            if cells.len() >= ENOUGH_CELLS.0 && is_precise(&cells) {
                break;
            }
        }
        Ok(Self { cells })
    }

    /// The root mean square error on the standardised scale.
    pub fn standard_rmse(&self) -> f64 {
        vector::rms(&self.cells.iter().map(|cell| cell.miss).collect::<Vec<_>>())
    }

    /// The errors in units of the spreads that `variance` claims. The final run claims less than
    /// the folds did, partly because it knows more and partly because the chain has drifted, so
    /// half of that gain is taken on trust.
    pub fn surprises(&self, variance: &Factored) -> Vec<f64> {
        let typical = typical_spread(variance);
        let surprise = |cell: &HeldCell| cell.surprise * (cell.typical_spread / typical).sqrt();
        self.cells.iter().map(surprise).collect()
    }

    /// Whether this trial's errors are clearly smaller than the `other`'s on the same cells, with
    /// the columns standardised: a paired t-test.
    pub fn beats(&self, other: &Self, data: &Data) -> bool {
        let spreads = data.profile.each(|column| column.spread);
        let loss = |cell: &HeldCell| ((cell.estimate - cell.value) / spreads[cell.column]).powi(2);
        let pairs =
            self.cells.iter().zip(&other.cells).filter(|(cell, _)| spreads[cell.column] > 0.0);
        let gains: Vec<f64> = pairs.map(|(own, other)| loss(other) - loss(own)).collect();
        gains.len() >= TELLING && gains.iter().sum::<f64>() > CLEARLY * vector::norm(&gains)
    }

    /// The root mean square error, where a cell of column `j` counts `weights[j]` times.
    pub fn rmse(&self, weights: &[f64]) -> Option<f64> {
        let mean_weight = self.cells.iter().map(|cell| weights[cell.column]).sum::<f64>()
            / self.cells.len() as f64;
        let size = |part: &dyn Fn(&HeldCell) -> f64| {
            let weighted =
                |cell: &HeldCell| part(cell) * (weights[cell.column] / mean_weight).sqrt();
            vector::rms(&self.cells.iter().map(weighted).collect::<Vec<_>>())
        };
        let (error, jitter) = (size(&|cell| cell.estimate - cell.value), size(&|cell| cell.jitter));
        (mean_weight > 0.0).then(|| without_jitter(error, jitter))
    }
}
