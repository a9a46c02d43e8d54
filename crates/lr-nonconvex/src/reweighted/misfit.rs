//! What a list of residuals says about a fit: how to weigh it, and how far to trust it.

use lr_core::Cauchy;
use lr_linalg::vector;

/// How the scale `c` of the Cauchy loss follows the residuals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pace {
    /// `c = ∞`: least squares.
    Squared,
    /// `c` drops to the middle residual at once. Fastest, for up to about a third of outliers.
    Brisk,
    /// `c` sinks slowly to half the lower quartile, which finds exact fits among more outliers.
    Patient,
    /// `c` is 2 to 3 standard deviations of the noise, where the loss is about 95% efficient.
    Efficient,
}

impl Pace {
    /// The scale that follows `scale`, which is infinite at the start.
    pub fn next(self, scale: f64, misfit: &Misfit) -> f64 {
        let falling = |rate: f64, target: f64| match scale.is_finite() {
            true => target.clamp(rate * scale, scale),
            false => 3.0 * misfit.quantile(0.5),
        };
        let next = match self {
            Self::Squared => f64::INFINITY,
            Self::Brisk => falling(0.5, misfit.quantile(0.5)),
            Self::Patient => falling(0.9, 0.5 * misfit.quantile(0.25)),
            Self::Efficient => 6.0 * misfit.quantile(0.25 * misfit.spare_inliers()),
        };
        if next > 0.0 { next } else { scale }
    }

    /// The share of the spare measurements that an exact fit must match.
    pub fn quorum(self) -> f64 {
        match self {
            Self::Squared => 1.0,
            Self::Brisk | Self::Efficient => 0.5,
            Self::Patient => 0.25,
        }
    }
}

/// `ρ′(e)/e` for the Cauchy loss `ρ(e) = c²/2·ln(1 + e²/c²)`.
pub(super) fn weight(residual: f64, scale: f64) -> f64 {
    Cauchy { scale }.weight(residual)
}

/// `ρ(e + change) − ρ(e)`, without cancellation.
pub(super) fn rise(residual: f64, change: f64, scale: f64) -> f64 {
    let squares = change * (2.0 * residual + change);
    if scale.is_infinite() {
        return 0.5 * squares;
    }
    let ratio = squares / (scale * scale + residual * residual);
    0.5 * scale * scale * ratio.max(f64::EPSILON - 1.0).ln_1p()
}

/// The residuals of a fit, with the number of unknowns that it spent on them.
#[derive(Clone, Debug)]
pub struct Misfit {
    pub(super) residuals: Vec<f64>,
    pub(super) unknowns: usize,
    /// The root mean square of the fitted values, which outliers do not touch.
    pub(super) signal: f64,
}

/// The sums of `w`, `ρ″` and `ρ′²` over the residuals.
pub(super) struct Moments {
    pub weight: f64,
    pub curvature: f64,
    pub squared_slope: f64,
}

impl Misfit {
    /// The misfit of `measured = 𝒜(X)` against `data`.
    pub fn new(measured: &[f64], data: &[f64], unknowns: usize) -> Self {
        let residuals = measured.iter().zip(data).map(|(x, y)| x - y).collect();
        Self { residuals, unknowns, signal: vector::rms(measured) }
    }

    /// A quantile of `|e|`, past the smallest `unknowns` of them, which any fit can make zero.
    pub(crate) fn quantile(&self, share: f64) -> f64 {
        let count = self.residuals.len();
        let spare = count.saturating_sub(self.unknowns);
        let position = (self.unknowns + (share * spare as f64) as usize).min(count - 1);
        let mut sizes: Vec<f64> = self.residuals.iter().map(|e| e.abs()).collect();
        *sizes.select_nth_unstable_by(position, f64::total_cmp).1
    }

    /// Whether more measurements are matched to `tolerance` than the unknowns account for: a
    /// quarter of the rest, at least.
    pub fn is_exact(&self, tolerance: f64) -> bool {
        self.quantile(Pace::Patient.quorum()) <= tolerance * self.signal
    }

    /// The positions of the residuals that neither noise nor `tolerance` explains.
    pub fn outliers(&self, tolerance: f64) -> Vec<usize> {
        // About four standard deviations. An exact fit's residuals spread less evenly than noise.
        let limit = (12.0 * self.quantile(0.25)).max(100.0 * tolerance * self.signal);
        (0..self.residuals.len()).filter(|&i| self.residuals[i].abs() > limit).collect()
    }

