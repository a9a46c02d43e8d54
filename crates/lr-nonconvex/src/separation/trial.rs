//! A narrower loss, on trial. Where nearly half the cells are outliers, they can hold the widths
//! up, and the fit then settles as if on noise.

use super::cells::Cells;
use super::crowding::Crowding;
use super::fit::Fit;
use super::scales::Scales;

/// The trial is worth its sweeps if this share of the cells lie far out.
const HEAVY_TAILS: f64 = 0.2;
/// It narrows the loss to this share...
const NARROW: f64 = 0.3;
/// ...and succeeds if the spread falls to this share.
const BREAKTHROUGH: f64 = 0.2;

/// The state to return to.
pub(super) struct Trial {
    fit: Fit,
    scales: Scales,
}

impl Trial {
    /// Narrows the loss, if the residuals call for that.
    pub fn start(cells: &dyn Cells, fit: &Fit, scales: &mut Scales) -> Option<Self> {
        (scales.far_share > HEAVY_TAILS).then(|| {
            let trial = Self { fit: fit.clone(), scales: scales.clone() };
            scales.narrowing = NARROW;
            scales.doubts_median = Crowding::of(cells, &fit.x, scales).is_some();
            trial
        })
    }

    /// Undoes the trial unless it succeeded.
    pub fn judge(self, fit: &mut Fit, scales: &mut Scales) {
        if scales.spread > BREAKTHROUGH * self.scales.spread {
            (*fit, *scales) = (self.fit, self.scales);
        }
    }
}
