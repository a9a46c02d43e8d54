//! Products of a sparse pattern with dense factors.

use std::ops::Range;

use rayon::prelude::*;

use crate::narrow::add_halves;
use crate::panel::View;
use crate::simd::{Isa, LANES, Lane};
use crate::{Block, Lines, Panel};

/// A task that sums into its own panel takes at least this many cells per row of that panel.
const CELLS_PER_SUMMED_ROW: usize = 24;
/// The rows of a factor with more lanes than this, 8 MiB, come from memory, not a cache.
const DISTANT_LANES: usize = 1 << 17;
/// Such rows are fetched this many cells before they are needed.
const LEAD: usize = 24;

impl Lines {
    /// The sampled product: cell `(i, j)` of `out` becomes `own[i]·other[j]`.
    pub fn sample(&self, own: &Panel, other: &Panel, out: &mut [f64]) {
        assert!(own.ncols() == other.ncols() && other.nrows() == self.span());
        self.ranges().zip(self.split_cells(out)).for_each(|(lines, out)| {
            let (own, other) = (own.view(), other.view());
            dispatch!(|isa| by_width!(other, |other| self.sample_lines(
                isa,
                lines,
                |i| own.row(i),
                other,
                out
            )));
        });
    }

    /// The sampled product on one block, whose cells `out` holds.
    pub fn sample_block(&self, block: &Block<'_>, other: &Panel, out: &mut [f64]) {
        assert_eq!(other.nrows(), self.span());
        let own = |i| block.rows.lanes(i);
        dispatch!(|isa| by_width!(other.view(), |other| self.sample_lines(
            isa,
            block.lines.clone(),
            own,
            other,
            out
        )));
    }

    #[inline(always)]
    fn sample_lines<'a, S: Isa>(
        &self,
        isa: S,
        lines: Range<usize>,
        own: impl Fn(usize) -> &'a [Lane],
        other: View<'_>,
        out: &mut [f64],
    ) {
        let first = self.cells_of(&lines).start;
        let is_distant = self.span() * other.width > DISTANT_LANES;
        for line in lines {
            let (own, cells) = (&own(line)[..other.width], self.cells(line));
            for cell in cells.clone().step_by(LANES) {
                if is_distant {
                    let ahead = cell + LEAD..(cell + LANES).min(cells.end) + LEAD;
                    for &j in self.indices().get(ahead).unwrap_or_default() {
                        (0..other.width).for_each(|lane| other.prefetch(isa, j as usize, lane));
                    }
                }
                // Eight cells at a time; what spills past this line, the next ones overwrite.
                let (picks, target) =
                    (self.indices()[cell..].first_chunk(), &mut out[cell - first..]);
                match (picks, target.first_chunk_mut()) {
                    (Some(picks), Some(target)) if cells.end - cell > 2 => {
                        *target = isa.store(eight_dots(isa, own, other, picks)).0;
                    }
                    _ => {
                        for (x, &j) in target.iter_mut().zip(&self.indices()[cell..cells.end]) {
                            *x = isa.sum(lane_products(isa, own, other.row(j as usize)));
                        }
                    }
                }
            }
        }
    }

    /// The sparse product: row `i` of `out` becomes `Σⱼ values[i, j]·x[j]`.
    pub fn multiply(&self, values: &[f64], x: &Panel, out: &mut Panel) {
        assert_eq!(values.len(), self.indices().len());
        self.multiply_by(|cells| &values[cells], x, out);
    }

    /// The product with ones in every cell: row `i` of `out` becomes `Σⱼ x[j]`.
    pub fn add_up(&self, x: &Panel, out: &mut Panel) {
        let ones = vec![1.0; self.span()];
        self.multiply_by(|cells| &ones[..cells.len()], x, out);
    }

    fn multiply_by<'a>(
        &self,
        values: impl Fn(Range<usize>) -> &'a [f64] + Sync,
        x: &Panel,
        out: &mut Panel,
    ) {
        assert!(x.nrows() == self.span() && x.ncols() == out.ncols());
        self.blocks(out).for_each(|mut block| {
            dispatch!(|isa| by_width!(x.view(), |x| for line in self.visit(block.lines.clone()) {
                let (picks, values) = (self.line(line), values(self.cells(line)));
                weighted_sum(isa, picks, values, x, &mut block.rows.lanes_mut(line)[..x.width]);
            }));
        });
    }

    fn summing_tasks(&self) -> usize {
        self.indices().len() / (CELLS_PER_SUMMED_ROW * self.span().max(1))
    }

    /// Whether the lines are full enough for [`multiply_normal`](Self::multiply_normal) and
    /// [`multiply_transposed`](Self::multiply_transposed).
    pub fn has_quick_normal(&self) -> bool {
        self.summing_tasks() >= 2
    }

    /// `AᵀA·x`, where the lines are the rows of `A`. Up to eight vectors take a single pass.
    /// Returns `None` for more, or if the lines are too sparse for that to pay.
    pub fn multiply_normal(&self, values: &[f64], x: &Panel) -> Option<Panel> {
        assert!(values.len() == self.indices().len() && x.nrows() == self.span());
        if x.ncols() > LANES {
            return None;
        }
        self.sum_over_tasks(x.ncols(), &|lines, out| {
            dispatch!(|isa| self.add_normal(isa, lines, values, x.view(), out));
        })
    }

    /// `Aᵀ·x`, with no copy of `A` by columns. `None` if the lines are too sparse for that to pay.
    pub fn multiply_transposed(&self, values: &[f64], x: &Panel) -> Option<Panel> {
        assert!(values.len() == self.indices().len() && x.nrows() == self.count());
        self.sum_over_tasks(x.ncols(), &|lines, out| {
            dispatch!(|isa| by_width!(x.view(), |x| for line in self.visit(lines) {
                spread(isa, self.line(line), &values[self.cells(line)], x.row(line), out);
            }));
        })
    }

    /// The sum of one panel for each task, with a row for each position, which `add` fills.
    fn sum_over_tasks(
        &self,
        width: usize,
        add: &(dyn Fn(Range<usize>, &mut [Lane]) + Sync),
    ) -> Option<Panel> {
        if !self.has_quick_normal() {
            return None;
        }
        let (bounds, blocks) = (self.bounds(), self.bounds().len() - 1);
        let stride = blocks.div_ceil(1 << self.summing_tasks().min(64).ilog2());
        let task = |first: usize| {
            let mut out = Panel::zeros(self.span(), width);
            add(bounds[first]..bounds[blocks.min(first + stride)], out.lanes_mut());
            out
        };
        Some(add_halves(&(0..blocks).step_by(stride).collect::<Vec<_>>(), &task))
    }

    #[inline(always)]
    fn add_normal<S: Isa>(
        &self,
        isa: S,
        lines: Range<usize>,
        values: &[f64],
        x: View<'_>,
        out: &mut [Lane],
    ) {
        let mut image = [Lane::ZERO];
        for line in self.visit(lines) {
            let (picks, values) = (self.line(line), &values[self.cells(line)]);
            weighted_sum(isa, picks, values, x.assume_width(1), &mut image);
            spread(isa, picks, values, &image, out);
        }
    }
}

