//! A sparse pattern stored line by line.

use std::ops::Range;

use rayon::prelude::*;

use crate::{LANES, Panel, Rows};

/// The least work in a block, in cells: about ten microseconds of the cheapest kernel.
const BLOCK_WORK: usize = 1 << 12;
/// A line costs about as much as this many cells.
const LINE_WORK: usize = 8;
const SHORT_LINE: usize = 24;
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
    /// Each block's lines, the short ones by rising length. Loops of equal length in a row are
    /// predicted by the processor; others cost more than their few cells do.
    order: Vec<u32>,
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
        let mut order: Vec<u32> = (0..count as u32).collect();
        for lines in split_mut(&mut order, bounds.iter().copied()) {
            lines.sort_by_key(|&line| {
                (starts[line as usize + 1] - starts[line as usize]).min(SHORT_LINE)
            });
        }
        Self { starts, indices, span, bounds, order }
    }

    /// Consecutive `lines` as a pattern of one block, counted from 0.
    #[must_use]
    pub fn part(&self, lines: Range<usize>) -> Self {
        let cells = self.cells_of(&lines);
        let starts = self.starts[lines.start..=lines.end].iter().map(|start| start - cells.start);
        Self {
            starts: starts.collect(),
            indices: self.indices[cells].to_vec(),
            span: self.span,
            bounds: vec![0, lines.len()],
            order: (0..lines.len() as u32).collect(),
        }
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

    /// The line of a cell, and its position there.
    pub fn locate(&self, cell: usize) -> (usize, usize) {
        (self.starts.partition_point(|&start| start <= cell) - 1, self.indices[cell] as usize)
    }

    /// The cells of consecutive lines.
    #[inline]
    pub fn cells_of(&self, lines: &Range<usize>) -> Range<usize> {
        self.starts[lines.start]..self.starts[lines.end]
    }

    /// The lines of one or more whole blocks, in the order that is quickest to visit.
    #[inline]
    pub fn visit(&self, lines: Range<usize>) -> impl Iterator<Item = usize> {
        self.order[lines].iter().map(|&line| line as usize)
    }

    /// The first line of each block, and then the number of lines.
    pub fn bounds(&self) -> &[usize] {
        &self.bounds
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
}
