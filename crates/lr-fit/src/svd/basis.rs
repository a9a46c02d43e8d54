//! A growing list of long vectors, and block Gram–Schmidt on them.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use lr_core::faer::{Accum, Mat, MatMut, MatRef, Side};
use lr_linalg::strips::{Strip, divide, dots, subtract};
use lr_linalg::{LANES, Lane, multiply_into};
use rayon::prelude::*;

/// The longest piece. A few strips of this length fit in the first-level cache.
const PIECE: usize = 512;
/// Fewer numbers than this are not worth handing to another thread.
const TASK: usize = 1 << 14;
/// A round that leaves every vector this share of its length has lost no digits, and is the last.
const KEPT: f64 = 0.9;
/// Added to the squares of dependent vectors, this lets a round bring out four more digits...
const SHIFT: f64 = 1e-8;
/// ...so that this many reach the rounding errors, which serve as new directions.
const MOST_ROUNDS: usize = 7;

/// The same rows of every vector, which stay with one thread.
struct Piece {
    rows: usize,
    strips: Vec<Strip>,
    /// A random sum of the first vectors.
    sketch: [Strip; 1],
}

pub(super) struct Basis {
    pieces: Vec<Piece>,
}

/// Some vectors were `earlier·partsᵀ + now·lowerᵀ`.
pub(super) struct Factors {
    pub parts: Mat<f64>,
    pub lower: Mat<f64>,
}

impl Basis {
    pub fn new(length: usize) -> Self {
        let stride = length.div_ceil(length.div_ceil(PIECE).next_power_of_two());
        let piece = |first: usize| {
            let rows = stride.min(length - first);
            Piece { rows, strips: Vec::new(), sketch: [vec![Lane::ZERO; rows.div_ceil(LANES)]] }
        };
        Self { pieces: (0..length).step_by(stride).map(piece).collect() }
    }

    pub fn size(&self) -> usize {
        self.pieces[0].strips.len()
    }

    fn stride(&self) -> usize {
        self.pieces[0].rows
    }

    /// The pieces, for work that reads so many vectors.
    fn share(&mut self, vectors: usize) -> impl IndexedParallelIterator<Item = &mut Piece> {
        let least = TASK.div_ceil(self.stride() * vectors);
        self.pieces.par_iter_mut().with_min_len(least)
    }

    pub fn push<const B: usize>(&mut self, block: &[[f64; B]]) {
        let chunks = block.par_chunks(self.stride());
        self.share(2 * B).zip(chunks).for_each(|(piece, rows)| {
            for k in 0..B {
                let mut strip = vec![Lane::ZERO; rows.len().div_ceil(LANES)];
                cast_slice_mut(&mut strip).iter_mut().zip(rows).for_each(|(x, row)| *x = row[k]);
                piece.strips.push(strip);
            }
        });
    }

    /// Copies the last vectors to `block`.
    pub fn read<const B: usize>(&mut self, block: &mut [[f64; B]]) {
        let (chunks, first) = (block.par_chunks_mut(self.stride()), self.size() - B);
        self.share(2 * B).zip(chunks).for_each(|(piece, rows)| {
            for (k, strip) in piece.strips[first..].iter().enumerate() {
                rows.iter_mut().zip(cast_slice(strip)).for_each(|(row, x)| row[k] = *x);
            }
        });
    }

    /// Makes the vectors after `earlier` orthonormal, and orthogonal to those. One pass measures
    /// all products, and Pythagoras gives what will remain (Carson, Lund, Rozložník, Thomas 2022).
    pub fn orthonormalize(&mut self, earlier: Range<usize>) -> Option<Factors> {
        let (count, span) = (self.size() - earlier.end, self.size() - earlier.start);
        let measure =
            |piece: &Piece| dots(&piece.strips[earlier.start..], &piece.strips[earlier.end..]);
        let mut products = total(self.share(span).map(|piece| measure(piece)));
        let mut whole =
            Factors { parts: Mat::zeros(count, earlier.len()), lower: Mat::identity(count, count) };
        for _ in 0..MOST_ROUNDS {
            let (parts, gram) =
                MatRef::from_column_major_slice(&products, count, span).split_at_col(earlier.len());
            let mut rest = gram - parts * parts.transpose();
            let factor = rest.llt(Side::Lower).or_else(|_| {
                (0..count).for_each(|k| rest[(k, k)] += SHIFT * gram[(k, k)]);
                rest.llt(Side::Lower)
            });
            let lower = factor.ok()?.L().to_owned();
            whole.parts += &whole.lower * parts;
            whole.lower = &whole.lower * &lower;
            let is_last = (0..count).all(|k| lower[(k, k)] > KEPT * gram[(k, k)].sqrt());
            products = total(self.share(span).map(|piece| {
                let (done, later) = piece.strips.split_at_mut(earlier.end);
                subtract(&done[earlier.start..], parts, later);
                divide(later, lower.as_ref());
                if is_last { Vec::new() } else { measure(piece) }
            }));
            if is_last {
                return Some(whole);
            }
        }
        None
    }

    /// Adds the vectors from `first` to the sketch, with a row of `weights`. Returns the sketch's
    /// largest product with the last `count` vectors.
    pub fn drift(&mut self, first: usize, weights: MatRef<'_, f64>, count: usize) -> f64 {
        let last = self.size() - count;
        let products = total(self.share(weights.ncols() + count + 1).map(|piece| {
            subtract(&piece.strips[first..][..weights.ncols()], weights, &mut piece.sketch);
            dots(&piece.sketch, &piece.strips[last..])
        }));
        lr_linalg::vector::max_abs(&products)
    }

    /// Replaces the first vectors by their product with `mix`, and clears the sketch.
    pub fn rotate(&mut self, mix: MatRef<'_, f64>) {
        self.share(mix.nrows()).for_each(|piece| {
            let mut mixed = Mat::zeros(piece.rows, mix.ncols());
            piece.times(mix, mixed.as_mut());
            piece.strips.drain(mix.ncols()..mix.nrows());
            for (j, strip) in piece.strips[..mix.ncols()].iter_mut().enumerate() {
                cast_slice_mut(strip)[..piece.rows].copy_from_slice(mixed.col_as_slice(j));
            }
            piece.sketch[0].fill(Lane::ZERO);
        });
    }

    /// Writes the product of the first vectors with `mix` to `out`.
    pub fn times(&mut self, mix: MatRef<'_, f64>, out: MatMut<'_, f64>) {
        let chunks = out.par_row_chunks_mut(self.stride());
        self.share(mix.nrows()).zip(chunks).for_each(|(piece, out)| piece.times(mix, out));
    }
}

impl Piece {
    fn times(&self, mix: MatRef<'_, f64>, out: MatMut<'_, f64>) {
        let joined = self.strips[..mix.nrows()].concat();
        let padded = self.rows.next_multiple_of(LANES);
        let vectors = MatRef::from_column_major_slice(cast_slice(&joined), padded, mix.nrows());
        multiply_into(out, Accum::Replace, 1.0, vectors.subrows(0, self.rows), mix);
    }
}

/// The sum of the parts, in their order.
pub(super) fn total(parts: impl IndexedParallelIterator<Item = Vec<f64>>) -> Vec<f64> {
    let plus = |mut total: Vec<f64>, part: Vec<f64>| {
        lr_linalg::vector::combine(&mut total, 1.0, 1.0, &part);
        total
    };
    parts.collect::<Vec<_>>().into_iter().reduce(plus).expect("there is a part")
}
