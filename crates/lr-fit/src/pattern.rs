//! What the pattern of known cells cannot determine, whatever their values.

use lr_core::{Axis, Entries};

use crate::Table;
use crate::summary::counted;

/// Lines named in one warning.
const NAMED: usize = 5;

/// The number of known cells in each row and column.
pub(crate) struct Pattern {
    rows: Vec<usize>,
    columns: Vec<usize>,
    cells: usize,
}

impl Pattern {
    pub fn of(entries: &Entries) -> Self {
        let lines = entries.mask().lines(Axis::Rows);
        let mut columns = vec![0; lines.span()];
        lines.indices().iter().for_each(|&j| columns[j as usize] += 1);
        Self {
            rows: (0..lines.count()).map(|i| lines.cells(i).len()).collect(),
            columns,
            cells: entries.len(),
        }
    }

    pub fn counts(&self, axis: Axis) -> &[usize] {
        axis.first((&self.rows, &self.columns)).0
    }

    /// The rows and columns that hold a cell.
    fn occupied(&self) -> (usize, usize) {
        let count = |counts: &[usize]| counts.iter().filter(|&&count| count > 0).count();
        (count(&self.rows), count(&self.columns))
    }

    /// Warnings of empty lines and unlinked groups.
    pub fn warnings(&self, table: &Table) -> Vec<String> {
        let mut warnings =
            self.thin_lines(table, 0..1, "no known cell, and only a fallback for an estimate");
        let groups = self.groups(table.entries);
        if groups > 1 {
            warnings.push(format!(
                "the known cells form {groups} unlinked groups, which share no row or column, so \
                 the data does not determine the cells between groups"
            ));
        }
        warnings
    }

    /// Warnings that a fit of this rank, with no penalty, has more freedom than the cells can fix.
    pub fn rank_warnings(&self, table: &Table, rank: usize) -> Vec<String> {
        let (rows, cols) = self.occupied();
        let most = rank.min(rows).min(cols);
        let (unknowns, cells) = (most * (rows + cols - most), self.cells);
        if cells == rows * cols {
            Vec::new()
        } else if unknowns > cells || (unknowns == cells && rank > 1) {
            let fewer = if unknowns > cells { "fewer" } else { "no more" };
            vec![format!(
                "rank {rank} is too high for the data: there are {fewer} known cells ({cells}) \
                 than unknowns ({unknowns}), so many different fills fit equally well"
            )]
        } else {
            let fault =
                format!("fewer known cells than the rank, {rank}, too few to determine the rest");
            self.thin_lines(table, 1..rank, &fault)
        }
    }

    /// A warning for the rows, and one for the columns, whose number of cells is in `range`.
    fn thin_lines(&self, table: &Table, range: std::ops::Range<usize>, fault: &str) -> Vec<String> {
        let sides = [("row", &self.rows, &table.rows), ("column", &self.columns, &table.columns)];
        let warn =
            |(noun, counts, labels): (&str, &Vec<usize>, &std::borrow::Cow<lr_io::Labels>)| {
                let thin: Vec<usize> =
                    (0..counts.len()).filter(|&line| range.contains(&counts[line])).collect();
                let name = |&line: &usize| match labels.is_named() && noun == "column" {
                    true => format!("{noun} {} ({})", line + 1, labels.id(line)),
                    false => format!("{noun} {}", labels.id(line)),
                };
                let names = thin.iter().take(NAMED).map(name).collect::<Vec<_>>().join(", ");
                match thin.len() {
                    0 => None,
                    1 => Some(format!("{names} has {fault}")),
                    count => Some(format!(
                        "{} have {fault}: {names}{}",
                        counted(count, noun),
                        if count > NAMED { ", …" } else { "" }
                    )),
                }
            };
        sides.into_iter().filter_map(warn).collect()
    }

    /// The number of connected groups of cells, by union-find on the columns.
    pub fn groups(&self, entries: &Entries) -> usize {
        fn root(parents: &mut [u32], mut j: u32) -> u32 {
            while parents[j as usize] != j {
                parents[j as usize] = parents[parents[j as usize] as usize];
                j = parents[j as usize];
            }
            j
        }
        let mut parents: Vec<u32> = (0..self.columns.len() as u32).collect();
        let mut groups = self.occupied().1;
        for i in 0..self.rows.len() {
            let Some((&first, rest)) = entries.row(i).0.split_first() else { continue };
            let joined = root(&mut parents, first);
            for &j in rest {
                let other = root(&mut parents, j);
                groups -= usize::from(other != joined);
                parents[other as usize] = joined;
            }
            if groups == 1 {
                break;
            }
        }
        groups
    }
}
