//! How the default fits reach their cells, whether those are in this process or on a cluster.

use std::borrow::Cow;

use lr_core::{Axis, Entries, Error, Factored, Operator};
use lr_linalg::{Panel, vector};
use lr_nonconvex::{ChainBlocks, ChainStart, LocalBlocks, LocalChain, RowBlocks, damped_product};
use rayon::prelude::*;

use crate::groups::{Group, Groups};
use crate::link::Link;
use crate::model::Fallback;
use crate::pattern::Pattern;
use crate::prepare::{line_means, or_else};
use crate::profile::Profile;
use crate::table::Ids;
use crate::units::Units;

/// Cells whose errors one task sums.
const CHUNK: usize = 1 << 14;

/// A row, a column and a value.
pub(crate) type Cell = (usize, usize, f64);

/// The operations that need a visit to the cells.
pub(crate) trait Store: Sync {
    /// All the cells, if they are in this process.
    fn whole(&self) -> Option<&Entries>;

    /// The profile of the cells after their columns' `links`.
    fn profile(&self, links: &[Link]) -> Result<Profile, Error>;

    /// NaN for an empty row.
    fn row_means(&self) -> Result<Vec<f64>, Error>;

    /// The groups of cells that share no line, or none if all are linked.
    fn separate_groups(&self) -> Result<Vec<Group>, Error>;

    /// The cells at these places in row order.
    fn cells_at(&self, places: &[usize]) -> Result<Vec<Cell>, Error>;

    /// The root mean square misfit of `x`, which is in `units`: in those, and in the data's own.
    fn misfits(&self, x: &Factored, units: &Units) -> Result<[f64; 2], Error>;

    /// [`damped_product`] of the whole pattern.
    fn pattern_product(&self, x: &Panel, normal: bool) -> Result<Panel, Error>;

    /// Whether [`blocks`](Self::blocks) have the columns for their rows.
    fn is_transposed(&self) -> bool;

    /// Every `stride`th row of the blocks, in `units`, for least squares.
    fn blocks(&self, units: &Units, stride: usize) -> Result<Box<dyn RowBlocks + '_>, Error>;

    /// Blocks of rows whose cells hold the values of `x`.
    fn blocks_of_fit(&self, x: &Factored) -> Result<Box<dyn RowBlocks + '_>, Error>;

    /// The rows' half of a Markov chain on the cells in `units`.
    fn chain(&self, units: &Units, start: ChainStart) -> Result<Box<dyn ChainBlocks + '_>, Error>;
}

/// Every `stride`th row of `entries`, in `units`.
pub(crate) fn standardized(entries: &Entries, units: &Units, stride: usize) -> Entries {
    let kept = if stride > 1 { &entries.every_nth_row(stride) } else { entries };
    kept.par_map(|_, j, value| units.standardize(j, value))
}

/// The cells of `entries` with the values of `x`.
pub(crate) fn fitted(entries: &Entries, x: &Factored) -> Entries {
    entries.par_map(|i, j, _| x.at(i, j))
}

/// The two root mean squares of [`Store::misfits`], for cells given as `(column, estimate, value)`.
pub(crate) fn sizes_of_errors(
    cells: impl Iterator<Item = (usize, f64, f64)>,
    units: &Units,
) -> [f64; 2] {
    let errors = |(j, estimate, value)| {
        (estimate - units.standardize(j, value), units.restore(j, estimate) - value)
    };
    let (standard, own): (Vec<f64>, Vec<f64>) = cells.map(errors).unzip();
    [vector::rms(&standard), vector::rms(&own)]
}

