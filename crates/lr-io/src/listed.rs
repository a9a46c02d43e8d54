//! Cells that a file lists one by one, gathered into [`Entries`].

use lr_core::{Duplicates, Entries, Triplets};

use crate::{Labels, Problem, dataset::Cells, error::excerpt, limits, memory};

/// The line of each cell, stored as runs of consecutive lines so that it takes next to no memory.
#[derive(Default)]
pub(crate) struct LineMap {
    /// The position and the line at which each run starts.
    runs: Vec<(usize, u64)>,
    len: usize,
    next_line: u64,
}

impl LineMap {
    #[inline]
    pub fn push(&mut self, line: u64) {
        if line != self.next_line {
            self.runs.push((self.len, line));
        }
        self.len += 1;
        self.next_line = line + 1;
    }

    fn append(&mut self, other: &Self) {
        self.runs.extend(other.runs.iter().map(|&(position, line)| (self.len + position, line)));
        self.len += other.len;
    }

    fn line(&self, position: usize) -> Option<u64> {
        let run = self.runs.partition_point(|&(start, _)| start <= position).checked_sub(1)?;
        let (start, line) = self.runs[run];
        Some(line + (position - start) as u64)
    }
}

/// Refuses a list of `cells` that could not be held while it is sorted.
pub(crate) fn check_memory(cells: u64) -> Result<(), Problem> {
    /// Two indices and a value as listed, and one index and the value again by rows.
    const CELL_BYTES: f64 = 28.0;
    memory::check(cells as f64 * CELL_BYTES, || format!("a list of {cells} cells or more"))
}

#[derive(Default)]
pub(crate) struct Listed {
    triplets: Triplets,
    lines: LineMap,
    first_hole: Option<(usize, usize)>,
}

impl Listed {
    /// An empty list with room for about `cells`.
    pub fn expecting(cells: u64) -> Self {
        let mut triplets = Triplets::default();
        if check_memory(cells).is_ok() {
            memory::expect(&mut triplets.rows, cells);
            memory::expect(&mut triplets.cols, cells);
            memory::expect(&mut triplets.values, cells);
        }
        Self { triplets, ..Self::default() }
    }

    /// The cells of a file that is not text, less those whose value is NaN.
    pub fn of(mut triplets: Triplets) -> Result<Self, Problem> {
        check_memory(triplets.len() as u64)?;
        Ok(Self { first_hole: triplets.drop_holes(0), triplets, lines: LineMap::default() })
    }

    /// Adds cells, leaving out those whose value is NaN. `lines` has the lines of the others.
    pub fn extend(&mut self, cells: &Triplets, lines: &LineMap) -> Result<(), Problem> {
        fn append<T: Copy>(list: &mut Vec<T>, more: &[T]) -> Result<(), Problem> {
            memory::reserve(list, more.len()).map(|()| list.extend_from_slice(more))
        }
        let start = self.triplets.len();
        limits::check_cells((start + cells.len()) as u64)?;
        check_memory((start + cells.len()) as u64)?;
        append(&mut self.triplets.rows, &cells.rows)?;
        append(&mut self.triplets.cols, &cells.cols)?;
        append(&mut self.triplets.values, &cells.values)?;
        self.lines.append(lines);
        self.first_hole = self.first_hole.or(self.triplets.drop_holes(start));
        Ok(())
    }

    pub fn finish(self, labels: &[Labels; 2], duplicates: Duplicates) -> Result<Cells, Problem> {
        let [rows, columns] = labels;
        match Entries::from_triplets(rows.len(), columns.len(), self.triplets, duplicates) {
            Ok(entries) => Ok(Cells::Listed(entries, self.first_hole)),
            Err(lr_core::Error::Duplicate { row, col, first, second }) => Err(Problem::Duplicate {
                places: match self.lines.line(first).zip(self.lines.line(second)) {
                    Some((first, second)) => format!("lines {first} and {second}"),
                    None => format!("stored values {first} and {second}"),
                },
                row: excerpt(&rows.id(row)),
                column: excerpt(&columns.id(col)),
            }),
            Err(lr_core::Error::NotFinite { row, col, value }) => {
                let place = format!("row {}, column {}", rows.id(row), columns.id(col));
                Err(Problem::value(place, &value.to_string()))
            }
            Err(other) => Err(Problem::content(other.to_string())),
        }
    }
}
