//! Fits whose problem the caller has stated: a penalty, a rank or a method.

use std::borrow::Cow;

use lr_core::{Axis, Control, Entries, Factored, Report, Status, certify, has_run_away};
use lr_linalg::{Svd, vector};

use crate::groups::solve_each_group;
use crate::link::Link;
use crate::method::Family;
use crate::model::{Estimate, Fallback};
use crate::pattern::Pattern;
use crate::prepare::{Preparation, line_means, or_else, overall_mean};
use crate::row_model::RowModel;
use crate::solve::{Solved, solve};
use crate::stranded::has_stranded_line;
use crate::table::Ids;
use crate::verdict::verdict;
use crate::{Center, Error, Fit, Method, Model, Settings, Summary, Table};

/// The accuracy of a gap that the solver did not prove itself, unless the tolerance is tighter.
pub(crate) const GAP_ACCURACY: f64 = 1e-5;
pub(crate) const ZERO_FIT: &str =
    "the penalty is so large that the low-rank part is zero; lower --lambda";
const STRANDED: &str = "the fit stopped at a saddle that leaves whole rows or columns unfitted; \
                        raise --rank or --lambda";

pub(crate) fn fit(
    table: &Table,
    pattern: &Pattern,
    settings: &Settings,
    control: &Control,
) -> Result<Fit, Error> {
    let prepared = Prepared::new(table, pattern, settings);
    let lambda = prepared.penalty(settings.lambda.unwrap_or(0.0));
    // A convex fit has no saddle to fear, and its proof must cover the whole table.
    let is_convex = settings.rank.is_none() && (lambda > 0.0 || settings.method != Method::Auto);
    let solve = if is_convex { solve } else { solve_each_group };
    prepared.assess(solve(&prepared.entries, settings, lambda, control)?, settings, control)
}

/// A table as the solvers take it, and the way back from their answer to a [`Fit`].
pub(crate) struct Prepared<'a> {
    table: &'a Table<'a>,
    pattern: &'a Pattern,
    preparation: Preparation,
    pub entries: Cow<'a, Entries>,
}

impl<'a> Prepared<'a> {
    pub fn new(table: &'a Table, pattern: &'a Pattern, settings: &Settings) -> Self {
        let preparation = Preparation::new(table.entries, settings.center, settings.scale);
        Self { table, pattern, entries: preparation.apply(table.entries), preparation }
    }

    /// What 1 in the solvers' units is in those of the caller's penalty.
    pub fn unit(&self) -> f64 {
        self.preparation.unit
    }

    /// The caller's penalty in the solvers' units.
    pub fn penalty(&self, lambda: f64) -> f64 {
        self.preparation.penalty(lambda)
    }

    /// Checks and describes a solver's answer to the problem of `settings`.
    pub fn assess(
        &self,
        solved: Solved,
        settings: &Settings,
        control: &Control,
    ) -> Result<Fit, Error> {
        let Self { table, pattern, preparation, entries } = self;
        let (unit, lambda) = (self.unit(), self.penalty(settings.lambda.unwrap_or(0.0)));
        let Solved { x, mut report, certificate } = solved;
        let noiseless = is_noiseless(settings, lambda);
        if lambda == 0.0 && !noiseless && has_run_away(entries, &x) {
            report.status = Status::Diverged;
        }
        let verdict = verdict(entries.problem(), settings, lambda, &x)?;
        let svd = x.svd()?;
        let x = Factored::from_svd(&svd);
        let stranded = lambda == 0.0 && !noiseless && has_stranded_line(entries, &x);
        if stranded && report.status == Status::Converged {
            report.status = Status::Stalled;
        }
        let accuracy =
            control.tolerance.map_or(GAP_ACCURACY, |tolerance| GAP_ACCURACY.min(tolerance / 10.0));
        let certificate = match (certificate, settings.rank) {
            _ if settings.psd => None,
            (None, None) if lambda > 0.0 => {
                Some(certify(&entries.problem(), &svd, lambda, accuracy, settings.seed)?)
            }
            (None, Some(_)) if lambda > 0.0 => Some(lr_core::certify_roughly(
                &entries.problem(),
                &svd,
                lambda,
                GAP_ACCURACY,
                settings.seed,
            )?),
            (proof, _) => proof,
        };

        let (misfit, mut residuals) =
            entries.problem().value_and_slopes(entries.problem().measure(&x));
        let columns = entries.mask().lines(Axis::Rows).indices();
        residuals
            .iter_mut()
            .zip(columns)
            .for_each(|(e, &j)| *e *= preparation.column_scales[j as usize]);
        let weights = entries.weights().unwrap_or_default();
        residuals.iter_mut().zip(weights).for_each(|(e, weight)| *e /= weight.sqrt());
        let train_rmse = unit * vector::rms(&residuals);
        let fallback = fallback(table.entries, preparation, settings.center);
        let assessed = Assessed { svd, report, misfit, train_rmse, stranded, fallback };
        let mut fit = assessed.into_fit((*table).into(), pattern, preparation, settings);
        fit.summary.gap = certificate.map(|proof| proof.gap);
        fit.summary.add_verdict(verdict);
        Ok(fit)
    }
}

