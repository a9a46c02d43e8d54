//! One side's share of the noise level.

use lr_linalg::{Lane, stream};
use rand::RngExt;
use rand_distr::Gamma;
use rayon::prelude::*;

use super::LINES_PER_TASK;

/// No cell is taken to be more exact than this share of the data's spread.
const LEAST_NOISE: f64 = 1e-6;

/// The residuals of one line, weighted by everything but the line's own precision.
#[derive(Clone, Copy, Default)]
pub(super) struct Misfit {
    pub cells: f64,
    pub squares: f64,
}

impl Misfit {
    /// That of the line in `slot`, from its [`LINE_SUMS`](super::LINE_SUMS) and `xᵀA·x − 2bᵀx`.
    pub fn of(slot: usize, sums: &[Lane], quadratic: Lane) -> Self {
        let (cells, data) = (sums[0].0[slot], sums[1].0[slot]);
        // The difference is no more exact than its terms.
        Self { cells, squares: (data + quadratic.0[slot]).max(f64::EPSILON * data) }
    }
}

/// Draws each line's precision under a gamma prior that all lines share. The prior's shape follows
/// how far the lines differ beyond chance, so that alike lines are pooled, and others are not.
pub(super) fn draw(precisions: &mut [f64], misfits: &[Misfit], least_shape: f64, seed: u64) {
    let (shape, centre) = prior(precisions, misfits, least_shape);
    let tasks = precisions.par_chunks_mut(LINES_PER_TASK).zip(misfits.par_chunks(LINES_PER_TASK));
    tasks.enumerate().for_each(|(task, (precisions, misfits))| {
        let (mut law, mut rng) = ((f64::NAN, None), stream(seed, task as u64));
        for (precision, misfit) in precisions.iter_mut().zip(misfits) {
            if law.0 != misfit.cells {
                law = (misfit.cells, Gamma::new(shape + 0.5 * misfit.cells, 1.0).ok());
            }
            *precision =
                law.1.map_or(1.0, |law| rng.sample(law)) / (shape / centre + 0.5 * misfit.squares);
        }
    });
}

/// A squared residual of this size is added to every cell.
pub(super) const FLOOR: f64 = LEAST_NOISE * LEAST_NOISE;

/// The prior's shape, by the moments of the lines' log mean squares, and its mean.
fn prior(precisions: &[f64], misfits: &[Misfit], least_shape: f64) -> (f64, f64) {
    let (mut total, mut first, mut second) = (0.0, 0.0, 0.0);
    let stride = misfits.len() / 2048 + 1;
    for misfit in misfits.iter().step_by(stride).filter(|misfit| misfit.cells >= 3.0) {
        // The log of a mean of c squared normals has about this bias and this variance.
        let c = misfit.cells;
        let (bias, chance) =
            (-1.0 / c - 1.0 / (3.0 * c * c), 2.0 / c + 2.0 / (c * c) + 4.0 / (3.0 * c * c * c));
        let (level, weight) = ((misfit.squares / c).ln() - bias, (chance + 0.1).powi(-2));
        (total, first, second) =
            (total + weight, first + weight * level, second + weight * (level * level - chance));
    }
    let variance = if total > 0.0 { second / total - (first / total).powi(2) } else { 0.0 };
    let shape = (0.5 + 1.0 / variance.max(0.005)).max(least_shape);
    let weighted: f64 =
        precisions.iter().zip(misfits).map(|(precision, misfit)| precision * misfit.squares).sum();
    let cells: f64 = misfits.iter().map(|misfit| misfit.cells).sum();
    let mean = precisions.iter().sum::<f64>() / precisions.len() as f64;
    // Moving all precisions together at once saves the many sweeps that it would take one by one.
    (shape, if weighted > 0.0 { mean * cells / weighted } else { mean })
}
