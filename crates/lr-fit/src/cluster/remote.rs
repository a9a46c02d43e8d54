//! The cells of a cluster as a [`Store`].

use std::borrow::Cow;
use std::ops::Range;

use lr_core::{Axis, Entries, Error, Factored};
use lr_linalg::Panel;
use lr_nonconvex::{ChainBlocks, ChainStart, RowBlocks};

use super::Cluster;
use super::journal::Journal;
use super::message::{BlockCensus, Query, Update, garbled};
use super::solvers::{RemoteBlocks, RemoteChain};
use crate::Bounds;
use crate::groups::{Group, Groups};
use crate::link::Link;
use crate::pattern::Pattern;
use crate::profile::Profile;
use crate::store::{Cell, Store, sizes_of_errors};
use crate::units::Units;

/// A root mean square over this many cells is within about 0.2% of that over all.
const CHECKED_CELLS: usize = 200_000;
const GOLDEN: f64 = 0.618_033_988_749_895;

pub(super) struct Remote<'a> {
    journal: Journal<'a>,
    columns: usize,
    /// Each block's rows, and the places of its cells.
    rows: Vec<Range<usize>>,
    cells: Vec<Range<usize>>,
    /// If there are several groups, those, and the place of the first cell of each row that has one.
    groups: Option<(Groups, Vec<usize>)>,
}

/// What the blocks say of themselves at first, together.
pub(super) struct Census {
    pub pattern: Pattern,
    pub groups: usize,
    /// The number of cells outside the bounds, and one of them.
    pub outside: Option<(usize, f64)>,
}

/// Consecutive ranges of these lengths, from 0.
fn ranges(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let next = |end: &mut usize, length| Some(std::mem::replace(end, *end + length)..*end);
    lengths.scan(0, next).collect()
}

impl<'a> Remote<'a> {
    pub fn open(cluster: &'a dyn Cluster, bounds: Bounds) -> Result<(Self, Census), Error> {
        let journal = Journal::new(cluster);
        let parts: Vec<BlockCensus> = journal.gather([Query::Census(bounds.ends())])?;
        let columns = parts[0].columns.len();
        if let Some(other) = parts.iter().find(|part| part.columns.len() != columns) {
            let (what, given) = ("columns in each block", other.columns.len());
            return Err(Error::Count { what, expected: columns, given });
        }
        let by_column: Vec<usize> =
            (0..columns).map(|j| parts.iter().map(|part| part.columns[j]).sum()).collect();
        let groups = Groups::linked(&by_column, parts.iter().map(|part| &*part.links));
        let by_row = parts.iter().flat_map(|part| &part.rows).copied().collect();
        let outside = parts.iter().filter_map(|part| part.outside).reduce(|a, b| (a.0 + b.0, a.1));
        let rows = ranges(parts.iter().map(|part| part.rows.len()));
        let cells = ranges(parts.iter().map(|part| part.rows.iter().sum()));
        let pattern = Pattern::from_counts(by_row, by_column);
        let firsts = || {
            let rows = ranges(pattern.counts(Axis::Rows).iter().copied());
            rows.into_iter().filter_map(|mut places| places.next()).collect()
        };
        let (count, groups) = (groups.count, (groups.count > 1).then(|| (groups, firsts())));
        let store = Self { journal, columns, rows, cells, groups };
        Ok((store, Census { pattern, groups: count, outside }))
    }
}

impl Store for Remote<'_> {
    fn whole(&self) -> Option<&Entries> {
        None
    }

    fn profile(&self, links: &[Link]) -> Result<Profile, Error> {
        Ok(Profile::of_blocks(&self.journal.gather([Query::Profile(links.into())])?))
    }

    fn row_means(&self) -> Result<Vec<f64>, Error> {
        Ok(self.journal.gather::<Vec<f64>>([Query::RowMeans])?.concat())
    }

    fn separate_groups(&self) -> Result<Vec<Group>, Error> {
        let Some((groups, firsts)) = &self.groups else { return Ok(Vec::new()) };
        Ok(groups.clone().list(self.cells_at(firsts)?.into_iter().map(|(i, j, _)| (i, j))))
    }

    fn cells_at(&self, places: &[usize]) -> Result<Vec<Cell>, Error> {
        let block = |place: usize| self.cells.partition_point(|cells| cells.end <= place);
        let mut wanted = vec![Vec::new(); self.cells.len()];
        places.iter().for_each(|&at| wanted[block(at)].push(at - self.cells[block(at)].start));
        let parts: Vec<Vec<Cell>> = self.journal.gather(wanted.into_iter().map(Query::CellsAt))?;
        let mut parts: Vec<_> = parts.into_iter().map(Vec::into_iter).collect();
        let cell = |&place: &usize| {
            let (i, j, value) = parts[block(place)].next().ok_or_else(garbled)?;
            Ok((self.rows[block(place)].start + i, j, value))
        };
        places.iter().map(cell).collect()
    }

    /// On a sample of the cells, which is less to send than `x` is.
    fn misfits(&self, x: &Factored, units: &Units) -> Result<[f64; 2], Error> {
        let count = self.cells.last().map_or(0, |cells| cells.end);
        // One cell from each stretch, placed by the golden ratio so as not to keep to one column.
        let stretch = count.div_ceil(CHECKED_CELLS);
        let place =
            |k: usize| k * stretch + ((k as f64 * GOLDEN).fract() * stretch as f64) as usize;
        let places: Vec<usize> = (0..count / stretch).map(place).collect();
        let cells = self.cells_at(&places)?.into_iter();
        Ok(sizes_of_errors(cells.map(|(i, j, value)| (j, x.at(i, j), value)), units))
    }

    fn pattern_product(&self, x: &Panel, normal: bool) -> Result<Panel, Error> {
        let query = Query::PatternProduct { x: Cow::Borrowed(x), normal };
        match normal {
            true => self.journal.sum_panel(query, (x.nrows(), x.ncols())),
            false => self.journal.stack(query),
        }
    }

    fn is_transposed(&self) -> bool {
        false
    }

    fn blocks(&self, units: &Units, stride: usize) -> Result<Box<dyn RowBlocks + '_>, Error> {
        let slot = self.journal.open([Update::Blocks { units: Cow::Borrowed(units), stride }]);
        Ok(Box::new(RemoteBlocks::new(&self.journal, slot)?))
    }

    fn blocks_of_fit(&self, x: &Factored) -> Result<Box<dyn RowBlocks + '_>, Error> {
        let own = |rows: &Range<usize>| x.u.as_ref().subrows(rows.start, rows.len()).into();
        let part = |rows| Update::BlocksOfFit(Factored { u: own(rows), v: x.v.clone() });
        let slot = self.journal.open(self.rows.iter().map(part));
        Ok(Box::new(RemoteBlocks::new(&self.journal, slot)?))
    }

    fn chain(&self, units: &Units, start: ChainStart) -> Result<Box<dyn ChainBlocks + '_>, Error> {
        let begin = |rows| Update::Chain { units: Cow::Borrowed(units), start: start.part(rows) };
        let slot = self.journal.open(self.rows.iter().cloned().map(begin));
        Ok(Box::new(RemoteChain::new(&self.journal, slot, (self.columns, start.width()))))
    }
}
