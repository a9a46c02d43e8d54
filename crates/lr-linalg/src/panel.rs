//! A tall, thin matrix whose rows start on cache lines.

use bytemuck::{cast_slice, cast_slice_mut};
use faer::{Accum, Mat, MatMut, MatRef};
use rayon::prelude::*;

use crate::simd::{Isa, LANES, Lane};
use crate::{LinearMap, multiply_into, product, vector};

/// Large panels are filled on every core, which also spreads their page faults.
const LANES_PER_TASK: usize = 1 << 12;

/// A row-major matrix with each row padded by zeros to whole [`Lane`]s.
///
/// Sparse kernels fetch one row of a factor per known cell, so a row should be few cache lines.
/// [`as_ref`](Self::as_ref) and [`as_mut`](Self::as_mut) show it to faer without a copy.
#[derive(Clone, Debug, PartialEq)]
pub struct Panel {
    lanes: Vec<Lane>,
    rows: usize,
    cols: usize,
}

impl Panel {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, cols: usize) -> Self {
        let count = rows * width(cols);
        let lanes = match count < 2 * LANES_PER_TASK {
            true => vec![Lane::ZERO; count],
            false => {
                rayon::iter::repeat_n(Lane::ZERO, count).with_min_len(LANES_PER_TASK).collect()
            }
        };
        Self { lanes, rows, cols }
    }

    /// The matrix with entries `entry(row, column)`, filled row by row.
    pub fn from_fn(rows: usize, cols: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Self {
        let mut panel = Self::zeros(rows, cols);
        for i in 0..rows {
            panel.row_mut(i).iter_mut().enumerate().for_each(|(j, x)| *x = entry(i, j));
        }
        panel
    }

    /// The product `a·b`.
    pub fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Self {
        let mut panel = Self::zeros(a.nrows(), b.ncols());
        multiply_into(panel.as_mut(), Accum::Replace, 1.0, a, b);
        panel
    }

    /// The parts side by side. There must be at least one, and all must be equally tall.
    pub fn beside(parts: &[MatRef<'_, f64>]) -> Self {
        let mut panel = Self::zeros(parts[0].nrows(), parts.iter().map(|p| p.ncols()).sum());
        let mut first = 0;
        for part in parts {
            panel.as_mut().subcols_mut(first, part.ncols()).copy_from(part);
            first += part.ncols();
        }
        panel
    }

    /// The parts one above another. There must be at least one, and all must be equally wide.
    pub fn stacked(parts: &[MatRef<'_, f64>]) -> Self {
        let mut panel = Self::zeros(parts.iter().map(|p| p.nrows()).sum(), parts[0].ncols());
        let mut first = 0;
        for part in parts {
            panel.as_mut().subrows_mut(first, part.nrows()).copy_from(part);
            first += part.nrows();
        }
        panel
    }

    /// Keeps only the first `rows` rows.
    pub fn truncate(&mut self, rows: usize) {
        self.rows = self.rows.min(rows);
        self.lanes.truncate(self.rows * width(self.cols));
    }

    /// The number of rows.
    #[inline]
    pub fn nrows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[inline]
    pub fn ncols(&self) -> usize {
        self.cols
    }

    /// Doubles from the start of one row to the next.
    #[inline]
    pub fn stride(&self) -> usize {
        width(self.cols) * LANES
    }

    /// The matrix as faer sees it.
    pub fn as_ref(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(self.padded(), self.rows, self.stride()).subcols(0, self.cols)
    }

    /// The matrix as faer sees it, for writing.
    pub fn as_mut(&mut self) -> MatMut<'_, f64> {
        let (rows, cols, stride) = (self.rows, self.cols, self.stride());
        MatMut::from_row_major_slice_mut(self.padded_mut(), rows, stride).subcols_mut(0, cols)
    }

    /// Row `i`.
    #[inline]
    pub fn row(&self, i: usize) -> &[f64] {
        &self.padded()[i * self.stride()..][..self.cols]
    }

    /// Row `i`, for writing.
    #[inline]
    pub fn row_mut(&mut self, i: usize) -> &mut [f64] {
        let (start, cols) = (i * self.stride(), self.cols);
        &mut self.padded_mut()[start..][..cols]
    }

    /// All rows, padding included.
    #[inline]
    pub fn padded(&self) -> &[f64] {
        cast_slice(&self.lanes)
    }

    /// All rows, for writing. The padding must stay zero.
    #[inline]
    pub fn padded_mut(&mut self) -> &mut [f64] {
        cast_slice_mut(&mut self.lanes)
    }

    /// Cuts the matrix between rows. `bounds` rises from 0 to the number of rows.
    pub fn split_rows(&mut self, bounds: &[usize]) -> Vec<Rows<'_>> {
        let (cols, width) = (self.cols, width(self.cols));
        let parts = crate::split_mut(&mut self.lanes, bounds.iter().map(|row| row * width));
        parts.into_iter().zip(bounds).map(|(lanes, &first)| Rows { lanes, first, cols }).collect()
    }

    /// The sum of the products of matching entries.
    pub fn dot(&self, other: &Self) -> f64 {
        vector::dot(self.padded(), other.padded())
    }

    /// The dot product of each column with the same column of `other`.
    pub fn column_dots(&self, other: &Self) -> Vec<f64> {
        assert!(self.rows == other.rows && self.cols == other.cols);
        let width = width(self.cols);
        let part = |(own, other): (&[Lane], &[Lane])| {
            let mut sums = vec![Lane::ZERO; width];
            dispatch!(|isa| for (at, out) in sums.iter_mut().enumerate() {
                let mut sums = [isa.zero(); 2];
                for (a, b) in own.chunks_exact(width).zip(other.chunks_exact(width)) {
                    sums = [sums[1], isa.fma(isa.load(&a[at]), isa.load(&b[at]), sums[0])];
                }
                *out = isa.store(isa.add(sums[0], sums[1]));
            });
            sums
        };
        let task = LANES_PER_TASK.next_multiple_of(width);
        let tasks = self.lanes.par_chunks(task).zip(other.lanes.par_chunks(task));
        let mut dots = vec![0.0; self.cols];
        for sums in tasks.map(part).collect::<Vec<_>>() {
            vector::combine(&mut dots, 1.0, 1.0, &cast_slice(&sums)[..self.cols]);
        }
        dots
    }

    /// `self ← keep·self + add·other`
    pub fn combine(&mut self, keep: f64, add: f64, other: &Self) {
        vector::combine(self.padded_mut(), keep, add, other.padded());
    }

    /// Multiplies every entry by `factor`.
    pub fn scale(&mut self, factor: f64) {
        vector::scale(self.padded_mut(), factor);
    }

    /// Multiplies column `j` by `factors[j]`.
    pub fn scale_columns(&mut self, factors: &[f64]) {
        assert_eq!(factors.len(), self.cols);
        let mut padded = vec![Lane::ZERO; width(self.cols)];
        cast_slice_mut(&mut padded)[..self.cols].copy_from_slice(factors);
        self.lanes.par_chunks_mut(LANES_PER_TASK.next_multiple_of(padded.len())).for_each(|rows| {
            dispatch!(|isa| for (lane, factor) in rows.iter_mut().zip(padded.iter().cycle()) {
                *lane = isa.store(isa.mul(isa.load(lane), isa.load(factor)));
            });
        });
    }

    /// Multiplies row `i` by `factors[i]`.
    pub fn scale_rows(&mut self, factors: &[f64]) {
        assert_eq!(factors.len(), self.rows);
        let stride = self.stride();
        for (row, factor) in self.padded_mut().chunks_mut(stride).zip(factors) {
            vector::scale(row, *factor);
        }
    }

    /// `selfᵀ·self`
    pub fn gram(&self) -> Mat<f64> {
        match self.cols <= LANES {
            true => self.as_ref().apply_transpose(self).as_ref().to_owned(),
            false => product(self.as_ref().transpose(), self.as_ref()),
        }
    }

    #[inline(always)]
    pub(crate) fn lanes(&self) -> &[Lane] {
        &self.lanes
    }

    #[inline(always)]
    pub(crate) fn lanes_mut(&mut self) -> &mut [Lane] {
        &mut self.lanes
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> View<'_> {
        View { lanes: &self.lanes, width: width(self.cols) }
    }
}

