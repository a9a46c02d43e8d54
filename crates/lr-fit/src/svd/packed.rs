//! A copy of a sparse matrix, laid out for `AᵀA·x` in one pass.
//!
//! Rows of nearly equal length go side by side (Kreutzer et al. 2014), so that loops are regular
//! and sums independent. Empty columns are dropped and the fullest come first, to share the cache.

use std::iter::zip;
use std::ops::Range;

use lr_core::faer::MatMut;
use lr_core::{Axis, Entries};
use lr_linalg::{prefetch, vectorized};
use rayon::prelude::*;

use super::operator::{Extent, Operator, task_count};

/// The rows in a group.
const ABREAST: usize = 4;
/// A row that has cells takes as long as this many more.
const ROW_COST: usize = 2;
/// For each triplet, a place fewer saves the time of transposing this many cells.
const SAVING: usize = 24;
/// Slots are fetched this far ahead, to cover the latency of memory.
const LEAD: usize = 64;
/// The tasks' sums are added up this many numbers at a time.
const SUMMED: usize = 1 << 13;

/// `A`: a matrix or its transpose, if that has far fewer columns in use.
pub(super) struct Packed {
    pub is_transposed: bool,
    extent: Extent,
    /// The column of each place.
    columns: Vec<u32>,
    parts: Vec<Part>,
}

/// The rows of one task.
struct Part {
    rows: usize,
    /// Those that have cells, longest first, counted from the part's first.
    order: Vec<u32>,
    /// The slots of each group.
    lengths: Vec<u32>,
    slots: Vec<Slot>,
}

/// A cell from each row of a group. A row that has run out gives zeros.
struct Slot {
    places: [u32; ABREAST],
    values: [f64; ABREAST],
}

impl Packed {
    /// Laid out to find `rank` triplets.
    pub fn new(entries: &Entries, rank: usize) -> Self {
        let (lines, values) = (entries.mask().lines(Axis::Rows), entries.values());
        let by_row: Vec<_> = (0..lines.count()).map(|i| lines.cells(i).len() as u32).collect();
        let mut by_column = vec![0u32; lines.span()];
        lines.indices().iter().for_each(|&j| by_column[j as usize] += 1);
        let used = |counts: &[u32]| counts.iter().filter(|&&count| count > 0).count();
        let saved = used(&by_column).saturating_sub(used(&by_row));
        let is_transposed = SAVING * rank * saved > values.len();
        let (lengths, counts) =
            if is_transposed { (by_column, by_row) } else { (by_row, by_column) };
        let (columns, mut places) = (longest_first(&counts), vec![0; counts.len()]);
        zip(0.., &columns).for_each(|(place, &j)| places[j as usize] = place);

        let bounds = even_bounds(&lengths, task_count(values.len(), columns.len()));
        let part = |rows: Range<usize>| {
            let (mut part, mut next) = Part::blank(&lengths[rows.clone()]);
            let mut put = |row: usize, column: usize, value: f64| {
                let at = &mut next[row - rows.start];
                let slot = &mut part.slots[*at / ABREAST];
                (slot.places[*at % ABREAST], slot.values[*at % ABREAST]) = (places[column], value);
                *at += ABREAST;
            };
            let cells = |i| zip(lines.line(i), &values[lines.cells(i)]);
            if is_transposed {
                for i in 0..lines.count() {
                    let before = |end| lines.line(i).partition_point(|&j| (j as usize) < end);
                    let ours = cells(i).take(before(rows.end)).skip(before(rows.start));
                    ours.for_each(|(&j, &value)| put(j as usize, i, value));
                }
            } else {
                rows.clone().for_each(|i| cells(i).for_each(|(&j, &x)| put(i, j as usize, x)));
            }
            part
        };
        let parts = bounds.par_windows(2).map(|ends| part(ends[0]..ends[1])).collect();
        let shape = (lengths.len(), counts.len());
        let extent = Extent { shape, places: columns.len(), cost: values.len() };
        Self { is_transposed, extent, columns, parts }
    }

    pub fn places(&self) -> usize {
        self.columns.len()
    }
}

impl<const B: usize> Operator<B> for Packed {
    fn extent(&self) -> Extent {
        self.extent
    }

    fn apply(&self, x: &mut [[f64; B]], mut left: Option<MatMut<'_, f64>>) {
        let cut = |part: &Part| {
            let (ours, rest) = left.take()?.split_at_row_mut(part.rows);
            left = Some(rest);
            Some(ours)
        };
        let lefts: Vec<_> = self.parts.iter().map(cut).collect();
        let tasks = self.parts.par_iter().zip(lefts);
        let sums: Vec<_> = tasks.map(|(part, left)| part.apply(x, left)).collect();
        let stride = x.len().div_ceil((B * x.len()).div_ceil(SUMMED).next_power_of_two());
        x.par_chunks_mut(stride).enumerate().for_each(|(at, x)| {
            x.copy_from_slice(&sums[0][at * stride..][..x.len()]);
            for sums in &sums[1..] {
                let sums = sums[at * stride..].as_flattened();
                zip(x.as_flattened_mut(), sums).for_each(|(x, sum)| *x += sum);
            }
        });
    }

