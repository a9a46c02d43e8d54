//! The fit that needs no settings, for labels of ±1.

use lr_core::{Axis, Control, Entries, Factored};
use lr_linalg::{Panel, vector};
use lr_nonconvex::{BinaryLink, Sampler};
use rayon::prelude::*;

use super::budget::Budget;
use super::calibration::Correction;
use super::effort::{affordable_samples, narrow_if_possible, width};
use super::posterior::{SHOWN, clear_rank, known_part, misfit, stored};
use super::probe::probe;
use super::spread::{row_law, spectrum};
use super::trial::{few_cells_warning, folds, without_jitter};
use crate::binary::{as_bit, tune_ridge};
use crate::link::Link;
use crate::model::{Estimate, Fallback};
use crate::pattern::Pattern;
use crate::row_model::RowModel;
use crate::store::Data;
use crate::{Bounds, Error, Fit, Model, Settings, Summary, Table};

/// A label says less than a measured score, so the chain moves more slowly, and takes this many
/// times the samples.
const SLOWNESS: usize = 2;
const SAMPLES: std::ops::RangeInclusive<usize> = 60..=800;
/// The samples for each fold. Their mean must be steady, or calibration mistakes its jitter
/// for overconfidence.
const FOLD_SAMPLES: usize = 40;
/// In a line's fallback, the model counts as much as this many of the line's own labels.
const FALLBACK_CELLS: f64 = 8.0;
/// The model's part is its mean over this many of the line's cells, whose error is small beside theirs.
const FALLBACK_CROSSINGS: usize = 32;

/// Known cells, and what chains that did not see them made of them.
#[derive(Default)]
struct HeldOut {
    labels: Vec<f64>,
    scores: Vec<f64>,
    /// The scores from half of a fold's samples, whose sampling error has twice the variance.
    shaken: Vec<f64>,
}

/// Samples the scores of `labels`, and calibrates their mean on held-out cells.
pub(crate) fn fit(
    table: &Table,
    labels: &Entries,
    link: BinaryLink,
    pattern: &Pattern,
    settings: &Settings,
    control: &Control,
) -> Result<Fit, Error> {
    let mut budget = Budget::new(control);
    let probe = probe(&Data::new(labels, pattern, table)?, settings, &mut budget)?;
    // Least squares spends further components on the bend of the link.
    let rank = width(pattern, probe.x.width() / 2, settings.rank);
    let samples =
        (SLOWNESS * affordable_samples(pattern, rank)).clamp(*SAMPLES.start(), *SAMPLES.end());
    narrow_if_possible(rank, probe.clear_cut, &mut budget, |rank, budget| {
        let mut sampler = Sampler::for_labels(labels, link, rank, settings.seed)?;
        let held = HeldOut::run(&mut sampler, labels, link, samples, settings.seed, budget)?;
        let mut sampling = sampler.sampling(samples / 16, samples, &[])?;
        budget.run_to_tolerance(&mut sampling)?;
        let posterior = sampling.posterior()?;

        let correction = Correction::fit(&held.scores, &held.shaken, &held.labels, link);
        let mean = known_part(stored(posterior.mean, rank)?);
        let spectrum = spectrum(&mean)?;

        let problem = format!(
            "Bayesian factorisation of labels with learned offsets and penalty; {} probabilities, \
         calibrated on held-out cells",
            settings.loss.unwrap_or_default().name()
        );
        // A label has the information of a score with 1/√curvature of noise.
        let noise = link.loss().curvature(0.0, 1.0).powf(-0.5);
        let clear = clear_rank(&spectrum, pattern, noise).min(rank);
        let mut summary = Summary::new("auto", problem, clear, budget.report());
        summary.spectrum = spectrum;
        summary.lambda = Some(sampler.equivalent_lambda() / link.noise().powi(2));
        held.report(&mut summary, |score| link.probability(correction.apply(score)));

        let estimate = estimate(calibrated(&mean, &correction), labels, link)?;
        let bits = labels.map(|_, _, label| as_bit(label));
        summary.train_rmse = Some(misfit(&bits, &estimate.factors, &estimate.links));
        let bounds = believable(labels.len())?;
        Ok(Fit { model: Model { bounds, ..Model::new(table, pattern, estimate) }, summary })
    })
}

/// The probabilities that so many labels can support. Large scores say that a label never goes against
/// them, but after `n` labels with no exception, the chance of one is still `1/(n + 2)` (Laplace 1814).
fn believable(labels: usize) -> Result<Bounds, Error> {
    let least = 1.0 / (labels + 2) as f64;
    Bounds::new(least, 1.0 - least)
}

