//! What the pattern of known cells cannot determine, whatever their values.

use std::ops::Range;

use lr_core::{Axis, Entries};
use lr_io::Labels;

use crate::Table;
use crate::groups::Groups;
use crate::summary::counted;
use crate::table::Ids;

/// Lines named in one warning.
const NAMED: usize = 5;
const EMPTY: &str = "no known cell, and only a fallback for an estimate";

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

    pub fn from_counts(rows: Vec<usize>, columns: Vec<usize>) -> Self {
        Self { cells: rows.iter().sum(), rows, columns }
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.columns.len())
    }

    pub fn cells(&self) -> usize {
        self.cells
    }

    pub fn transposed(&self) -> Self {
        Self::from_counts(self.columns.clone(), self.rows.clone())
    }

    /// The pattern to expect of every `stride`th row.
    pub fn every_nth_row(&self, stride: usize) -> Self {
        let columns = self.columns.iter().map(|count| (count + stride / 2) / stride).collect();
        Self::from_counts(self.rows.iter().step_by(stride).copied().collect(), columns)
    }

    /// Whether every line knows most of its cells, and more than `rank` unless it knows them all.
    /// Such a pattern is linked and earns no warning.
    pub fn is_mostly_known(&self, rank: usize) -> bool {
        let are_full = |counts: &[usize], length: usize| {
            counts.iter().all(|&count| count == length || count > rank.max(length / 2))
        };
        are_full(&self.rows, self.columns.len()) && are_full(&self.columns, self.rows.len())
    }

    pub fn counts(&self, axis: Axis) -> &[usize] {
        axis.first((&self.rows, &self.columns)).0
    }

    /// The rows and columns that hold a cell.
    fn occupied(&self) -> (usize, usize) {
        let count = |counts: &[usize]| counts.iter().filter(|&&count| count > 0).count();
        (count(&self.rows), count(&self.columns))
    }

    /// The numbers that a fit of this rank spends on the known cells: at most one per cell in each
    /// line, less the `rank²` that only change the basis.
    pub fn unknowns(&self, rank: usize) -> usize {
        let (rows, cols) = self.occupied();
        let rank = rank.min(rows).min(cols);
        let spent = |counts: &[usize]| counts.iter().map(|&count| count.min(rank)).sum::<usize>();
        let (by_rows, by_columns) = (spent(&self.rows), spent(&self.columns));
        (by_rows + by_columns).saturating_sub(rank * rank).max(by_rows).max(by_columns)
    }

    /// The share of the cells that a fit of this rank does not spend on unknowns. A misfit over it
    /// estimates the error on new cells (Golub, Heath and Wahba 1979).
    pub fn spare_share(&self, rank: usize) -> f64 {
        (self.cells as f64 - self.unknowns(rank) as f64).max(0.5) / self.cells as f64
    }

    /// Whether a row or column has some cells, but fewer than `rank`.
    pub fn has_thin_line(&self, rank: usize) -> bool {
        self.rows.iter().chain(&self.columns).any(|count| (1..rank).contains(count))
    }

    /// Whether most of the rows, or of the columns, that have some cells have no more than `rank`.
    pub fn is_mostly_thin(&self, rank: usize) -> bool {
        let thin = |counts: &[usize]| counts.iter().filter(|n| (1..=rank).contains(n)).count();
        let (rows, cols) = self.occupied();
        2 * thin(&self.rows) > rows || 2 * thin(&self.columns) > cols
    }

    /// Warnings of empty lines and unlinked groups.
    pub fn warnings(&self, table: &Table) -> Vec<String> {
        self.warnings_with(table.into(), Groups::of(table.entries).count)
    }

    /// The same for cells that are known to form so many `groups`.
    pub fn warnings_with(&self, ids: Ids, groups: usize) -> Vec<String> {
        let mut warnings: Vec<_> = self.thin_lines(ids, 0..1, EMPTY).collect();
        if groups > 1 {
            warnings.push(format!(
                "the known cells form {groups} unlinked groups, which share no row or column, so \
                 the data does not determine the cells between groups"
            ));
        }
        warnings
    }

    /// Warnings that a fit of this rank, with no penalty, has more freedom than the cells can fix.
    pub fn rank_warnings<'a>(&self, ids: impl Into<Ids<'a>>, rank: usize) -> Vec<String> {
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
            self.thin_lines(ids.into(), 1..rank, &fault).collect()
        }
    }

    /// A warning of empty rows alone.
    pub fn empty_rows(&self, table: &Table) -> Option<String> {
        thin_line_warning("row", &self.rows, &table.rows, &(0..1), EMPTY)
    }

    /// A warning for the rows, and one for the columns, whose number of cells is in `range`.
    fn thin_lines(
        &self,
        ids: Ids,
        range: Range<usize>,
        fault: &str,
    ) -> impl Iterator<Item = String> {
        let sides = [("row", &self.rows, ids.rows), ("column", &self.columns, ids.columns)];
        let warnings = sides
            .map(|(noun, counts, labels)| thin_line_warning(noun, counts, labels, &range, fault));
        warnings.into_iter().flatten()
    }
}

fn thin_line_warning(
    noun: &str,
    counts: &[usize],
    labels: &Labels,
    range: &Range<usize>,
    fault: &str,
) -> Option<String> {
    let thin: Vec<usize> =
        (0..counts.len()).filter(|&line| range.contains(&counts[line])).collect();
    lines_warning(noun, &thin, NAMED, labels, fault)
}

/// A warning that some `lines` have a `fault`, which names the first `most` of them.
pub(crate) fn lines_warning(
    noun: &str,
    lines: &[usize],
    most: usize,
    labels: &Labels,
    fault: &str,
) -> Option<String> {
    let name = |&line: &usize| match labels.is_named() && noun == "column" {
        true => format!("{noun} {} ({})", line + 1, labels.id(line)),
        false => format!("{noun} {}", labels.id(line)),
    };
    let names = lines.iter().take(most).map(name).collect::<Vec<_>>().join(", ");
    let more = if lines.len() > most { ", …" } else { "" };
    match lines.len() {
        0 => None,
        1 => Some(format!("{names} has {fault}")),
        count => Some(format!("{} have {fault}: {names}{more}", counted(count, noun))),
    }
}
