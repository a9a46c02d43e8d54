//! The model and the summary of a robust fit.

use lr_core::{Axis, Factored};
use lr_linalg::vector::rms;
use lr_linalg::{Panel, Svd};

use super::cells::Cells;
use super::scaling::Sample;
use super::solve::Solved;
use super::{Attempt, EXACT, OUTLIER, Observed, Screen};
use crate::link::Link;
use crate::model::{Estimate, Fallback};
use crate::pattern::{Pattern, lines_warning};
use crate::row_model::RowModel;
use crate::{Error, Fit, Method, Model, Settings, Summary, Table};
use lr_linalg::vector::mean;

/// The worst cell of a fit is within this many times its tolerance.
const WORST_CELL: f64 = 100.0;
/// The most lines that a warning names, which still fit on a screen.
const NAMED: usize = 100;

impl Attempt {
    pub fn into_fit(
        self,
        data: &Observed,
        pattern: &Pattern,
        sample: &Sample,
        settings: &Settings,
        cleans: bool,
    ) -> Result<Fit, Error> {
        let Self {
            per_column,
            typical,
            units,
            solved: Solved { x, report, noise: own, lambda, is_overrun, lost_lines, .. },
            noise,
        } = self;
        let last = *report.trace.last().expect("a run takes a step");
        // Pursuit bounds the norm of its error, all of which may lie in one cell.
        let worst = WORST_CELL.max(lambda.map_or(0.0, |_| x.norm() / typical));
        let floor = (worst * last.tolerance).clamp(EXACT, 1.0 / WORST_CELL) * typical;
        let common = Some(own.unwrap_or(noise.pooled))
            .filter(|&level| OUTLIER * level > floor)
            .unwrap_or(0.0);
        let levels = noise.levels(common, &units);
        let in_units = |size: &dyn Fn(f64) -> f64| -> Vec<f64> {
            levels.iter().zip(&units).map(|(&level, unit)| size(level) * unit).collect()
        };
        let screen = Screen { thresholds: in_units(&|level| floor.max(OUTLIER * level)), cleans };

        let svd = x.svd()?;
        let rank = svd.s.len();
        let estimate = estimate(&svd, &units, common, pattern);
        let mut model = Model::with_ids(&data.rows, &data.columns, pattern, estimate);
        let known = pattern.counts(Axis::Rows).iter().sum();
        let (outliers, misfit) = model.census(&screen, data.cells, known, sample.overall());
        (model.screen, model.bounds) = (Some(screen), settings.bounds);

        let problem = describe(settings.method, per_column);
        let mut summary = Summary::new(settings.method.name(), problem, rank, report);
        let is_automatic = settings.method == Method::Auto;
        let has_holes = known < data.rows.len().saturating_mul(data.columns.len());
        summary.lambda = lambda;
        summary.objective = (!is_automatic)
            .then_some(last.step.objective * if per_column { 1.0 } else { units[0] });
        summary.train_rmse = Some(misfit);
        summary.estimated_rmse =
            (is_automatic && has_holes).then(|| misfit / pattern.spare_share(rank));
        (summary.noise, summary.outliers) = (Some(rms(&in_units(&|level| level))), Some(outliers));
        summary.spectrum =
            svd.s.iter().map(|value| if per_column { *value } else { value * units[0] }).collect();
        if is_overrun {
            summary.warnings.push(
                "the outliers are too many for a fit of this size to tell them from the other \
                 cells, so some of the noise or of the low-rank part is likely to be theirs"
                    .into(),
            );
        } else if 2 * outliers > known {
            summary.warnings.push(
                "most cells are outliers of this fit, so the data is not low-rank plus sparse"
                    .into(),
            );
        }
        let sides = [("row", &data.rows), ("column", &data.columns)];
        for (lost, (noun, labels)) in lost_lines.iter().zip(sides).filter(|_| !is_overrun) {
            let fault = "too many outliers for the data to determine the estimates there";
            summary.warnings.extend(lines_warning(noun, lost, NAMED, labels, fault));
        }
        if !pattern.is_mostly_known(rank) {
            let entries = data.cells.entries()?;
            let table = Table::new(&entries, &data.rows, &data.columns)?;
            summary.warnings.extend(pattern.warnings(&table));
            summary.warnings.extend(pattern.rank_warnings(&table, rank));
        }
        if let Cells::Listed(entries) = data.cells {
            summary.warnings.extend(settings.bounds.warning(entries));
        }
        Ok(Fit { model, summary })
    }
}

fn describe(method: Method, per_column: bool) -> String {
    let problem = match method {
        Method::Alm | Method::Apg => {
            "principal component pursuit: the least ‖L‖* + λ‖S‖₁ with L + S = the data"
        }
        Method::Sgm => "the least mean absolute misfit at the given rank",
        _ => "a low-rank part, noise and sparse outliers",
    };
    format!("{problem}{}", if per_column { ", with one scale per column" } else { "" })
}

/// The model of `svd`, a fit with this `noise` of the data divided by `units`. The rows'
/// coefficients have mean square 1, which is also the prior for a new row.
fn estimate(svd: &Svd, units: &[f64], noise: f64, pattern: &Pattern) -> Estimate {
    let (rank, root) = (svd.s.len(), (svd.u.nrows() as f64).sqrt());
    let factors = Factored {
        u: Panel::from_fn(svd.u.nrows(), rank, |i, a| svd.u[(i, a)] * root),
        v: Panel::from_fn(units.len(), rank, |j, a| svd.v[(j, a)] * (svd.s[a] / root) * units[j]),
    };
    let typical_line = |factor: &Panel, axis| {
        let seen: Vec<usize> =
            (0..factor.nrows()).filter(|&line| pattern.counts(axis)[line] > 0).collect();
        let of_component =
            |a| mean(&seen.iter().map(|&line| factor.row(line)[a]).collect::<Vec<_>>());
        (0..rank).map(of_component).collect::<Vec<_>>()
    };
    let (row, column) =
        (typical_line(&factors.u, Axis::Rows), typical_line(&factors.v, Axis::Columns));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + a * b);
    let against = |factor: &Panel, line: &[f64]| {
        (0..factor.nrows()).map(|k| dot(factor.row(k), line)).collect()
    };
    Estimate {
        fallback: Fallback {
            by_row: against(&factors.u, &column),
            by_column: against(&factors.v, &row),
            overall: dot(&row, &column),
        },
        links: vec![Link::Identity; units.len()],
        uncertainty: None,
        row_model: RowModel {
            offsets: vec![0.0; units.len()],
            design: factors.v.clone(),
            scales: units.to_vec(),
            ridge: noise * noise,
            center_rows: false,
        },
        factors,
    }
}