/// [`Store::misfits`], which in this process cannot fail.
pub(crate) fn misfits(entries: &Entries, x: &Factored, units: &Units) -> [f64; 2] {
    let mut estimates = vec![0.0; entries.len()];
    entries.mask().measure(&x.u, &x.v, &mut estimates);
    let (columns, values) = (entries.mask().lines(Axis::Rows).indices(), entries.values());
    // Weighted so that the root mean square of the chunks' sizes is that of all cells.
    let mean_length = values.len() as f64 / values.len().div_ceil(CHUNK) as f64;
    let sizes = |chunk: usize| {
        let places = chunk * CHUNK..values.len().min((chunk + 1) * CHUNK);
        let weight = (places.len() as f64 / mean_length).sqrt();
        let cells = places.map(|at| (columns[at] as usize, estimates[at], values[at]));
        sizes_of_errors(cells, units).map(|size| weight * size)
    };
    let chunks: Vec<_> = (0..values.len().div_ceil(CHUNK)).into_par_iter().map(sizes).collect();
    [0, 1].map(|k| vector::rms(&chunks.iter().map(|sizes| sizes[k]).collect::<Vec<_>>()))
}

impl Store for Entries {
    fn whole(&self) -> Option<&Entries> {
        Some(self)
    }

    fn profile(&self, links: &[Link]) -> Result<Profile, Error> {
        Ok(Profile::of(self, links))
    }

    fn row_means(&self) -> Result<Vec<f64>, Error> {
        Ok(line_means(self, Axis::Rows, |_, _, cell| cell))
    }

    fn separate_groups(&self) -> Result<Vec<Group>, Error> {
        let (groups, first) = (Groups::of(self), |i| Some((i, *self.row(i).0.first()? as usize)));
        Ok(if groups.count > 1 {
            groups.list((0..self.shape().0).filter_map(first))
        } else {
            Vec::new()
        })
    }

    fn cells_at(&self, places: &[usize]) -> Result<Vec<Cell>, Error> {
        let cell = |&place: &usize| {
            let (i, j) = self.mask().lines(Axis::Rows).locate(place);
            (i, j, self.values()[place])
        };
        Ok(places.iter().map(cell).collect())
    }

    fn misfits(&self, x: &Factored, units: &Units) -> Result<[f64; 2], Error> {
        Ok(misfits(self, x, units))
    }

    fn pattern_product(&self, x: &Panel, normal: bool) -> Result<Panel, Error> {
        Ok(damped_product(self.mask(), x, normal))
    }

    /// The longer side is the one to eliminate.
    fn is_transposed(&self) -> bool {
        self.shape().0 < self.shape().1
    }

    fn blocks(&self, units: &Units, stride: usize) -> Result<Box<dyn RowBlocks + '_>, Error> {
        let tall = match (self.is_transposed(), stride) {
            (false, _) => standardized(self, units, stride),
            (true, 1) => standardized(self, units, 1).transposed(),
            (true, _) => standardized(self, units, 1).transposed().every_nth_row(stride),
        };
        Ok(Box::new(LocalBlocks::new(Cow::Owned(tall))))
    }

    fn blocks_of_fit(&self, x: &Factored) -> Result<Box<dyn RowBlocks + '_>, Error> {
        Ok(Box::new(LocalBlocks::new(Cow::Owned(fitted(self, x)))))
    }

    fn chain(&self, units: &Units, start: ChainStart) -> Result<Box<dyn ChainBlocks + '_>, Error> {
        Ok(Box::new(LocalChain::new(self, |j, value| units.standardize(j, value), start)))
    }
}

/// A store, with what is known of its cells without another visit.
pub(crate) struct Data<'a> {
    pub store: &'a dyn Store,
    pub pattern: &'a Pattern,
    pub ids: Ids<'a>,
    pub profile: Profile,
}

impl<'a> Data<'a> {
    pub fn new(
        store: &'a dyn Store,
        pattern: &'a Pattern,
        ids: impl Into<Ids<'a>>,
    ) -> Result<Self, Error> {
        let profile = store.profile(&vec![Link::Identity; pattern.shape().1])?;
        Ok(Self { store, pattern, ids: ids.into(), profile })
    }

    /// The plain means, for cells of which a model knows nothing better.
    pub fn means(&self) -> Result<Fallback, Error> {
        let overall = self.profile.overall.mean;
        let by_column = or_else(self.profile.each(|column| column.mean), overall);
        Ok(Fallback { by_row: or_else(self.store.row_means()?, overall), by_column, overall })
    }
}
