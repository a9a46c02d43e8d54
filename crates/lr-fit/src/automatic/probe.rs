//! A least-squares fit that grows until it is exact, or until more components stop paying.

use std::ops::RangeInclusive;

use lr_core::{Axis, Entries, Factored, is_runaway};
use lr_linalg::{Panel, vector};
use lr_nonconvex::is_well_sampled;

use super::budget::Budget;
use super::exact::freedom;
use super::search::{EXACT, Found, Hunt, NEARLY_EXACT};
use super::spread::{spectrum, without_offsets};
use super::survey::survey;
use crate::groups::balance_each_group;
use crate::pattern::Pattern;
use crate::prepare::Preparation;
use crate::store::{Data, standardized};
use crate::units::Units;
use crate::{Center, Error, Settings};

/// An exact fit proves something only if cells outnumber unknowns by this factor.
const SPARE: f64 = 1.02;
/// Row and column offsets take up to this many components.
const OFFSETS: usize = 2;
/// Least squares seldom misses an exact fit of a table that is fuller than this.
const SPARSE: f64 = 0.5;
/// Multiply-adds for each hunt, unless the survey took more: a fraction of a second.
const HUNT_WORK: f64 = 5e8;

/// A component is worth adding once it explains about twice as much as its unknowns would of noise.
/// One that explains this many times as much, with none after it, marks the end of the signal.
const CLIFF: f64 = 30.0;
/// So does one that explains this many times as much, if the next is smaller by the second factor.
const LOW_CLIFF: (f64, f64) = (5.0, 2.0);

/// A sampler's start is rounded to about this many steps to the size of the noise.
const GRID: f64 = 32.0;

/// The best fit that the probe saw.
pub(super) struct Probe {
    /// Each column over its root mean square.
    pub units: Units,
    pub x: Factored,
    /// Its relative error on new cells, by generalised cross-validation.
    pub error: f64,
    pub is_exact: bool,
    /// The rank of the signal, if the data seems to be just that plus noise.
    pub clear_cut: Option<usize>,
    /// The [`freedom`] of an exact fit that the cells do not determine.
    pub freedom: Option<f64>,
    /// The caller's bound on the rank.
    pub given: Option<usize>,
}

/// Surveys the ranks. Where thin or banded cells may have hidden an exact fit from the survey,
/// hunts for one at the likeliest ranks.
pub(super) fn probe(data: &Data, settings: &Settings, budget: &mut Budget) -> Result<Probe, Error> {
    let (pattern, given, seed) = (data.pattern, settings.rank, settings.seed);
    let units =
        Units::scaled(data.profile.each(|own| if own.rms() > 0.0 { own.rms() } else { 1.0 }));
    let blank = || {
        let (units, x) = (units.clone(), Factored::zero(pattern.shape()));
        Probe { units, x, error: 1.0, is_exact: false, clear_cut: None, freedom: None, given }
    };
    let (mut probe, level) = (blank(), data.profile.overall.most);
    if data.profile.overall.least == level {
        // Scaled, every cell is the same 1, −1 or 0, and no pattern makes another fill likelier.
        let side = |lines, value| Panel::from_fn(lines, usize::from(level != 0.0), |_, _| value);
        let (rows, cols) = pattern.shape();
        let x = Factored { u: side(rows, level.signum()), v: side(cols, 1.0) };
        return Ok(Probe { x, error: 0.0, is_exact: true, ..probe });
    }
    let Some(cap) = highest_rank(pattern, given) else { return Ok(probe) };
    let mut surveyed = survey(data, &units, cap, true, seed, budget)?;
    probe.consider(data, &surveyed.found, seed)?;
    if surveyed.was_hasty && !budget.is_spent() && !probe.is_settled(pattern)? {
        (surveyed, probe) = (survey(data, &units, cap, false, seed, budget)?, blank());
        probe.consider(data, &surveyed.found, seed)?;
    }
    probe.clear_cut = probe.clear_cut_rank(pattern, surveyed.fall)?;
    let Some(entries) = data.store.whole() else { return Ok(probe) };
    let worth_a_hunt = |&rank: &usize| {
        let could_answer = (1..=cap).contains(&rank) && !pattern.has_thin_line(rank);
        could_answer && entries.density() < SPARSE && !is_well_sampled(entries, rank)
    };
    let ranks = probe.likely_ranks().filter(worth_a_hunt);
    for (rank, scaled) in ranks.flat_map(|rank| [(rank, false), (rank, true)]) {
        if budget.is_spent() || probe.is_settled(pattern)? {
            break;
        }
        // Scaling evens out units, but it also makes a weak component of a steep spectrum uneven.
        let preparation = Preparation::new(entries, Center::None, scaled);
        let hunted = preparation.apply(entries);
        let mut hunt = Hunt::new(&hunted, rank, surveyed.work.max(HUNT_WORK), seed)?;
        budget.run(&mut hunt)?;
        let found = probe.adopt(hunt.solver.estimate(), &preparation, entries, pattern);
        probe.consider(data, &found, seed)?;
    }
    Ok(probe)
}

