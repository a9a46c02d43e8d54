//! A saddle that fits without a penalty can stop at, with a gradient of zero.

use lr_core::{Axis, Entries, Factored};
use lr_linalg::vector::max_abs;

/// A factor this far below the largest counts as zero.
pub(crate) const VANISHED: f64 = 1e-6;

/// Whether `x` leaves a row or column unfitted because the factors of all its cells vanish.
///
/// That is never a minimum: giving those factors a size `ε`, and the line's own `1/ε`, fits the
/// whole line at a cost of order `ε²`.
pub(crate) fn has_stranded_line(entries: &Entries, x: &Factored) -> bool {
    let sides = [(Axis::Rows, &x.u, &x.v), (Axis::Columns, &x.v, &x.u)];
    sides.into_iter().any(|(axis, own, other)| {
        let (lines, values) = (entries.mask().lines(axis), entries.values_along(axis));
        let floor = VANISHED * max_abs(other.padded());
        (0..lines.count()).any(|line| {
            let size = max_abs(&values[lines.cells(line)]);
            let unreached = |&crossing: &u32| {
                let factor = max_abs(other.row(crossing as usize));
                factor < floor && factor * max_abs(own.row(line)) < VANISHED * size
            };
            size > 0.0 && lines.indices()[lines.cells(line)].iter().all(unreached)
        })
    })
}
