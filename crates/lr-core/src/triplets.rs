//! Cells in any order, and their sorting into rows.

use lr_linalg::{Lines, split_mut};
use rayon::prelude::*;

use crate::Error;

/// Fewer cells than this are not worth handing to another thread.
const TASK_CELLS: usize = 1 << 14;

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

    /// Removes the cells from position `start` on whose value is NaN. Returns the row and column of
    /// the first.
    pub fn drop_holes(&mut self, start: usize) -> Option<(usize, usize)> {
        let Self { rows, cols, values } = self;
        let first = start + values[start..].iter().position(|value| value.is_nan())?;
        let (hole, mut end) = ((rows[first] as usize, cols[first] as usize), first);
        for at in first..values.len() {
            (rows[end], cols[end], values[end]) = (rows[at], cols[at], values[at]);
            end += usize::from(!values[at].is_nan());
        }
        rows.truncate(end);
        cols.truncate(end);
        values.truncate(end);
        Some(hole)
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
        let cells = (&self.rows, &self.cols, &self.values).into_par_iter().with_min_len(TASK_CELLS);
        let fault = cells.find_first(|&(&row, &col, value)| {
            row as usize >= shape.0 || col as usize >= shape.1 || !value.is_finite()
        });
        match fault.map(|(&row, &col, &value)| (row as usize, col as usize, value)) {
            Some((row, col, value)) if row < shape.0 && col < shape.1 => {
                Err(Error::NotFinite { row, col, value })
            }
            Some((row, col, _)) => Err(Error::Outside { row, col, shape }),
            None => Ok(()),
        }
    }

    /// The pattern by rows, with columns rising, and the values in that order.
    pub(crate) fn into_rows(
        self,
        shape: (usize, usize),
        duplicates: Duplicates,
    ) -> Result<(Lines, Vec<f64>), Error> {
        self.check(shape)?;
        let Self { rows, mut cols, mut values } = self;
        let mut starts = group_starts(&rows, shape.0);
        if !rows.is_sorted() {
            let by_row = (|| group(&rows, &starts, &cols), || group(&rows, &starts, &values));
            (cols, values) = match rows.len() < TASK_CELLS {
                true => (by_row.0(), by_row.1()),
                false => rayon::join(by_row.0, by_row.1),
            };
        }
        let bounds = || starts.iter().copied();
        let lines = (split_mut(&mut cols, bounds()), split_mut(&mut values, bounds()));
        let task_rows = (TASK_CELLS * shape.0 / rows.len().max(1)).max(1);
        let sort = |room: &mut Room, (cols, values)| room.sort_row(cols, values, duplicates);
        let lengths: Vec<_> =
            lines.into_par_iter().with_min_len(task_rows).map_init(Room::default, sort).collect();

        // Merged repeats leave gaps, which the later rows move up to close.
        let mut end = 0;
        for (row, length) in lengths.into_iter().enumerate() {
            let length = length.map_err(|repeat| repeat.into_error(row, &rows))? as usize;
            let start = std::mem::replace(&mut starts[row], end);
            if start != end {
                cols.copy_within(start..start + length, end);
                values.copy_within(start..start + length, end);
            }
            end += length;
        }
        starts[shape.0] = end;
        cols.truncate(end);
        values.truncate(end);
        Ok((Lines::new(starts, cols, shape.1), values))
    }
}

/// A cell that a row holds twice.
struct Repeat {
    col: u32,
    /// Its first two places among the row's cells, in the order given.
    places: [u32; 2],
}

impl Repeat {
    fn into_error(self, row: usize, rows: &[u32]) -> Error {
        let own: Vec<usize> = (0..rows.len()).filter(|&at| rows[at] as usize == row).collect();
        let [first, second] = self.places.map(|place| own[place as usize]);
        Error::Duplicate { row, col: self.col as usize, first, second }
    }
}

/// Room in which to sort one row.
#[derive(Default)]
struct Room {
    /// A key holds the column above the place, so repeats stay in the order given.
    keys: Vec<u64>,
    given: Vec<f64>,
}

impl Room {
    /// Sorts a row by column and merges its repeats. Returns how many cells are left.
    fn sort_row(
        &mut self,
        cols: &mut [u32],
        values: &mut [f64],
        duplicates: Duplicates,
    ) -> Result<u32, Repeat> {
        if cols.is_sorted_by(|a, b| a < b) {
            return Ok(cols.len() as u32);
        }
        let Self { keys, given } = self;
        keys.clear();
        keys.extend(cols.iter().zip(0..).map(|(&col, place)| u64::from(col) << 32 | place));
        keys.sort_unstable();
        values[..].clone_into(given);
        let value = |&key: &u64| given[key as u32 as usize];
        let mut length = 0;
        for copies in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
            let col = (copies[0] >> 32) as u32;
            cols[length] = col;
            values[length] = match (duplicates, copies) {
                (Duplicates::Refuse, &[first, second, ..]) => {
                    return Err(Repeat { col, places: [first as u32, second as u32] });
                }
                (Duplicates::Mean, [_, _, ..]) => {
                    copies.iter().map(|key| value(key) / copies.len() as f64).sum()
                }
                _ => value(&copies[copies.len() - 1]),
            };
            length += 1;
        }
        Ok(length as u32)
    }
}

/// Where each of `groups` groups starts, once items are ordered by their `labels`.
pub(crate) fn group_starts(labels: &[u32], groups: usize) -> Vec<usize> {
    let mut starts = vec![0; groups + 1];
    labels.iter().for_each(|&label| starts[label as usize + 1] += 1);
    (0..groups).for_each(|group| starts[group + 1] += starts[group]);
    starts
}

/// A stable counting sort: `put(position, place)` for each position in order, placed by its label.
pub(crate) fn place_each(labels: &[u32], starts: &[usize], mut put: impl FnMut(usize, usize)) {
    let mut next = starts.to_vec();
    for (position, &label) in labels.iter().enumerate() {
        put(position, next[label as usize]);
        next[label as usize] += 1;
    }
}

/// `items` in that order.
fn group<T: Copy + Default>(labels: &[u32], starts: &[usize], items: &[T]) -> Vec<T> {
    let mut grouped = vec![T::default(); labels.len()];
    place_each(labels, starts, |position, place| grouped[place] = items[position]);
    grouped
}
