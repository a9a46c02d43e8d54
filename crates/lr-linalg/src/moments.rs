//! `Σ w·d·dᵀ` and `Σ w·y·d` over gathered rows `d`: the hottest kernel of completion.
//!
//! The matrix is cut into blocks of 8 × 8. One below the diagonal takes eight multiply-adds to a
//! cell. One on it takes five, as a lane times its rotations by 0 to 4 holds every pair.

use crate::Systems;
use crate::panel::{View, width};
use crate::simd::{Isa, LANES, Lane, ROTATIONS};
use crate::systems::row_start;

/// The sums of one lane with itself: its rotations, then its part of `b`.
const OWN: usize = ROTATIONS + 1;
/// Lanes of the design that one round of tiles reads, so that they stay in the first-level cache.
const CACHED_LANES: usize = 256;
/// A round is never shorter, to pay for loading and storing its sums.
const SHORTEST_ROUND: usize = 32;

/// The lanes that hold the sums of one line: each lane's own, then the blocks below the diagonal.
#[inline(always)]
pub(crate) fn length(width: usize) -> usize {
    block_start(width, width, 0)
}

/// Where the block in this row and column of blocks starts.
#[inline(always)]
fn block_start(width: usize, row: usize, column: usize) -> usize {
    OWN * width + LANES * (row_start(row - 1) + column)
}

/// The lanes of `b` among the sums of one line.
#[inline(always)]
pub(crate) fn vector_lanes(sums: &mut [Lane], width: usize) -> impl Iterator<Item = &mut Lane> {
    sums.as_chunks_mut::<OWN>().0[..width].iter_mut().map(|own| &mut own[ROTATIONS])
}

/// Some cells, and the `size` columns of the design at them.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a> {
    /// The row of the design for each cell, and then any that will be wanted next.
    pub picks: &'a [u32],
    pub targets: &'a [f64],
    /// Read only by the weighted kernels, but always as long as `targets`.
    pub weights: &'a [f64],
    pub design: View<'a>,
    pub size: usize,
}

/// Sets `sums` to the moments of `cells`.
#[inline(always)]
pub(crate) fn write<S: Isa, const WEIGHTED: bool>(isa: S, cells: Cells<'_>, sums: &mut [Lane]) {
    let (count, longest) =
        (cells.targets.len(), (CACHED_LANES / cells.design.width).max(SHORTEST_ROUND));
    let mut start = 0;
    loop {
        let end = count.min(start + longest);
        let (picks, lead) = (&cells.picks[start..end], (end - start).max(SHORTEST_ROUND));
        let round = Round::<S, WEIGHTED> {
            isa,
            picks,
            ahead: cells.picks.get(start + lead..end + lead).unwrap_or(picks),
            targets: &cells.targets[start..end],
            weights: &cells.weights[start..end],
            design: cells.design,
            fresh: start == 0,
        };
        round.add_diagonal(cells.size, sums);
        round.add_below(cells.size, sums);
        start = end;
        if start == count {
            return;
        }
    }
}

/// Cells whose rows of the design fit in the cache, where each tile of sums passes over them.
#[derive(Clone, Copy)]
struct Round<'a, S, const WEIGHTED: bool> {
    isa: S,
    picks: &'a [u32],
    /// Rows to fetch for the next round. Each pass fetches its share, to keep the memory busy.
    ahead: &'a [u32],
    targets: &'a [f64],
    weights: &'a [f64],
    design: View<'a>,
    /// Whether to overwrite the sums, not add to them.
    fresh: bool,
}