/// A solver's answer, with what the cells say of it.
pub(crate) struct Assessed {
    /// In the solvers' units, as is `misfit`, which is `f`.
    pub svd: Svd,
    pub report: Report,
    pub misfit: f64,
    pub train_rmse: f64,
    pub stranded: bool,
    pub fallback: Fallback,
}

impl Assessed {
    pub fn into_fit(
        self,
        ids: Ids,
        pattern: &Pattern,
        preparation: &Preparation,
        settings: &Settings,
    ) -> Fit {
        let Self { svd, report, misfit, train_rmse, stranded, fallback } = self;
        let (unit, lambda) =
            (preparation.unit, preparation.penalty(settings.lambda.unwrap_or(0.0)));
        let (x, nuclear_norm) = (Factored::from_svd(&svd), svd.s.iter().sum::<f64>());
        let noiseless = is_noiseless(settings, lambda);
        let mut summary =
            Summary::new(settings.method.name(), describe(settings, noiseless), x.width(), report);
        summary.lambda = (!noiseless).then_some(settings.lambda.unwrap_or(0.0));
        summary.objective = Some(match noiseless {
            true => nuclear_norm * unit,
            false => (misfit + lambda * nuclear_norm) * unit * unit,
        });
        summary.train_rmse = Some(train_rmse);
        summary.spectrum = svd.s.iter().map(|value| value * unit).collect();
        if stranded {
            summary.warnings.push(STRANDED.into());
        }
        if x.width() == 0 && misfit > 0.0 && lambda > 0.0 {
            summary.warnings.push(ZERO_FIT.into());
        }
        if lambda == 0.0 && !noiseless {
            summary.warnings.extend(pattern.rank_warnings(ids, settings.rank.unwrap_or(x.width())));
        }
        let estimate = Estimate {
            factors: preparation.restore(&x),
            fallback,
            links: vec![Link::Identity; ids.columns.len()],
            uncertainty: None,
            row_model: RowModel::of_fit(preparation, &x, lambda),
        };
        Fit { model: Model::new(ids, pattern, estimate), summary }
    }
}

/// Whether the problem is the least nuclear norm that matches the cells.
fn is_noiseless(settings: &Settings, lambda: f64) -> bool {
    lambda == 0.0 && settings.method.family() == Some(Family::Convex)
}

fn describe(settings: &Settings, noiseless: bool) -> String {
    match (settings.rank, settings.lambda.filter(|&lambda| lambda > 0.0)) {
        _ if noiseless => "the least nuclear norm that matches the known cells".into(),
        (None, None) => "least squares with no penalty, at the lowest rank found to fit".into(),
        (Some(rank), None) => format!("least squares at rank {rank}, with no penalty"),
        (None, Some(lambda)) => format!("least squares with a nuclear-norm penalty of {lambda:?}"),
        (Some(rank), Some(lambda)) => {
            format!("least squares at rank {rank}, with a nuclear-norm penalty of {lambda:?}")
        }
    }
}

/// The offsets. A fit without any would fall back on zero, so it takes the means of the data.
pub(crate) fn fallback(entries: &Entries, preparation: &Preparation, center: Center) -> Fallback {
    let overall = overall_mean(entries);
    if center == Center::None {
        let means = |axis| or_else(line_means(entries, axis, |_, _, cell| cell), overall);
        return Fallback { by_row: means(Axis::Rows), by_column: means(Axis::Columns), overall };
    }
    let by_row = preparation.row_offsets.iter().map(|offset| overall + offset).collect();
    Fallback { by_row, by_column: preparation.column_offsets.clone(), overall }
}