/// The highest rank at which an exact fit would mean something.
fn highest_rank(pattern: &Pattern, given: Option<usize>) -> Option<usize> {
    let (short, cells) = (pattern.shape().0.min(pattern.shape().1), pattern.cells() as f64);
    let supported = |&rank: &usize| {
        let unknowns = pattern.unknowns(rank) as f64;
        unknowns * SPARE < cells || (unknowns <= cells && given.is_some_and(|given| rank <= given))
    };
    // The unknowns rise with the rank, so doubling and halving find the last one in few counts.
    let most = given.map_or(short, |rank| short.min(rank + OFFSETS));
    let beyond =
        (0..usize::BITS).map(|power| 1 << power).find(|rank| *rank > most || !supported(rank));
    let ranks: Vec<usize> = (1..beyond.unwrap_or(1).min(most + 1)).collect();
    ranks[..ranks.partition_point(supported)].last().copied()
}

impl Probe {
    /// A fit of `entries` after another `preparation`, in the probe's units.
    fn adopt(
        &self,
        mut x: Factored,
        from: &Preparation,
        entries: &Entries,
        pattern: &Pattern,
    ) -> Found {
        let ratio = |(j, &cells): (usize, &usize)| match cells {
            0 => 0.0,
            _ => from.unit * from.column_scales[j] / self.units.scales[j],
        };
        let ratios: Vec<f64> =
            pattern.counts(Axis::Columns).iter().enumerate().map(ratio).collect();
        x.v.scale_rows(&ratios);
        let scaled = standardized(entries, &self.units, 1);
        let misfit = 2.0 * scaled.problem().value(&x);
        Found::new(x, misfit, &lr_nonconvex::Outline::of(&scaled))
    }

    /// Takes a fit if it is the first, or if it is exact and settles more than the last.
    fn consider(&mut self, data: &Data, found: &Found, seed: u64) -> Result<(), Error> {
        let &Found { ref x, misfit, growth } = found;
        let is_exact = misfit <= EXACT && !is_runaway(growth, || misfit);
        if !is_exact && (self.x.width() > 0 || !misfit.is_finite()) {
            return Ok(());
        }
        let svd = balance_each_group(data.store, x)?.svd()?;
        // Components that are left over from the search do not count.
        let rank = svd.s.iter().take_while(|&&value| value > 1e-9 * svd.s[0]).count();
        let svd = svd.truncated(rank);
        let could_answer = is_exact && !data.pattern.has_thin_line(rank);
        let freedom = if could_answer { freedom(data, &svd, seed)? } else { None };
        if !self.is_exact || (could_answer && freedom.is_none()) {
            (self.x, self.error) =
                (Factored::from_svd(&svd), misfit / data.pattern.spare_share(rank));
            (self.is_exact, self.freedom) = (is_exact, freedom);
        }
        Ok(())
    }

    /// Whether the fit is an answer that no further search could better.
    fn is_settled(&self, pattern: &Pattern) -> Result<bool, Error> {
        Ok(self.freedom.is_none() && self.is_answer(pattern, self.given)?)
    }

