//! The updates that bring a new block up to date, and the exchange of messages.

use std::sync::{Mutex, MutexGuard, PoisonError};

use lr_core::Error;
use lr_linalg::{Panel, vector};
use serde::de::DeserializeOwned;

use super::message::{Item, Query, Slot, Update, decode, encode, garbled};
use super::{Cluster, Reply};

/// An update, encoded once for all blocks or once for each.
struct Entry {
    number: u64,
    slot: Slot,
    /// Whether the slot's next update leaves nothing of this one.
    is_passing: bool,
    parts: Vec<Vec<u8>>,
}

#[derive(Default)]
struct State {
    entries: Vec<Entry>,
    /// The numbers of the last update, and of the last that was delivered.
    written: u64,
    delivered: u64,
}

/// Updates wait here and travel with the next query. They stay for as long as their effect lasts:
/// one column factor for least squares, and one for each sweep of a chain.
pub(super) struct Journal<'a> {
    cluster: &'a dyn Cluster,
    state: Mutex<State>,
}

impl<'a> Journal<'a> {
    pub fn new(cluster: &'a dyn Cluster) -> Self {
        Self { cluster, state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A new slot, which begins with one update for all blocks or one for each.
    pub fn open<'u>(&self, updates: impl IntoIterator<Item = Update<'u>>) -> Slot {
        let slot = self.state().written;
        self.write(slot, updates);
        slot
    }

    pub fn write<'u>(&self, slot: Slot, updates: impl IntoIterator<Item = Update<'u>>) {
        let (mut state, mut is_passing, mut closes) = (self.state(), false, false);
        let number = state.written + 1;
        let encoded = |update| {
            is_passing = matches!(update, Update::SolveRows { .. });
            closes = matches!(update, Update::Close);
            encode(&Item::Update { number, slot, update })
        };
        let parts = updates.into_iter().map(encoded).collect();
        state.entries.retain(|entry| entry.slot != slot || !(closes || entry.is_passing));
        state.entries.push(Entry { number, slot, is_passing, parts });
        state.written = number;
    }

    /// Sends the waiting updates and the `queries`; if a block is behind, all the updates.
    fn exchange(&self, queries: &[Vec<u8>], sums: bool) -> Result<Vec<Reply>, Error> {
        let mut state = self.state();
        for seen in [state.delivered, 0] {
            let unseen = state.entries.iter().filter(|entry| entry.number > seen);
            let items: Vec<&[Vec<u8>]> =
                unseen.map(|entry| &*entry.parts).chain([queries]).collect();
            let message = |block: usize| {
                let own = items.iter().map(|parts| &*parts[block % parts.len()]);
                [&*encode(&seen)].into_iter().chain(own).collect::<Vec<_>>().concat()
            };
            let count = items.iter().map(|parts| parts.len()).max().unwrap_or(1);
            let replies = self.cluster.ask((0..count).map(message).collect(), sums);
            let replies = replies.map_err(Error::Blocks)?;
            if !replies.iter().any(|reply| matches!(reply, Reply::Behind)) {
                state.delivered = state.written;
                return Ok(replies);
            }
        }
        Err(garbled())
    }

    /// Each block's answer, to one query for all or one for each.
    pub fn gather<'q, T: DeserializeOwned>(
        &self,
        queries: impl IntoIterator<Item = Query<'q>>,
    ) -> Result<Vec<T>, Error> {
        let queries: Vec<_> =
            queries.into_iter().map(|query| encode(&Item::Query(query))).collect();
        let decoded = |reply| match reply {
            Reply::Part(bytes) => decode(&mut &*bytes),
            _ => Err(garbled()),
        };
        let parts: Vec<T> =
            self.exchange(&queries, false)?.into_iter().map(decoded).collect::<Result<_, _>>()?;
        if parts.is_empty() { Err(Error::Empty) } else { Ok(parts) }
    }

    /// The blocks' panels, one above another.
    pub fn stack(&self, query: Query) -> Result<Panel, Error> {
        let parts: Vec<Panel> = self.gather([query])?;
        Ok(Panel::stacked(&parts.iter().map(Panel::as_ref).collect::<Vec<_>>()))
    }

    /// The sum of the blocks' answers.
    pub fn sum(&self, query: Query) -> Result<Vec<f64>, Error> {
        let mut total: Option<Vec<f64>> = None;
        for reply in self.exchange(&[encode(&Item::Query(query))], true)? {
            match (reply, &mut total) {
                (Reply::Sum(part), None) => total = Some(part),
                (Reply::Sum(part), Some(total)) if part.len() == total.len() => {
                    vector::combine(total, 1.0, 1.0, &part);
                }
                _ => return Err(garbled()),
            }
        }
        total.ok_or_else(garbled)
    }

    /// The sum of the blocks' panels of this shape.
    pub fn sum_panel(&self, query: Query, (rows, cols): (usize, usize)) -> Result<Panel, Error> {
        let (sum, mut panel) = (self.sum(query)?, Panel::zeros(rows, cols));
        if sum.len() != panel.padded().len() {
            return Err(garbled());
        }
        panel.padded_mut().copy_from_slice(&sum);
        Ok(panel)
    }
}
