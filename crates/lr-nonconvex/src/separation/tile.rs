//! One tile of a dense matrix, turned into weights while it is in the cache.
//!
//! Only the residuals need double precision. A regression finds a change from them, which the next
//! sweep corrects, so all else is in single precision and in units of each line's own width.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use lr_linalg::{Panel, vector, vectorized};
use rayon::prelude::*;

use super::cells::Side;
use super::tall::{map_blocks, rows_of};

/// The side of a tile. Those of a pass and their factors fit in the second-level cache.
pub(super) const TILE: usize = 128;
/// The cells that one vector holds.
const RUN: usize = 16;
/// The runs of a tile are too short for the processor to fetch, so this many are asked for ahead.
const AHEAD: usize = 12;
/// A cell whose weight would be below one over this gets none, so that no product is subnormal.
const FAINTEST: f32 = 1e20;

/// `range`, in the pieces that tiles cover.
pub(super) fn cuts(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(TILE).map(move |start| start..range.end.min(start + TILE))
}

/// The height, at `most`, of blocks that share `count` lines evenly between two cores or more.
pub(super) fn even_height(count: usize, most: usize) -> usize {
    count.div_ceil(count.div_ceil(most).next_multiple_of(2))
}

/// A matrix in either memory order. Those of a pass are laid out as the data is, so that the loop
/// over the cells, and each product, runs along the memory of all.
pub(super) struct Tile<T = f32> {
    values: Vec<T>,
    /// The length of the runs in memory, and their number.
    shape: (usize, usize),
    /// Whether a run is a line.
    is_transposed: bool,
}

impl<T: faer::traits::RealField + Copy + Default> Tile<T> {
    /// Room for a tile of `data`, which has one row per line.
    pub fn new(data: MatRef<'_, f64>) -> Self {
        Self { values: Vec::new(), shape: (0, 0), is_transposed: data.row_stride() != 1 }
    }

    /// Takes this shape, and any contents.
    pub fn resize(&mut self, lines: usize, columns: usize) -> MatMut<'_, T> {
        self.shape = if self.is_transposed { (columns, lines) } else { (lines, columns) };
        let (length, count) = self.shape;
        self.values.resize(self.values.len().max(length * count), T::default());
        let runs =
            MatMut::from_column_major_slice_mut(&mut self.values[..length * count], length, count);
        if self.is_transposed { runs.transpose_mut() } else { runs }
    }

    /// One row per line.
    pub fn by_line(&self) -> MatRef<'_, T> {
        let (length, count) = self.shape;
        let runs = MatRef::from_column_major_slice(&self.values[..length * count], length, count);
        if self.is_transposed { runs.transpose() } else { runs }
    }

    /// Becomes `own·otherᵀ`, for a row of `own` per line and a row of `other` per position.
    pub fn set_product(&mut self, own: MatRef<'_, T>, other: MatRef<'_, T>) {
        let tile = self.resize(own.nrows(), other.nrows());
        matmul(tile, Accum::Replace, own, other.transpose(), T::one_impl(), Par::Seq);
    }
}

impl Tile {
    /// Multiplies each cell by that of `weights`.
    pub fn weigh(&mut self, weights: &Self) {
        let weights = &weights.values[..self.shape.0 * self.shape.1];
        vectorized(
            #[inline(always)]
            || {
                for (cell, weight) in self.values.iter_mut().zip(weights) {
                    *cell *= weight;
                }
            },
        );
    }

    /// Adds this tile times `factor` to `sums`.
    pub fn add_product(&self, factor: MatRef<'_, f32>, sums: MatMut<'_, f32>) {
        matmul(sums, Accum::Add, self.by_line(), factor, 1.0, Par::Seq);
    }
}

/// What a pass multiplies its tiles by. Each position has a row: a factor's entries, a 1, and some
/// products of those entries.
pub(super) struct Design {
    values: Vec<f32>,
    pub rank: usize,
    pub width: usize,
    /// What the factor was divided by, to bring it into range.
    pub unit: f64,
}

impl Design {
    /// `pairs` lists the entries to multiply.
    pub fn new(factor: &Panel, pairs: &[(usize, usize)]) -> Self {
        let (rank, stride) = (factor.ncols(), factor.stride());
        let largest = |lines: Range<usize>| {
            vector::max_abs(&factor.padded()[lines.start * stride..lines.end * stride])
        };
        let unit = vector::binary_scale(vector::max_abs(&map_blocks(factor, largest)));
        let (width, per_unit) = (rank + 1 + pairs.len(), unit.recip());
        let mut values = vec![0.0; factor.nrows() * width];
        let rows = values.par_chunks_mut(width).zip(factor.padded().par_chunks(stride));
        rows.with_min_len(TILE * TILE / width).for_each(|(row, given)| {
            let (entries, rest) = row.split_at_mut(rank);
            entries.iter_mut().zip(given).for_each(|(to, x)| *to = (x * per_unit) as f32);
            rest[0] = 1.0;
            rest[1..].iter_mut().zip(pairs).for_each(|(to, &(a, b))| *to = entries[a] * entries[b]);
        });
        Self { values, rank, width, unit }
    }