impl<S: Isa, const WEIGHTED: bool> Round<'_, S, WEIGHTED> {
    #[inline(always)]
    fn add_diagonal(self, size: usize, sums: &mut [Lane]) {
        let (width, mut at) = (self.design.width, 0);
        while at < width {
            // A last lane with `k` columns has no pairs past its rotation by `k − 1`.
            macro_rules! strip {
                ($w:literal) => {
                    match size - (at + $w - 1) * LANES {
                        ..=2 => self.diagonal::<$w, 2>(at, sums),
                        3 => self.diagonal::<$w, 3>(at, sums),
                        _ => self.diagonal::<$w, ROTATIONS>(at, sums),
                    }
                };
            }
            at += match width - at {
                _ if !S::ROOMY => strip!(1),
                1 => strip!(1),
                2 => strip!(2),
                3 => strip!(3),
                _ => strip!(4),
            };
        }
    }

    #[inline(always)]
    fn add_below(self, size: usize, sums: &mut [Lane]) {
        let tallest = if S::ROOMY { LANES } else { LANES / 2 };
        // The clamp changes nothing, but tells the compiler which tiles a known width can need.
        for top in (LANES..size.min(self.design.width * LANES)).step_by(tallest) {
            let (height, mut at) = (size - top, 0);
            while at < top / LANES {
                macro_rules! tile {
                    ($w:literal) => {
                        match height {
                            ..=2 => self.below::<$w, 2>(top, at, sums),
                            5..=6 if S::ROOMY => self.below::<$w, 6>(top, at, sums),
                            7.. if S::ROOMY => self.below::<$w, 8>(top, at, sums),
                            _ => self.below::<$w, 4>(top, at, sums),
                        }
                    };
                }
                // Four lanes go as two and two, since a tile of one is bound by its loads.
                at += match top / LANES - at {
                    _ if !S::ROOMY => tile!(1),
                    1 => tile!(1),
                    2 | 4 => tile!(2),
                    _ => tile!(3),
                };
            }
        }
    }

    /// The own sums of lanes `at..at + W`, of which the last needs only `LAST` rotations.
    /// Returns `W`.
    #[inline(always)]
    fn diagonal<const W: usize, const LAST: usize>(self, at: usize, sums: &mut [Lane]) -> usize {
        let (isa, sums) = (self.isa, &mut sums[OWN * at..][..OWN * W]);
        let mut tile = [[isa.zero(); OWN]; W];
        self.resume(tile.as_flattened_mut(), sums);
        for (((&j, &next), &y), &weight) in
            self.picks.iter().zip(self.ahead).zip(self.targets).zip(self.weights)
        {
            self.design.prefetch(isa, next as usize, 0);
            let strip = &self.design.row(j as usize)[at..][..W];
            for (w, (own, lane)) in tile.iter_mut().zip(strip).enumerate() {
                let (scaled, turned) = (self.weigh(weight, lane), isa.rotations(isa.load(lane)));
                // Two loops of known length, which the portable kernel needs to stay in registers.
                for k in 0..LAST {
                    own[k] = isa.fma(scaled, turned[k], own[k]);
                }
                if w + 1 < W {
                    for k in LAST..ROTATIONS {
                        own[k] = isa.fma(scaled, turned[k], own[k]);
                    }
                }
                own[ROTATIONS] = isa.fma(scaled, isa.splat(y), own[ROTATIONS]);
            }
        }
        self.keep(tile.as_flattened(), sums);
        W
    }

    /// Rows `top..top + H` of the matrix, at lanes `at..at + W`. Returns `W`.
    #[inline(always)]
    fn below<const W: usize, const H: usize>(
        self,
        top: usize,
        at: usize,
        sums: &mut [Lane],
    ) -> usize {
        let (isa, block) = (self.isa, top / LANES);
        let first = if S::ROOMY { 0 } else { top & (LANES / 2) };
        let sums = &mut sums[block_start(self.design.width, block, at)..][..W * LANES];
        let mut tile = [[isa.zero(); H]; W];
        for (w, column) in tile.iter_mut().enumerate() {
            self.resume(column, &sums[w * LANES + first..][..H]);
        }
        for ((&j, &next), &weight) in self.picks.iter().zip(self.ahead).zip(self.weights) {
            self.design.prefetch(isa, next as usize, block);
            let row = self.design.row(j as usize);
            let mut strip = [isa.zero(); W];
            for (scaled, lane) in strip.iter_mut().zip(&row[at..][..W]) {
                *scaled = self.weigh(weight, lane);
            }
            for (h, &entry) in row[block].0[first..][..H].iter().enumerate() {
                for (column, &scaled) in tile.iter_mut().zip(&strip) {
                    column[h] = isa.fma(isa.splat(entry), scaled, column[h]);
                }
            }
        }
        for (w, column) in tile.iter().enumerate() {
            self.keep(column, &mut sums[w * LANES + first..][..H]);
        }
        W
    }

    #[inline(always)]
    fn weigh(self, weight: f64, lane: &Lane) -> S::V {
        let isa = self.isa;
        if WEIGHTED { isa.mul(isa.splat(weight), isa.load(lane)) } else { isa.load(lane) }
    }

    #[inline(always)]
    fn resume(self, tile: &mut [S::V], sums: &[Lane]) {
        if !self.fresh {
            for (sum, lane) in tile.iter_mut().zip(sums) {
                *sum = self.isa.load(lane);
            }
        }
    }

    #[inline(always)]
    fn keep(self, tile: &[S::V], sums: &mut [Lane]) {
        for (&sum, lane) in tile.iter().zip(sums) {
            *lane = self.isa.store(sum);
        }
    }
}

/// Turns the sums of eight lines, one after another in the scratch space of `systems`, into its
/// packed layout, with one line to an element.
#[inline(always)]
pub(crate) fn interleave<S: Isa>(isa: S, systems: &mut Systems) {
    let (size, width) = (systems.size(), width(systems.size()));
    let Systems { lower, vector, scratch, .. } = systems;
    let (sums, length) = (&scratch[..], length(width));
    for block in 0..width {
        let (top, height) = (block * LANES, (size - block * LANES).min(LANES));
        for h in 0..height {
            let row = lower[row_start(top + h)..][..top].as_chunks_mut::<LANES>().0;
            for (at, out) in row.iter_mut().enumerate() {
                *out = across(isa, sums, length, block_start(width, block, at) + h);
            }
        }
        for k in 0..height.min(ROTATIONS) {
            for (a, lane) in across(isa, sums, length, OWN * block + k).into_iter().enumerate() {
                let b = (a + k) % LANES;
                if a.max(b) < height {
                    lower[row_start(top + a.max(b)) + top + a.min(b)] = lane;
                }
            }
        }
        vector[top..][..LANES].copy_from_slice(&across(isa, sums, length, OWN * block + ROTATIONS));
    }
}

/// Lane `at` of each line's sums, transposed.
#[inline(always)]
fn across<S: Isa>(isa: S, sums: &[Lane], length: usize, at: usize) -> [Lane; LANES] {
    let mut lanes = [isa.zero(); LANES];
    for (slot, lane) in lanes.iter_mut().enumerate() {
        *lane = isa.load(&sums[slot * length + at]);
    }
    bytemuck::cast(isa.transpose(lanes))
}
