//! A growing list of long vectors, and Gram–Schmidt on them.

use std::ops::Range;

use lr_core::faer::{Mat, MatRef};
use lr_linalg::vector;
use rayon::prelude::*;

/// Vectors are worked on in pieces of this length, of which a few fit in the first-level cache.
const PIECE: usize = 1 << 10;
/// Fewer multiply-adds than this are not worth handing to another thread.
const TASK: usize = 1 << 16;

pub(super) struct Basis {
    /// One vector after another.
    values: Vec<f64>,
    length: usize,
}

impl Basis {
    pub fn new(length: usize, capacity: usize) -> Self {
        Self { values: Vec::with_capacity(length * capacity), length }
    }

    pub fn size(&self) -> usize {
        self.values.len() / self.length
    }

    pub fn vector(&self, index: usize) -> &[f64] {
        &self.values[index * self.length..][..self.length]
    }

    pub fn matrix(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.values, self.length, self.size())
    }

    pub fn push(&mut self, entries: impl Iterator<Item = f64>) {
        self.values.extend(entries);
    }

    /// Replaces the first `count` vectors by the columns of `fewer`.
    pub fn replace(&mut self, count: usize, fewer: &Mat<f64>) {
        for (j, vector) in self.values.chunks_mut(self.length).take(fewer.ncols()).enumerate() {
            vector.copy_from_slice(fewer.col_as_slice(j));
        }
        self.values.drain(fewer.ncols() * self.length..count * self.length);
    }

    /// Scales a vector to length 1, and returns the length that it had.
    pub fn normalize(&mut self, index: usize) -> f64 {
        let size = vector::norm(self.vector(index));
        vector::scale(&mut self.values[index * self.length..][..self.length], size.recip());
        size
    }

    /// Takes the parts along the vectors `earlier` out of all those that come after them. Returns
    /// the parts' sizes, with a row for each later vector.
    pub fn project_out(&mut self, earlier: Range<usize>) -> Mat<f64> {
        let (length, count) = (self.length, self.size() - earlier.end);
        let (done, later) = self.values.split_at_mut(earlier.end * length);
        let done = || done[earlier.start * length..].chunks(length);
        let mut pieces: Vec<Vec<&mut [f64]>> =
            (0..length.div_ceil(PIECE)).map(|_| Vec::new()).collect();
        for vector in later.chunks_mut(length) {
            pieces
                .iter_mut()
                .zip(vector.chunks_mut(PIECE))
                .for_each(|(all, piece)| all.push(piece));
        }
        let least = TASK.div_ceil(PIECE * count * earlier.len().max(1));
        let of_piece = |(at, later): (usize, &Vec<&mut [f64]>)| {
            let mut dots = Vec::with_capacity(count * earlier.len());
            for vector in done() {
                let piece = &vector[at * PIECE..][..later[0].len()];
                dots.extend(later.iter().map(|later| vector::dot(piece, later)));
            }
            dots
        };
        let dots: Vec<_> =
            pieces.par_iter().enumerate().with_min_len(least).map(of_piece).collect();
        let total = |i, j| dots.iter().map(|dots| dots[i + j * count]).sum();
        let parts = Mat::from_fn(count, earlier.len(), total);
        pieces.par_iter_mut().enumerate().with_min_len(least).for_each(|(at, later)| {
            for (j, vector) in done().enumerate() {
                let piece = &vector[at * PIECE..][..later[0].len()];
                for (later, part) in later.iter_mut().zip(parts.col_as_slice(j)) {
                    vector::combine(later, 1.0, -part, piece);
                }
            }
        });
        parts
    }
}
