//! The model of data that a low-rank matrix matches exactly.

use std::borrow::Cow;

use lr_core::{Axis, Entries, Factored};
use lr_linalg::{Panel, Svd, normal, stream, vector};
use lr_nonconvex::{LocalBlocks, Projection};

use super::budget::Budget;
use super::probe::Probe;
use crate::link::Link;
use crate::model::Estimate;
use crate::pattern::Pattern;
use crate::penalized::fallback;
use crate::prepare::{column_rms, or_else};
use crate::row_model::RowModel;
use crate::uncertainty::Uncertainty;
use crate::{Center, Error, Fit, Model, Summary, Table};

/// The relative size of the push that tests whether the cells hold a fit in place.
const PUSH: f64 = 1e-3;
/// A fit that keeps more than this share of the push is not determined.
const LOOSE: f64 = 1e-2;
const MOST_STEPS: usize = 500;

/// The probe's fit as a model. The probe is exact, unless a limit cut it short.
pub(super) fn fit(
    table: &Table,
    pattern: &Pattern,
    probe: &Probe,
    budget: Budget,
) -> Result<Fit, Error> {
    let (x, preparation, finished) = (&probe.x, &probe.preparation, !budget.is_spent());
    let (svd, rank) = (x.svd()?, x.width());
    let problem = match finished {
        true => format!("an exact fit: a matrix of rank {rank} matches the known cells"),
        false => "the search for the rank, cut short".into(),
    };
    let mut summary = Summary::new("auto", problem, rank, budget.into_report());
    let factors = preparation.restore(x);
    let train_rmse = super::posterior::misfit(table.entries, &factors, &[]);
    (summary.lambda, summary.train_rmse) = (Some(0.0), Some(train_rmse));
    // Until it is tested, a fit may be off by as much as the data is large.
    let mut relative_error = 1.0;
    if finished {
        let freedom = probe.freedom;
        let error = freedom.map_or(probe.error.max(f64::EPSILON), |freedom| freedom.min(1.0));
        // With no cell to spare any data would fit, and the match says nothing about the error.
        let is_tested = pattern.unknowns(rank) < table.entries.len();
        summary.estimated_rmse = is_tested.then(|| error * vector::rms(table.entries.values()));
        summary.warnings.extend(freedom.map(|_| {
            "the known cells do not determine the others: different matrices of this rank match them exactly".to_owned()
        }));
        let too_high = |&given: &usize| pattern.unknowns(given) >= table.entries.len();
        let warned = probe.given.filter(too_high).unwrap_or(rank);
        summary.warnings.extend(pattern.rank_warnings(table, warned));
        relative_error = if is_tested { error } else { 1.0 };
    }
    summary.spectrum = svd.s;
    let estimate = Estimate {
        factors,
        fallback: fallback(table.entries, preparation, Center::None),
        links: vec![Link::Identity; table.columns.len()],
        uncertainty: Some(spreads(table.entries, relative_error)),
        row_model: RowModel::of_fit(preparation, x, 0.0),
    };
    Ok(Fit { model: Model::new(table, pattern, estimate), summary })
}

/// The share of a small random push that the fit keeps after it has been fitted again; `None` if
/// the cells determine it. Only the spaces matter, so the test gives every component one size.
pub(super) fn freedom(entries: &Entries, svd: &Svd, seed: u64) -> Option<f64> {
    let (rows, cols) = entries.shape();
    if svd.s.is_empty() || entries.len() == rows * cols {
        return None;
    }
    let even = Factored::new(svd.u.as_ref(), svd.v.as_ref());
    let mut blocks = LocalBlocks::new(Cow::Owned(entries.map(|i, j, _| even.at(i, j))));
    let (mut rng, columns) = (stream(seed, 4), entries.mask().lines(Axis::Columns));
    let push =
        |j: usize| if columns.cells(j).is_empty() { 0.0 } else { PUSH / (cols as f64).sqrt() };
    let pushed =
        Panel::from_fn(cols, even.width(), |j, a| even.v.row(j)[a] + push(j) * normal(&mut rng));
    let mut refit = Projection::new(&mut blocks, pushed, 0.0, vec![0.0; even.width()]);
    let (enough, mut kept) = (1e-10 * refit.objective(), 1.0);
    for _ in 0..MOST_STEPS {
        let moved = refit.objective() > enough && refit.step(&mut blocks);
        let x = Factored { u: blocks.u().clone(), v: refit.v().clone() };
        kept = x.distance(&even) / (PUSH * even.norm());
        if kept <= LOOSE || !moved {
            break;
        }
    }
    (kept > LOOSE).then_some(kept)
}

/// Normal errors of a relative size `error`, or of the data's own size in an unknown line.
fn spreads(entries: &Entries, error: f64) -> Uncertainty {
    let ((rows, cols), overall) = (entries.shape(), vector::rms(entries.values()));
    let side = |lines: usize, unseen_at: usize| {
        Panel::from_fn(lines + 1, 3, |line, a| match a {
            0 => error,
            _ if a == unseen_at => f64::from(line == lines),
            _ => 1.0,
        })
    };
    let mut scales = or_else(column_rms(entries, |_, _, cell| cell), overall);
    scales.push(overall);
    Uncertainty::new(Factored { u: side(rows, 1), v: side(cols, 2) }, scales, Vec::new())
}
