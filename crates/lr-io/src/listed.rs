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
    /// Two indices, a value and a sorting key, in lists that have room to grow.
    const CELL_BYTES: f64 = 32.0;
    memory::check(cells as f64 * CELL_BYTES, || format!("a list of {cells} cells or more"))
}

#[derive(Default)]
pub(crate) struct Listed {
    triplets: Triplets,
    lines: LineMap,
    first_hole: Option<(usize, usize)>,
}

impl Listed {
    /// Adds cells, leaving out those whose value is NaN. `lines` has the lines of the others, or
    /// is empty if the file is not text.
    pub fn extend(&mut self, cells: &Triplets, lines: &LineMap) -> Result<(), Problem> {
        let count = (self.triplets.len() + cells.len()) as u64;
        limits::check_cells(count)?;
        check_memory(count)?;
        memory::reserve(&mut self.triplets.rows, cells.len())?;
        memory::reserve(&mut self.triplets.cols, cells.len())?;
        memory::reserve(&mut self.triplets.values, cells.len())?;
        self.lines.append(lines);
        let mut start = 0;
        for known in cells.values.split(|value| value.is_nan()) {
            let end = start + known.len();
            self.triplets.rows.extend_from_slice(&cells.rows[start..end]);
            self.triplets.cols.extend_from_slice(&cells.cols[start..end]);
            self.triplets.values.extend_from_slice(known);
            if end < cells.len() {
                self.first_hole.get_or_insert((cells.rows[end] as usize, cells.cols[end] as usize));
            }
            start = end + 1;
        }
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
