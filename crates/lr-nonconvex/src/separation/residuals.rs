//! The sizes of residuals, cell by cell, and what they say about the noise.

use lr_core::Axis;
use lr_linalg::{LANES, Panel, vectorized};

use super::cells::Cells;

/// The inliers of a line stand apart if they are this many times the cells just beyond them.
const GAP: usize = 3;

/// The value that `share` of `sizes` lie below, or 0 if there are none. None may be negative.
pub fn quantile(sizes: &mut [f64], share: f64) -> f64 {
    let Some(last) = sizes.len().checked_sub(1) else { return 0.0 };
    let index = ((sizes.len() as f64 * share) as usize).min(last);
    // Sizes have no sign, so they sort as their bits do.
    let bits: &mut [u64] = bytemuck::cast_slice_mut(sizes);
    f64::from_bits(*bits.select_nth_unstable(index).1)
}

/// The number of `residuals` no larger than `level`.
pub(super) fn count_within(residuals: &[f64], level: f64) -> usize {
    vectorized(
        #[inline(always)]
        || {
            let mut count = 0;
            for residual in residuals {
                count += usize::from(residual.abs() <= level);
            }
            count
        },
    )
}

/// Whether a line's residuals are of two kinds, parted at `level`, rather than merely large.
pub(super) fn has_gap(residuals: &[f64], rank: usize, level: f64) -> bool {
    let inside = count_within(residuals, level);
    let beyond = count_within(residuals, 2.0 * level) - inside;
    inside.saturating_sub(rank) >= (GAP * beyond).max(2)
}

/// Row `i` of `factor`, with its padding.
#[inline(always)]
pub(super) fn padded_row(factor: &Panel, i: usize) -> &[f64] {
    &factor.padded()[i * factor.stride()..][..factor.stride()]
}

/// The product of two padded rows, summed lane by lane so that no term waits for the last.
#[inline(always)]
pub(super) fn row_dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sums = [0.0; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        for k in 0..LANES {
            sums[k] += a[k] * b[k];
        }
    }
    let [a, b, c, d, e, f, g, h] = sums;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// Room for the cells of one line after another.
#[derive(Default)]
pub(super) struct LineReader {
    cells: Vec<(usize, f64)>,
    sizes: Vec<f64>,
}

impl LineReader {
    /// The sizes of about every `stride`-th residual in a line whose padded coefficients are `row`,
    /// where the fit reaches `least_fit`.
    pub fn read(
        &mut self,
        cells: &dyn Cells,
        (axis, line): (Axis, usize),
        stride: usize,
        (row, other): (&[f64], &Panel),
        least_fit: f64,
    ) -> &mut [f64] {
        self.cells.clear();
        cells.gather(axis, line, stride, &mut self.cells);
        self.sizes.resize(self.cells.len(), 0.0);
        let kept = vectorized(
            #[inline(always)]
            || {
                let mut kept = 0;
                for &(position, value) in &self.cells {
                    let fit = row_dot(row, padded_row(other, position));
                    self.sizes[kept] = (value - fit).abs();
                    kept += usize::from(fit.abs() >= least_fit);
                }
                kept
            },
        );
        &mut self.sizes[..kept]
    }

    /// The position and value of each cell that was read last.
    pub fn cells(&self) -> &[(usize, f64)] {
        &self.cells
    }
}
