//! The rows' half of the Markov chain, which lives with the cells.

use std::borrow::{Borrow, Cow};
use std::ops::Range;

use lr_core::{Axis, Entries, Error};
use lr_linalg::{Equations, Panel, stream, vector};
use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::latent::{Labels, Latent};
use super::link::BinaryLink;
use super::prior::Law;
use super::record::{Posterior, Record};
use super::side::{Draw, Side};

/// Known cells in blocks of rows, each with its own rows' share of a [`Sampler`](crate::Sampler)'s
/// state. That state follows from the cells, a [`ChainStart`] and the updates since, so blocks can
/// live on other machines, and a lost one can be rebuilt.
pub trait ChainBlocks: Send + Sync {
    /// Applies `update` to every block.
    fn update(&mut self, update: ChainUpdate) -> Result<(), Error>;

    /// Sums over the rows, and each column's equations with its [`LINE_SUMS`](crate::LINE_SUMS).
    /// Those of several blocks add up.
    fn statistics(&mut self) -> Result<(RowSums, Box<dyn Equations + '_>), Error>;

    /// Ends the run, and returns its averages.
    fn posterior(&mut self) -> Result<Posterior, Error>;
}

/// The moments of the rows' factor, then the sum of their precisions, and then that of the squares
/// of any latent scores.
pub type RowSums = Vec<f64>;

/// How a block's rows begin.
#[derive(Serialize, Deserialize)]
pub struct ChainStart {
    pub(super) rank: usize,
    pub(super) noise: f64,
    pub(super) link: Option<BinaryLink>,
    pub(super) seed: u64,
    /// The rows of all blocks, and the first of this one's among them.
    pub(super) all_rows: usize,
    pub(super) first: usize,
    pub(super) factor: Panel,
    pub(super) features: Panel,
}

impl ChainStart {
    /// The number of columns in the factors.
    pub fn width(&self) -> usize {
        self.rank + 2
    }

    /// The part for a block of these `rows`.
    pub fn part(&self, rows: Range<usize>) -> Self {
        let part = |all: &Panel| all.as_ref().subrows(rows.start, rows.len()).into();
        Self {
            first: rows.start,
            factor: part(&self.factor),
            features: part(&self.features),
            ..*self
        }
    }
}

/// A step of the chain that every block takes. Only a [`Sampler`](crate::Sampler) makes them.
#[derive(Serialize, Deserialize)]
pub struct ChainUpdate<'a>(pub(super) Update<'a>);

#[derive(Serialize, Deserialize)]
pub(super) enum Update<'a> {
    /// Starts a run of about so many samples, blind to some cells.
    Begin { samples: usize, held: Cow<'a, [(usize, usize)]> },
    /// Draws the rows under this prior.
    Rows { law: Law, seed: u64 },
    /// Takes the columns' draw, and multiplies the rows' precisions by `rescale`.
    Columns { factor: Cow<'a, Panel>, precisions: Cow<'a, [f64]>, law: Option<Law>, rescale: f64 },
    /// Adds the current draw to the run's averages.
    Record,
}

/// One block in this process, whose rows rayon runs.
pub struct LocalChain<E> {
    entries: E,
    /// The values by rows and by columns. A chain magnifies the last bits of its data, which depend
    /// on the data's unit. Single precision drops them.
    values: [Vec<f32>; 2],
    /// The places of the cells to leave out, likewise.
    held: [Vec<usize>; 2],
    all_rows: usize,
    first: usize,
    rows: Side,
    columns: Draw,
    latent: Option<Latent>,
    record: Option<Record>,
}

/// A seed of its own for the block that starts at row `first`.
fn block_seed(seed: u64, first: usize) -> u64 {
    seed ^ (first as u64) << 24
}

impl<E: Borrow<Entries>> LocalChain<E> {
    /// A chain for the values `standardize(column, value)`, which must be of about unit spread.
    pub fn new(
        entries: E,
        standardize: impl Fn(usize, f64) -> f64 + Sync,
        start: ChainStart,
    ) -> Self {
        let ChainStart { rank, noise, link, seed, all_rows, first, factor, features } = start;
        let cells = entries.borrow();
        let by_row = cells.par_collect(|_, j, value| standardize(j, value) as f32);
        let mut by_column = vec![0.0; by_row.len()];
        cells.mask().to_column_order(&by_row, &mut by_column);
        let mut rng = stream(block_seed(seed, first), 7);
        Self {
            values: [by_row, by_column],
            held: Default::default(),
            all_rows,
            first,
            rows: Side::new(Axis::Rows, rank, &factor, features, noise, &mut rng),
            columns: Draw::new(Panel::zeros(cells.shape().1, rank + 2)),
            latent: link.map(|link| Latent::new(link, cells.len(), stream(seed, 8))),
            record: None,
            entries,
        }
    }

