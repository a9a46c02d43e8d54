//! How many components and samples a sampler gets.

use lr_linalg::LANES;

use super::budget::Budget;
use super::spread::is_cliff;
use crate::pattern::Pattern;
use crate::{Error, Fit, Summary};

/// The error of an average of `n` samples falls as `1/n`, and its cost grows as `n·work`. A weighted
/// sum of the two is least where `n` is a constant over `√work`.
const SAMPLING_EFFORT: f64 = 7e5;
const MOST_SAMPLES: f64 = 400.0;
/// That rule would leave large tables too few. From this many on, the samples fall only as the cube
/// root of what it gives, and never below the second number.
const FEW_SAMPLES: (f64, f64) = (40.0, 16.0);
/// A tiny table takes a sample per cell, and at least this many. Its own doubt dwarfs what more gain.
const TINY_SAMPLES: usize = 160;
/// Components beyond the probe's: usually, and at least.
const SPARE_COMPONENTS: (usize, usize) = (16, 2);
/// A run of the first number of samples is worth a glance with the second, at a small width.
const LONG_RUN: usize = 200;
const GLANCE: usize = 16;
/// The factors' columns that hold the offsets.
const OFFSETS: usize = 2;

/// The sampler's components: well above what least squares could support, as weak ones still
/// help an average, and filling whole SIMD lanes with the offsets.
pub(super) fn width(pattern: &Pattern, supported: usize, most: Option<usize>) -> usize {
    let (rows, cols) = pattern.shape();
    let lanes = (supported + supported / 2 + SPARE_COMPONENTS.0).next_multiple_of(LANES);
    (lanes - OFFSETS).min(rows.min(cols)).min(most.unwrap_or(usize::MAX))
}

/// How wide a sampler is, and how long it runs.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub rank: usize,
    pub samples: usize,
    pub most_folds: usize,
}

impl Effort {
    pub fn full(pattern: &Pattern, rank: usize) -> Self {
        Self { rank, samples: samples(pattern, rank), most_folds: usize::MAX }
    }

    /// A brief run for about `guess` components, if that costs next to nothing beside this one.
    pub fn glance(self, guess: usize) -> Option<Self> {
        let brief = Self { rank: narrow(guess), samples: GLANCE, most_folds: 1 };
        (self.samples >= LONG_RUN && brief.rank < self.rank).then_some(brief)
    }

    /// Where the spectrum of a `fit` made with this effort ends at a cliff, if it had room to spare. So
    /// few samples leave some noise in the fit, which its own rank may count.
    pub fn clear_cut_rank(self, fit: &Fit) -> Option<usize> {
        let Summary { rank, ref spectrum, .. } = fit.summary;
        let found = (1..=rank).rfind(|&count| is_cliff(spectrum, count))?;
        (rank < self.rank && narrow(found) <= self.rank).then_some(found)
    }
}

/// The fewest components, in whole lanes, that leave some to spare beside those `found`.
fn narrow(found: usize) -> usize {
    (found + SPARE_COMPONENTS.1 + OFFSETS).next_multiple_of(LANES) - OFFSETS
}

/// The fit that `sample` makes with `rank` components. If the data seems to have a `clear_cut` rank,
/// it first tries far fewer, and goes on only if that fit has found a use for the spare ones.
pub(super) fn narrow_if_possible(
    rank: usize,
    clear_cut: Option<usize>,
    budget: &mut Budget,
    sample: impl Fn(usize, &mut Budget) -> Result<Fit, Error>,
) -> Result<Fit, Error> {
    let Some(found) = clear_cut.filter(|&found| narrow(found) < rank) else {
        return sample(rank, budget);
    };
    let mut fit = sample(narrow(found), budget)?;
    if fit.summary.rank <= found || budget.is_spent() {
        return Ok(fit);
    }
    // Both were tried on the same held-out cells, so their errors compare closely.
    let wide = sample(rank, budget)?;
    if budget.is_spent() || wide.summary.estimated_rmse < fit.summary.estimated_rmse {
        return Ok(wide);
    }
    fit.summary.trace = wide.summary.trace;
    Ok(fit)
}

/// The samples of measured values.
fn samples(pattern: &Pattern, rank: usize) -> usize {
    let affordable = affordable_samples(pattern, rank) as f64;
    let few = FEW_SAMPLES.0 * (affordable / FEW_SAMPLES.0).cbrt();
    let samples = affordable.max(few.min(FEW_SAMPLES.0)).clamp(FEW_SAMPLES.1, MOST_SAMPLES);
    (samples as usize).min(pattern.cells().max(TINY_SAMPLES))
}

pub(super) fn affordable_samples(pattern: &Pattern, rank: usize) -> usize {
    (SAMPLING_EFFORT / sweep_work(pattern, rank).sqrt()) as usize
}

/// Multiply-adds in one sweep: two Gram matrices per cell, and a Cholesky factor per line.
fn sweep_work(pattern: &Pattern, rank: usize) -> f64 {
    let (size, lines) = ((rank + OFFSETS) as f64, (pattern.shape().0 + pattern.shape().1) as f64);
    size * size * (pattern.cells() as f64 + lines * size / 3.0)
}
