//! What travels to a block.
//!
//! A message is the number of the last update that the block must have seen, then any numbered
//! updates, then one query. Only updates change a block, and each does so once.

use std::borrow::Cow;

use lr_core::{Error, Factored};
use lr_linalg::Panel;
use lr_nonconvex::{ChainStart, ChainUpdate};
use serde::{Deserialize, Serialize};

use crate::link::Link;
use crate::units::Units;

/// Names the state that a block keeps for one solver.
pub(super) type Slot = u64;

#[derive(Serialize, Deserialize)]
pub(super) enum Item<'a> {
    Update { number: u64, slot: Slot, update: Update<'a> },
    Query(Query<'a>),
}

/// Each is the method of that name in `Store`, `RowBlocks` or `ChainBlocks`.
#[derive(Serialize, Deserialize)]
pub(super) enum Update<'a> {
    Blocks {
        units: Cow<'a, Units>,
        stride: usize,
    },
    BlocksOfFit(Factored),
    SolveRows {
        v: Cow<'a, Panel>,
        lambda: f64,
    },
    Chain {
        units: Cow<'a, Units>,
        start: ChainStart,
    },
    Advance(ChainUpdate<'a>),
    /// Ends a run, and keeps its posterior.
    Finish,
    Close,
}

/// Likewise.
#[derive(Serialize, Deserialize)]
pub(super) enum Query<'a> {
    /// The block's [`BlockCensus`], for these bounds.
    Census([f64; 2]),
    Profile(Cow<'a, [Link]>),
    RowMeans,
    CellsAt(Vec<usize>),
    PatternProduct {
        x: Cow<'a, Panel>,
        normal: bool,
    },
    Outline(Slot),
    /// The columns' packed equations, and then what the last `SolveRows` returned.
    ColumnEquations(Slot),
    RowGram(Slot),
    GradientNormal(Slot, Cow<'a, Panel>),
    Curvatures {
        slot: Slot,
        coordinates: Cow<'a, Panel>,
        is_new: bool,
        right: Cow<'a, Panel>,
    },
    Rows(Slot),
    /// The columns' packed equations, and then the sums over rows.
    Statistics(Slot),
    Posterior(Slot),
}

/// What a block says of itself at first.
#[derive(Serialize, Deserialize)]
pub(super) struct BlockCensus {
    pub rows: Vec<usize>,
    pub columns: Vec<usize>,
    /// For each column, another of its group.
    pub links: Vec<u32>,
    /// The number of cells outside the bounds, and one of them.
    pub outside: Option<(usize, f64)>,
}

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("plain data can be written")
}

/// Reads a value, and moves `bytes` past it.
pub(super) fn decode<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T, Error> {
    let value;
    (value, *bytes) = postcard::take_from_bytes(bytes).map_err(|_| garbled())?;
    Ok(value)
}

pub(super) fn garbled() -> Error {
    Error::Blocks("a message between machines makes no sense; do all run the same version?".into())
}