    fn begin(&mut self, samples: usize, held: &[(usize, usize)]) {
        let (mask, (rows, cols)) = (self.entries.borrow().mask(), self.entries.borrow().shape());
        let own =
            |&(i, j): &(usize, usize)| Some((i.checked_sub(self.first).filter(|&i| i < rows)?, j));
        let own: Vec<_> = held.iter().filter_map(own).collect();
        self.held = [Axis::Rows, Axis::Columns].map(|axis| {
            let lines = mask.lines(axis);
            let place = |&cell: &(usize, usize)| {
                let (line, position) = axis.first(cell);
                Some(
                    lines.cells(line).start
                        + lines.line(line).binary_search(&(position as u32)).ok()?,
                )
            };
            let mut places: Vec<usize> = own.iter().filter_map(place).collect();
            places.sort_unstable();
            places.dedup();
            places
        });
        let mean_of = held.is_empty().then_some((self.all_rows, self.rows.draw.factor.ncols()));
        let link = self.latent.as_ref().map(|latent| latent.link);
        self.record = Some(Record::new((rows, cols), samples, own, mean_of, link));
        self.latent.iter_mut().for_each(Latent::restart);
    }

    fn draw_rows(&mut self, law: Law, seed: u64) {
        let Self { entries, values, held, rows, columns, latent, .. } = self;
        let (entries, seed): (&Entries, _) = ((*entries).borrow(), block_seed(seed, self.first));
        let Some(latent) = latent else {
            let evidence = Evidence::new(entries, Axis::Rows, &values[0], &held[0], columns);
            return rows.redraw(law, &evidence, true, seed);
        };
        let by_row = labels(entries, values, Axis::Rows, [&rows.draw, columns]);
        latent.draw(by_row, &held[0]);
        let regression = latent.regression(entries.mask().lines(Axis::Rows), &columns.factor);
        rows.redraw(law, &regression, false, seed);
        latent.reflect(labels(entries, values, Axis::Rows, [&rows.draw, columns]));
        latent.draw(labels(entries, values, Axis::Columns, [&rows.draw, columns]), &held[1]);
    }
}

fn labels<'a>(
    entries: &'a Entries,
    [by_row, by_column]: &'a [Vec<f32>; 2],
    axis: Axis,
    [rows, columns]: [&'a Draw; 2],
) -> Labels<'a> {
    let (own, other) = axis.first((&rows.factor, &columns.factor));
    Labels {
        lines: entries.mask().lines(axis),
        signs: axis.first((by_row, by_column)).0,
        own,
        other,
        axis,
    }
}

impl<E: Borrow<Entries> + Send + Sync> ChainBlocks for LocalChain<E> {
    fn update(&mut self, update: ChainUpdate) -> Result<(), Error> {
        match update.0 {
            Update::Begin { samples, held } => self.begin(samples, &held),
            Update::Rows { law, seed } => self.draw_rows(law, seed),
            Update::Columns { factor, precisions, law, rescale } => {
                let columns = &mut self.columns;
                std::mem::swap(&mut columns.factor, &mut columns.previous);
                columns.factor.padded_mut().copy_from_slice(factor.padded());
                columns.precisions.copy_from_slice(&precisions);
                columns.law = law;
                // The columns' first factor follows no draw.
                if let (Some(latent), Some(_)) = (&mut self.latent, &columns.law) {
                    let sides = [&self.rows.draw, &*columns];
                    latent.reflect(labels(
                        self.entries.borrow(),
                        &self.values,
                        Axis::Columns,
                        sides,
                    ));
                }
                vector::scale(&mut self.rows.draw.precisions, rescale);
            }
            Update::Record => {
                let record = self.record.as_mut().expect("a run has begun");
                record.add([&self.rows.draw, &self.columns]);
            }
        }
        Ok(())
    }

    fn statistics(&mut self) -> Result<(RowSums, Box<dyn Equations + '_>), Error> {
        let Self { entries, values, held, rows, latent, .. } = &*self;
        let mut sums = rows.moments();
        sums.push(rows.draw.precisions.iter().sum());
        sums.push(latent.as_ref().map_or(0.0, Latent::energy));
        let entries: &Entries = entries.borrow();
        let columns: Box<dyn Equations> = match latent {
            Some(latent) => {
                Box::new(latent.regression(entries.mask().lines(Axis::Columns), &rows.draw.factor))
            }
            None => {
                Box::new(Evidence::new(entries, Axis::Columns, &values[1], &held[1], &rows.draw))
            }
        };
        Ok((sums, columns))
    }

    fn posterior(&mut self) -> Result<Posterior, Error> {
        Ok(self.record.take().expect("a run has begun").finish())
    }
}
