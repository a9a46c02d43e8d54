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
/// One pass changes a line by at most this factor, as Newton's step overshoots where the loss is flat.
const LONGEST_STEP: f64 = 2.0;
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

    /// Scales the lines of the `mean` scores so that their link is near the mean probabilities. Its
    /// last row and column stand for unknown ones.
    pub fn temper(self, mean: &mut Factored) {
        let Self { link, watched, mut scores, sums, samples } = self;
        let each = watched.cells(0).len();
        let place = |cell: usize| [0, cell / each, watched.indices()[cell] as usize];
        scores.par_iter_mut().enumerate().with_min_len(TASK).for_each(|(cell, score)| {
            *score = mean.at(place(cell)[1], place(cell)[2]);
        });
        let mut factors = [1, mean.shape().0, mean.shape().1].map(|count| vec![1.0; count]);
        for (by, terms) in PASSES {
            let cells = scores.par_iter().zip(&sums).with_min_len(TASK);
            let terms: Vec<_> = cells.map(|(&x, sum)| terms(link, x, sum / samples)).collect();
            let mut ratios = vec![(STIFFNESS, STIFFNESS); factors[by].len()];
            for (cell, (above, below)) in terms.into_iter().enumerate() {
                let ratio = &mut ratios[place(cell)[by]];
                *ratio = (ratio.0 + above, ratio.1 + below);
            }
            // One factor for all cells may be far from 1. Those of the lines are held near it.
            let reach = if by == 0 { f64::INFINITY } else { LONGEST_STEP };
            let step = |(above, below): (f64, f64)| (above / below).clamp(1.0 / reach, reach);
            let steps: Vec<f64> = ratios.into_iter().map(step).collect();
            scores.iter_mut().enumerate().for_each(|(cell, x)| *x *= steps[place(cell)[by]]);
            factors[by].iter_mut().zip(steps).for_each(|(factor, step)| *factor *= step);
        }
        mean.u.scale_rows(&factors[1]);
        mean.v.scale_rows(&factors[2]);
        mean.v.scale(factors[0][0]);
    }
}

/// What a cell with this score and mean probability adds above and below the ratio that is a factor.
type Terms = fn(BinaryLink, f64, f64) -> (f64, f64);

/// Each pass finds one factor for all cells (0), for each row (1) or for each column (2). Least squares
/// gets near from any start, but gives a sure cell no say, which Newton's step then does.
const PASSES: [(usize, Terms); 5] =
    [(0, least_squares), (1, least_squares), (2, least_squares), (1, newton), (2, newton)];

/// On the scale of the scores, with the weight `p·(1 − p)`.
fn least_squares(link: BinaryLink, score: f64, chance: f64) -> (f64, f64) {
    let weighted = chance * (1.0 - chance) * score;
    (weighted * link.score(chance), weighted * score)
}

/// On the expected loss of a label that is 1 with this `chance`.
fn newton(link: BinaryLink, score: f64, chance: f64) -> (f64, f64) {
    let loss = link.loss();
    let slope = chance * loss.slope(score, 1.0) + (1.0 - chance) * loss.slope(score, -1.0);
    let bend = chance * loss.curvature(score, 1.0) + (1.0 - chance) * loss.curvature(score, -1.0);
    ((bend * score - slope) * score, bend * score * score)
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