    /// The caller's rank, with or without offsets; else those near the survey's, which tends to
    /// spend a component or two on its own mistakes.
    fn likely_ranks(&self) -> RangeInclusive<usize> {
        let width = self.x.width();
        match self.given {
            Some(rank) => rank..=rank + OFFSETS,
            None => width.saturating_sub(2)..=width + 1,
        }
    }

    /// Whether the fit is exact, gives every line enough cells, and keeps to the caller's rank.
    pub fn is_answer(&self, pattern: &Pattern, most: Option<usize>) -> Result<bool, Error> {
        let rank = self.x.width();
        if !self.is_exact || pattern.has_thin_line(rank) {
            return Ok(false);
        }
        let Some(most) = most.filter(|&most| rank > most) else { return Ok(true) };
        let values =
            without_offsets(&self.units.preparation(pattern.shape().0).restore(&self.x)).svd()?.s;
        Ok(values.get(most).is_none_or(|&next| next <= 1e-7 * values[0]))
    }

    /// The rank, if there are cells to spare, and its components stand well above the noise and above any
    /// others. Offsets alone do not count. The weakest component is `fall` times the survey's next.
    fn clear_cut_rank(&self, pattern: &Pattern, fall: f64) -> Result<Option<usize>, Error> {
        let (rows, cols) = pattern.shape();
        let chance = self.error.powi(2) * (rows + cols) as f64 / pattern.cells() as f64;
        let size_at = |cliff: f64| (cliff * chance * rows as f64 * cols as f64).sqrt();
        // The factors are balanced, so a column's squares add up to its singular value.
        let values = self.x.v.column_dots(&self.x.v);
        let rank = values.iter().take_while(|&&value| value > size_at(LOW_CLIFF.0)).count();
        if rank == 0 || pattern.spare_share(rank + 1) < 0.5 || pattern.is_mostly_thin(rank + 1) {
            return Ok(None);
        }
        let fall = values.get(rank).map_or(fall, |next| values[rank - 1] / next);
        let least = size_at(if fall >= LOW_CLIFF.1 { LOW_CLIFF.0 } else { CLIFF });
        let varies = spectrum(&self.x)?.first().is_some_and(|&top| top > least);
        Ok((varies && values[rank - 1] > least).then_some(rank))
    }

    /// A start for a sampler in the units `to`, and the noise to begin with: the fit and its misfit if
    /// it is nearly exact or clear-cut, and otherwise nothing and the data's own spread.
    pub fn start_in(&self, data: &Data, to: &Units) -> Result<(Factored, f64), Error> {
        let nothing = (Factored::zero(self.x.shape()), 1.0);
        // Components past a clear-cut rank have fitted noise, which a chain is slow to shed.
        let rank = match self.error <= NEARLY_EXACT {
            true => Some(self.x.width()),
            false => self.clear_cut,
        };
        let Some(rank) = rank.filter(|_| to.linked() == 0) else { return Ok(nothing) };
        let (Factored { u, v }, width) = (&self.x, rank + 1);
        let u = Panel::from_fn(u.nrows(), width, |i, a| *u.row(i)[..rank].get(a).unwrap_or(&1.0));
        let v = Panel::from_fn(v.nrows(), width, |j, a| match v.row(j)[..rank].get(a) {
            Some(entry) => entry * (self.units.scales[j] / to.scales[j]),
            None => -to.offsets[j] / to.scales[j],
        });
        let mut start = Factored::from_svd(&Factored { u, v }.svd()?);
        let noise = data.store.misfits(&start, to)?[0].max(1e-6);
        // A chain magnifies the last bits, which depend on the data's unit. A grid drops them.
        let step = vector::binary_scale(noise) / GRID;
        let rounded = |value: f64| (value / step).round() * step;
        for entry in start.u.padded_mut().iter_mut().chain(start.v.padded_mut()) {
            *entry = rounded(*entry);
        }
        Ok(if noise < 1.0 { (start, rounded(noise)) } else { nothing })
    }
}
