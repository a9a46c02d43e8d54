//! Completion, from a table to a model.

use lr_core::{Control, check_lambda, check_rank};

use crate::method::Task;
use crate::pattern::Pattern;
use crate::rpca::complete_robustly;
use crate::{Error, Model, Settings, Summary, Table, automatic, footprint, loss, penalized, psd};

/// A model, and how far to trust it.
#[derive(Clone, Debug)]
#[must_use = "the summary says whether the model can be trusted"]
pub struct Fit {
    /// Predicts any cell.
    pub model: Model,
    /// The status, figures and warnings.
    pub summary: Summary,
}

/// Fits a low-rank model to the known cells.
///
/// | Settings | Problem |
/// |-|-|
/// | none | the best prediction, with its error; exact if the data is exactly low-rank |
/// | `rank` | the same, with at most that many components beside the offsets |
/// | `lambda` | the minimum of `½ Σ (X − M)² + λ‖X‖*`, with its duality gap |
/// | `rank` and `lambda` | the same among matrices of at most that rank; `0` is least squares |
/// | `psd` | least squares among positive semidefinite matrices, with any `rank` and `lambda` given |
/// | [`Mm`](crate::Method::Mm) or [`Svt`](crate::Method::Svt) alone | the least nuclear norm that matches the known cells |
/// | a robust `loss` or method | a fit that outliers do not sway; [`rpca`](crate::rpca) finds them |
///
/// With a logistic or probit [`loss`](Settings::loss), the cells are labels, 1 and 0 or 1 and −1.
/// That loss replaces the squares, and an estimate is the probability of 1.
pub fn complete<'a>(
    table: impl Into<Table<'a>>,
    settings: &Settings,
    control: &Control,
) -> Result<Fit, Error> {
    let table = table.into();
    if settings.completes_robustly() && !settings.psd {
        return complete_robustly(&table, settings, control);
    }
    table.entries.problem().check()?;
    settings.rank.map_or(Ok(()), |rank| check_rank(rank, table.entries.shape()))?;
    settings.lambda.map_or(Ok(()), check_lambda)?;
    settings.check_method(Task::Complete)?;
    control.check()?;
    footprint::check_completion(table.entries, settings)?;
    if settings.psd && settings.loss_recipe().is_none() {
        return rayon::scope(|_| psd::fit(&table, settings, control));
    }
    let pattern = Pattern::of(table.entries);
    let solve = if settings.loss_recipe().is_some() {
        loss::fit
    } else if settings.is_automatic() {
        automatic::fit
    } else {
        penalized::fit
    };
    // On a worker of the pool, parallel steps start without waking the calling thread each time.
    let mut fit = rayon::scope(|_| solve(&table, &pattern, settings, control))?;
    fit.summary.warnings.extend(pattern.warnings(&table));
    fit.summary.warnings.extend(settings.idle_options(Task::Complete));
    fit.summary.warnings.extend(settings.bounds.warning(table.entries));
    fit.model.bounds = fit.model.bounds.within(settings.bounds);
    Ok(fit)
}
