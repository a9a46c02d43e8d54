//! The best of several attempts, and how often it has been seen.

use lr_core::{Factored, Status};

/// Objectives this close, relatively, come from the same minimum.
const SAME: f64 = 1e-7;
/// A fit that ran away ranks as if its objective were this many times larger.
const RUNAWAY_HANDICAP: f64 = 2.0;

/// How an attempt ended.
pub(super) struct Outcome {
    pub x: Factored,
    pub objective: f64,
    pub status: Status,
    /// The size of all its cells, relative to that of the known ones.
    pub growth: f64,
}

impl Outcome {
    fn score(&self) -> f64 {
        self.objective * if self.status == Status::Diverged { RUNAWAY_HANDICAP } else { 1.0 }
    }
}

#[derive(Default)]
pub(super) struct Best {
    pub outcome: Option<Outcome>,
    /// Attempts that ended by themselves at the best value.
    pub sightings: usize,
}

impl Best {
    /// Keeps `new` if it is the best, and returns whichever is. An objective up to `exact` counts as
    /// zero. An attempt that was given up has not `ended`.
    pub fn offer(&mut self, new: Outcome, ended: bool, exact: f64) -> &Outcome {
        let best = match self.outcome.take() {
            // Among exact fits a much smaller one wins, and one of like size is a sighting.
            Some(best) if best.objective.max(new.objective) <= exact => {
                let smaller = new.growth < 0.5 * best.growth;
                self.sightings += usize::from(!smaller && new.growth < 2.0 * best.growth);
                if smaller || best.status != Status::Converged { new } else { best }
            }
            Some(best) if new.score() > (1.0 + SAME) * best.score() => best,
            Some(best) if new.score() >= (1.0 - SAME) * best.score() => {
                self.sightings += usize::from(ended);
                if best.status == Status::Stalled { new } else { best }
            }
            _ => {
                self.sightings = usize::from(ended);
                new
            }
        };
        self.outcome.insert(best)
    }
}
