//! The mean probability of a label, which is nearer to ½ than the link of its mean score.
//!
//! A matrix of mean probabilities has no low rank. But one factor for each row and each column takes
//! the mean scores very near to it, and a few cells in each line are enough to find those.

use lr_core::{Factored, Logistic, Probit};
use lr_linalg::{Lines, Panel, sample_indices, stream, vectorized};
use rayon::prelude::*;

use super::link::{BinaryLink, Noise};

/// The cells that are watched in each line. They are picked at random, since a known cell is less
/// in doubt than a hole.
const WATCHED: usize = 32;
/// Keeps a line's factor at 1 if its watched cells are all near 0, ½ or 1, and so say nothing of it.
/// A cell counts for up to 0.4.
const STIFFNESS: f64 = 0.25;
/// Cells in a parallel task.
const TASK: usize = 1 << 12;

/// Sums of the probabilities of some cells, over samples.
pub(super) struct Chances {
    link: BinaryLink,
    /// By rows.
    watched: Lines,
    scores: Vec<f64>,
    sums: Vec<f64>,
    samples: f64,
}

impl Chances {
    pub fn new(link: BinaryLink, (rows, cols): (usize, usize)) -> Self {
        let (each, mut rng) =
            ((WATCHED * cols).div_ceil(rows).max(WATCHED).min(cols), stream(0, 0));
        let columns = (0..rows).flat_map(|_| sample_indices(cols, each, &mut rng));
        let starts = (0..=rows).map(|row| row * each).collect();
        let watched = Lines::new(starts, columns.map(|j| j as u32).collect(), cols);
        let zeros = vec![0.0; rows * each];
        Self { link, watched, scores: zeros.clone(), sums: zeros, samples: 0.0 }
    }

    pub fn add(&mut self, rows: &Panel, columns: &Panel) {
        self.watched.sample(rows, columns, &mut self.scores);
        let add = match self.link {
            BinaryLink::Logistic => add_chances::<Logistic>,
            BinaryLink::Probit => add_chances::<Probit>,
        };
        let tasks = self.sums.par_chunks_mut(TASK).zip(self.scores.par_chunks(TASK));
        tasks.for_each(|(sums, scores)| add(sums, scores));
        self.samples += 1.0;
    }

    /// Scales the lines of the `mean` scores so that their link is near the mean probabilities, by
    /// least squares with the weights `p·(1 − p)`. Its last row and column stand for unknown ones.
    pub fn temper(self, mean: &mut Factored) {
        let Self { link, watched, mut scores, sums, samples } = self;
        let (rows, cols, each) = (watched.count(), watched.span(), watched.cells(0).len());
        let place = |cell: usize| [0, cell / each, watched.indices()[cell] as usize];
        scores.par_iter_mut().enumerate().with_min_len(TASK).for_each(|(cell, score)| {
            *score = mean.at(place(cell)[1], place(cell)[2]);
        });
        let aim = |sum: &f64| (link.score(sum / samples), sum / samples * (1.0 - sum / samples));
        let aims: Vec<(f64, f64)> = sums.par_iter().with_min_len(TASK).map(aim).collect();
        // One factor for all cells, then one for each row, and then one for each column.
        let [all, by_row, by_column] = [(0, 1), (1, rows + 1), (2, cols + 1)].map(|(by, count)| {
            let mut ratios = vec![(STIFFNESS, STIFFNESS); count];
            for (cell, (score, (aim, weight))) in scores.iter().zip(&aims).enumerate() {
                let ratio = &mut ratios[place(cell)[by]];
                *ratio = (ratio.0 + weight * score * aim, ratio.1 + weight * score * score);
            }
            let factors: Vec<f64> = ratios.iter().map(|ratio| ratio.0 / ratio.1).collect();
            scores.iter_mut().enumerate().for_each(|(cell, x)| *x *= factors[place(cell)[by]]);
            factors
        });
        mean.u.scale_rows(&by_row);
        mean.v.scale_rows(&by_column);
        mean.v.scale(all[0]);
    }
}

fn add_chances<N: Noise>(sums: &mut [f64], scores: &[f64]) {
    vectorized(
        #[inline(always)]
        || {
            for (sum, &score) in sums.iter_mut().zip(scores) {
                *sum += f64::from(N::below(score as f32));
            }
        },
    );
}
