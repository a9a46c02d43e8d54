//! The normal equations of one small regression per line: the hottest kernel of completion.

use crate::panel::View;
use crate::simd::{Isa, LANES, Lane};
use crate::sparse::add_scaled;
use crate::systems::row_start;
use crate::{Lines, Panel, Systems};

/// Lanes of the design that one round of tiles reads, so that they stay in the first-level cache.
const CACHED_LANES: usize = 384;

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

/// Some cells of one line.
#[derive(Clone, Copy)]
struct Run<'a> {
    picks: &'a [u32],
    targets: &'a [f64],
    weights: &'a [f64],
    design: View<'a>,
}

impl Regression<'_> {
    /// Fills `systems` with `A = Σ w·d·dᵀ` and `b = Σ w·y·d` for up to eight lines.
    pub fn normal_equations(&self, lines: &[usize], systems: &mut Systems) {
        assert!(lines.len() <= LANES && self.design.nrows() == self.lines.span());
        let (size, width) = (self.design.ncols(), self.design.view().width);
        systems.resize(size);
        // One row of `width` lanes per unknown, then `b`; the eight lines' lanes lie together.
        systems.scratch.resize((size + 1) * width * LANES, Lane::ZERO);
        let sums = systems.scratch.as_chunks_mut::<LANES>().0;
        dispatch!(|isa| by_width!(self.design.view(), |design| match self.weights {
            Some(weights) => self.accumulate::<_, true>(isa, lines, weights, design, sums),
            None => self.accumulate::<_, false>(isa, lines, self.targets, design, sums),
        }));
        dispatch!(|isa| interleave(isa, systems, width));
    }

    #[inline(always)]
    fn accumulate<S: Isa, const WEIGHTED: bool>(
        &self,
        isa: S,
        lines: &[usize],
        weights: &[f64],
        design: View<'_>,
        sums: &mut [[Lane; LANES]],
    ) {
        // The clamp changes nothing, but tells the compiler which tiles a known width can need.
        let size = self.design.ncols().min(design.width * LANES);
        let longest =
            if design.width == 1 { usize::MAX } else { (CACHED_LANES / design.width).max(32) };
        for slot in 0..LANES {
            let cells = lines.get(slot).map_or(0..0, |&line| self.lines.cells(line));
            let mut start = cells.start;
            loop {
                let part = start..cells.end.min(start.saturating_add(longest));
                let run = Run {
                    picks: &self.lines.indices()[part.clone()],
                    targets: &self.targets[part.clone()],
                    weights: &weights[part.clone()],
                    design,
                };
                let mut target = Target { sums, slot, size, fresh: start == cells.start };
                add_run::<S, WEIGHTED>(isa, run, &mut target);
                start = part.end;
                if start == cells.end {
                    break;
                }
            }
        }
    }
}

/// Where one line's sums go.
struct Target<'a> {
    sums: &'a mut [[Lane; LANES]],
    slot: usize,
    size: usize,
    /// Whether to overwrite the sums, not add to them.
    fresh: bool,
}

/// Covers the lower triangle with tiles that fit in registers.
#[inline(always)]
fn add_run<S: Isa, const WEIGHTED: bool>(isa: S, run: Run<'_>, target: &mut Target<'_>) {
    let tallest = if S::ROOMY { LANES } else { LANES / 2 };
    for top in (0..target.size).step_by(tallest) {
        let (height, lanes) = ((target.size - top).min(tallest), top / LANES + 1);
        let mut at = 0;
        while at < lanes {
            macro_rules! tiles {
                ($w:literal: $($h:literal)*) => {
                    match height {
                        $($h if $h <= tallest => tile::<S, WEIGHTED, $h, $w>(isa, run, top, at, target),)*
                        _ => unreachable!(),
                    }
                };
            }
            at += if S::ROOMY && lanes - at >= 2 {
                tiles!(2: 1 2 3 4 5 6 7 8)
            } else {
                tiles!(1: 1 2 3 4 5 6 7 8)
            };
        }
    }
}

/// Rows `top..top + H` and lanes `at..at + W` of `A`. The last row of tiles spans every lane, so
/// it is the one that keeps `b`. Returns `W`.
#[inline(always)]
fn tile<S: Isa, const WEIGHTED: bool, const H: usize, const W: usize>(
    isa: S,
    run: Run<'_>,
    top: usize,
    at: usize,
    target: &mut Target<'_>,
) -> usize {
    let (mut matrix, mut vector) = ([[isa.zero(); W]; H], [isa.zero(); W]);
    let first = if S::ROOMY { 0 } else { top & (LANES / 2) };
    for ((&j, &y), &weight) in run.picks.iter().zip(run.targets).zip(run.weights) {
        let row = run.design.row(j as usize);
        let mut strip = [Lane::ZERO; W];
        for (copy, lane) in strip.iter_mut().zip(&row[at..][..W]) {
            *copy = if WEIGHTED {
                isa.store(isa.mul(isa.splat(weight), isa.load(lane)))
            } else {
                *lane
            };
        }
        for (sums, &entry) in matrix.iter_mut().zip(&row[top / LANES].0[first..][..H]) {
            add_scaled(isa, sums, entry, &strip);
        }
        add_scaled(isa, &mut vector, y, &strip);
    }
    for (offset, sums) in matrix.into_iter().enumerate() {
        target.put(isa, (top + offset) * run.design.width + at, sums);
    }
    if top + H == target.size {
        target.put(isa, target.size * run.design.width + at, vector);
    }
    W
}

impl Target<'_> {
    #[inline(always)]
    fn put<S: Isa, const W: usize>(&mut self, isa: S, first: usize, sums: [S::V; W]) {
        for (lanes, sum) in self.sums[first..][..W].iter_mut().zip(sums) {
            let lane = &mut lanes[self.slot % LANES];
            *lane = isa.store(if self.fresh { sum } else { isa.add(sum, isa.load(lane)) });
        }
    }
}

/// Turns each line's rows into the packed layout of [`Systems`], one line to an element.
#[inline(always)]
fn interleave<S: Isa>(isa: S, systems: &mut Systems, width: usize) {
    let size = systems.size();
    let sums = systems.scratch.as_chunks::<LANES>().0;
    for a in 0..=size {
        // A tile may overrun its row; the next row then overwrites the excess.
        let (out, lanes) = match a < size {
            true => (&mut systems.lower[row_start(a)..], a / LANES + 1),
            false => (&mut systems.vector[..], width),
        };
        for (out, tile) in
            out.as_chunks_mut::<LANES>().0.iter_mut().zip(&sums[a * width..][..lanes])
        {
            *out = bytemuck::cast(isa.transpose(bytemuck::cast(*tile)));
        }
    }
}
