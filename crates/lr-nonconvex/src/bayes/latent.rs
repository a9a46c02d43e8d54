//! Labels as the signs of noisy scores (Albert and Chib 1993).
//!
//! Given those scores, and the precision of each one's noise, the factors have the Gaussian law
//! that they have for measured values. That law is far narrower than the posterior where labels are
//! easy to guess, so with fresh noise a chain would creep. Instead, each noisy score moves from its
//! quantile to the opposite one (Neal 1998), which keeps the factors going the way that they went.

use lr_core::{Axis, Logistic, Probit};
use lr_linalg::{Lines, Panel, Regression, Rng, stream, vector, vectorized};
use rand::RngExt;
use rand::distr::Open01;
use rayon::prelude::*;

use super::link::{BinaryLink, Noise};

/// Cells in a parallel task, whose work stays in the cache.
const TASK: usize = 1 << 12;
/// Cells that take each stage of a draw together. Short loops overlap better than one long one.
const STAGE: usize = 128;
/// One quantile in this many is drawn afresh at each sweep. Reflection alone would keep the size of a
/// sure label's noise for ever.
const LIFETIME: usize = 16;

/// The known cells in the order of one side, with that side's factor and the other's.
#[derive(Clone, Copy)]
pub(super) struct Labels<'a> {
    pub axis: Axis,
    pub lines: &'a Lines,
    pub signs: &'a [f32],
    pub own: &'a Panel,
    pub other: &'a Panel,
}

/// The noisy scores of the known cells.
pub(super) struct Latent {
    pub link: BinaryLink,
    /// In the order of the side that was drawn last.
    scores: Vec<f64>,
    precisions: Vec<f64>,
    /// Where each side's next noisy scores will lie in their laws. In the posterior these are
    /// uniform whatever the factors are, so one side's stay valid while the other side moves.
    quantiles: [Vec<f32>; 2],
    rng: Rng,
}

impl Latent {
    pub fn new(link: BinaryLink, cells: usize, rng: Rng) -> Self {
        let quantiles = [vec![0.5; cells], vec![0.5; cells]];
        Self { link, scores: vec![0.0; cells], precisions: vec![0.0; cells], quantiles, rng }
    }

    /// Draws the quantiles afresh. Those of held cells do not stay uniform, so each run starts here.
    pub fn restart(&mut self) {
        for side in &mut self.quantiles {
            let seed = self.rng.random();
            side.par_chunks_mut(TASK).enumerate().for_each(|(task, quantiles)| {
                let mut rng = stream(seed, task as u64);
                quantiles.fill_with(|| rng.sample(Open01));
            });
        }
    }

    /// Sets each cell's noisy score and draws its precision, which is 0 for those that are `held`.
    pub fn draw(&mut self, labels: Labels, held: &[usize]) {
        labels.lines.sample(labels.own, labels.other, &mut self.scores);
        let add_noise = match self.link {
            BinaryLink::Logistic => add_noise::<Logistic>,
            BinaryLink::Probit => add_noise::<Probit>,
        };
        let (quantiles, seed) = (&self.quantiles[labels.side()], self.rng.random());
        let given = labels.signs.par_chunks(TASK).zip(quantiles.par_chunks(TASK)).enumerate();
        let drawn = self.scores.par_chunks_mut(TASK).zip(self.precisions.par_chunks_mut(TASK));
        given.zip(drawn).for_each(|((task, (signs, quantiles)), (scores, precisions))| {
            add_noise(signs, quantiles, scores, precisions, &mut stream(seed, task as u64));
        });
        held.iter().for_each(|&cell| self.precisions[cell] = 0.0);
    }

    /// What the last [`draw`](Self::draw) says about its side.
    pub fn regression<'a>(&'a self, lines: &'a Lines, design: &'a Panel) -> Regression<'a> {
        Regression { lines, targets: &self.scores, weights: Some(&self.precisions), design }
    }

    /// Turns the quantiles over, once the side of the last [`draw`](Self::draw) has its new factor.
    pub fn reflect(&mut self, labels: Labels) {
        // The precisions have served, so their room is free.
        let means = &mut self.precisions;
        labels.lines.sample(labels.own, labels.other, means);
        let reflect = match self.link {
            BinaryLink::Logistic => reflect::<Logistic>,
            BinaryLink::Probit => reflect::<Probit>,
        };
        let given = (labels.signs.par_chunks(TASK), means.par_chunks(TASK));
        let quantiles = self.quantiles[labels.side()].par_chunks_mut(TASK);
        let tasks = quantiles.zip(given).zip(self.scores.par_chunks(TASK)).enumerate();
        let seed = self.rng.random();
        tasks.for_each(|(task, ((quantiles, (signs, means)), noisy))| {
            reflect(signs, means, noisy, quantiles);
            let mut rng = stream(seed, task as u64);
            let renewed = quantiles.iter_mut().skip(rng.random_range(0..LIFETIME));
            renewed.step_by(LIFETIME).for_each(|quantile| *quantile = rng.sample(Open01));
        });
    }

    /// The sum of the squares of the noisy scores.
    pub fn energy(&self) -> f64 {
        vector::dot(&self.scores, &self.scores)
    }
}

impl Labels<'_> {
    fn side(&self) -> usize {
        self.axis.first((0, 1)).0
    }
}

