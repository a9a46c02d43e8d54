//! The normal equations of one small regression per line.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::moments::{self, Cells};
use crate::simd::{LANES, Lane};
use crate::{Lines, Panel, Systems, vector};

/// Eight lines with more cells than this are halved, so that a few long ones can use every core.
const LONGEST_TASK: usize = 1 << 15;

/// The cells that each of eight systems sums over.
pub(crate) type Batch = [Range<usize>; LANES];

/// For each line `i`, the weighted least-squares problem `Σⱼ wᵢⱼ·(x·design[j] − yᵢⱼ)²` over the
/// cells of that line.
#[derive(Clone, Copy)]
pub struct Regression<'a> {
    /// The pattern.
    pub lines: &'a Lines,
    /// `y`, one per cell.
    pub targets: &'a [f64],
    /// `w`, one per cell, or all 1.
    pub weights: Option<&'a [f64]>,
    /// One row per position in a line.
    pub design: &'a Panel,
}

impl Regression<'_> {
    /// Fills `systems` with `A = Σ w·d·dᵀ` and `b = Σ w·y·d` for up to eight lines.
    pub fn normal_equations(&self, lines: &[usize], systems: &mut Systems) {
        assert!(lines.len() <= LANES && self.design.nrows() == self.lines.span());
        let batch =
            std::array::from_fn(|slot| lines.get(slot).map_or(0..0, |&i| self.lines.cells(i)));
        systems.resize(self.design.ncols());
        systems.scratch.resize(LANES * moments::length(self.design.view().width), Lane::ZERO);
        self.sum(&batch, &mut systems.scratch);
        dispatch!(|isa| moments::interleave(isa, systems));
    }

    /// Sets each eighth of `sums` to the moments of its part of the batch.
    fn sum(&self, batch: &Batch, sums: &mut [Lane]) {
        if batch.iter().map(Range::len).sum::<usize>() > LONGEST_TASK {
            let early = batch.clone().map(|cells| cells.start..cells.start.midpoint(cells.end));
            let late = std::array::from_fn(|slot| early[slot].end..batch[slot].end);
            let mut rest = vec![Lane::ZERO; sums.len()];
            rayon::join(|| self.sum(&early, sums), || self.sum(&late, &mut rest));
            vector::combine(cast_slice_mut(sums), 1.0, 1.0, cast_slice(&rest));
        } else if self.sum_shared(batch, sums).is_none() {
            self.sum_each(self.lines.indices(), batch, sums);
        }
    }

    /// The moments of each range of cells in turn. Cell `c` lies at row `picks[c]` of the design.
    pub(crate) fn sum_each(&self, picks: &[u32], ranges: &[Range<usize>], sums: &mut [Lane]) {
        dispatch!(|isa| by_width!(self.design.view(), |design| {
            for (range, sums) in ranges.iter().zip(sums.chunks_mut(moments::length(design.width))) {
                let cells = Cells {
                    picks: &picks[range.start..],
                    targets: &self.targets[range.clone()],
                    weights: &self.weights.unwrap_or(self.targets)[range.clone()],
                    design,
                    size: self.design.ncols(),
                };
                match self.weights {
                    Some(_) => moments::write::<_, true>(isa, cells, sums),
                    None => moments::write::<_, false>(isa, cells, sums),
                }
            }
        }));
    }
}
