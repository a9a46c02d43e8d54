//! The fit that needs no settings.
//!
//! 1. A [`probe`] grows a least-squares fit. If that matches the data exactly with cells to spare,
//!    it is the answer. Otherwise it suggests how many components to allow.
//! 2. Each plausible [`Choice`] of units gets a Bayesian factorisation, which is put on [`Trial`]
//!    against held-out cells.
//! 3. The best of them then samples on all cells. Its trial gives the error and the intervals.
//!
//! [`labels`] take the same steps, with [`calibration`] in place of units.

mod budget;
mod calibration;
mod choices;
mod effort;
mod exact;
mod labels;
mod posterior;
mod probe;
mod search;
mod spread;
mod survey;
mod trial;

use lr_core::{Axis, Control};
use lr_nonconvex::{Sampler, features};

use self::budget::Budget;
use self::choices::Choice;
use self::effort::{Effort, narrow_if_possible, width};
pub(crate) use self::labels::fit as fit_labels;
use self::posterior::Sampled;
pub(crate) use self::posterior::misfit;
use self::probe::probe;
use self::trial::Trial;

use crate::pattern::Pattern;
use crate::store::Data;
use crate::{Center, Error, Fit, Settings, Table};

pub(crate) fn fit(
    table: &Table,
    pattern: &Pattern,
    settings: &Settings,
    control: &Control,
) -> Result<Fit, Error> {
    fit_data(&Data::new(table.entries, pattern, table)?, settings, control)
}

/// The same wherever the cells are.
pub(crate) fn fit_data(data: &Data, settings: &Settings, control: &Control) -> Result<Fit, Error> {
    fit_in(data, settings, control, true)
}

/// The same with no logarithms, so that the factors are in the data's units.
pub(crate) fn fit_without_links(
    table: &Table,
    pattern: &Pattern,
    settings: &Settings,
    control: &Control,
) -> Result<Fit, Error> {
    fit_in(&Data::new(table.entries, pattern, table)?, settings, control, false)
}

/// The first step alone: the fit that matches every cell, if it finds one. Thin lines get a warning.
pub(crate) fn exact_fit(
    table: &Table,
    pattern: &Pattern,
    settings: &Settings,
    control: &Control,
) -> Result<Option<Fit>, Error> {
    let (data, mut budget) = (Data::new(table.entries, pattern, table)?, Budget::new(control));
    let probe = probe(&data, settings, &mut budget)?;
    let is_found = !budget.is_spent() && probe.is_exact && probe.freedom.is_none();
    is_found.then(|| exact::fit(&data, &probe, &budget)).transpose()
}

fn fit_in(data: &Data, settings: &Settings, control: &Control, links: bool) -> Result<Fit, Error> {
    let (pattern, seed, mut budget) = (data.pattern, settings.seed, Budget::new(control));
    let probe = probe(data, settings, &mut budget)?;
    if budget.is_spent() || probe.is_answer(pattern, settings.rank)? {
        return exact::fit(data, &probe, &budget);
    }
    let rank = width(pattern, probe.x.width(), settings.rank);
    let choices = Choice::all(data, settings.scale || settings.center == Center::Columns, links)?;
    let counts = [Axis::Rows, Axis::Columns].map(|axis| pattern.counts(axis));
    let features = features(counts, seed, |x, normal| data.store.pattern_product(x, normal))?;
    let sample = |effort: Effort, budget: &mut Budget| {
        let Effort { rank, samples, .. } = effort;
        let mut best: Option<(&Choice, Sampler, Trial)> = None;
        for choice @ Choice { units, .. } in &choices {
            let (start, noise) = probe.start_in(data, units)?;
            let open = |start| data.store.chain(units, start);
            let mut sampler = Sampler::on(open, features.clone(), rank, &start, noise, seed)?;
            let trial = Trial::run(&mut sampler, data, units, effort, seed, budget)?;
            if best.as_ref().is_none_or(|best| trial.beats(&best.2, data)) {
                best = Some((choice, sampler, trial));
            }
            if budget.is_spent() {
                break;
            }
        }
        let (choice, mut sampler, trial) = best.expect("there is always a choice");
        let mut sampling = sampler.sampling(samples / 16, samples, &[])?;
        budget.run_to_tolerance(&mut sampling)?;
        let (posterior, lambda) = (sampling.posterior()?, sampler.equivalent_lambda());
        drop(sampler);
        Sampled { data, choice, posterior, trial, rank, lambda }.into_fit(settings.rank, budget)
    };
    // Least squares takes all columns to be equally noisy, which can hide the cliff of a small table.
    let (mut clear_cut, full) = (probe.clear_cut, Effort::full(pattern, rank));
    if let (None, Some(glance)) = (clear_cut, full.glance(probe.x.width())) {
        let fit = sample(glance, &mut budget)?;
        if budget.is_spent() {
            return Ok(fit);
        }
        clear_cut = glance.clear_cut_rank(&fit);
    }
    narrow_if_possible(rank, clear_cut, &mut budget, |rank, budget| {
        sample(Effort { rank, ..full }, budget)
    })
}
