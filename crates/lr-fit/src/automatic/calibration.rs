//! From mean scores to scores whose link is a probability that can be taken at its word.

use lr_core::{Factored, Loss};
use lr_linalg::{Panel, vector};
use lr_nonconvex::BinaryLink;

use lr_linalg::vector::mean;

/// The prior standard deviations of the correction's stretch, and of its shift in units of the
/// noise. The sampler is about right, so a few held-out cells must not move it far.
const LEEWAY: [f64; 2] = [0.2, 0.2];
/// Held-out cells that show no signal flatten the scores, but never turn them over.
const LEAST_SLOPE: f64 = 0.05;
/// Newton's method needs about five steps from so near a start.
const NEWTON_STEPS: usize = 12;

/// A factor for each row and each column, whose product is about `noise / spread` for a cell.
///
/// The mean of a link over doubtful scores is the link of their mean, shrunk by that ratio
/// (MacKay 1992). The last row and column of `variance` stand for unknown ones.
pub(super) fn shrinkage(variance: &Factored, noise: f64) -> [Vec<f64>; 2] {
    let centre = |side: &Panel| -> Vec<f64> {
        let known = side.as_ref().subrows(0, side.nrows() - 1);
        known.col_iter().map(|column| column.sum() / known.nrows() as f64).collect()
    };
    let (u, v) = (centre(&variance.u), centre(&variance.v));
    let factors = |side: &Panel, other: &[f64], level: f64| {
        (0..side.nrows()).map(|line| (level / vector::dot(side.row(line), other)).sqrt()).collect()
    };
    [factors(&variance.u, &v, noise * noise), factors(&variance.v, &u, vector::dot(&u, &v))]
}

/// `score ↦ slope·score + shift` (Platt 1999).
pub(super) struct Correction {
    pub slope: f64,
    pub shift: f64,
}

impl Correction {
    /// The one for scores with no sampling error, from held-out `scores` that have errors the size
    /// of `jitters`. It extrapolates from what twice that variance does (Cook and Stefanski 1994).
    pub fn fit(scores: &[f64], jitters: &[f64], labels: &[f64], link: BinaryLink) -> Self {
        let shaken: Vec<f64> = scores.iter().zip(jitters).map(|(a, b)| a + b).collect();
        let [once, twice] = [scores, &shaken]
            .map(|scores| Self::likeliest(scores, labels, link.loss(), link.noise()));
        let slope = (2.0 * once.slope - twice.slope).max(LEAST_SLOPE);
        Self { slope, shift: 2.0 * once.shift - twice.shift }
    }

    /// The likeliest one, given `scores` and their `labels` of ±1.
    fn likeliest(scores: &[f64], labels: &[f64], loss: &dyn Loss, noise: f64) -> Self {
        let pivot = mean(scores);
        let priors = [LEEWAY[0], LEEWAY[1] * noise].map(|leeway| leeway.powi(-2));
        let (mut stretch, mut lift) = (0.0, 0.0);
        for _ in 0..NEWTON_STEPS {
            let (mut g, mut h) =
                ([priors[0] * stretch, priors[1] * lift], [priors[0], 0.0, priors[1]]);
            for (&score, &label) in scores.iter().zip(labels) {
                let arm = score - pivot;
                let moved = score + stretch * arm + lift;
                let (slope, bend) = (loss.slope(moved, label), loss.curvature(moved, label));
                g = [g[0] + slope * arm, g[1] + slope];
                h = [h[0] + bend * arm * arm, h[1] + bend * arm, h[2] + bend];
            }
            let determinant = h[0] * h[2] - h[1] * h[1];
            let step =
                [h[2] * g[0] - h[1] * g[1], h[0] * g[1] - h[1] * g[0]].map(|s| s / determinant);
            // The loss is nearly linear far out, where a whole step would overshoot.
            let damping = (step[0].abs() / LEEWAY[0]).max(step[1].abs() / noise).max(1.0);
            stretch = (stretch - step[0] / damping).max(LEAST_SLOPE - 1.0);
            lift -= step[1] / damping;
        }
        Self { slope: 1.0 + stretch, shift: lift - stretch * pivot }
    }

    pub fn apply(&self, score: f64) -> f64 {
        self.slope * score + self.shift
    }
}
