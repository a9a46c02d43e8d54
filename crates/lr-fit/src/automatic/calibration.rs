//! A check of the sampler's probabilities against held-out labels, and the correction that follows.

use lr_linalg::vector::mean;
use lr_nonconvex::BinaryLink;

/// The prior standard deviations of the correction's stretch, and of its shift in units of the
/// noise. The sampler is about right, so a few held-out cells must not move it far.
const LEEWAY: [f64; 2] = [0.2, 0.2];
/// Held-out cells that show no signal flatten the scores, but never turn them over.
const LEAST_SLOPE: f64 = 0.05;
/// Newton's method needs about four steps from so near a start, and stops at one this small.
const NEWTON_STEPS: (usize, f64) = (12, 1e-3);
/// Where no correction is needed, its χ² is below this 19 times in 20. Such a one is dropped, and a
/// larger one is shrunk (James and Stein 1961), since the sampler has seen far more labels.
const CHANCE: f64 = 6.0;

/// `score ↦ slope·score + shift` (Platt 1999).
pub(super) struct Correction {
    pub slope: f64,
    pub shift: f64,
}

impl Correction {
    /// The one for scores with no sampling error, from held-out `scores` and the same `shaken` by
    /// twice the variance of theirs. It extrapolates from the two (Cook and Stefanski 1994).
    pub fn fit(scores: &[f64], shaken: &[f64], labels: &[f64], link: BinaryLink) -> Self {
        let pivot = mean(scores);
        let ((once, h), (twice, _)) = rayon::join(
            || likeliest(scores, pivot, labels, link),
            || likeliest(shaken, pivot, labels, link),
        );
        let [stretch, lift] = [0, 1].map(|k| 2.0 * once[k] - twice[k]);
        let evidence = h[0] * stretch * stretch + 2.0 * h[1] * stretch * lift + h[2] * lift * lift;
        let trust = 1.0 - CHANCE / evidence.max(CHANCE);
        let slope = (1.0 + trust * stretch).max(LEAST_SLOPE);
        Self { slope, shift: trust * lift - (slope - 1.0) * pivot }
    }

    pub fn apply(&self, score: f64) -> f64 {
        self.slope * score + self.shift
    }
}

/// The likeliest stretch of `scores` about `pivot` and lift of them, given `labels` of ±1, and the
/// packed precision of that pair.
fn likeliest(scores: &[f64], pivot: f64, labels: &[f64], link: BinaryLink) -> ([f64; 2], [f64; 3]) {
    let (loss, noise) = (link.loss(), link.noise());
    let priors = [LEEWAY[0], LEEWAY[1] * noise].map(|leeway| leeway.powi(-2));
    let (mut stretch, mut lift, mut h) = (0.0, 0.0, [0.0; 3]);
    for _ in 0..NEWTON_STEPS.0 {
        let mut g = [priors[0] * stretch, priors[1] * lift];
        h = [priors[0], 0.0, priors[1]];
        for (&score, &label) in scores.iter().zip(labels) {
            let arm = score - pivot;
            let moved = score + stretch * arm + lift;
            let (slope, bend) = (loss.slope(moved, label), loss.curvature(moved, label));
            g = [g[0] + slope * arm, g[1] + slope];
            h = [h[0] + bend * arm * arm, h[1] + bend * arm, h[2] + bend];
        }
        let determinant = h[0] * h[2] - h[1] * h[1];
        let step = [h[2] * g[0] - h[1] * g[1], h[0] * g[1] - h[1] * g[0]].map(|s| s / determinant);
        // The loss is nearly linear far out, where a whole step would overshoot.
        let damping = (step[0].abs() / LEEWAY[0]).max(step[1].abs() / noise).max(1.0);
        stretch = (stretch - step[0] / damping).max(LEAST_SLOPE - 1.0);
        lift -= step[1] / damping;
        if step[0].hypot(step[1]) < NEWTON_STEPS.1 {
            break;
        }
    }
    ([stretch, lift], h)
}

#[cfg(test)]
mod tests {
    use lr_linalg::{normal, stream};

    use super::*;

    #[test]
    fn overconfident_scores_are_flattened_and_true_ones_are_left_alone() {
        let mut rng = stream(1, 0);
        let truths: Vec<f64> = (0..5000).map(|_| normal(&mut rng)).collect();
        let labels: Vec<f64> = truths.iter().map(|x| (x + normal(&mut rng)).signum()).collect();
        let correction = |factor: f64| {
            let scores: Vec<f64> = truths.iter().map(|truth| factor * truth).collect();
            Correction::fit(&scores, &scores, &labels, BinaryLink::Probit)
        };
        assert_eq!(correction(1.0).apply(2.0), 2.0);
        assert!((correction(1.5).apply(1.5) - 1.0).abs() < 0.08);
    }
}
