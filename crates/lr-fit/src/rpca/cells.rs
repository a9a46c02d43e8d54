//! The data of a robust fit, dense or listed, read where it lies.

use std::borrow::Cow;
use std::ops::Range;

use lr_core::Entries;
use lr_core::faer::MatRef;
use lr_io::{Dataset, Labels};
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

    /// The matrix of `change(column, value)`, row after row. A missing cell is NaN, and stays so.
    pub fn copy(self, change: impl Fn(usize, f64) -> f64 + Sync) -> Vec<f64> {
        let (rows, cols) = self.shape();
        let mut copy = vec![0.0; rows * cols];
        copy.par_chunks_mut(cols).enumerate().for_each(|(i, row)| {
            if let Self::Dense(matrix) = self {
                let cells = row.iter_mut().zip(matrix.row(i).iter()).enumerate();
                cells.for_each(|(j, (to, &value))| *to = change(j, value));
            } else {
                row.fill(f64::NAN);
                self.for_each(i..i + 1, |_, j, value| row[j] = change(j, value));
            }
        });
        copy
    }

    /// The known cells of the `picked` rows.
    pub fn by_column(self, picked: Vec<usize>) -> ByColumn<'a> {
        if let Self::Dense(matrix) = self {
            return ByColumn::Dense(matrix, picked);
        }
        let mut columns = vec![Vec::new(); self.shape().1];
        for row in picked {
            self.for_each(row..row + 1, |i, j, value| columns[j].push((i, value)));
        }
        ByColumn::Listed(columns)
    }
}

/// Some rows of the data, to be read by column.
pub(super) enum ByColumn<'a> {
    Dense(MatRef<'a, f64>, Vec<usize>),
    /// The `(row, value)` of each cell.
    Listed(Vec<Vec<(usize, f64)>>),
}

impl ByColumn<'_> {
    /// The cells, of which a dense matrix may lack some.
    pub fn len(&self) -> usize {
        match self {
            Self::Dense(matrix, rows) => matrix.ncols() * rows.len(),
            Self::Listed(columns) => columns.iter().map(Vec::len).sum(),
        }
    }

    /// Replaces `found` by `change(row, value)` of each known cell in a column.
    pub fn collect(&self, column: usize, found: &mut Vec<f64>, change: impl Fn(usize, f64) -> f64) {
        found.clear();
        match self {
            Self::Dense(matrix, rows) => {
                found.extend(rows.iter().map(|&i| change(i, matrix[(i, column)])));
                found.retain(|value| !value.is_nan());
            }
            Self::Listed(columns) => {
                found.extend(columns[column].iter().map(|&(i, x)| change(i, x)))
            }
        }
    }
}
