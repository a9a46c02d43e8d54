//! The data of a robust fit, dense or listed, read where it lies.

use std::borrow::Cow;
use std::ops::Range;

use lr_core::faer::{Mat, MatRef};
use lr_core::{Entries, Factored};
use lr_io::{Dataset, Labels};
use lr_linalg::product;

use crate::table::check_ids;
use crate::{Error, Table};

/// What [`rpca`](crate::rpca) takes, and never copies without need: a matrix view with NaN in its
/// missing cells, [`Entries`] or a [`Table`].
#[derive(Clone, Debug)]
pub struct Observed<'a> {
    pub(super) cells: Cells<'a>,
    pub(super) rows: Cow<'a, Labels>,
    pub(super) columns: Cow<'a, Labels>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Cells<'a> {
    Dense(MatRef<'a, f64>),
    Listed(&'a Entries),
}

impl<'a> Observed<'a> {
    /// A matrix in any memory order, with one id per row and per column.
    pub fn new(
        matrix: MatRef<'a, f64>,
        rows: &'a Labels,
        columns: &'a Labels,
    ) -> Result<Self, Error> {
        check_ids(matrix.shape(), rows, columns)?;
        Ok(Self {
            cells: Cells::Dense(matrix),
            rows: Cow::Borrowed(rows),
            columns: Cow::Borrowed(columns),
        })
    }

    /// The cells and ids of a file.
    pub fn of(dataset: &'a Dataset) -> Result<Self, Error> {
        match dataset.dense() {
            Some(matrix) => Self::new(matrix, dataset.rows(), dataset.columns()),
            None => Ok(Table::of(dataset)?.into()),
        }
    }
}

impl<'a> From<Table<'a>> for Observed<'a> {
    fn from(Table { entries, rows, columns }: Table<'a>) -> Self {
        Self { cells: Cells::Listed(entries), rows, columns }
    }
}

impl<'a> From<&'a Entries> for Observed<'a> {
    fn from(entries: &'a Entries) -> Self {
        Table::from(entries).into()
    }
}

impl<'a> From<MatRef<'a, f64>> for Observed<'a> {
    fn from(matrix: MatRef<'a, f64>) -> Self {
        let [rows, columns] =
            [matrix.nrows(), matrix.ncols()].map(|len| Cow::Owned(Labels::numbered(1, len)));
        Self { cells: Cells::Dense(matrix), rows, columns }
    }
}

impl<'a> Cells<'a> {
    pub fn shape(self) -> (usize, usize) {
        match self {
            Self::Dense(matrix) => matrix.shape(),
            Self::Listed(entries) => entries.shape(),
        }
    }

    /// The cells as a list, copied if they are not one.
    pub fn entries(self) -> Result<Cow<'a, Entries>, Error> {
        Ok(match self {
            Self::Dense(matrix) => Cow::Owned(Entries::from_dense(matrix)?),
            Self::Listed(entries) => Cow::Borrowed(entries),
        })
    }

    /// Runs of rows that are each worth a task, and fit in the cache.
    pub fn blocks(self) -> Vec<Range<usize>> {
        const CELLS: usize = 1 << 15;
        let (rows, cols) = self.shape();
        let per_row = match self {
            Self::Dense(_) => cols,
            Self::Listed(entries) => entries.len() / rows,
        };
        let height = CELLS.div_ceil(per_row.max(1));
        (0..rows).step_by(height).map(|first| first..rows.min(first + height)).collect()
    }

    /// Shows `visit` the row, column and value of each known cell in `rows`, in row order.
    #[inline]
    pub fn for_each(self, rows: Range<usize>, mut visit: impl FnMut(usize, usize, f64)) {
        for i in rows {
            match self {
                Self::Dense(matrix) => {
                    let cells = matrix.row(i).iter().enumerate();
                    cells
                        .filter(|(_, value)| !value.is_nan())
                        .for_each(|(j, &value)| visit(i, j, value));
                }
                Self::Listed(entries) => {
                    let (columns, values) = entries.row(i);
                    columns.iter().zip(values).for_each(|(&j, &value)| visit(i, j as usize, value));
                }
            }
        }
    }

    /// Like [`for_each`](Self::for_each), with the cell of `x` as a fourth argument.
    #[inline]
    pub fn compare(
        self,
        x: &Factored,
        rows: Range<usize>,
        mut visit: impl FnMut(usize, usize, f64, f64),
    ) {
        if let Self::Listed(_) = self {
            return self.for_each(rows, |i, j, value| visit(i, j, value, x.at(i, j)));
        }
        let first = rows.start;
        let by_row = product(x.v.as_ref(), x.u.as_ref().subrows(first, rows.len()).transpose());
        for i in rows {
            let estimates = by_row.col_as_slice(i - first);
            self.for_each(i..i + 1, |i, j, value| visit(i, j, value, estimates[j]));
        }
    }

    /// The matrix of `change(column, value)`, transposed so that each row lies together, with NaN
    /// in the missing cells.
    pub fn transposed_copy(self, change: impl Fn(usize, f64) -> f64) -> Mat<f64> {
        let (rows, cols) = self.shape();
        let mut copy = Mat::full(cols, rows, f64::NAN);
        self.for_each(0..rows, |i, j, value| copy[(j, i)] = change(j, value));
        copy
    }
}