/// `out[picks[t]] += values[t]·row`, where the rows of `out` are as wide as `row`.
#[inline(always)]
fn spread<S: Isa>(isa: S, picks: &[u32], values: &[f64], row: &[Lane], out: &mut [Lane]) {
    for (&j, &value) in picks.iter().zip(values) {
        for (sum, lane) in out[j as usize * row.len()..][..row.len()].iter_mut().zip(row) {
            *sum = isa.store(isa.fma(isa.splat(value), isa.load(lane), isa.load(sum)));
        }
    }
}

/// The products of matching lanes, added up but not yet summed across.
#[inline(always)]
pub(crate) fn lane_products<S: Isa>(isa: S, a: &[Lane], b: &[Lane]) -> S::V {
    let mut sum = isa.zero();
    for (a, b) in a.iter().zip(b) {
        sum = isa.fma(isa.load(a), isa.load(b), sum);
    }
    sum
}

#[inline(always)]
fn eight_dots<S: Isa>(isa: S, own: &[Lane], other: View<'_>, picks: &[u32; LANES]) -> S::V {
    let mut sums = [isa.zero(); LANES];
    let mut rows = [&own[..other.width]; LANES];
    for (row, &j) in rows.iter_mut().zip(picks) {
        *row = other.row(j as usize);
    }
    for (at, lane) in own[..other.width].iter().enumerate() {
        for (sum, row) in sums.iter_mut().zip(rows) {
            *sum = isa.fma(isa.load(lane), isa.load(&row[at]), *sum);
        }
    }
    isa.sums(sums)
}

/// `out ← Σₜ values[t]·x[picks[t]]`
#[inline(always)]
pub(crate) fn weighted_sum<S: Isa>(
    isa: S,
    picks: &[u32],
    values: &[f64],
    x: View<'_>,
    out: &mut [Lane],
) {
    let mut at = 0;
    while at < out.len() {
        let rest = &mut out[at..];
        at += match rest.len() {
            1 => strip_sum::<S, 1, 4>(isa, picks, values, x, at, rest),
            2 => strip_sum::<S, 2, 2>(isa, picks, values, x, at, rest),
            3 => strip_sum::<S, 3, 2>(isa, picks, values, x, at, rest),
            8.. if S::ROOMY => strip_sum::<S, 8, 1>(isa, picks, values, x, at, rest),
            _ => strip_sum::<S, 4, 1>(isa, picks, values, x, at, rest),
        };
    }
}

/// `W` lanes of a weighted sum, from lane `at`, in `CHAINS` independent chains. Returns `W`.
#[inline(always)]
fn strip_sum<S: Isa, const W: usize, const CHAINS: usize>(
    isa: S,
    picks: &[u32],
    values: &[f64],
    x: View<'_>,
    at: usize,
    out: &mut [Lane],
) -> usize {
    let mut sums = [[isa.zero(); W]; CHAINS];
    let ((picks, last_picks), (values, last_values)) =
        (picks.as_chunks::<CHAINS>(), values.as_chunks::<CHAINS>());
    for (picks, values) in picks.iter().zip(values) {
        for chain in 0..CHAINS {
            add_scaled(isa, &mut sums[chain], values[chain], &x.row(picks[chain] as usize)[at..]);
        }
    }
    for (&j, &value) in last_picks.iter().zip(last_values) {
        add_scaled(isa, &mut sums[0], value, &x.row(j as usize)[at..]);
    }
    for (lane, out) in out[..W].iter_mut().enumerate() {
        let mut sum = sums[0][lane];
        for chain in &sums[1..] {
            sum = isa.add(sum, chain[lane]);
        }
        *out = isa.store(sum);
    }
    W
}

#[inline(always)]
pub(crate) fn add_scaled<S: Isa, const W: usize>(
    isa: S,
    sums: &mut [S::V; W],
    factor: f64,
    row: &[Lane],
) {
    for (sum, lane) in sums.iter_mut().zip(&row[..W]) {
        *sum = isa.fma(isa.splat(factor), isa.load(lane), *sum);
    }
}
