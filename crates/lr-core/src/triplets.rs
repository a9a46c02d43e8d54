//! Cells in any order, and their sorting into rows.

use lr_linalg::Lines;
use rayon::prelude::*;

use crate::Error;

/// Known cells as three parallel lists. Rows and columns count from 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Triplets {
    /// Each cell's row.
    pub rows: Vec<u32>,
    /// Each cell's column.
    pub cols: Vec<u32>,
    /// Each cell's value.
    pub values: Vec<f64>,
}

/// What to do with a cell that is given more than once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Duplicates {
    /// Fail with [`Error::Duplicate`].
    #[default]
    Refuse,
    /// Take the mean of its values.
    Mean,
    /// Take its last value.
    Last,
}

impl Triplets {
    /// Adds a cell.
    #[inline]
    pub fn push(&mut self, row: u32, col: u32, value: f64) {
        self.rows.push(row);
        self.cols.push(col);
        self.values.push(value);
    }

    /// The number of cells.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    fn check(&self, shape: (usize, usize)) -> Result<(), Error> {
        for (what, count) in [("rows", shape.0), ("columns", shape.1), ("cells", self.len())] {
            u32::try_from(count).map_err(|_| Error::TooLarge { what, count })?;
        }
        for (what, given) in [("row numbers", self.rows.len()), ("column numbers", self.cols.len())]
        {
            if given != self.len() {
                return Err(Error::Count { what, expected: self.len(), given });
            }
        }
        for ((&row, &col), &value) in self.rows.iter().zip(&self.cols).zip(&self.values) {
            let (row, col) = (row as usize, col as usize);
            if row >= shape.0 || col >= shape.1 {
                return Err(Error::Outside { row, col, shape });
            } else if !value.is_finite() {
                return Err(Error::NotFinite { row, col, value });
            }
        }
        Ok(())
    }

    /// The pattern by rows, with columns rising, and the values in that order.
    pub(crate) fn into_rows(
        self,
        shape: (usize, usize),
        duplicates: Duplicates,
    ) -> Result<(Lines, Vec<f64>), Error> {
        self.check(shape)?;
        let Self { rows, cols, values } = self;
        let starts = group_starts(&rows, shape.0);
        if rows.iter().zip(&cols).is_sorted_by(|a, b| a < b) {
            return Ok((Lines::new(starts, cols, shape.1), values));
        }
        // A key holds the column above the position, so repeats stay in the order given.
        let mut keys = group(&rows, &starts, |at| u64::from(cols[at]) << 32 | at as u64);
        drop((rows, cols));
        let lines = lr_linalg::split_mut(&mut keys, starts.iter().copied());
        let has_repeat = |line: &mut [u64]| {
            line.sort_unstable();
            line.windows(2).any(|pair| column(pair[0]) == column(pair[1]))
        };
        if lines.into_par_iter().with_min_len(64).map(has_repeat).reduce(|| false, |a, b| a | b) {
            return merge(&keys, &starts, &values, shape.1, duplicates);
        }
        let (cols, values) = keys
            .par_iter()
            .with_min_len(1 << 13)
            .map(|&key| (column(key), values[position(key)]))
            .unzip();
        Ok((Lines::new(starts, cols, shape.1), values))
    }
}

fn column(key: u64) -> u32 {
    (key >> 32) as u32
}

fn position(key: u64) -> usize {
    key as u32 as usize
}

fn merge(
    keys: &[u64],
    starts: &[usize],
    given: &[f64],
    span: usize,
    duplicates: Duplicates,
) -> Result<(Lines, Vec<f64>), Error> {
    let (mut merged_starts, mut cols, mut values) = (vec![0], Vec::new(), Vec::new());
    for (row, line) in starts.windows(2).enumerate() {
        for copies in keys[line[0]..line[1]].chunk_by(|&a, &b| column(a) == column(b)) {
            let col = column(copies[0]);
            cols.push(col);
            values.push(match (duplicates, copies) {
                (Duplicates::Refuse, &[first, second, ..]) => {
                    let (first, second) = (position(first), position(second));
                    return Err(Error::Duplicate { row, col: col as usize, first, second });
                }
                (Duplicates::Mean, _) => {
                    copies.iter().map(|&key| given[position(key)] / copies.len() as f64).sum()
                }
                _ => given[position(copies[copies.len() - 1])],
            });
        }
        merged_starts.push(cols.len());
    }
    Ok((Lines::new(merged_starts, cols, span), values))
}

/// Where each of `groups` groups starts, once items are ordered by their `labels`.
pub(crate) fn group_starts(labels: &[u32], groups: usize) -> Vec<usize> {
    let mut starts = vec![0; groups + 1];
    labels.iter().for_each(|&label| starts[label as usize + 1] += 1);
    (0..groups).for_each(|group| starts[group + 1] += starts[group]);
    starts
}

/// A stable counting sort: `item(position)`, called in order, placed by `labels[position]`.
pub(crate) fn group<T: Copy + Default>(
    labels: &[u32],
    starts: &[usize],
    mut item: impl FnMut(usize) -> T,
) -> Vec<T> {
    let (mut next, mut grouped) = (starts.to_vec(), vec![T::default(); labels.len()]);
    for (position, &label) in labels.iter().enumerate() {
        grouped[next[label as usize]] = item(position);
        next[label as usize] += 1;
    }
    grouped
}
