//! A sparse pattern stored line by line, and its two products with dense factors.

use std::ops::Range;

use rayon::prelude::*;

use crate::panel::View;
use crate::simd::{Isa, LANES, Lane};
use crate::{Panel, Rows};

/// The least work in a block, in cells: about ten microseconds of the cheapest kernel.
const BLOCK_WORK: usize = 1 << 12;
/// A line costs about as much as this many cells.
const LINE_WORK: usize = 8;
const MOST_BLOCKS: usize = 1024;

/// A compressed sparse pattern: the rows of a matrix, or its columns.
///
/// Values live outside, in slices with one element per cell, so that one pattern serves the data,
/// the residuals and the weights. Lines are grouped in blocks of about equal work, which is the
/// unit of parallelism; the grouping depends on the pattern alone.
#[derive(Clone, Debug, PartialEq)]
pub struct Lines {
    starts: Vec<usize>,
    indices: Vec<u32>,
    span: usize,
    bounds: Vec<usize>,
}

/// Consecutive lines, with the rows of a factor that belong to them.
pub struct Block<'a> {
    /// The block's position among the blocks.
    pub number: usize,
    /// Its lines.
    pub lines: Range<usize>,
    /// Its rows of the factor.
    pub rows: Rows<'a>,
}

/// Cuts `slice` at `bounds`, which rise from 0.
pub fn split_mut<T>(mut slice: &mut [T], bounds: impl IntoIterator<Item = usize>) -> Vec<&mut [T]> {
    let mut done = 0;
    let cut = |bound: usize| {
        let (part, rest) = std::mem::take(&mut slice).split_at_mut(bound - done);
        (slice, done) = (rest, bound);
        part
    };
    bounds.into_iter().skip(1).map(cut).collect()
}

impl Lines {
    /// Line `i` holds the positions `indices[starts[i]..starts[i + 1]]`, each below `span`.
    ///
    /// # Panics
    /// If `starts` does not rise from 0 to `indices.len()`, or an index is out of range.
    pub fn new(starts: Vec<usize>, indices: Vec<u32>, span: usize) -> Self {
        assert!(starts[0] == 0 && starts.is_sorted() && starts.last() == Some(&indices.len()));
        assert!(indices.iter().copied().max().is_none_or(|most| (most as usize) < span));
        let count = starts.len() - 1;
        let work = |line: usize| starts[line] + LINE_WORK * line;
        let blocks = (work(count) / BLOCK_WORK / 2).next_power_of_two().min(MOST_BLOCKS);
        let mut bounds = vec![0];
        for line in (LANES..count).step_by(LANES) {
            if work(line) * blocks >= work(count) * bounds.len() {
                bounds.push(line);
            }
        }
        bounds.push(count);
        Self { starts, indices, span, bounds }
    }

    /// The number of lines.
    #[inline]
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The length of a line if it were full.
    pub fn span(&self) -> usize {
        self.span
    }

    /// The position of every cell within its line.
    #[inline]
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// The cells of one line.
    #[inline]
    pub fn cells(&self, line: usize) -> Range<usize> {
        self.starts[line]..self.starts[line + 1]
    }

    /// The positions in one line.
    #[inline]
    pub fn line(&self, line: usize) -> &[u32] {
        &self.indices[self.cells(line)]
    }

    /// The cells of consecutive lines.
    #[inline]
    pub fn cells_of(&self, lines: &Range<usize>) -> Range<usize> {
        self.starts[lines.start]..self.starts[lines.end]
    }

    /// The lines of each block.
    pub fn ranges(&self) -> impl IndexedParallelIterator<Item = Range<usize>> {
        self.bounds.par_windows(2).map(|pair| pair[0]..pair[1])
    }

    /// Each block, with its rows of `factor`.
    pub fn blocks<'a>(
        &'a self,
        factor: &'a mut Panel,
    ) -> impl IndexedParallelIterator<Item = Block<'a>> {
        assert_eq!(factor.nrows(), self.count());
        let parts = self.ranges().zip(factor.split_rows(&self.bounds)).enumerate();
        parts.map(|(number, (lines, rows))| Block { number, lines, rows })
    }

    /// Each block's part of a slice with one element per cell.
    pub fn split_cells<'a, T>(&self, values: &'a mut [T]) -> Vec<&'a mut [T]> {
        assert_eq!(values.len(), self.indices.len());
        split_mut(values, self.bounds.iter().map(|&line| self.starts[line]))
    }

    /// The sampled product: cell `(i, j)` of `out` becomes `own[i]·other[j]`.
    pub fn sample(&self, own: &Panel, other: &Panel, out: &mut [f64]) {
        assert!(own.ncols() == other.ncols() && other.nrows() == self.span);
        self.ranges().zip(self.split_cells(out)).for_each(|(lines, out)| {
            let (own, other) = (own.view(), other.view());
            dispatch!(|isa| self.sample_lines(isa, lines.clone(), |i| own.row(i), other, out));
        });
    }

    /// The sampled product on one block, whose cells `out` holds.
    pub fn sample_block(&self, block: &Block<'_>, other: &Panel, out: &mut [f64]) {
        assert_eq!(other.nrows(), self.span);
        let own = |i| block.rows.lanes(i);
        dispatch!(|isa| self.sample_lines(isa, block.lines.clone(), own, other.view(), out));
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
        let first = self.starts[lines.start];
        for line in lines {
            let (own, cells) = (own(line), self.cells(line));
            for cell in cells.clone().step_by(LANES) {
                // Eight cells at a time; what spills past this line, the next ones overwrite.
                let (picks, target) =
                    (self.indices[cell..].first_chunk(), &mut out[cell - first..]);
                match (picks, target.first_chunk_mut()) {
                    (Some(picks), Some(target)) if cells.end - cell > 2 => {
                        *target = isa.store(eight_dots(isa, own, other, picks)).0;
                    }
                    _ => {
                        for (x, &j) in target.iter_mut().zip(&self.indices[cell..cells.end]) {
                            *x = isa.sum(lane_products(isa, own, other.row(j as usize)));
                        }
                    }
                }
            }
        }
    }

    /// The sparse product: row `i` of `out` becomes `Σⱼ values[i, j]·x[j]`.
    pub fn multiply(&self, values: &[f64], x: &Panel, out: &mut Panel) {
        assert_eq!(values.len(), self.indices.len());
        self.multiply_by(|cells| &values[cells], x, out);
    }

    /// The product with ones in every cell: row `i` of `out` becomes `Σⱼ x[j]`.
    pub fn add_up(&self, x: &Panel, out: &mut Panel) {
        let ones = vec![1.0; self.span];
        self.multiply_by(|cells| &ones[..cells.len()], x, out);
    }

    fn multiply_by<'a>(
        &self,
        values: impl Fn(Range<usize>) -> &'a [f64] + Sync,
        x: &Panel,
        out: &mut Panel,
    ) {
        assert!(x.nrows() == self.span && x.ncols() == out.ncols());
        self.blocks(out).for_each(|mut block| {
            dispatch!(|isa| for line in block.lines.clone() {
                let (picks, values) = (self.line(line), values(self.cells(line)));
                weighted_sum(isa, picks, values, x.view(), block.rows.lanes_mut(line));
            });
        });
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
