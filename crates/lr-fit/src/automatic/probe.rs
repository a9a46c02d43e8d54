//! A least-squares fit that grows until it is exact, or until more components stop paying.

use std::ops::RangeInclusive;

use lr_core::{Axis, Entries, Factored, has_run_away};
use lr_linalg::Panel;
use lr_nonconvex::is_well_sampled;

use super::budget::Budget;
use super::exact::freedom;
use super::search::{EXACT, Hunt, NEARLY_EXACT, Polish, Survey, size};
use super::units::{Units, without_offsets};
use crate::groups::balance_each_group;
use crate::pattern::Pattern;
use crate::prepare::Preparation;
use crate::{Center, Error, Settings};

/// An exact fit proves something only if cells outnumber unknowns by this factor.
const SPARE: f64 = 1.02;
/// Row and column offsets take up to this many components.
const OFFSETS: usize = 2;
/// Least squares seldom misses an exact fit of a table that is fuller than this.
const SPARSE: f64 = 0.5;
/// Multiply-adds for each hunt, unless the survey took more: a fraction of a second.
const HUNT_WORK: f64 = 5e8;

/// The best fit that the probe saw.
pub(super) struct Probe {
    /// Scales the columns, which keeps the rank.
    pub preparation: Preparation,
    pub x: Factored,
    /// Its relative error on new cells, by generalised cross-validation.
    pub error: f64,
    pub is_exact: bool,
    /// The [`freedom`] of an exact fit that the cells do not determine.
    pub freedom: Option<f64>,
    /// The caller's bound on the rank.
    pub given: Option<usize>,
}

/// Surveys the ranks. Where thin or banded cells may have hidden an exact fit from the survey,
/// hunts for one at the likeliest ranks.
pub(super) fn probe(
    data: &Entries,
    pattern: &Pattern,
    settings: &Settings,
    budget: &mut Budget,
) -> Result<Probe, Error> {
    let preparation = Preparation::new(data, Center::None, true);
    let entries = preparation.apply(data).into_owned();
    let (x, given, seed) = (Factored::zero(data.shape()), settings.rank, settings.seed);
    let mut probe = Probe { preparation, x, error: 1.0, is_exact: false, freedom: None, given };
    if data.values().iter().all(|&value| value == data.values()[0]) {
        // Scaled, every cell is the same 1, −1 or 0, and no pattern makes another fill likelier.
        let (rows, cols) = data.shape();
        let level = entries.values()[0];
        let side = |lines, value| Panel::from_fn(lines, usize::from(level != 0.0), |_, _| value);
        probe.x = Factored { u: side(rows, level), v: side(cols, 1.0) };
        (probe.error, probe.is_exact) = (0.0, true);
        return Ok(probe);
    }
    let Some(cap) = highest_rank(data, pattern, given) else { return Ok(probe) };
    let mut survey = Survey::new(&entries, pattern, cap, seed)?;
    budget.run(&mut survey)?;
    if survey.is_paused {
        let mut polish = Polish::new(&entries, &survey.best);
        budget.run(&mut polish)?;
        probe.consider(&entries, &polish.estimate(), pattern, seed)?;
        if probe.is_settled(pattern)? {
            return Ok(probe);
        }
        probe.x = Factored::zero(data.shape());
        (probe.is_exact, probe.freedom) = (false, None);
        budget.run(&mut survey)?;
    }
    let Survey { best, work, .. } = survey;
    probe.consider(&entries, &best, pattern, seed)?;
    let worth_a_hunt = |&rank: &usize| {
        let could_answer = (1..=cap).contains(&rank) && !pattern.has_thin_line(rank);
        could_answer && data.density() < SPARSE && !is_well_sampled(data, rank)
    };
    let ranks = probe.likely_ranks().filter(worth_a_hunt);
    for (rank, scaled) in ranks.flat_map(|rank| [(rank, false), (rank, true)]) {
        if budget.is_spent() || probe.is_settled(pattern)? {
            break;
        }
        // Scaling evens out units, but it also makes a weak component of a steep spectrum uneven.
        let units = Preparation::new(data, Center::None, scaled);
        let hunted = units.apply(data);
        let mut hunt = Hunt::new(&hunted, rank, work.max(HUNT_WORK), seed)?;
        budget.run(&mut hunt)?;
        let Factored { u, v } = hunt.solver.estimate();
        let ratio =
            |j: usize| units.unit * units.column_scales[j] / probe.preparation.column_scales[j];
        let is_known = |j: usize| pattern.counts(Axis::Columns)[j] > 0;
        let v = Panel::from_fn(v.nrows(), v.ncols(), |j, a| {
            if is_known(j) { v.row(j)[a] * ratio(j) } else { 0.0 }
        });
        probe.consider(&entries, &Factored { u, v }, pattern, seed)?;
    }
    Ok(probe)
}

