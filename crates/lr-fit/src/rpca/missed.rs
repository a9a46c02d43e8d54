//! Cells that were set aside but are ordinary values, which the fit merely misses. The holes hide
//! such cells too, so the error to expect must count them.

use lr_core::{Entries, Factored};

use super::Screen;

/// Outliers take no notice of where a column's values end. They are about as many in the half
/// range on either side as within it, whereas ordinary values spill over by less than this share.
const SPILL: f64 = 0.25;
/// Even noise with no variance, such as Student's with two degrees of freedom, leaves no more of
/// the cells past the threshold than this. More are outliers wherever they lie.
const TAIL: f64 = 0.05;

/// Raises `rmse`, from a trial on the inliers, by the misfits of the ordinary cells set aside.
pub(super) fn with_missed_cells(
    rmse: f64,
    entries: &Entries,
    x: &Factored,
    screen: &Screen,
) -> f64 {
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); entries.shape().1];
    let mut aside = Vec::new();
    for (i, j, value) in entries.iter() {
        let (estimate, (low, high)) = (x.at(i, j), ranges[j]);
        ranges[j] = (low.min(estimate), high.max(estimate));
        let misfit = screen.sparse(j, value, estimate);
        aside.extend((misfit != 0.0).then_some((j, value, misfit)));
    }
    let (mut missed, mut spilled, mut norm) = (0.0, 0.0, 0.0f64);
    for &(j, value, misfit) in &aside {
        let (low, high) = ranges[j];
        let reach = 0.5 * (high - low) + screen.thresholds[j];
        let distance = (value - low.midpoint(high)).abs();
        if distance <= reach {
            (missed, norm) = (missed + 1.0, norm.hypot(misfit));
        } else if distance <= 2.0 * reach {
            spilled += 1.0;
        }
    }
    let inliers = (entries.len() - aside.len()) as f64;
    if spilled >= SPILL * missed || missed > TAIL * inliers {
        return rmse;
    }
    (rmse * inliers.sqrt()).hypot(norm) / (inliers + missed).sqrt()
}
