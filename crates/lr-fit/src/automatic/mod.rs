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
mod exact;
mod labels;
mod posterior;
mod probe;
mod search;
mod spread;
mod survey;
mod trial;

use lr_core::{Axis, Control};
use lr_linalg::LANES;
use lr_nonconvex::{Sampler, features};

use self::budget::Budget;
use self::choices::Choice;
pub(crate) use self::labels::fit as fit_labels;
pub(crate) use self::posterior::misfit;
use self::probe::{Probe, probe};
use self::trial::Trial;

use crate::pattern::Pattern;
use crate::store::Data;
use crate::{Center, Error, Fit, Settings, Table};

/// The error of an average of `n` samples falls as `1/n`, and its cost grows as `n·work`. A weighted
/// sum of the two is least where `n` is a constant over `√work`.
const SAMPLING_EFFORT: f64 = 7e5;
const SPARE_COMPONENTS: usize = 16;
/// A tiny table takes a sample per cell, and at least this many. Its own doubt dwarfs what more gain.
const TINY_SAMPLES: usize = 160;
const MOST_SAMPLES: f64 = 400.0;
/// That rule would leave large tables too few. From this many on, the samples fall only as the cube
/// root of what it gives, and never below the second number.
const FEW_SAMPLES: (f64, f64) = (40.0, 16.0);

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
    is_found.then(|| exact::fit(&data, &probe, budget)).transpose()
}

fn fit_in(data: &Data, settings: &Settings, control: &Control, links: bool) -> Result<Fit, Error> {
    let (pattern, seed, mut budget) = (data.pattern, settings.seed, Budget::new(control));
    let probe = probe(data, settings, &mut budget)?;
    if budget.is_spent() || probe.is_answer(pattern, settings.rank)? {
        return exact::fit(data, &probe, budget);
    }
    let rank = width(pattern, probe.x.width(), settings.rank);
    let samples =
        samples(affordable_samples(pattern, rank) as f64).min(pattern.cells().max(TINY_SAMPLES));
    let rank = narrowed(rank, &probe, pattern)?;

    let choices = Choice::all(data, settings.scale || settings.center == Center::Columns, links)?;
    let counts = [Axis::Rows, Axis::Columns].map(|axis| pattern.counts(axis));
    let features = features(counts, seed, |x, normal| data.store.pattern_product(x, normal))?;
    let mut best: Option<(&Choice, Sampler, Trial)> = None;
    for choice @ Choice { units, .. } in &choices {
        let (start, noise) = probe.start_in(data, units)?;
        let open = |start| data.store.chain(units, start);
        let mut sampler = Sampler::on(open, features.clone(), rank, &start, noise, seed)?;
        let trial = Trial::run(&mut sampler, data, units, samples, seed, &mut budget)?;
        if best.as_ref().is_none_or(|best| trial.beats(&best.2, data)) {
            best = Some((choice, sampler, trial));
        }
        if budget.is_spent() {
            break;
        }
    }
    let (choice, mut sampler, trial) = best.expect("there is always a choice");
    drop((probe, features));
    let mut sampling = sampler.sampling(samples / 16, samples, &[])?;
    budget.run_to_tolerance(&mut sampling)?;
    let (posterior, lambda) = (sampling.posterior()?, sampler.equivalent_lambda());
    drop(sampler);
    posterior::Sampled { data, choice, posterior, trial, rank, lambda }
        .into_fit(settings.rank, budget)
}

fn samples(affordable: f64) -> usize {
    let few = FEW_SAMPLES.0 * (affordable / FEW_SAMPLES.0).cbrt();
    affordable.max(few.min(FEW_SAMPLES.0)).clamp(FEW_SAMPLES.1, MOST_SAMPLES) as usize
}

/// The sampler's components: well above what least squares could support, as weak ones still
/// help an average, and filling whole SIMD lanes with the two offsets.
fn width(pattern: &Pattern, supported: usize, most: Option<usize>) -> usize {
    let (rows, cols) = pattern.shape();
    let lanes = (supported + supported / 2 + SPARE_COMPONENTS).next_multiple_of(LANES);
    (lanes - 2).min(rows.min(cols)).min(most.unwrap_or(usize::MAX))
}

/// Fewer than `rank` components if the probe's are all there is: two more, and the two offsets, in whole
/// lanes.
fn narrowed(rank: usize, probe: &Probe, pattern: &Pattern) -> Result<usize, Error> {
    let enough = (probe.x.width() + 4).next_multiple_of(LANES) - 2;
    Ok(if probe.is_clear_cut(pattern)? { rank.min(enough) } else { rank })
}

fn affordable_samples(pattern: &Pattern, rank: usize) -> usize {
    (SAMPLING_EFFORT / sweep_work(pattern, rank).sqrt()) as usize
}

/// Multiply-adds in one sweep: two Gram matrices per cell, and a Cholesky factor per line.
fn sweep_work(pattern: &Pattern, rank: usize) -> f64 {
    let (size, lines) = ((rank + 2) as f64, (pattern.shape().0 + pattern.shape().1) as f64);
    size * size * (pattern.cells() as f64 + lines * size / 3.0)
}