/// The highest rank at which an exact fit would mean something.
fn highest_rank(data: &Entries, pattern: &Pattern, given: Option<usize>) -> Option<usize> {
    let (short, cells) = (data.shape().0.min(data.shape().1), data.len() as f64);
    let supported = |&rank: &usize| {
        let unknowns = pattern.unknowns(rank) as f64;
        unknowns * SPARE < cells || (unknowns <= cells && given.is_some_and(|given| rank <= given))
    };
    (1..=given.map_or(short, |rank| short.min(rank + OFFSETS))).take_while(supported).last()
}

impl Probe {
    /// Takes `x` if it is the first fit, or if it is exact and settles more than the last.
    fn consider(
        &mut self,
        entries: &Entries,
        x: &Factored,
        pattern: &Pattern,
        seed: u64,
    ) -> Result<(), Error> {
        let misfit = (2.0 * entries.problem().value(x)).sqrt() / size(entries);
        let is_exact = misfit <= EXACT && !has_run_away(entries, x);
        if !is_exact && (self.x.width() > 0 || !misfit.is_finite()) {
            return Ok(());
        }
        // Components that are left over from the search do not count.
        let svd = balance_each_group(entries, x)?.svd()?;
        let rank = svd.s.iter().take_while(|&&value| value > 1e-9 * svd.s[0]).count();
        let svd = svd.truncated(rank);
        let could_answer = is_exact && !pattern.has_thin_line(rank);
        let freedom = could_answer.then(|| freedom(entries, &svd, seed)).flatten();
        if !self.is_exact || (could_answer && freedom.is_none()) {
            (self.x, self.error) = (Factored::from_svd(&svd), misfit / pattern.spare_share(rank));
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
        let values = without_offsets(&self.preparation.restore(&self.x)).svd()?.s;
        Ok(values.get(most).is_none_or(|&next| next <= 1e-7 * values[0]))
    }

    /// The fit as a start for a sampler on `entries`, which are in `units`, and its misfit there.
    pub fn start_in(
        &self,
        units: &Units,
        entries: &Entries,
    ) -> Result<Option<(Factored, f64)>, Error> {
        if units.has_links() || self.error > NEARLY_EXACT {
            return Ok(None);
        }
        let (rank, to) = (self.x.width(), &units.preparation);
        let u = Panel::from_fn(self.x.u.nrows(), rank + 1, |i, a| {
            *self.x.u.row(i).get(a).unwrap_or(&1.0)
        });
        let v = Panel::from_fn(self.x.v.nrows(), rank + 1, |j, a| {
            let scaled = self
                .x
                .v
                .row(j)
                .get(a)
                .map(|v| v * (self.preparation.column_scales[j] / to.column_scales[j]));
            scaled.unwrap_or(-to.column_offsets[j] / to.column_scales[j])
        });
        let start = Factored::from_svd(&Factored { u, v }.svd()?);
        let noise = (2.0 * entries.problem().value(&start) / entries.len() as f64).sqrt();
        Ok((noise < 1.0).then_some((start, noise.max(1e-6))))
    }
}