impl HeldOut {
    /// Cross-validates within the chain, for which this is the burn-in too.
    fn run(
        sampler: &mut Sampler,
        labels: &Entries,
        link: BinaryLink,
        samples: usize,
        seed: u64,
        budget: &mut Budget,
    ) -> Result<Self, Error> {
        let (rows, folds) = (labels.mask().lines(Axis::Rows), folds(labels.len(), seed));
        // Folds are joined in pairs: half as many runs of twice the length have less jitter.
        let length = FOLD_SAMPLES * folds.len().min(2);
        let folds: Vec<Vec<usize>> = folds.chunks(2).map(<[_]>::concat).collect();
        // The tables that afford few samples have many held-out cells, which show the jitter well.
        let length = length.min(2 * samples / 5).next_multiple_of(2);
        let (mut held, bounds) = (Self::default(), believable(labels.len())?);
        for (fold, places) in folds.iter().enumerate() {
            let cells: Vec<_> = places.iter().map(|&place| rows.locate(place)).collect();
            let burn_in = if fold == 0 { samples / 2 } else { length / 2 };
            let mut sampling = sampler.sampling(burn_in, length, &cells)?;
            budget.run(&mut sampling)?;
            if budget.is_spent() {
                break;
            }
            held.labels.extend(places.iter().map(|&place| labels.values()[place]));
            for (chance, jitter) in sampling.posterior()?.held {
                held.scores.push(link.score(bounds.clip(chance)));
                held.shaken.push(link.score(bounds.clip(chance + jitter)));
            }
        }
        Ok(held)
    }

    /// Adds the error of the held-out probabilities, against 0 and 1, to `summary`.
    fn report(&self, summary: &mut Summary, probability: impl Fn(f64) -> f64) {
        let pair = |(&label, &score)| (as_bit(label), probability(score));
        let pairs: Vec<(f64, f64)> = self.labels.iter().zip(&self.scores).map(pair).collect();
        let errors: Vec<f64> = pairs.iter().map(|(bit, estimate)| estimate - bit).collect();
        let moved = |(&score, &shaken): (&f64, &f64)| probability(shaken) - probability(score);
        let jitters: Vec<f64> = self.scores.iter().zip(&self.shaken).map(moved).collect();
        summary.estimated_rmse = (!pairs.is_empty())
            .then(|| without_jitter(vector::rms(&errors), vector::rms(&jitters)));
        summary.warnings.extend(few_cells_warning(pairs.len()));
        summary.held_out = pairs.into_iter().take(SHOWN).collect();
    }
}

/// `mean` after the `correction`, whose shift takes one more column.
fn calibrated(mean: &Factored, correction: &Correction) -> Factored {
    let side = |factor: &Panel, slope: f64, last: f64| {
        Panel::from_fn(factor.nrows(), mean.width() + 1, |line, a| {
            factor.row(line).get(a).map_or(last, |value| slope * value)
        })
    };
    Factored { u: side(&mean.u, 1.0, 1.0), v: side(&mean.v, correction.slope, correction.shift) }
}

/// For each line of one side, the chance of a 1 where it crosses an unknown line.
fn shares(axis: Axis, scores: &Factored, labels: &Entries, link: BinaryLink) -> Vec<f64> {
    let (lines, values) = (labels.mask().lines(axis), labels.values_along(axis));
    let crossings = (0..lines.span()).step_by(lines.span().div_ceil(FALLBACK_CROSSINGS));
    let share = |line: usize| {
        let cells = crossings.clone().map(|crossing| axis.first((line, crossing)));
        let modelled: f64 = cells.map(|(i, j)| link.probability(scores.at(i, j))).sum();
        let own = &values[lines.cells(line)];
        let ones: f64 = own.iter().copied().map(as_bit).sum();
        (ones + FALLBACK_CELLS * modelled / crossings.len() as f64)
            / (own.len() as f64 + FALLBACK_CELLS)
    };
    (0..lines.count()).into_par_iter().map(share).collect()
}

/// The model whose scores are `factors`.
fn estimate(factors: Factored, labels: &Entries, link: BinaryLink) -> Result<Estimate, Error> {
    let [by_row, by_column] =
        [Axis::Rows, Axis::Columns].map(|axis| shares(axis, &factors, labels, link));
    let (cols, overall) = (by_column.len(), vector::mean(&by_column));
    let fallback = Fallback { by_row, by_column, overall };
    let scales = vec![1.0; cols];
    let (offsets, design) = row_law(&factors, &scales)?;
    let mut row_model = RowModel { offsets, design, scales, ridge: 1.0, center_rows: false };
    tune_ridge(&mut row_model, labels, &factors, link)?;
    let links = vec![Link::Binary(link); cols];
    Ok(Estimate { factors, fallback, links, uncertainty: None, row_model })
}
