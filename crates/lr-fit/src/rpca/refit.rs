//! Robust completion of noisy data: the automatic fit of the cells that are not outliers.
//!
//! A robust fit keeps only the components that stand well clear of the noise. That is right for
//! telling outliers, but an average over weaker ones fills the holes far better.

use std::time::Instant;

use lr_core::{Control, Status};

use super::cells::Cells;
use super::missed::with_missed_cells;
use super::robust_fit;
use crate::automatic::fit_without_links;
use crate::pattern::Pattern;
use crate::solve::continue_trace;
use crate::subset::subset;
use crate::{Error, Fit, Method, Settings, Summary, Table};

/// The second fit takes back the cells that only the robust fit missed.
const MOST_FITS: usize = 2;
/// It is not worth making for fewer than one cell in this many.
const NEGLIGIBLE: usize = 200;

pub(crate) fn complete_robustly(
    table: &Table,
    settings: &Settings,
    control: &Control,
) -> Result<Fit, Error> {
    let started = Instant::now();
    let mut fit = robust_fit(&table.clone().into(), settings, control, false)?;
    let is_noisy = fit.summary.noise.is_some_and(|noise| noise > 0.0);
    if settings.method != Method::Auto || !is_noisy || fit.summary.estimated_rmse.is_none() {
        return Ok(fit);
    }
    let (entries, mut fitted) = (table.entries, 0);
    for _ in 0..MOST_FITS {
        let Fit { model, summary } = &fit;
        let screen = model.screen.clone().expect("the fit is robust");
        let is_clean = |(i, j, value)| screen.sparse(j, value, model.factors.at(i, j)) == 0.0;
        let clean: Vec<bool> = entries.iter().map(is_clean).collect();
        let count = clean.iter().filter(|&&is| is).count();
        let steps = control.max_iterations.map(|most| most.saturating_sub(summary.trace.len()));
        let is_spent = summary.status != Status::Converged || steps == Some(0);
        if is_spent || count <= fitted + entries.len() / NEGLIGIBLE {
            break;
        }
        let rest = Control { max_iterations: steps, ..control.after(started.elapsed()) };
        let inliers = subset(entries, |cell| clean[cell])?;
        let inliers = Table::new(&inliers, &table.rows, &table.columns)?;
        let pattern = Pattern::of(inliers.entries);
        let Fit { mut model, summary } =
            rayon::scope(|_| fit_without_links(&inliers, &pattern, settings, &rest))?;
        let unit = fit.summary.noise.unwrap_or(1.0);
        let (outliers, misfit) = model.census(&screen, Cells::Listed(entries), entries.len(), unit);
        let estimated_rmse = summary
            .estimated_rmse
            .map(|rmse| with_missed_cells(rmse, entries, &model.factors, &screen));
        (model.screen, model.bounds) = (Some(screen), settings.bounds);
        let summary = Summary {
            outliers: Some(outliers),
            train_rmse: Some(misfit),
            estimated_rmse,
            ..summary
        };
        (fit, fitted) = (Fit { model, summary: joined(fit.summary, summary) }, count);
    }
    Ok(fit)
}

/// The later summary, with the earlier one's noise, steps and warnings.
fn joined(mut earlier: Summary, later: Summary) -> Summary {
    continue_trace(&mut earlier.trace, later.trace);
    for warning in later.warnings {
        if !earlier.warnings.contains(&warning) {
            earlier.warnings.push(warning);
        }
    }
    let Summary { trace, warnings, noise, .. } = earlier;
    Summary {
        problem: format!("outliers set aside, then {}", later.problem),
        trace,
        warnings,
        noise,
        ..later
    }
}
