//! The averages of one run of the chain.

use lr_core::Factored;
use lr_linalg::{Panel, vector};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::average::Average;
use super::chances::Chances;
use super::link::BinaryLink;
use super::side::Draw;
use super::spread::Spread;

/// Spreads change little from sweep to sweep, so only every so many are measured.
const SWEEPS_PER_SPREAD: usize = 8;
/// Enough held cells to outweigh handing them to another thread.
const HELD_PER_TASK: usize = 2048;

/// The sums so far, for one block of rows.
pub(super) struct Record {
    samples: usize,
    taken: usize,
    /// Each held cell, with the sum of its samples, and that of the earlier half less the later.
    held: Vec<((usize, usize), f64, f64)>,
    average: Option<Average>,
    link: Option<BinaryLink>,
    /// For measured values.
    spread: Option<Spread>,
    /// For labels, if there is an average.
    chances: Option<Chances>,
}

/// What a run found. Both matrices have one more row and one more column than the data, which
/// stand for those of which nothing is known.
#[derive(Serialize, Deserialize)]
pub struct Posterior {
    /// The mean of the matrix, unless cells were held out. For labels, it is the scores whose link
    /// is about the mean probability.
    pub mean: Option<Factored>,
    /// The variance of each cell about the mean, noise included. It is empty for labels.
    pub variance: Factored,
    /// The mean of each held cell, and a value of the size of that mean's sampling error. For
    /// labels, both are probabilities.
    pub held: Vec<(f64, f64)>,
}

impl Record {
    /// To keep the mean too, `mean_of` gives the rows of all blocks, and the factors' width.
    pub fn new(
        (rows, cols): (usize, usize),
        samples: usize,
        held: Vec<(usize, usize)>,
        mean_of: Option<(usize, usize)>,
        link: Option<BinaryLink>,
    ) -> Self {
        let shape = (rows + 1, cols + 1);
        let average =
            mean_of.map(|(all_rows, width)| Average::new(shape, all_rows + 1, width, samples));
        let held = held.into_iter().map(|cell| (cell, 0.0, 0.0)).collect();
        let spread = link.is_none().then(|| Spread::new(shape));
        let chances = mean_of.and(link).map(|link| Chances::new(link, (rows, cols)));
        Self { samples, taken: 0, held, average, link, spread, chances }
    }

    pub fn add(&mut self, sides @ [rows, columns]: [&Draw; 2]) {
        let sign = if 2 * self.taken < self.samples { 1.0 } else { -1.0 };
        self.held.par_iter_mut().with_min_len(HELD_PER_TASK).for_each(|((i, j), sum, contrast)| {
            let score = vector::dot(rows.factor.row(*i), columns.factor.row(*j));
            let sample = self.link.map_or(score, |link| link.probability(score));
            (*sum, *contrast) = (*sum + sample, *contrast + sign * sample);
        });
        self.chances.iter_mut().for_each(|chances| chances.add(&rows.factor, &columns.factor));
        self.average.iter_mut().for_each(|average| average.add(rows, columns));
        if self.taken.is_multiple_of(SWEEPS_PER_SPREAD.min(self.samples / 8 + 1)) {
            self.spread.iter_mut().for_each(|spread| spread.add(sides));
        }
        self.taken += 1;
    }

    pub fn finish(self) -> Posterior {
        let taken = self.taken as f64;
        let held = self.held.iter().map(|held| (held.1 / taken, held.2 / taken)).collect();
        let mut mean = self.average.map(Average::finish);
        if let (Some(chances), Some(mean)) = (self.chances, &mut mean) {
            chances.temper(mean);
        }
        let variance = self.spread.map_or(Factored::zero((0, 0)), |spread| spread.finish());
        Posterior { mean, variance, held }
    }
}

/// The row factors one above another, with the first one's last row at the end.
fn stacked(parts: &[&Panel]) -> Panel {
    let known = parts.iter().map(|u| u.as_ref().subrows(0, u.nrows() - 1));
    let unseen = parts[0].as_ref().subrows(parts[0].nrows() - 1, 1);
    Panel::stacked(&known.chain([unseen]).collect::<Vec<_>>())
}

/// The means of several blocks as one. They share their column factor, unless the rows are few.
fn joined_means(parts: &[&Factored]) -> Factored {
    if parts.iter().all(|part| part.v == parts[0].v) {
        let u = stacked(&parts.iter().map(|part| &part.u).collect::<Vec<_>>());
        return Factored { u, v: parts[0].v.clone() };
    }
    let v = Panel::beside(&parts.iter().map(|part| part.v.as_ref()).collect::<Vec<_>>());
    let mut first = 0;
    let widen = |part: &&Factored| {
        let mut u = Panel::zeros(part.u.nrows(), v.ncols());
        u.as_mut().subcols_mut(first, part.width()).copy_from(part.u.as_ref());
        first += part.width();
        u
    };
    let widened: Vec<Panel> = parts.iter().map(widen).collect();
    Factored { u: stacked(&widened.iter().collect::<Vec<_>>()), v }
}

impl Posterior {
    /// The result for consecutive blocks of rows, from that of each. `held` keeps the blocks' order.
    pub fn joined(parts: &[Self]) -> Self {
        let means: Option<Vec<&Factored>> = parts.iter().map(|part| part.mean.as_ref()).collect();
        let u = stacked(&parts.iter().map(|part| &part.variance.u).collect::<Vec<_>>());
        // Each block has measured the columns' doubt against its own rows.
        let mut v = Panel::zeros(parts[0].variance.v.nrows(), u.ncols());
        for Self { variance, .. } in parts {
            v.combine(1.0, (variance.u.nrows() - 1) as f64 / (u.nrows() - 1) as f64, &variance.v);
        }
        Self {
            mean: means.map(|means| joined_means(&means)),
            variance: Factored { u, v },
            held: parts.iter().flat_map(|part| &part.held).copied().collect(),
        }
    }
}