/// Each score times its label, no lower than the law of the noise can reach.
#[inline(always)]
fn margins<N: Noise>(signs: &[f32], scores: &[f64]) -> [f32; STAGE] {
    let mut margins = [0.0; STAGE];
    for ((margin, sign), &score) in margins.iter_mut().zip(signs).zip(scores) {
        *margin = (sign * score as f32).max(-N::REACH);
    }
    margins
}

/// Takes from each margin the noise at its quantile, among the noise that leaves it positive.
fn add_noise<N: Noise>(
    signs: &[f32],
    quantiles: &[f32],
    scores: &mut [f64],
    precisions: &mut [f64],
    rng: &mut Rng,
) {
    let given = signs.chunks(STAGE).zip(quantiles.chunks(STAGE));
    let stages = given.zip(scores.chunks_mut(STAGE).zip(precisions.chunks_mut(STAGE)));
    vectorized(
        #[inline(always)]
        || {
            for ((signs, quantiles), (scores, precisions)) in stages {
                let (margins, mut noises) = (margins::<N>(signs, scores), [0.5; STAGE]);
                for ((chance, quantile), &margin) in noises.iter_mut().zip(quantiles).zip(&margins)
                {
                    *chance = quantile * N::below(margin);
                }
                for noise in &mut noises {
                    *noise = N::quantile(*noise);
                }
                let noisy = margins.iter().zip(&noises).zip(signs);
                for (score, ((margin, noise), sign)) in scores.iter_mut().zip(noisy) {
                    *score = f64::from(sign * (margin - noise));
                }
                N::draw_precisions(&mut noises, rng);
                for (precision, &drawn) in precisions.iter_mut().zip(&noises) {
                    *precision = f64::from(drawn);
                }
            }
        },
    );
}

/// Sets `quantiles` opposite to those that the `noisy` scores have about these `means`.
fn reflect<N: Noise>(signs: &[f32], means: &[f64], noisy: &[f64], quantiles: &mut [f32]) {
    let given = signs.chunks(STAGE).zip(means.chunks(STAGE).zip(noisy.chunks(STAGE)));
    let stages = given.zip(quantiles.chunks_mut(STAGE));
    vectorized(
        #[inline(always)]
        || {
            for ((signs, (means, noisy)), quantiles) in stages {
                let (margins, noisy) = (margins::<N>(signs, means), margins::<N>(signs, noisy));
                for ((quantile, &margin), noisy) in quantiles.iter_mut().zip(&margins).zip(&noisy) {
                    let opposite = 1.0 - N::below(margin - noisy) / N::below(margin);
                    *quantile = opposite.clamp(f32::EPSILON, 1.0 - f32::EPSILON);
                }
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use lr_linalg::normal;

    use super::super::side::OVERSHOOT;
    use super::*;

    /// One score with the prior N(0, 4), and twenty labels of it: quadrature gives its posterior.
    #[test]
    fn a_chain_has_the_mean_and_spread_of_the_posterior() {
        let (cells, sweeps) = (20, 40_000);
        let lines = &Lines::new(vec![0, cells], (0..cells as u32).collect(), cells);
        let other = &Panel::from_fn(cells, 1, |_, _| 1.0);
        let links = [BinaryLink::Logistic, BinaryLink::Probit];
        for (link, ones) in links.into_iter().flat_map(|link| [0, 1, 12].map(|ones| (link, ones))) {
            let signs: &Vec<f32> = &(0..cells).map(|k| if k < ones { 1.0 } else { -1.0 }).collect();
            let (mut latent, mut rng) = (Latent::new(link, cells, stream(1, 0)), stream(1, 1));
            let (mut own, mut draws) = (Panel::zeros(1, 1), Vec::new());
            latent.restart();
            for _ in 0..sweeps {
                latent.draw(Labels { axis: Axis::Rows, lines, signs, own: &own, other }, &[]);
                let precision = 0.25 + latent.precisions.iter().sum::<f64>();
                let mean = vector::dot(&latent.scores, &latent.precisions) / precision;
                let (x, shake) = (&mut own.row_mut(0)[0], (1.0 - OVERSHOOT.powi(2)) / precision);
                *x = mean + OVERSHOOT * (*x - mean) + shake.sqrt() * normal(&mut rng);
                draws.push((*x, 1.0));
                latent.reflect(Labels { axis: Axis::Rows, lines, signs, own: &own, other });
            }
            let loss = |x| signs.iter().map(|&y| link.loss().value(x, y.into())).sum::<f64>();
            let grid = (-1500..1500).map(|k| f64::from(k) / 100.0);
            let exact: Vec<_> = grid.map(|x| (x, (-loss(x) - x * x / 8.0).exp())).collect();
            let [drawn, exact] = [draws, exact].map(|weighted| {
                let sum = |power| weighted.iter().map(|(x, w)| w * x.powi(power)).sum::<f64>();
                (sum(1) / sum(0), (sum(2) / sum(0) - (sum(1) / sum(0)).powi(2)).sqrt())
            });
            let miss = (drawn.0 - exact.0).abs().max((drawn.1 - exact.1).abs());
            assert!(miss < 0.05 * exact.1, "{link:?}, {ones} ones: {drawn:?} for {exact:?}");
        }
    }
}