    /// The entries at some positions, and the rest of their rows.
    pub fn at(&self, positions: &Range<usize>) -> (MatRef<'_, f32>, MatRef<'_, f32>) {
        let rows = &self.values[positions.start * self.width..positions.end * self.width];
        MatRef::from_row_major_slice(rows, positions.len(), self.width).split_at_col(self.rank)
    }
}

/// A dense matrix with NaN in its unknown cells, and its fit.
#[derive(Clone, Copy)]
pub(super) struct Residuals<'a> {
    /// One row per line.
    pub data: MatRef<'a, f64>,
    pub side: Side<'a>,
}

/// Turns a cell's weight `1/(c² + e²)`, residual `e` and width `c` into two numbers.
pub(super) trait Rule: Fn(f32, f32, f32) -> (f32, f32) + Copy + Sync {}
impl<R: Fn(f32, f32, f32) -> (f32, f32) + Copy + Sync> Rule for R {}

/// The rule of a regression.
#[inline(always)]
pub(super) fn weighted_residual(weight: f32, residual: f32, _width: f32) -> (f32, f32) {
    (weight, weight * residual)
}

impl Residuals<'_> {
    /// Fills two tiles by `rule`, and with zeros at an unknown cell. `fit` is room for a third.
    pub fn apply(
        self,
        rule: impl Rule,
        (lines, positions): (Range<usize>, Range<usize>),
        fit: &mut Tile<f64>,
        [first, second]: [&mut Tile; 2],
    ) {
        let Side { own, other, own_widths, other_widths, .. } = self.side;
        let data = self.data.get(lines.clone(), positions.clone());
        let data = if fit.is_transposed { data.transpose() } else { data };
        let gathered = (data.row_stride() != 1).then(|| data.to_owned());
        let (data, length) = (gathered.as_ref().map_or(data, Mat::as_ref), data.nrows());
        let values = |j| data.col(j).try_as_col_major().expect("it lies together").as_slice();
        let mut ahead = (0..data.ncols()).map(values);
        ahead.by_ref().take(AHEAD).for_each(vector::prefetch);
        fit.set_product(rows_of(own, &lines), rows_of(other, &positions));
        first.resize(lines.len(), positions.len());
        second.resize(lines.len(), positions.len());
        let (own_widths, crossing) = (&own_widths[lines], &other_widths[positions]);
        vectorized(
            #[inline(always)]
            || {
                let mut scales = [0.0; TILE];
                for (scale, width) in scales.iter_mut().zip(own_widths) {
                    *scale = width.recip();
                }
                for j in 0..data.ncols() {
                    ahead.next().into_iter().for_each(vector::prefetch);
                    let run = j * length..(j + 1) * length;
                    let (values, fits) = (values(j), &fit.values[run.clone()]);
                    let outputs = [&mut first.values[run.clone()], &mut second.values[run]];
                    match fit.is_transposed {
                        true => {
                            weigh_run::<true>(rule, [values, fits, crossing], scales[j], outputs)
                        }
                        false => {
                            weigh_run::<false>(rule, [values, fits, &scales], crossing[j], outputs)
                        }
                    }
                }
            },
        );
    }
}

/// Along a line, `varying` holds the crossing widths, and `fixed` is one over the line's own.
/// Across the lines it is the other way round.
#[inline(always)]
fn weigh_run<const IS_LINE: bool>(
    rule: impl Rule,
    [values, fits, varying]: [&[f64]; 3],
    fixed: f64,
    [first, second]: [&mut [f32]; 2],
) {
    let Some(last) = values.len().checked_sub(RUN) else {
        for k in 0..values.len() {
            (first[k], second[k]) = weigh::<IS_LINE>(rule, values[k] - fits[k], varying[k], fixed);
        }
        return;
    };
    for vector in 0..values.len().div_ceil(RUN) {
        // The last vector overlaps the one before it.
        let run = (vector * RUN).min(last)..(vector * RUN).min(last) + RUN;
        let (values, fits, varying) =
            (&values[run.clone()], &fits[run.clone()], &varying[run.clone()]);
        let (mut a, mut b) = ([0.0; RUN], [0.0; RUN]);
        for k in 0..RUN {
            (a[k], b[k]) = weigh::<IS_LINE>(rule, values[k] - fits[k], varying[k], fixed);
        }
        first[run.clone()].copy_from_slice(&a);
        second[run].copy_from_slice(&b);
    }
}

#[inline(always)]
fn weigh<const IS_LINE: bool>(
    rule: impl Rule,
    residual: f64,
    varying: f64,
    fixed: f64,
) -> (f32, f32) {
    let residual = (residual * if IS_LINE { fixed } else { varying }) as f32;
    let crossing = (varying * fixed) as f32;
    let width = if crossing > 1.0 { crossing } else { 1.0 };
    let square = width * width + residual * residual;
    let (a, b) = rule(square.recip(), residual, width);
    // A mask, since a choice between floats becomes a branch.
    let mask = u32::from(square < FAINTEST).wrapping_neg();
    (f32::from_bits(a.to_bits() & mask), f32::from_bits(b.to_bits() & mask))
}
