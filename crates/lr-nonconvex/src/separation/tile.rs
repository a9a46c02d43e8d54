//! One tile of a dense matrix, turned into weights while it is in the cache.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use lr_linalg::{Panel, vectorized};

use super::cells::Side;

/// The side of a tile. Two of them and their factors fit in the second-level cache.
pub(super) const TILE: usize = 128;

/// `range`, in the pieces that tiles cover.
pub(super) fn cuts(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(TILE).map(move |start| start..range.end.min(start + TILE))
}

/// One number for each cell of a tile. It is laid out as the data is, so that the loop over the
/// cells runs along the memory of both.
pub(super) struct Tile {
    values: Mat<f64>,
    /// Whether a column of `values` is a line, and not a position.
    is_transposed: bool,
}

impl Tile {
    /// Room for a tile of `data`, which has one row per line.
    pub fn new(data: MatRef<'_, f64>) -> Self {
        Self { values: Mat::new(), is_transposed: data.row_stride() != 1 }
    }

    /// One row per line.
    pub fn by_line(&self) -> MatRef<'_, f64> {
        if self.is_transposed { self.values.transpose() } else { self.values.as_ref() }
    }

    /// Becomes `own·otherᵀ`, for a row of `own` per line and a row of `other` per position.
    pub fn set_product(&mut self, own: MatRef<'_, f64>, other: MatRef<'_, f64>) {
        let (left, right) = if self.is_transposed { (other, own) } else { (own, other) };
        self.values.resize_with(left.nrows(), right.nrows(), |_, _| 0.0);
        matmul(&mut self.values, Accum::Replace, left, right.transpose(), 1.0, Par::Seq);
    }

    /// Multiplies each cell by that of `weights`.
    pub fn weigh(&mut self, weights: &Self) {
        vectorized(
            #[inline(always)]
            || {
                for j in 0..self.values.ncols() {
                    let cells = self.values.col_as_slice_mut(j).iter_mut();
                    cells.zip(weights.values.col_as_slice(j)).for_each(|(cell, w)| *cell *= w);
                }
            },
        );
    }
}

/// A dense matrix with NaN in its unknown cells, and its fit.
#[derive(Clone, Copy)]
pub(super) struct Residuals<'a> {
    /// One row per line.
    pub data: MatRef<'a, f64>,
    pub side: Side<'a>,
}

impl Residuals<'_> {
    /// Fills two tiles with `rule(residual, squared width)`, and with zeros at an unknown cell.
    pub fn apply(
        self,
        rule: impl Fn(f64, f64) -> (f64, f64),
        (lines, positions): (Range<usize>, Range<usize>),
        [first, second]: [&mut Tile; 2],
    ) {
        let Side { own, other, own_widths, other_widths, .. } = self.side;
        second.set_product(rows_of(own, &lines), rows_of(other, &positions));
        let data = self.data.get(lines.clone(), positions.clone());
        let (data, row_widths, column_widths) = match second.is_transposed {
            true => (data.transpose(), &other_widths[positions], &own_widths[lines]),
            false => (data, &own_widths[lines], &other_widths[positions]),
        };
        let gathered = (data.row_stride() != 1).then(|| data.to_owned());
        let data = gathered.as_ref().map_or(data, Mat::as_ref);
        let (first, second) = (&mut first.values, &mut second.values);
        first.resize_with(data.nrows(), data.ncols(), |_, _| 0.0);
        vectorized(
            #[inline(always)]
            || {
                for (j, &column_width) in column_widths.iter().enumerate() {
                    let values =
                        data.col(j).try_as_col_major().expect("it lies together").as_slice();
                    let outputs =
                        first.col_as_slice_mut(j).iter_mut().zip(second.col_as_slice_mut(j));
                    for ((a, b), (&value, &width)) in outputs.zip(values.iter().zip(row_widths)) {
                        let width = if width > column_width { width } else { column_width };
                        let result = rule(value - *b, width);
                        (*a, *b) = if value.is_nan() { (0.0, 0.0) } else { result };
                    }
                }
            },
        );
    }
}

/// The rows of `factor` that belong to `lines`.
pub(super) fn rows_of<'a>(factor: &'a Panel, lines: &Range<usize>) -> MatRef<'a, f64> {
    factor.as_ref().get(lines.clone(), ..)
}
