//! The set Ω of known cells, as an operator.

use std::borrow::Cow;
use std::sync::OnceLock;

use faer::MatRef;
use lr_linalg::{LinearMap, Lines, Panel};
use rayon::prelude::*;

use crate::operator::write_slopes;
use crate::triplets::{group_starts, place_each};
use crate::{Itemized, Operator, Patch};

/// One of the two directions of a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// Line by line means row by row.
    Rows,
    /// Line by line means column by column.
    Columns,
}

impl Axis {
    /// The other direction.
    #[must_use]
    pub fn other(self) -> Self {
        if self == Self::Rows { Self::Columns } else { Self::Rows }
    }

    /// Turns a pair for (rows, columns) into one for (this axis, the other), and back.
    pub fn first<T>(self, (a, b): (T, T)) -> (T, T) {
        if self == Self::Rows { (a, b) } else { (b, a) }
    }
}

/// Which cells are known. As an [`Operator`] it reads them row by row, columns rising.
#[derive(Clone, Debug)]
pub struct Mask {
    by_row: Lines,
    /// The columns, and for each of their cells its place in row order.
    by_column: OnceLock<(Lines, Vec<u32>)>,
}

impl Mask {
    pub(crate) fn new(by_row: Lines) -> Self {
        Self { by_row, by_column: OnceLock::new() }
    }

    fn by_column(&self) -> &(Lines, Vec<u32>) {
        self.by_column.get_or_init(|| self.columns_with(|cell| cell as u32))
    }

    /// The pattern by columns, with `item(place in row order)` for each cell.
    pub(crate) fn columns_with<T: Copy + Default>(
        &self,
        item: impl Fn(usize) -> T,
    ) -> (Lines, Vec<T>) {
        let (rows, columns) = (&self.by_row, self.by_row.indices());
        let starts = group_starts(columns, rows.span());
        let (mut indices, mut items) = (vec![0; columns.len()], vec![T::default(); columns.len()]);
        let mut row = 0;
        place_each(columns, &starts, |cell, place| {
            while rows.cells(row).end <= cell {
                row += 1;
            }
            (indices[place], items[place]) = (row as u32, item(cell));
        });
        (Lines::new(starts, indices, rows.count()), items)
    }

    /// The pattern, line by line along `axis`.
    pub fn lines(&self, axis: Axis) -> &Lines {
        if axis == Axis::Rows { &self.by_row } else { &self.by_column().0 }
    }

    /// One value per cell, taken from row order to column order, and kept in `cache`.
    fn cached_by_column<'a, T: From<Vec<f64>> + AsRef<[f64]>>(
        &self,
        values: &[f64],
        cache: &'a OnceLock<T>,
    ) -> &'a [f64] {
        // Not `get_or_init`: a thread that waits in it for parallel work may steal a second call.
        if cache.get().is_none() {
            let mut reordered = vec![0.0; values.len()];
            self.to_column_order(values, &mut reordered);
            cache.set(reordered.into()).ok();
        }
        cache.wait().as_ref()
    }

    /// One value per cell, given in row order, line by line along `axis`.
    pub(crate) fn along<'a>(
        &self,
        axis: Axis,
        values: &'a [f64],
        cache: &'a OnceLock<Vec<f64>>,
    ) -> &'a [f64] {
        if axis == Axis::Rows { values } else { self.cached_by_column(values, cache) }
    }

    /// For each cell in column order, its place in row order.
    pub fn places_by_column(&self) -> &[u32] {
        &self.by_column().1
    }

    /// Writes one value per cell, given in row order, to `out` in column order.
    pub fn to_column_order<T: Copy + Send + Sync>(&self, values: &[T], out: &mut [T]) {
        const CHUNK: usize = 1 << 13;
        out.par_chunks_mut(CHUNK).zip(self.by_column().1.par_chunks(CHUNK)).for_each(
            |(out, places)| {
                out.iter_mut().zip(places).for_each(|(x, &place)| *x = values[place as usize]);
            },
        );
    }

    /// The row and column of every cell, in row order.
    pub fn iter(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.by_row.count())
            .flat_map(|i| self.by_row.line(i).iter().map(move |&j| (i, j as usize)))
    }
}