    /// The share of inliers among the measurements that the unknowns leave over.
    fn spare_inliers(&self) -> f64 {
        let spare = self.residuals.len().saturating_sub(self.unknowns).max(1);
        1.0 - self.outliers(0.0).len() as f64 / spare as f64
    }

    pub(super) fn moments(&self, scale: f64) -> Moments {
        let mut sums = Moments { weight: 0.0, curvature: 0.0, squared_slope: 0.0 };
        for &residual in &self.residuals {
            let w = weight(residual, scale);
            sums.weight += w;
            sums.curvature += w * (2.0 * w - 1.0);
            sums.squared_slope += (w * residual).powi(2);
        }
        sums
    }

    /// The relative error of `X` to expect if the residuals are noise, with outliers if `robust`:
    /// `√(d·Σρ′²) / (Σρ″ − d)` for `d` unknowns, over the size of the fitted values.
    pub fn expected_error(&self, robust: bool) -> f64 {
        let pace = if robust { Pace::Efficient } else { Pace::Squared };
        let sums = self.moments(pace.next(f64::INFINITY, self));
        let unknowns = self.unknowns as f64;
        let spare = sums.curvature - unknowns;
        if spare <= 0.0 || self.signal == 0.0 {
            return f64::INFINITY;
        }
        (unknowns * sums.squared_slope).sqrt() / spare / self.signal
    }

    /// Whether an inexact fit says little about `X`: it expects a large error, or has so few
    /// measurements to spare that a wrong matrix would fit as well.
    pub(super) fn explains_little(&self, robust: bool) -> bool {
        const LARGE_ERROR: f64 = 0.25;
        const FEWEST_PER_UNKNOWN: f64 = 1.5;
        let inliers = self.residuals.len() - if robust { self.outliers(0.0).len() } else { 0 };
        self.expected_error(robust) > LARGE_ERROR
            || (inliers as f64) < FEWEST_PER_UNKNOWN * self.unknowns as f64
    }

    /// Whether an inexact fit cannot be trusted: it says little about `X`, or what passes for its
    /// noise may be outliers that it has spread over all the values.
    pub fn is_doubtful(&self, robust: bool) -> bool {
        /// Such outliers leave more error than this, unless they are small beside the signal.
        const SUSPECT_ERROR: f64 = 0.1;
        /// From this many measurements per unknown, the search finds an exact fit among 40% outliers.
        const AMPLE: f64 = 3.5;
        /// The highest decile of Gaussian noise's sizes is 5.2 times their lowest quartile.
        const LONG_TAIL: f64 = 5.5;
        let may_hide_outliers = || {
            let inliers = self.spare_inliers();
            (self.residuals.len() as f64) < AMPLE * self.unknowns as f64
                || self.quantile(0.9 * inliers) > LONG_TAIL * self.quantile(0.25 * inliers)
        };
        self.explains_little(robust)
            || (robust && self.expected_error(true) > SUSPECT_ERROR && may_hide_outliers())
    }

    /// Whether this fit is better than `other`, once its further unknowns are paid for.
    pub(super) fn beats(&self, other: &Self, scale: f64) -> bool {
        // A component chosen to fit pure noise gains two variances per unknown.
        const VARIANCES_PER_UNKNOWN: f64 = 3.0;
        let loss = |fit: &Self| fit.residuals.iter().map(|&e| rise(0.0, e, scale)).sum::<f64>();
        let larger = if self.unknowns > other.unknowns { self } else { other };
        let sums = larger.moments(scale);
        let spare = (sums.weight - larger.unknowns as f64).max(1.0);
        let variance = sums.squared_slope / spare * sums.weight / sums.curvature.max(1.0);
        let further = self.unknowns as f64 - other.unknowns as f64;
        // Such components also leave the larger fit too small a variance: by up to this power of
        // the share of the spare measurements that they leave.
        const SHRINKAGE: i32 = 3;
        let variance = variance * (1.0 + further.abs() / spare).powi(SHRINKAGE);
        2.0 * (loss(other) - loss(self)) > VARIANCES_PER_UNKNOWN * variance * further
    }
}
