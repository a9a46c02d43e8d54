//! The data of a robust fit, dense or listed, read where it lies.

use std::borrow::Cow;
use std::ops::Range;

use lr_core::faer::MatRef;
use lr_core::{Entries, Factored};
use lr_io::{Dataset, Labels};
use lr_linalg::product;
use rayon::prelude::*;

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

    /// Folds `add(sum, column, value, cell of x)` over the known cells in `rows`.
    #[inline]
    pub fn compare<T>(
        self,
        x: &Factored,
        rows: Range<usize>,
        sum: T,
        add: impl Fn(T, usize, f64, f64) -> T,
    ) -> T {
        let matrix = match self {
            Self::Dense(matrix) => matrix.get(rows.clone(), ..),
            Self::Listed(entries) => {
                return rows.fold(sum, |sum, i| {
                    let (columns, values) = entries.row(i);
                    let cells = columns.iter().map(|&j| j as usize).zip(values);
                    cells.fold(sum, |sum, (j, &value)| add(sum, j, value, x.at(i, j)))
                });
            }
        };
        let by_row = product(x.v.as_ref(), x.u.as_ref().get(rows, ..).transpose());
        matrix.row_iter().enumerate().fold(sum, |sum, (i, values)| {
            let cells = values.iter().zip(by_row.col_as_slice(i)).enumerate();
            let known = cells.filter(|(_, (value, _))| !value.is_nan());
            known.fold(sum, |sum, (j, (&value, &estimate))| add(sum, j, value, estimate))
        })
    }

    /// The matrix of `change(column, value)`, row after row, with NaN in the missing cells.
    pub fn copy(self, change: impl Fn(usize, f64) -> f64 + Sync) -> Vec<f64> {
        let (rows, cols) = self.shape();
        let mut copy = vec![0.0; rows * cols];
        copy.par_chunks_mut(cols).enumerate().for_each(|(i, row)| {
            row.fill(f64::NAN);
            self.for_each(i..i + 1, |_, j, value| row[j] = change(j, value));
        });
        copy
    }

    /// The `(row, value)` of each column's known cells in the `picked` rows.
    pub fn by_column(self, picked: &[usize]) -> Vec<Vec<(usize, f64)>> {
        let cols = self.shape().1;
        if let Self::Dense(matrix) = self {
            let column = |j| {
                let mut cells: Vec<_> = picked.iter().map(|&i| (i, matrix[(i, j)])).collect();
                cells.retain(|cell| !cell.1.is_nan());
                cells
            };
            return (0..cols).into_par_iter().map(column).collect();
        }
        let mut columns = vec![Vec::new(); cols];
        for &row in picked {
            self.for_each(row..row + 1, |i, j, value| columns[j].push((i, value)));
        }
        columns
    }
}