impl Operator for Mask {
    fn shape(&self) -> (usize, usize) {
        (self.by_row.count(), self.by_row.span())
    }

    fn count(&self) -> usize {
        self.by_row.indices().len()
    }

    fn measure(&self, u: &Panel, v: &Panel, out: &mut [f64]) {
        self.by_row.sample(u, v, out);
    }

    fn adjoint<'a>(&'a self, z: &'a [f64]) -> Box<dyn LinearMap + 'a> {
        Box::new(SparseMatrix::new(self, z))
    }

    fn measure_and_adjoint<'a>(
        &'a self,
        (u, v): (&Panel, &Panel),
        slope: &(dyn Fn(usize, f64) -> f64 + Sync),
        measured: &mut [f64],
        scratch: &'a mut Vec<f64>,
    ) -> Box<dyn LinearMap + 'a> {
        self.measure(u, v, measured);
        write_slopes(measured, slope, scratch);
        Box::new(SparseMatrix { is_brief: true, ..SparseMatrix::new(self, &**scratch) })
    }

    fn squared_norm(&self) -> Option<f64> {
        Some(1.0)
    }
}

impl Itemized for Mask {
    fn patch(&self, index: usize) -> Patch<'_> {
        let values = MatRef::from_row_major_slice(&[1.0], 1, 1);
        Patch { corner: self.by_row.locate(index), values }
    }
}

/// A matrix that is zero outside a mask.
pub struct SparseMatrix<'a> {
    mask: &'a Mask,
    by_row: Cow<'a, [f64]>,
    by_column: OnceLock<Cow<'a, [f64]>>,
    /// Whether it serves so few products that sorting its values would not pay.
    is_brief: bool,
}

impl<'a> SparseMatrix<'a> {
    /// One value per cell of the mask, in row order.
    pub fn new(mask: &'a Mask, values: impl Into<Cow<'a, [f64]>>) -> Self {
        Self { mask, by_row: values.into(), by_column: OnceLock::new(), is_brief: false }
    }

    /// Supplies the same values in column order, which saves sorting them.
    #[must_use]
    pub fn with_column_order(self, values: &'a [f64]) -> Self {
        Self { by_column: OnceLock::from(Cow::Borrowed(values)), ..self }
    }

    fn by_column(&self) -> &[f64] {
        self.mask.cached_by_column(&self.by_row, &self.by_column)
    }

    fn multiply(&self, axis: Axis, values: &[f64], x: &Panel) -> Panel {
        let lines = self.mask.lines(axis);
        let mut out = Panel::zeros(lines.count(), x.ncols());
        lines.multiply(values, x, &mut out);
        out
    }
}

impl LinearMap for SparseMatrix<'_> {
    fn shape(&self) -> (usize, usize) {
        self.mask.shape()
    }

    fn apply(&self, x: &Panel) -> Panel {
        self.multiply(Axis::Rows, &self.by_row, x)
    }

    fn apply_transpose(&self, x: &Panel) -> Panel {
        let rows = self.mask.lines(Axis::Rows);
        let direct = self.is_brief.then(|| rows.multiply_transposed(&self.by_row, x)).flatten();
        direct.unwrap_or_else(|| self.multiply(Axis::Columns, self.by_column(), x))
    }

    fn apply_normal(&self, x: &Panel) -> Panel {
        let fused = self.mask.lines(Axis::Rows).multiply_normal(&self.by_row, x);
        fused.unwrap_or_else(|| self.apply_transpose(&self.apply(x)))
    }

    fn apply_transpose_normal(&self, x: &Panel) -> Panel {
        let fused = self.mask.lines(Axis::Columns).multiply_normal(self.by_column(), x);
        fused.unwrap_or_else(|| self.apply(&self.apply_transpose(x)))
    }

    fn work(&self) -> usize {
        // A fetched cell costs about as much as four in a dense product.
        4 * self.by_row.len()
    }
}
