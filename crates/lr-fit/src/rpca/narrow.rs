//! Tables with too few cells to a line for the robust search to reach their rank.

use lr_core::{Control, Status};

use super::scaling::Sample;
use super::{EXACT, Observed, Screen};
use crate::automatic::exact_fit;
use crate::pattern::Pattern;
use crate::{Error, Fit, Settings, Table};

/// The search may fall back from its cap, so a fit this many components short of that is suspect.
const SHORTFALL: usize = 2;

/// What a search that met its `rank_cap` took for noise may be one more component. If the table is
/// exactly low-rank with no outliers, that is the answer; otherwise the fit stands, with a warning.
pub(super) fn reconsider(
    mut fit: Fit,
    rank_cap: Option<usize>,
    data: &Observed,
    pattern: &Pattern,
    sample: &Sample,
    settings: &Settings,
    control: &Control,
) -> Result<Fit, Error> {
    let summary = &fit.summary;
    let is_noisy =
        summary.status == Status::Converged && summary.noise.is_some_and(|noise| noise > 0.0);
    let is_narrow = rank_cap.is_some_and(|cap| summary.rank + SHORTFALL >= cap);
    if !is_narrow || !is_noisy || settings.rank == Some(summary.rank) {
        return Ok(fit);
    }
    let entries = data.cells.entries()?;
    let table = Table::new(&entries, &data.rows, &data.columns)?;
    let within_rank = |exact: &Fit| settings.rank.is_none_or(|most| exact.summary.rank <= most);
    let Some(mut exact) = exact_fit(&table, pattern, settings, control)?.filter(within_rank) else {
        fit.summary.warnings.push(format!(
            "rows or columns hold too few cells to tell outliers at a rank much above {}, so \
                 further components may have been taken for noise",
            summary.rank
        ));
        return Ok(fit);
    };
    let thresholds = vec![EXACT * sample.overall(); data.columns.len()];
    exact.model.screen = fit.model.screen.map(|screen| Screen { thresholds, ..screen });
    exact.model.bounds = settings.bounds;
    (exact.summary.noise, exact.summary.outliers) = (Some(0.0), Some(0));
    exact.summary.warnings.extend(pattern.warnings(&table));
    Ok(exact)
}
