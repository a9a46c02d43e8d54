//! The model of data that a low-rank matrix matches exactly.

use lr_core::{Axis, Factored};
use lr_linalg::{Panel, Svd, normal, product, stream};
use lr_nonconvex::Projection;

use super::budget::Budget;
use super::probe::Probe;
use crate::model::Estimate;
use crate::prepare::or_else;
use crate::profile::Moments;
use crate::row_model::RowModel;
use crate::store::Data;
use crate::uncertainty::Uncertainty;
use crate::{Error, Fit, Model, Summary};

/// The relative size of the push that tests whether the cells hold a fit in place.
const PUSH: f64 = 1e-3;
/// A fit that keeps more than this share of the push is not determined.
const LOOSE: f64 = 1e-2;
const MOST_STEPS: usize = 500;

/// The probe's fit as a model. The probe is exact, unless a limit cut it short.
pub(super) fn fit(data: &Data, probe: &Probe, budget: &Budget) -> Result<Fit, Error> {
    let (x, pattern, finished) = (&probe.x, data.pattern, !budget.is_spent());
    let preparation = &probe.units.preparation(pattern.shape().0);
    let (svd, rank) = (x.svd()?, x.width());
    let problem = match finished {
        true => format!("an exact fit: a matrix of rank {rank} matches the known cells"),
        false => "the search for the rank, cut short".into(),
    };
    let mut summary = Summary::new("auto", problem, rank, budget.report());
    let factors = preparation.restore(x);
    let train_rmse = data.store.misfits(x, &probe.units)?[1];
    (summary.lambda, summary.train_rmse) = (Some(0.0), Some(train_rmse));
    // Until it is tested, a fit may be off by as much as the data is large.
    let mut relative_error = 1.0;
    if finished {
        let freedom = probe.freedom;
        let error = freedom.map_or(probe.error.max(f64::EPSILON), |freedom| freedom.min(1.0));
        // With no cell to spare any data would fit, and the match says nothing about the error.
        let is_tested = pattern.unknowns(rank) < pattern.cells();
        summary.estimated_rmse = is_tested.then(|| error * data.profile.overall.rms());
        summary.warnings.extend(freedom.map(|_| {
            "the known cells do not determine the others: different matrices of this rank match them exactly".to_owned()
        }));
        let too_high = |&given: &usize| pattern.unknowns(given) >= pattern.cells();
        let warned = probe.given.filter(too_high).unwrap_or(rank);
        summary.warnings.extend(pattern.rank_warnings(data.ids, warned));
        relative_error = if is_tested { error } else { 1.0 };
    }
    summary.spectrum = svd.s;
    let estimate = Estimate {
        factors,
        fallback: data.means()?,
        links: probe.units.links.clone(),
        uncertainty: Some(spreads(data, relative_error)),
        row_model: RowModel::of_fit(preparation, x, 0.0),
    };
    Ok(Fit { model: Model::new(data.ids, pattern, estimate), summary })
}

/// The share of a small random push that the fit keeps after it has been fitted again; `None` if
/// the cells determine it. Only the spaces matter, so the test gives every component one size.
pub(super) fn freedom(data: &Data, svd: &Svd, seed: u64) -> Result<Option<f64>, Error> {
    let ((rows, cols), counts) = (data.pattern.shape(), data.pattern.counts(Axis::Columns));
    if svd.s.is_empty() || data.pattern.cells() == rows * cols {
        return Ok(None);
    }
    let even = Factored::new(svd.u.as_ref(), svd.v.as_ref());
    let (mut blocks, mut rng) = (data.store.blocks_of_fit(&even)?, stream(seed, 4));
    let push = |j: usize| if counts[j] == 0 { 0.0 } else { PUSH / (cols as f64).sqrt() };
    let pushed =
        Panel::from_fn(cols, even.width(), |j, a| even.v.row(j)[a] + push(j) * normal(&mut rng));
    let mut refit = Projection::new(&mut *blocks, pushed, 0.0, vec![0.0; even.width()])?;
    let (enough, whole_push) = (1e-10 * refit.objective(), PUSH * (even.width() as f64).sqrt());
    for steps in 1.. {
        let moved = refit.objective() > enough && refit.step(&mut *blocks)?;
        let (v, is_last) = (refit.v(), !moved || steps == MOST_STEPS);
        // The row factor is fetched only once the column factor is back in its space.
        let overlap = product(svd.v.transpose(), v.as_ref());
        let strayed = (v.as_ref() - product(svd.v.as_ref(), overlap.as_ref())).norm_l2();
        if is_last || strayed <= LOOSE * whole_push {
            let kept = Factored { u: blocks.rows()?, v: v.clone() }.distance(&even) / whole_push;
            if is_last || kept <= LOOSE {
                return Ok((kept > LOOSE).then_some(kept));
            }
        }
    }
    unreachable!("the last step returns")
}

/// Normal errors of a relative size `error`, or of the data's own size in an unknown line.
fn spreads(data: &Data, error: f64) -> Uncertainty {
    let ((rows, cols), overall) = (data.pattern.shape(), data.profile.overall.rms());
    let side = |lines: usize, unseen_at: usize| {
        Panel::from_fn(lines + 1, 3, |line, a| match a {
            0 => error,
            _ if a == unseen_at => f64::from(line == lines),
            _ => 1.0,
        })
    };
    let mut scales = or_else(data.profile.each(Moments::rms), overall);
    scales.push(overall);
    Uncertainty::new(Factored { u: side(rows, 1), v: side(cols, 2) }, scales, Vec::new())
}
