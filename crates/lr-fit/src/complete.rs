//! Completion, from a table to a model.

use lr_core::{Control, check_lambda, check_rank};

use crate::pattern::Pattern;
use crate::{Error, Method, Model, Settings, Summary, Table, penalized};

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
/// | `lambda` | the minimum of `½ Σ (X − M)² + λ‖X‖*`, with its duality gap |
/// | `rank` and `lambda` | the same among matrices of at most that rank; `0` is least squares |
/// | [`Method::Mm`] or [`Method::Svt`] alone | the least nuclear norm that matches the known cells |
pub fn complete<'a>(
    table: impl Into<Table<'a>>,
    settings: &Settings,
    control: &Control,
) -> Result<Fit, Error> {
    let table = table.into();
    table.entries.problem().check()?;
    settings.rank.map_or(Ok(()), |rank| check_rank(rank, table.entries.shape()))?;
    settings.lambda.map_or(Ok(()), check_lambda)?;
    settings.method.check(settings.rank, settings.lambda)?;
    control.check()?;
    if settings.method == Method::Auto && settings.rank.is_none() && settings.lambda.is_none() {
        return Err(Error::Settings("give --rank, --lambda or both".into()));
    }
    let pattern = Pattern::of(table.entries);
    // On a worker of the pool, parallel steps start without waking the calling thread each time.
    let mut fit = rayon::scope(|_| penalized::fit(&table, &pattern, settings, control))?;
    fit.summary.warnings.extend(pattern.warnings(&table));
    fit.summary.warnings.extend(settings.bounds.warning(table.entries));
    fit.model.bounds = settings.bounds;
    Ok(fit)
}
