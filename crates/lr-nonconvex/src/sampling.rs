//! Whether a pattern is of the kind on which least squares has no false minima to speak of.

use lr_core::{Axis, Entries};

use crate::Structure;

/// Cells per degree of freedom that count as plenty.
const PLENTY: usize = 3;
/// So does this share of the table, however high the rank.
const NEARLY_FULL: f64 = 0.9;
/// Lines whose neighbours are counted.
const PROBES: usize = 8;
/// A line with less than this share of the neighbours that chance would give it sits in a band or block.
const CONFINED: f64 = 0.75;

/// Whether there are plenty of cells for this rank, spread as if at random.
pub fn is_well_sampled(entries: &Entries, rank: usize) -> bool {
    let (rows, cols) = entries.shape();
    let freedom = Structure::General.unknowns((rows, cols), rank);
    let plenty = entries.len() >= PLENTY * freedom
        || entries.len() as f64 >= NEARLY_FULL * rows as f64 * cols as f64;
    plenty && !is_structured(entries, if rows < cols { Axis::Rows } else { Axis::Columns })
}

/// Whether lines along `axis` share a crossing line with far fewer others than they would by chance.
fn is_structured(entries: &Entries, axis: Axis) -> bool {
    let (lines, crossing) = (entries.mask().lines(axis), entries.mask().lines(axis.other()));
    let count = lines.count();
    let (mut found, mut expected) = (0, 0.0);
    for line in (0..count).step_by(count.div_ceil(PROBES)) {
        let (mut met, mut unmet, mut missed_by_chance) = (vec![false; count], count, 1.0);
        for others in lines.line(line).iter().map(|&across| crossing.line(across as usize)) {
            for &other in others {
                unmet -= usize::from(!std::mem::replace(&mut met[other as usize], true));
            }
            missed_by_chance *= 1.0 - others.len() as f64 / count as f64;
            if unmet == 0 {
                break;
            }
        }
        found += count - unmet;
        expected += count as f64 * (1.0 - missed_by_chance);
    }
    (found as f64) < CONFINED * expected
}
