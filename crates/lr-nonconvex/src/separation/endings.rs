//! How a fit ends: exact in most cells, or settled on noise.

use lr_core::{Error, Status};

use super::consensus::{self, Lost};
use super::crowding::{self, Tail};
use super::fit::Fit;
use super::scales::{SLACK, longer_first};
use super::stages::Stages;
use super::{NO_RECORD, PLATEAU, Separation};

/// A fit that still wanders after this many sweeps on a plateau has stalled.
const WANDERING: usize = 100;
/// Around an exact fit, the lines that still disagree have their slack cut by this share a sweep.
const SQUEEZE: f64 = 0.7;
/// Among many short lines, chance alone fills some with outliers. Past this share the fit has failed.
const MOST_LOST: f64 = 0.2;
/// With this many degrees of freedom per cell, a fit may match some long lines by giving up others...
const WIDE: f64 = 0.4;
/// ...and it has done so if it loses more than one, and this share of them.
const GIVEN_UP: f64 = 0.05;
/// The lines of a crowded fit are mended again once the spread has fallen to this share.
const MENDED: f64 = 0.9;

impl Separation<'_> {
    /// Ends a fit that is exact in most cells, once the lines that lag have had their chance.
    pub(super) fn finish_exact(&mut self, level: f64) -> Result<Option<Status>, Error> {
        let widest = self.scales.widest();
        let before = std::mem::replace(&mut self.lag, widest / self.scales.slack);
        let (is_last, is_gaining) = (widest <= level, self.lag <= PLATEAU * before);
        if !is_last && (is_gaining || (self.probe_is_due() && self.grow(false)?)) {
            return Ok(None);
        }
        if is_last || self.scales.slack == SLACK {
            // Consensus would use a vanished component to fit outliers.
            self.fit.trim(level)?;
            let lost = consensus::mend(&*self.cells, &mut self.fit.x, &self.scales, level);
            self.fit.trim(level)?;
            if lost == Some(Lost::default()) {
                return Ok(Some(Status::Converged));
            }
            if self.has_given_up(lost.as_ref()) {
                self.stages.forget_above(WIDE);
                if self.retreat() {
                    self.scales.slack = SLACK;
                    return Ok(None);
                }
            }
            if is_last {
                self.lost_lines = lost.unwrap_or_default();
                return Ok(Some(Status::Stalled));
            }
            // What the lost lines leave is no component.
            self.bound = self.fit.rank();
            self.scales.measure(&*self.cells, &self.fit.x);
        }
        self.scales.slack *= SQUEEZE;
        Ok(None)
    }

    /// Ends a fit that has settled on noise, unless its zeros have yet to be counted, its outliers
    /// hold it up or an earlier stage was better.
    pub(super) fn finish_noisy(&mut self, paused: bool) -> Option<Status> {
        let scales = &mut self.scales;
        if !scales.count_zeros && scales.mostly_zero && scales.spread > 0.5 * scales.typical {
            // The other cells are not of low rank, so they are the outliers.
            scales.count_zeros = true;
            return None;
        }
        if self.notice_crowding() || self.mend_crowded() {
            return None;
        }
        if self.fit.rank() < self.bound {
            self.record_stage(self.probed.is_some_and(|probed| probed.white));
            if self.retreat() {
                return None;
            }
        }
        if !paused && self.record.1 < WANDERING {
            return None;
        }
        let mut tail = Tail::of(&self.fit.x, &self.scales);
        tail.is_sharp &= self.scales.doubts_median || self.undoubted.is_none();
        if self.scales.doubts_median && !tail.is_sharp {
            self.trust_median();
            return None;
        }
        Some(if paused { self.judge_noisy(tail) } else { Status::Stalled })
    }

    /// Leaves the outliers out of the spread from now on, if they crowd it. Returns whether that
    /// is news.
    pub(super) fn notice_crowding(&mut self) -> bool {
        let (cells, x, scales) = (&*self.cells, &self.fit.x, &mut self.scales);
        let is_news = self.undoubted.is_none() && crowding::is_crowded(cells, x, scales);
        if is_news {
            self.undoubted = Some(Undoubted {
                fit: self.fit.clone(),
                stages: self.stages.clone(),
                bound: self.bound,
                furthest: self.furthest,
            });
            scales.doubts_median = true;
            scales.measure(cells, x);
            self.record = NO_RECORD;
        }
        is_news
    }

    /// Goes back to where the outliers were first left out. Heavy-tailed noise has no edge, so
    /// that narrowed the fit to its best cells.
    fn trust_median(&mut self) {
        let Some(earlier) = self.undoubted.clone() else { return };
        Undoubted {
            fit: self.fit,
            stages: self.stages,
            bound: self.bound,
            furthest: self.furthest,
        } = earlier;
        (self.scales.doubts_median, self.probed, self.record) = (false, None, NO_RECORD);
        self.scales.measure(&*self.cells, &self.fit.x);
    }

    /// Mends the lines of a crowded fit. Returns whether that lowered the spread.
    fn mend_crowded(&mut self) -> bool {
        let (cells, x, scales) = (&*self.cells, &mut self.fit.x, &mut self.scales);
        let before = scales.spread;
        if !scales.doubts_median || before >= MENDED * self.mended {
            return false;
        }
        self.mended = before;
        consensus::mend_noisy(cells, x, scales, Tail::of(x, scales));
        scales.measure(cells, x);
        let helped = scales.spread < PLATEAU * before;
        if helped {
            self.record = NO_RECORD;
        }
        helped
    }

    /// The status of a fit that has settled on noise, once its crowded lines are mended.
    fn judge_noisy(&mut self, tail: Tail) -> Status {
        let (cells, x, scales) = (&*self.cells, &mut self.fit.x, &mut self.scales);
        let is_crowded = self.undoubted.is_some() && crowding::is_crowded(cells, x, scales);
        self.is_overrun = is_crowded && crowding::has_overrun(x, scales);
        if !self.is_overrun && (is_crowded || tail.stands_apart) {
            let noise = if tail.is_sharp { tail.noise } else { scales.spread };
            self.lost_lines = consensus::mend_noisy(cells, x, scales, Tail { noise, ..tail });
            scales.spread = if tail.is_sharp { Tail::of(x, scales).noise } else { noise };
            self.is_overrun = is_crowded && self.are_many(&self.lost_lines);
        }
        if self.is_overrun { Status::Stalled } else { Status::Converged }
    }

    /// Whether an exact fit is one of noisy data, in the lines that it has not lost.
    fn has_given_up(&self, lost: Option<&Lost>) -> bool {
        let side = longer_first(self.fit.x.shape())[1];
        let most = (GIVEN_UP * self.scales.counts[side].len() as f64).max(1.0);
        self.scales.freedom(self.fit.rank()) > WIDE
            && lost.is_none_or(|lost| lost[side].len() as f64 > most)
    }

    fn are_many(&self, lost: &Lost) -> bool {
        let mut sides = lost.iter().zip(&self.scales.counts);
        sides.any(|(lost, lines)| lost.len() as f64 > MOST_LOST * lines.len() as f64)
    }
}

/// The search as it stood when outliers were first seen to crowd it.
#[derive(Clone)]
pub(super) struct Undoubted {
    fit: Fit,
    stages: Stages,
    bound: usize,
    furthest: (usize, f64),
}
