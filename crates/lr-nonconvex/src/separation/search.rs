//! When the rank grows, and when it stops.

use lr_core::Error;

use super::probe::probe;
use super::stages::Stage;
use super::{NO_RECORD, PLATEAU, Separation};

/// A probe that added nothing is repeated once the spread has fallen to this share.
const PROGRESS: f64 = 0.7;
/// With fewer cells than this, noise has no sharp edge, so the best guess is always tried.
const FEW_CELLS: usize = 50_000;

/// The state at the last probe.
#[derive(Clone, Copy)]
pub(super) struct Probed {
    rank: usize,
    spread: f64,
    /// Whether it found only noise.
    pub white: bool,
}

impl Separation<'_> {
    /// Whether the fit has changed enough since the last probe for another to find more.
    pub(super) fn probe_is_due(&self) -> bool {
        self.fit.rank() < self.bound
            && self.probed.is_none_or(|probed| {
                self.fit.rank() > probed.rank || self.scales.spread < PROGRESS * probed.spread
            })
    }

    pub(super) fn record_stage(&mut self, white: bool) {
        let (fit, spread) = (self.fit.clone(), self.scales.spread);
        self.stages.push(Stage { freedom: self.scales.freedom(fit.rank()), fit, spread, white });
    }

    /// Adds what a probe finds, or its best `guess` on few cells. Returns whether the fit changed.
    pub(super) fn grow(&mut self, guess: bool) -> Result<bool, Error> {
        let (rank, spread) = (self.fit.rank(), self.scales.spread);
        let room = self.identifiable.min(self.bound) - rank;
        let found = probe(&*self.cells, &self.fit.x, &self.scales, room.max(1), &mut self.rng)?;
        (self.probed, self.sweeps) = (Some(Probed { rank, spread, white: !found.significant }), 0);
        self.record_stage(!found.significant);
        if found.significant && self.stages.are_fading(self.scales.known) {
            self.retreat();
            return Ok(true);
        }
        let hopeful = rank == 0 || (guess && self.scales.known < FEW_CELLS);
        // Growth must break a record, or components could be added and lost for ever.
        let (highest, lowest) = self.furthest;
        self.furthest = (highest.max(rank), lowest.min(spread));
        let gained = spread < PLATEAU * lowest;
        let grows = room > 0
            && if found.significant { gained || rank > highest } else { gained && hopeful };
        if grows {
            self.fit.extend(&found);
            self.record = NO_RECORD;
        }
        Ok(grows)
    }

    /// Ends the search at its best stage. Returns whether that is an earlier one.
    pub(super) fn retreat(&mut self) -> bool {
        let earlier = self.stages.best().filter(|best| best.rank() < self.fit.rank()).cloned();
        self.bound = earlier.as_ref().unwrap_or(&self.fit).rank();
        let Some(best) = earlier else { return false };
        self.fit = best;
        self.scales.measure(&*self.cells, &self.fit.x);
        self.record = NO_RECORD;
        true
    }
}
