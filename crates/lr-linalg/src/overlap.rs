//! The lines of a dense table hold many of the same positions, whose terms need summing only once.
//!
//! Positions are sorted by which lines of a group hold them. Each kind is summed, and added to its
//! lines. Nothing is subtracted, so no digits are lost. Weights may be a product of one number per
//! line and one per position, or zero.

use std::ops::Range;

use crate::normal::Batch;
use crate::simd::{Isa, LANES, Lane};
use crate::sparse::weighted_sum;
use crate::{Regression, moments};

/// A weight this close to the product, relatively, differs from it only by rounding.
const ROUNDING: f64 = 16.0 * f64::EPSILON;
/// Sorting a cell takes about as long as this many multiply-adds of a lane.
const SORTING_WORK: f64 = 20.0;
/// Adding up a kind takes about as long as this many more cells in it.
const KIND_WORK: f64 = 14.0;

/// Which lines of a batch hold each position, and at what weight.
struct Overlap {
    first: usize,
    /// Bit `slot` is set where that line has a cell of some weight.
    holders: Vec<u8>,
    by_line: [f64; LANES],
    by_position: Vec<f64>,
}

impl Regression<'_> {
    /// Sets each eighth of `sums` to the moments of its part of the batch, if that saves work.
    pub(crate) fn sum_shared(&self, batch: &Batch, sums: &mut [Lane]) -> Option<()> {
        let (indices, length) = (self.lines.indices(), sums.len() / LANES);
        if length as f64 <= SORTING_WORK {
            return None;
        }
        let filled = || batch.iter().filter(|cells| !cells.is_empty());
        let first = filled().map(|cells| indices[cells.start] as usize).min()?;
        let positions = first..filled().map(|cells| indices[cells.end - 1] as usize + 1).max()?;
        let group = best_group(batch.iter().map(Range::len).sum(), positions.len(), length)?;
        let overlap = self.overlap(batch, positions)?;
        sums.fill(Lane::ZERO);
        for (number, sums) in sums.chunks_mut(group * length).enumerate() {
            self.add_group(&overlap, number * group..(number + 1) * group, sums);
        }
        self.write_vectors(batch, sums);
        Some(())
    }

    /// `None` if the weights are no product, or a line is not a rising list of positions.
    fn overlap(&self, batch: &Batch, positions: Range<usize>) -> Option<Overlap> {
        let (first, mut holders) = (positions.start, vec![0; positions.len()]);
        let (mut by_line, mut by_position) = ([1.0; LANES], vec![0.0; positions.len()]);
        for (slot, cells) in batch.iter().enumerate() {
            let picks = &self.lines.indices()[cells.clone()];
            let places = picks.iter().map(|&j| j as usize - first);
            if !picks.iter().zip(picks.iter().skip(1)).fold(true, |rises, (a, b)| rises & (a < b)) {
                return None;
            }
            let Some(weights) = self.weights else {
                places.for_each(|at| holders[at] |= 1 << slot);
                continue;
            };
            let cells = places.zip(&weights[cells.clone()]).filter(|(_, weight)| **weight != 0.0);
            let shared = cells.clone().find(|&(at, _)| holders[at] != 0);
            let scale = shared.map_or(1.0, |(at, weight)| weight / by_position[at]);
            for (at, &weight) in cells {
                let own = std::hint::select_unpredictable(
                    holders[at] == 0,
                    weight * scale.recip(),
                    by_position[at],
                );
                ((scale * own - weight).abs() <= ROUNDING * weight).then_some(())?;
                (holders[at], by_position[at]) = (holders[at] | 1 << slot, own);
            }
            by_line[slot] = scale;
        }
        Some(Overlap { first, holders, by_line, by_position })
    }

    /// Adds `A` to the sums of the lines in `slots`.
    fn add_group(&self, overlap: &Overlap, slots: Range<usize>, sums: &mut [Lane]) {
        let (kinds, count) = (1 << slots.len(), overlap.holders.len());
        let kind_of = |holders: u8| usize::from(holders >> slots.start) & (kinds - 1);
        let mut ends = vec![0; kinds + 1];
        overlap.holders.iter().for_each(|&holders| ends[kind_of(holders) + 1] += 1);
        (1..kinds).for_each(|kind| ends[kind] += ends[kind - 1]);
        let (mut picks, mut weights) = (vec![0; count], vec![0.0; count]);
        for (at, (&holders, &weight)) in
            overlap.holders.iter().zip(&overlap.by_position).enumerate()
        {
            let end = &mut ends[kind_of(holders)];
            (picks[*end], weights[*end]) = ((overlap.first + at) as u32, weight);
            *end += 1;
        }
        // Any targets will do, since `b` is summed apart.
        let sorted =
            Regression { targets: &weights, weights: self.weights.and(Some(&weights)), ..*self };
        let mut part = vec![Lane::ZERO; sums.len() / slots.len()];
        for kind in (1..kinds).filter(|&kind| ends[kind - 1] < ends[kind]) {
            sorted.sum_each(&picks, std::slice::from_ref(&(ends[kind - 1]..ends[kind])), &mut part);
            let lines = sums.chunks_mut(part.len()).zip(&overlap.by_line[slots.clone()]);
            dispatch!(|isa| for (member, (sums, &scale)) in lines.enumerate() {
                if kind >> member & 1 == 1 {
                    for (sum, add) in sums.iter_mut().zip(&part) {
                        *sum = isa.store(isa.fma(isa.splat(scale), isa.load(add), isa.load(sum)));
                    }
                }
            });
        }
    }

    /// Sets `b` in the sums of each line.
    fn write_vectors(&self, batch: &Batch, sums: &mut [Lane]) {
        let design = self.design.view();
        let (mut vector, mut weighted) = (vec![Lane::ZERO; design.width], Vec::new());
        for (cells, sums) in batch.iter().zip(sums.chunks_mut(moments::length(design.width))) {
            let (picks, mut targets) =
                (&self.lines.indices()[cells.clone()], &self.targets[cells.clone()]);
            if let Some(weights) = self.weights {
                weighted.clear();
                weighted.extend(targets.iter().zip(&weights[cells.clone()]).map(|(y, w)| w * y));
                targets = &weighted;
            }
            dispatch!(|isa| weighted_sum(isa, picks, targets, design, &mut vector));
            moments::vector_lanes(sums, design.width).zip(&vector).for_each(|(sum, b)| *sum = *b);
        }
    }
}

/// The size of group that saves most on `cells` that lie at random in eight lines, if any does.
/// Each cell takes `length` multiply-adds.
fn best_group(cells: usize, positions: usize, length: usize) -> Option<usize> {
    let (cells, positions) = (cells as f64, positions as f64);
    let (known, budget) =
        (cells / (LANES as f64 * positions), cells * (1.0 - SORTING_WORK / length as f64));
    if positions >= budget {
        return None;
    }
    let work = |group: i32| {
        // The kinds with `k` holders, and the positions that they hold.
        let (mut kinds, mut work) = (1.0, 0.0);
        for k in 1..=group {
            kinds *= f64::from(group + 1 - k) / f64::from(k);
            let held = kinds * positions * known.powi(k) * (1.0 - known).powi(group - k);
            work += held + KIND_WORK * held.min(kinds);
        }
        work * LANES as f64 / f64::from(group)
    };
    let works = [2, 4, 8].map(|group| (work(group), group as usize));
    let (least, group) = works.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    (least < budget).then_some(group)
}
