//! Groups of cells that share no row or column, which are separate problems.
//!
//! `g(U, V)` is a sum over the groups. Fitted together, they compete for components that each could
//! have to itself, and a group with zero factors sits at a saddle.

use std::borrow::Cow;
use std::time::Instant;

use lr_core::{Axis, Control, Duplicates, Entries, Factored, Report, Status, Triplets};
use lr_linalg::{Panel, vector};

use crate::solve::{Solved, continue_trace, solve};
use crate::store::Store;
use crate::{Error, Settings};

/// The connected groups of cells, by union-find on the columns.
#[derive(Clone)]
pub(crate) struct Groups {
    pub count: usize,
    parents: Vec<u32>,
}

/// The lines of one group, in order.
#[derive(Clone, Default)]
pub(crate) struct Group {
    rows: Vec<usize>,
    columns: Vec<usize>,
}

impl Groups {
    pub fn of(entries: &Entries) -> Self {
        let (rows, cols) = entries.shape();
        let mut occupied = vec![false; cols];
        entries
            .mask()
            .lines(Axis::Rows)
            .indices()
            .iter()
            .for_each(|&j| occupied[j as usize] = true);
        let count = occupied.into_iter().filter(|&is| is).count();
        let mut groups = Self { count, parents: (0..cols as u32).collect() };
        for i in 0..rows {
            let Some((&first, rest)) = entries.row(i).0.split_first() else { continue };
            groups.join(first as usize, rest);
            if groups.count == 1 {
                break;
            }
        }
        groups
    }

    /// The groups of several blocks of rows, from their [`links`](Self::links) and the `counts` of
    /// cells in the columns.
    pub fn linked<'a>(counts: &[usize], blocks: impl Iterator<Item = &'a [u32]>) -> Self {
        let count = counts.iter().filter(|&&count| count > 0).count();
        let mut groups = Self { count, parents: (0..counts.len() as u32).collect() };
        for (j, other) in blocks.flat_map(|links| links.iter().enumerate()) {
            groups.join(j, &[*other]);
        }
        groups
    }

    /// For each column, another of its group or itself.
    pub fn links(self) -> Vec<u32> {
        self.parents
    }

    fn join(&mut self, first: usize, others: &[u32]) {
        let joined = self.root(first);
        for &j in others {
            let other = self.root(j as usize);
            self.count -= usize::from(other != joined);
            self.parents[other] = joined as u32;
        }
    }

    fn root(&mut self, mut j: usize) -> usize {
        while self.parents[j] as usize != j {
            self.parents[j] = self.parents[self.parents[j] as usize];
            j = self.parents[j] as usize;
        }
        j
    }

    /// The lines of each group, given a column of each row that has a cell.
    pub fn list(mut self, cells: impl Iterator<Item = (usize, usize)>) -> Vec<Group> {
        let mut groups = vec![Group::default(); self.parents.len()];
        (0..groups.len()).for_each(|j| groups[self.root(j)].columns.push(j));
        cells.for_each(|(i, j)| groups[self.root(j)].rows.push(i));
        groups.retain(|group| !group.rows.is_empty());
        groups
    }
}

impl Group {
    /// The group as a table of its own, or `None` if zero already fits it.
    fn cells(&self, entries: &Entries) -> Result<Option<Entries>, Error> {
        let (lines, data) = (entries.mask().lines(Axis::Rows), entries.problem().data);
        if self.rows.iter().all(|&i| vector::max_abs(&data[lines.cells(i)]) == 0.0) {
            return Ok(None);
        }
        let (mut cells, mut weights) = (Triplets::default(), Vec::new());
        for (row, &i) in self.rows.iter().enumerate() {
            let (columns, values) = entries.row(i);
            for (&j, &value) in columns.iter().zip(values) {
                let column = self.columns.partition_point(|&other| other < j as usize);
                cells.push(row as u32, column as u32, value);
            }
            weights.extend(entries.weights().map_or(&[][..], |all| &all[lines.cells(i)]));
        }
        let (rows, cols) = (self.rows.len(), self.columns.len());
        let cells = Entries::from_triplets(rows, cols, cells, Duplicates::Refuse)?;
        Ok(Some(if weights.is_empty() { cells } else { cells.with_weights(weights)? }))
    }

    /// Writes the group's balanced factors into its lines of `whole`.
    fn place(&self, part: &Factored, whole: &mut Factored) {
        for a in 0..part.width() {
            // The sign is free. This one fills between groups of positive cells with positive ones.
            let sum: f64 = [&part.u, &part.v].iter().map(|side| side.as_ref().col(a).sum()).sum();
            let sides =
                [(&self.rows, &part.u, &mut whole.u), (&self.columns, &part.v, &mut whole.v)];
            for (lines, own, all) in sides {
                for (place, &line) in lines.iter().enumerate() {
                    all.as_mut()[(line, a)] = sum.signum() * own.row(place)[a];
                }
            }
        }
    }
}

/// Like [`solve`], one group at a time. The time limit is for all, and the other limits for each.
pub(crate) fn solve_each_group(
    entries: &Entries,
    settings: &Settings,
    lambda: f64,
    control: &Control,
) -> Result<Solved, Error> {
    let groups = entries.separate_groups()?;
    if groups.is_empty() || vector::max_abs(entries.problem().data) == 0.0 {
        return solve(entries, settings, lambda, control);
    }
    let (started, mut parts) = (Instant::now(), Vec::new());
    let mut report = Report { status: Status::Converged, trace: Vec::new() };
    for group in groups {
        let Some(cells) = group.cells(entries)? else { continue };
        let most = group.rows.len().min(group.columns.len());
        let settings =
            Settings { rank: settings.rank.map(|rank| rank.min(most)), ..settings.clone() };
        let part = solve(&cells, &settings, lambda, &control.after(started.elapsed()))?;
        if report.status == Status::Converged || part.report.status == Status::Cancelled {
            report.status = part.report.status;
        }
        continue_trace(&mut report.trace, part.report.trace);
        parts.push((group, Factored::from_svd(&part.x.svd()?)));
    }
    Ok(Solved { x: assemble(entries.shape(), &parts), report, certificate: None })
}

/// `x` with each group's factors balanced. The groups keep their values, and the cells between them,
/// which the data leaves open, get no larger than those within.
pub(crate) fn balance_each_group<'x>(
    store: &dyn Store,
    x: &'x Factored,
) -> Result<Cow<'x, Factored>, Error> {
    let groups = store.separate_groups()?;
    if groups.is_empty() {
        return Ok(Cow::Borrowed(x));
    }
    let of = |all: &Panel, lines: &[usize]| {
        Panel::from_fn(lines.len(), x.width(), |i, a| all.row(lines[i])[a])
    };
    let mut parts = Vec::new();
    for group in groups {
        let part = Factored { u: of(&x.u, &group.rows), v: of(&x.v, &group.columns) };
        parts.push((group, Factored::from_svd(&part.svd()?)));
    }
    Ok(Cow::Owned(assemble(x.shape(), &parts)))
}

fn assemble((rows, cols): (usize, usize), parts: &[(Group, Factored)]) -> Factored {
    let width = parts.iter().map(|(_, part)| part.width()).max().unwrap_or(0);
    let mut x = Factored { u: Panel::zeros(rows, width), v: Panel::zeros(cols, width) };
    parts.iter().for_each(|(group, part)| group.place(part, &mut x));
    x
}
