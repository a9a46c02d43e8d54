//! The fit that needs no settings.
//!
//! 1. A [`probe`] grows a least-squares fit. If that matches the data exactly with cells to spare,
//!    it is the answer. Otherwise it suggests how many components to allow.
//! 2. Each plausible choice of [`Units`] gets a Bayesian factorisation, which is put on [`Trial`]
//!    against held-out cells.
//! 3. The best of them then samples on all cells. Its trial gives the error and the intervals.
//!
//! [`labels`] take the same steps, with [`calibration`] in place of units.

mod budget;
mod calibration;
mod exact;
mod labels;
mod posterior;
mod probe;
mod search;
mod trial;
mod units;

use lr_core::{Control, Entries, Factored};
use lr_linalg::LANES;
use lr_nonconvex::Sampler;

use self::budget::Budget;
pub(crate) use self::labels::fit as fit_labels;
pub(crate) use self::posterior::misfit;
use self::probe::probe;
use self::trial::Trial;
use self::units::Units;
pub(crate) use units::median;

use crate::pattern::Pattern;
use crate::{Center, Error, Fit, Settings, Table};

/// The error of an average of `n` samples falls as `1/n`, and its cost grows as `n·work`. A weighted
/// sum of the two is least where `n` is a constant over `√work`.
const SAMPLING_EFFORT: f64 = 7e5;
const SPARE_COMPONENTS: usize = 16;
const SAMPLES: std::ops::RangeInclusive<usize> = 40..=400;

pub(crate) fn fit(
    table: &Table,
    pattern: &Pattern,
    settings: &Settings,
    control: &Control,
) -> Result<Fit, Error> {
    fit_in(table, pattern, settings, control, true)
}

/// The same with no logarithms, so that the factors are in the data's units.
pub(crate) fn fit_without_links(
    table: &Table,
    pattern: &Pattern,
    settings: &Settings,
    control: &Control,
) -> Result<Fit, Error> {
    fit_in(table, pattern, settings, control, false)
}

/// The first step alone: the fit that matches every cell, if it finds one. Thin lines get a warning.
pub(crate) fn exact_fit(
    table: &Table,
    pattern: &Pattern,
    settings: &Settings,
    control: &Control,
) -> Result<Option<Fit>, Error> {
    let mut budget = Budget::new(control);
    let probe = probe(table.entries, pattern, settings, &mut budget)?;
    let is_found = !budget.is_spent() && probe.is_exact && probe.freedom.is_none();
    is_found.then(|| exact::fit(table, pattern, &probe, budget)).transpose()
}

fn fit_in(
    table: &Table,
    pattern: &Pattern,
    settings: &Settings,
    control: &Control,
    links: bool,
) -> Result<Fit, Error> {
    let mut budget = Budget::new(control);
    let probe = probe(table.entries, pattern, settings, &mut budget)?;
    if budget.is_spent() || probe.is_answer(pattern, settings.rank)? {
        return exact::fit(table, pattern, &probe, budget);
    }
    let rank = width(table.entries, probe.x.width(), settings.rank);
    let samples = affordable_samples(table.entries, rank).clamp(*SAMPLES.start(), *SAMPLES.end());

    let per_column = settings.scale || settings.center == Center::Columns;
    let mut choices = Units::candidates(table.entries, pattern, per_column);
    choices.retain(|(units, _)| links || !units.has_links());
    let mut best: Option<(&Units, &Entries, Sampler, Trial)> = None;
    for (units, entries) in &choices {
        let (start, noise) =
            probe.start_in(units, entries)?.unwrap_or((Factored::zero(entries.shape()), 1.0));
        let mut sampler = Sampler::new(entries, rank, &start, noise, settings.seed)?;
        let trial = Trial::run(
            &mut sampler,
            table.entries,
            entries,
            units,
            samples,
            settings.seed,
            &mut budget,
        )?;
        if best.as_ref().is_none_or(|best| trial.beats(&best.3, table.entries)) {
            best = Some((units, entries, sampler, trial));
        }
        if budget.is_spent() {
            break;
        }
    }
    let (units, entries, mut sampler, trial) = best.expect("there is always a candidate");
    let mut sampling = sampler.sampling(samples / 16, samples, &[]);
    budget.run_to_tolerance(&mut sampling)?;
    let posterior = sampling.posterior();
    let sampled = posterior::Sampled {
        units,
        entries,
        posterior,
        trial,
        rank,
        lambda: sampler.equivalent_lambda(),
    };
    sampled.into_fit(table, pattern, settings.rank, budget)
}

/// The sampler's components: well above what least squares could support, as weak ones still
/// help an average, and filling whole SIMD lanes with the two offsets.
fn width(entries: &Entries, supported: usize, most: Option<usize>) -> usize {
    let (rows, cols) = entries.shape();
    let lanes = (supported + supported / 2 + SPARE_COMPONENTS).next_multiple_of(LANES);
    (lanes - 2).min(rows.min(cols)).min(most.unwrap_or(usize::MAX))
}

fn affordable_samples(entries: &Entries, rank: usize) -> usize {
    (SAMPLING_EFFORT / sweep_work(entries, rank).sqrt()) as usize
}

/// Multiply-adds in one sweep: two Gram matrices per cell, and a Cholesky factor per line.
fn sweep_work(entries: &Entries, rank: usize) -> f64 {
    let (size, lines) = ((rank + 2) as f64, (entries.shape().0 + entries.shape().1) as f64);
    size * size * (entries.len() as f64 + lines * size / 3.0)
}
