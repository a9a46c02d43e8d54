//! One block of rows, and its answers to messages.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use lr_core::{Axis, Entries, Error};
use lr_linalg::{PackedEquations, Panel};
use lr_nonconvex::{ChainBlocks, LINE_SUMS, LocalBlocks, LocalChain, Posterior, RowBlocks};
use serde::Serialize;

use super::Reply;
use super::message::{BlockCensus, Item, Query, Slot, Update, decode, encode, garbled};
use crate::Bounds;
use crate::groups::Groups;
use crate::pattern::Pattern;
use crate::store::{Store, fitted, standardized};

struct Squares {
    blocks: LocalBlocks<'static>,
    width: usize,
    objective: [f64; 2],
}

struct Chain {
    rows: LocalChain<Arc<Entries>>,
    width: usize,
    posterior: Option<Posterior>,
}

/// Some whole rows of a table, with what the solvers keep for them. It serves one fit.
pub struct Block {
    entries: Arc<Entries>,
    /// The number of the last update.
    seen: u64,
    squares: HashMap<Slot, Squares>,
    chains: HashMap<Slot, Chain>,
}

fn find<T>(slots: &mut HashMap<Slot, T>, slot: Slot) -> Result<&mut T, Error> {
    slots.get_mut(&slot).ok_or_else(garbled)
}

fn part(value: &impl Serialize) -> Reply {
    Reply::Part(encode(value))
}

fn summand(panel: &Panel) -> Reply {
    Reply::Sum(panel.padded().to_vec())
}

impl Block {
    /// A block of these cells, whose rows count from 0 and whose columns are the whole table's.
    pub fn new(entries: Entries) -> Self {
        Self {
            entries: Arc::new(entries),
            seen: 0,
            squares: HashMap::new(),
            chains: HashMap::new(),
        }
    }

    /// Works on a message from [`complete`](super::complete), on rayon's threads.
    pub fn answer(&mut self, mut message: &[u8]) -> Result<Reply, crate::Error> {
        if decode::<u64>(&mut message)? > self.seen {
            return Ok(Reply::Behind);
        }
        loop {
            match decode(&mut message)? {
                Item::Update { number, .. } if number <= self.seen => {}
                Item::Update { number, slot, update } => {
                    self.update(slot, update)?;
                    self.seen = number;
                }
                Item::Query(query) => return self.query(query),
            }
        }
    }

    fn update(&mut self, slot: Slot, update: Update) -> Result<(), Error> {
        let Self { entries, squares, chains, .. } = self;
        let mut open = |entries| {
            let blocks = LocalBlocks::new(Cow::Owned(entries));
            squares.insert(slot, Squares { blocks, width: 0, objective: [0.0; 2] });
        };
        match update {
            Update::Blocks { units, stride } => open(standardized(entries, &units, stride)),
            Update::BlocksOfFit(x) => open(fitted(entries, &x)),
            Update::SolveRows { v, lambda } => {
                let own = find(squares, slot)?;
                (own.objective, own.width) = (own.blocks.solve_rows(&v, lambda)?, v.ncols());
            }
            Update::Chain { units, start } => {
                let (width, standardize) = (start.width(), |j, value| units.standardize(j, value));
                let rows = LocalChain::new(Arc::clone(entries), standardize, start);
                chains.insert(slot, Chain { rows, width, posterior: None });
            }
            Update::Advance(update) => find(chains, slot)?.rows.update(update)?,
            Update::Finish => {
                let own = find(chains, slot)?;
                own.posterior = Some(own.rows.posterior()?);
            }
            Update::Close => drop((squares.remove(&slot), chains.remove(&slot))),
        }
        Ok(())
    }

    fn query(&mut self, query: Query) -> Result<Reply, crate::Error> {
        let (entries, squares) = (&*self.entries, &mut self.squares);
        Ok(match query {
            Query::Census([low, high]) => {
                let pattern = Pattern::of(entries);
                let [rows, columns] =
                    [Axis::Rows, Axis::Columns].map(|a| pattern.counts(a).to_vec());
                let (links, outside) =
                    (Groups::of(entries).links(), Bounds::new(low, high)?.outside(entries));
                part(&BlockCensus { rows, columns, links, outside })
            }
            Query::Profile(links) => part(&entries.profile(&links)?),
            Query::RowMeans => part(&entries.row_means()?),
            Query::CellsAt(places) => part(&entries.cells_at(&places)?),
            Query::PatternProduct { x, normal: true } => {
                summand(&entries.pattern_product(&x, true)?)
            }
            Query::PatternProduct { x, normal: false } => {
                part(&entries.pattern_product(&x, false)?)
            }
            Query::Outline(slot) => part(&find(squares, slot)?.blocks.outline()),
            Query::ColumnEquations(slot) => {
                let Squares { blocks, width, objective } = find(squares, slot)?;
                Reply::Sum(PackedEquations::pack(
                    &*blocks.column_equations()?,
                    *width,
                    0,
                    objective,
                ))
            }
            Query::RowGram(slot) => summand(&find(squares, slot)?.blocks.row_gram()?),
            Query::GradientNormal(slot, x) => {
                summand(&find(squares, slot)?.blocks.gradient_normal(&x)?)
            }
            Query::Curvatures { slot, coordinates, is_new, right } => {
                Reply::Sum(find(squares, slot)?.blocks.curvatures(&coordinates, is_new, &right)?)
            }
            Query::Rows(slot) => part(&find(squares, slot)?.blocks.rows()?),
            Query::Statistics(slot) => {
                let Chain { rows, width, .. } = find(&mut self.chains, slot)?;
                let (sums, equations) = rows.statistics()?;
                Reply::Sum(PackedEquations::pack(&*equations, *width, LINE_SUMS, &sums))
            }
            Query::Posterior(slot) => {
                part(find(&mut self.chains, slot)?.posterior.as_ref().ok_or_else(garbled)?)
            }
        })
    }
}
