//! Labels as the signs of noisy scores (Albert and Chib 1993).
//!
//! Given those scores, and the precision of each one's noise, the factors have the Gaussian law
//! that they have for measured values.

use lr_core::{Logistic, Loss, Probit};
use lr_linalg::{Lines, Panel, Rng, normal, stream};
use rand::RngExt;
use rand_distr::Exp1;
use rayon::prelude::*;

/// The shares and standard deviations of three normal laws whose mixture has the logistic
/// distribution function to within 5e-5 (Monahan and Stefanski 1992).
const LOGISTIC_MIXTURE: [(f64, f64); 3] =
    [(0.585_225, 1.730_742), (0.252_202, 1.101_405), (0.162_573, 2.746_968)];
/// Plain draws of the noise are tried this often: about the cost of the direct method.
const TRIES: usize = 8;

/// How a score becomes the probability of the label 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum BinaryLink {
    /// `1/(1 + exp(−x))`
    Logistic,
    /// `Φ(x)`
    Probit,
}

impl BinaryLink {
    /// The probability of the label 1.
    pub fn probability(self, score: f64) -> f64 {
        match self {
            Self::Logistic => Logistic::probability(score),
            Self::Probit => Probit::probability(score),
        }
    }

    /// Minus the log of the probability of a label ±1.
    pub fn loss(self) -> &'static dyn Loss {
        match self {
            Self::Logistic => &Logistic,
            Self::Probit => &Probit,
        }
    }

    /// The standard deviation of the noise on a score.
    pub fn noise(self) -> f64 {
        self.mixture().iter().map(|(share, spread)| share * spread * spread).sum::<f64>().sqrt()
    }

    fn mixture(self) -> &'static [(f64, f64)] {
        match self {
            Self::Logistic => &LOGISTIC_MIXTURE,
            Self::Probit => &[(1.0, 1.0)],
        }
    }
}

/// The noisy scores of the known cells.
pub(super) struct Latent {
    link: BinaryLink,
    /// In the order of the side that was drawn last.
    pub scores: Vec<f64>,
    pub precisions: Vec<f64>,
}

impl Latent {
    pub fn new(link: BinaryLink, cells: usize) -> Self {
        Self { link, scores: vec![0.0; cells], precisions: vec![0.0; cells] }
    }

    /// Draws each cell's noisy score and its precision, given the labels and both sides' factors.
    pub fn draw(
        &mut self,
        lines: &Lines,
        labels: &[f32],
        own: &mut Panel,
        other: &Panel,
        seed: u64,
    ) {
        let mixture = self.link.mixture();
        let cells = (lines.split_cells(&mut self.scores), lines.split_cells(&mut self.precisions));
        lines.blocks(own).zip(cells).for_each(|(block, (scores, precisions))| {
            let mut rng = stream(seed, block.number as u64);
            lines.sample_block(&block, other, scores);
            let labels = labels[lines.cells_of(&block.lines)].iter().map(|&label| f64::from(label));
            for ((score, precision), label) in scores.iter_mut().zip(precisions).zip(labels) {
                let (margin, spread) = positive_margin(label * *score, mixture, &mut rng);
                (*score, *precision) = (label * margin, 1.0 / (spread * spread));
            }
        });
    }
}

/// `margin` plus noise from the `mixture`, given that the sum is positive, and the standard
/// deviation of the law that the noise came from.
#[inline]
fn positive_margin(margin: f64, mixture: &[(f64, f64)], rng: &mut Rng) -> (f64, f64) {
    for _ in 0..TRIES {
        let spread = pick(mixture, rng.random());
        let noisy = margin + spread * normal(rng);
        if noisy > 0.0 {
            return (noisy, spread);
        }
    }
    let (mut given, mut total) = ([(0.0, 0.0); LOGISTIC_MIXTURE.len()], 0.0);
    for (given, &(share, spread)) in given.iter_mut().zip(mixture) {
        *given = (share * Probit::probability(margin / spread), spread);
        total += given.0;
    }
    let spread = pick(&given[..mixture.len()], total * rng.random::<f64>());
    (margin + spread * normal_above(-margin / spread, rng), spread)
}

/// The standard deviation of the law at `place` along the shares, found without a branch.
#[inline]
fn pick(mixture: &[(f64, f64)], place: f64) -> f64 {
    let passed = |(index, sum): (usize, f64), law: &(f64, f64)| {
        (index + usize::from(place >= sum + law.0), sum + law.0)
    };
    mixture[mixture[..mixture.len() - 1].iter().fold((0, 0.0), passed).0].1
}

/// A standard normal draw above `least`, from exponential proposals (Robert 1995).
fn normal_above(least: f64, rng: &mut Rng) -> f64 {
    let rate = 0.5 * (least + least.hypot(2.0));
    loop {
        let draw = least + rng.sample::<f64, _>(Exp1) / rate;
        if !draw.is_finite() || 2.0 * rng.sample::<f64, _>(Exp1) >= (draw - rate).powi(2) {
            return draw;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINKS: [BinaryLink; 2] = [BinaryLink::Logistic, BinaryLink::Probit];

    #[test]
    fn the_mixture_has_the_law_of_the_link() {
        for (link, step) in LINKS.into_iter().flat_map(|link| (-80..80).map(move |k| (link, k))) {
            let score = f64::from(step) / 8.0;
            let part = |(share, spread): &(f64, f64)| share * Probit::probability(score / spread);
            let mixed: f64 = link.mixture().iter().map(part).sum();
            assert!((mixed - link.probability(score)).abs() < 5e-5);
        }
    }

    /// Fisher's identity: the slope of the loss is the mean slope of the Gaussian one.
    #[test]
    fn the_mean_pull_of_a_draw_is_the_slope_of_the_loss() {
        let (mut rng, draws) = (stream(1, 0), 100_000);
        for (link, margin) in LINKS.into_iter().flat_map(|l| [-4.0, -1.0, 0.0, 2.0].map(|m| (l, m)))
        {
            let mut pull = || {
                let (noisy, spread) = positive_margin(margin, link.mixture(), &mut rng);
                assert!(noisy > 0.0);
                (margin - noisy) / (spread * spread)
            };
            let mean = (0..draws).map(|_| pull()).sum::<f64>() / f64::from(draws);
            assert!((mean - link.loss().slope(margin, 1.0)).abs() < 0.01, "{link:?} at {margin}");
        }
    }
}