    fn restore(&self, vectors: MatMut<'_, f64>) {
        vectors.par_col_iter_mut().for_each(|vector| {
            let vector = vector.try_as_col_major_mut().expect("it is a column").as_slice_mut();
            let by_place = vector[..self.places()].to_vec();
            vector.fill(0.0);
            zip(&self.columns, by_place).for_each(|(&j, x)| vector[j as usize] = x);
        });
    }
}

impl Part {
    /// Room for rows of these `lengths`, and the first cell of each, counted across the slots.
    fn blank(lengths: &[u32]) -> (Self, Vec<usize>) {
        let (order, mut firsts) = (longest_first(lengths), vec![0; lengths.len()]);
        let lengths: Vec<_> = order.chunks(ABREAST).map(|rows| lengths[rows[0] as usize]).collect();
        let mut slots = Vec::with_capacity(lengths.iter().map(|&length| length as usize).sum());
        for (rows, &length) in zip(order.chunks(ABREAST), &lengths) {
            zip(ABREAST * slots.len().., rows).for_each(|(at, &row)| firsts[row as usize] = at);
            // Zeros that all went to one place would wait for each other.
            slots.extend((0..length).map(|at| Slot { places: [at; _], values: [0.0; _] }));
        }
        (Self { rows: firsts.len(), order, lengths, slots }, firsts)
    }

    /// Returns this part's `AᵀA·x`, and writes its `A·x` to `left`.
    fn apply<const B: usize>(
        &self,
        x: &[[f64; B]],
        left: Option<MatMut<'_, f64>>,
    ) -> Vec<[f64; B]> {
        let mut sums = vec![[0.0; B]; x.len()];
        let mut half = vec![[0.0; B]; left.as_ref().map_or(0, |_| self.rows)];
        vectorized(
            #[inline(always)]
            || self.add_image(x, &mut sums, &mut half),
        );
        for (k, vector) in left.into_iter().flat_map(MatMut::col_iter_mut).enumerate() {
            zip(vector.iter_mut(), &half).for_each(|(x, row)| *x = row[k]);
        }
        sums
    }

    /// Adds `AᵀA·x` to `sums`. Writes `A·x` to `left`, unless that is empty.
    #[inline(always)]
    fn add_image<const B: usize>(
        &self,
        x: &[[f64; B]],
        sums: &mut [[f64; B]],
        left: &mut [[f64; B]],
    ) {
        let mut rest = &self.slots[..];
        for (rows, &length) in zip(self.order.chunks(ABREAST), &self.lengths) {
            let (slots, mut weights) = (&rest[..length as usize], [[0.0; B]; ABREAST]);
            rest = &rest[length as usize..];
            for Slot { places, values } in slots {
                for r in 0..ABREAST {
                    add(&mut weights[r], values[r], x[places[r] as usize]);
                }
            }
            for (at, Slot { places, values }) in slots.iter().enumerate() {
                // This group is in the cache by now, and memory would stand idle.
                prefetch(rest.as_ptr().wrapping_add(at + LEAD));
                for r in 0..ABREAST {
                    add(&mut sums[places[r] as usize], values[r], weights[r]);
                }
            }
            if !left.is_empty() {
                zip(rows, weights).for_each(|(&row, weight)| left[row as usize] = weight);
            }
        }
    }
}

#[inline(always)]
fn add<const B: usize>(sum: &mut [f64; B], factor: f64, term: [f64; B]) {
    let mut total = *sum;
    for k in 0..B {
        total[k] += factor * term[k];
    }
    *sum = total;
}

/// The lines that have cells, by falling length, with a counting sort.
fn longest_first(lengths: &[u32]) -> Vec<u32> {
    let mut next = vec![0; lengths.iter().max().map_or(1, |&most| most as usize + 1)];
    lengths.iter().for_each(|&length| next[length as usize] += 1);
    next.iter_mut().rev().fold(0, |longer, count| longer + std::mem::replace(count, longer));
    let (used, mut order) = (next[0], vec![0; lengths.len()]);
    for (line, &length) in lengths.iter().enumerate() {
        order[next[length as usize]] = line as u32;
        next[length as usize] += 1;
    }
    order.truncate(used);
    order
}

/// Cuts rows of these `lengths` into at most `count` runs of about equal work.
fn even_bounds(lengths: &[u32], count: usize) -> Vec<usize> {
    let work = |&length: &u32| length as usize + ROW_COST * usize::from(length > 0);
    let (whole, mut done, mut bounds) = (lengths.iter().map(work).sum::<usize>(), 0, vec![0]);
    for (row, length) in lengths.iter().enumerate() {
        if bounds.len() < count && done * count >= whole * bounds.len() {
            bounds.push(row);
        }
        done += work(length);
    }
    bounds.push(lengths.len());
    bounds
}