impl From<MatRef<'_, f64>> for Panel {
    fn from(matrix: MatRef<'_, f64>) -> Self {
        let mut panel = Self::zeros(matrix.nrows(), matrix.ncols());
        let (stride, rows) = (panel.stride(), LANES_PER_TASK.div_ceil(width(panel.cols)));
        panel.padded_mut().par_chunks_mut(rows * stride).enumerate().for_each(|(task, part)| {
            for (row, from) in part.chunks_mut(stride).zip(matrix.get(task * rows.., ..).row_iter())
            {
                row.iter_mut().zip(from.iter()).for_each(|(x, from)| *x = *from);
            }
        });
        panel
    }
}

/// Lanes per row.
#[inline(always)]
pub(crate) fn width(cols: usize) -> usize {
    cols.div_ceil(LANES).max(1)
}

/// What a kernel needs of a panel, small enough to stay in registers.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    lanes: &'a [Lane],
    pub width: usize,
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn row(self, i: usize) -> &'a [Lane] {
        &self.lanes[i * self.width..(i + 1) * self.width]
    }

    /// Starts to fetch one lane of row `i`.
    #[inline(always)]
    pub fn prefetch(self, isa: impl Isa, i: usize, lane: usize) {
        isa.prefetch(self.lanes.as_ptr().wrapping_add(i * self.width + lane).cast());
    }

    /// The same view, with a width that the compiler can see.
    #[inline(always)]
    pub fn assume_width(self, width: usize) -> Self {
        assert_eq!(self.width, width);
        Self { width, ..self }
    }
}

/// Compiles `$body` apart for the commonest widths of a [`View`], whose loops then unroll.
macro_rules! by_width {
    ($view:expr, |$name:ident| $body:expr) => {{
        let view = $view;
        if view.width == 1 {
            let $name = view.assume_width(1);
            $body
        } else if view.width == 2 {
            let $name = view.assume_width(2);
            $body
        } else {
            let $name = view;
            $body
        }
    }};
}

/// Consecutive rows of a [`Panel`], which one thread may write. They keep the panel's numbering.
pub struct Rows<'a> {
    lanes: &'a mut [Lane],
    first: usize,
    cols: usize,
}

impl Rows<'_> {
    /// Row `i` of the panel.
    #[inline]
    pub fn row_mut(&mut self, i: usize) -> &mut [f64] {
        let cols = self.cols;
        &mut cast_slice_mut(self.lanes_mut(i))[..cols]
    }

    #[inline(always)]
    pub(crate) fn lanes(&self, i: usize) -> &[Lane] {
        let width = width(self.cols);
        &self.lanes[(i - self.first) * width..][..width]
    }

    #[inline(always)]
    pub(crate) fn lanes_mut(&mut self, i: usize) -> &mut [Lane] {
        let width = width(self.cols);
        &mut self.lanes[(i - self.first) * width..][..width]
    }
}
