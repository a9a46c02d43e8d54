//! Robust PCA: a matrix as the sum of a low-rank part, sparse outliers and noise.

mod attempt;
mod cells;
mod estimate;
mod missed;
mod narrow;
mod outliers;
mod refit;
mod rows;
mod scaling;
mod solve;

pub use cells::Observed;
pub use outliers::Sparse;
pub(crate) use {outliers::Screen, refit::complete_robustly, rows::solve_robustly};

use lr_core::{Axis, Control, check_lambda, check_rank};
use lr_linalg::vector::max_abs;
use rayon::prelude::*;

use self::attempt::Attempt;
use self::cells::Cells;
use self::scaling::Sample;
use crate::method::Task;
use crate::pattern::Pattern;
use crate::{Center, Error, Fit, Loss, Settings, footprint};

/// A misfit below this share of a typical cell is neither noise nor an outlier.
const EXACT: f64 = 1e-6;
/// Gaussian noise exceeds this many standard deviations in one cell of 16,000.
const OUTLIER: f64 = 4.0;
/// A listed cell costs about five in a dense tile, so a matrix with fewer known is listed first.
const LISTED_SHARE: f64 = 0.2;

/// Splits the known cells into a low-rank part, which is the model, and outliers, which
/// [`Model::sparse`](crate::Model::sparse) gives. It finds the rank, up to `settings.rank`, the noise and the units.
///
/// ```
/// use lr_fit::{Control, Observed, Settings, faer::Mat, rpca};
///
/// let mut matrix = Mat::full(5, 10, 1.0);
/// matrix[(2, 5)] = 2.0;
/// let data = Observed::from(matrix.as_ref());
/// let fit = rpca(data.clone(), &Settings::default(), &Control::default())?;
/// assert_eq!((fit.summary.rank, fit.summary.outliers), (1, Some(1)));
/// let mut row = [0.0; 10];
/// fit.model.sparse(&data)?.row(2, &mut row);
/// assert!((row[5] - 1.0).abs() < 1e-6 && row[4] == 0.0);
/// # Ok::<(), lr_fit::Error>(())
/// ```
pub fn rpca<'a>(
    data: impl Into<Observed<'a>>,
    settings: &Settings,
    control: &Control,
) -> Result<Fit, Error> {
    robust_fit(&data.into(), settings, control, true)
}

/// The fit behind both [`rpca`], whose model `cleans` new rows, and robust completion.
fn robust_fit(
    data: &Observed,
    settings: &Settings,
    control: &Control,
    cleans: bool,
) -> Result<Fit, Error> {
    check(data.cells, settings)?;
    control.check()?;
    // On a worker of the pool, parallel steps start without waking the calling thread each time.
    rayon::scope(|_| {
        let (pattern, largest) = survey(data.cells)?;
        let known = pattern.counts(Axis::Rows).iter().sum();
        let (rows, cols) = data.cells.shape();
        let is_sparse = (known as f64) < LISTED_SHARE * rows as f64 * cols as f64;
        let listed = is_sparse.then(|| data.cells.entries()).transpose()?;
        let cells = listed.as_deref().map_or(data.cells, Cells::Listed);
        let sample = Sample::of(cells, known);
        let attempt = Attempt::best(cells, &pattern, &sample, largest, settings, control)?;
        let rank_cap = attempt.solved.rank_cap;
        let fit = attempt.into_fit(data, &pattern, &sample, settings, cleans)?;
        let mut fit =
            narrow::reconsider(fit, rank_cap, data, &pattern, &sample, settings, control)?;
        fit.summary.warnings.extend(settings.idle_options(Task::Rpca));
        Ok(fit)
    })
}

fn check(cells: Cells, settings: &Settings) -> Result<(), Error> {
    settings.rank.map_or(Ok(()), |rank| check_rank(rank, cells.shape()))?;
    settings.lambda.map_or(Ok(()), check_lambda)?;
    settings.check_method(Task::Rpca)?;
    if let Cells::Listed(entries) = cells {
        footprint::check_completion(entries, settings)?;
    }
    let unsuited = [
        (settings.loss == Some(Loss::Squared), "--loss squared"),
        (settings.lambda.is_some_and(|lambda| lambda > 0.0), "--lambda"),
        (settings.center != Center::None, "--center, as outliers would shift the means"),
        (settings.psd, "--psd"),
        (matches!(cells, Cells::Listed(entries) if entries.weights().is_some()), "weights"),
    ];
    match unsuited.into_iter().find(|(is_given, _)| *is_given) {
        Some((_, what)) => Err(Error::Settings(format!("a robust fit takes no {what}"))),
        None => Ok(()),
    }
}

/// Which cells are known, and the size of the largest. Refuses data with none, or an infinite one.
fn survey(cells: Cells) -> Result<(Pattern, f64), Error> {
    let (rows, cols) = cells.shape();
    let (mut by_row, mut by_column, mut largest) = (vec![0; rows], vec![0; cols], f64::NAN);
    if let Cells::Dense(matrix) = cells {
        let lines = if matrix.row_stride() == 1 { matrix } else { matrix.transpose() };
        let of_line = |line| {
            lines.col(line).try_as_col_major().map_or(f64::NAN, |line| max_abs(line.as_slice()))
        };
        largest = max_abs(&(0..lines.ncols()).into_par_iter().map(of_line).collect::<Vec<_>>());
    }
    if largest.is_finite() {
        (by_row, by_column) = (vec![cols; rows], vec![rows; cols]);
    } else {
        let mut top = (0, 0, 0.0f64);
        cells.for_each(0..rows, |i, j, value| {
            (by_row[i], by_column[j]) = (by_row[i] + 1, by_column[j] + 1);
            if value.abs() > top.2.abs() {
                top = (i, j, value);
            }
        });
        let (row, col, value) = top;
        largest = value.abs();
        if value.is_infinite() {
            return Err(lr_core::Error::NotFinite { row, col, value }.into());
        }
    }
    if by_row.iter().all(|&count| count == 0) {
        return Err(lr_core::Error::Empty.into());
    }
    Ok((Pattern::from_counts(by_row, by_column), largest))
}
