//! From the sampler's averages to a model and its summary.

use lr_core::{Axis, Entries, Factored, Operator};
use lr_linalg::{Panel, vector};
use lr_nonconvex::Posterior;

use super::budget::Budget;
use super::trial::{Trial, few_cells_warning};
use super::units::{Units, without_offsets};
use crate::link::Link;
use crate::model::{Estimate, Fallback};
use crate::pattern::Pattern;
use crate::prepare::mean;
use crate::row_model::RowModel;
use crate::uncertainty::Uncertainty;
use crate::{Error, Fit, Model, Summary, Table};

/// The largest singular value of noise scatters about its limit, and uneven noise exceeds it.
const EDGE_MARGIN: f64 = 1.3;
/// The mean of the samples is stored with at most this many columns per component sampled.
const STORED_PER_COMPONENT: usize = 3;
/// Held-out cells that the summary keeps for a plot.
pub(super) const SHOWN: usize = 5000;

pub(super) struct Sampled<'a> {
    pub units: &'a Units,
    /// The data in those units.
    pub entries: &'a Entries,
    pub posterior: Posterior,
    pub trial: Trial,
    /// The sampler's number of components.
    pub rank: usize,
    pub lambda: f64,
}

/// The root mean square misfit of `x`, after `links` if there are any.
pub(crate) fn misfit(entries: &Entries, x: &Factored, links: &[Link]) -> f64 {
    let (mut errors, columns) =
        (vec![0.0; entries.len()], entries.mask().lines(Axis::Rows).indices());
    entries.mask().measure(&x.u, &x.v, &mut errors);
    for ((error, value), &j) in errors.iter_mut().zip(entries.values()).zip(columns) {
        *error = links.get(j as usize).map_or(*error, |link| link.invert(*error)) - value;
    }
    vector::rms(&errors)
}

/// The `mean` of samples with `rank` components, cut to the width that a model keeps.
pub(super) fn stored(mean: &Factored, rank: usize) -> Result<Factored, Error> {
    Ok(Factored::from_svd(&mean.svd()?.truncated(STORED_PER_COMPONENT * (rank + 2))))
}

/// Without the last row and column, which stand for unknown ones.
pub(super) fn known_part(Factored { u, v }: &Factored) -> Factored {
    Factored::new(u.as_ref().subrows(0, u.nrows() - 1), v.as_ref().subrows(0, v.nrows() - 1))
}

/// The components that stand out of the noise. One of size `σ` can be detected if `p·σ²`
/// exceeds `noise²·√(mn)` (Baik, Ben Arous and Péché 2005).
pub(super) fn clear_rank(spectrum: &[f64], entries: &Entries, noise: f64) -> usize {
    let size = entries.shape().0 as f64 * entries.shape().1 as f64;
    let least = noise * (size.powf(1.5) / entries.len() as f64).sqrt();
    spectrum.iter().take_while(|&&value| value > 0.5 * least).count()
}

/// The mean of column `a` over the first `rows` rows.
fn typical(factor: &Panel, rows: usize, a: usize) -> f64 {
    factor.as_ref().col(a).subrows(0, rows).sum() / rows as f64
}

/// The mean of the rows of `x·diag(scales)`, and a root of their covariance.
pub(super) fn row_law(x: &Factored, scales: &[f64]) -> Result<(Vec<f64>, Panel), Error> {
    let (rows, cols) = x.shape();
    let centre: Vec<f64> = (0..x.width()).map(|a| typical(&x.u, rows, a)).collect();
    let u = Panel::from_fn(rows, x.width(), |i, a| x.u.row(i)[a] - centre[a]);
    let svd = Factored { u, v: x.v.clone() }.svd()?;
    let root = |j: usize, a: usize| scales[j] * svd.v[(j, a)] * svd.s[a] / (rows as f64).sqrt();
    let mean = (0..cols).map(|j| scales[j] * vector::dot(&centre, x.v.row(j))).collect();
    Ok((mean, Panel::from_fn(cols, svd.s.len(), root)))
}

impl Sampled<'_> {
    pub fn into_fit(
        mut self,
        table: &Table,
        pattern: &Pattern,
        most: Option<usize>,
        budget: Budget,
    ) -> Result<Fit, Error> {
        let (units, rows) = (self.units, table.entries.shape().0);
        let extended =
            stored(&self.posterior.mean.take().expect("no cell was held out"), self.rank)?;
        let x = known_part(&extended);
        let spectrum = without_offsets(&x).svd()?.s;
        let factors = units.preparation.restore(&x);

        let problem = format!(
            "Bayesian factorisation with learned offsets, noise and penalty; {}",
            units.describe()
        );
        // A fit takes in as much noise as it does better on known cells than on held-out ones, and
        // noise of size `s` has singular values up to `s·(√m + √n)`.
        let own = misfit(self.entries, &x, &[]);
        let edge = (self.trial.standard_rmse() - own)
            * ((x.shape().0 as f64).sqrt() + (x.shape().1 as f64).sqrt());
        let noisy = spectrum
            .iter()
            .position(|&value| value <= EDGE_MARGIN * edge)
            .unwrap_or(spectrum.len());
        let clear = clear_rank(&spectrum[..noisy], self.entries, own);
        let mut summary = Summary::new("auto", problem, clear.min(self.rank), budget.into_report());
        let unit = if units.per_column { 1.0 } else { units.preparation.column_scales[0] };
        (summary.spectrum, summary.lambda) = (spectrum, Some(self.lambda * unit));
        summary.train_rmse = Some(misfit(table.entries, &factors, &units.links));
        summary.estimated_rmse = self.estimated_rmse(pattern, rows);
        summary.held_out =
            self.trial.cells.iter().take(SHOWN).map(|cell| (cell.value, cell.estimate)).collect();
        summary.warnings.extend(few_cells_warning(self.trial.cells.len()));
        if pattern.unknowns(most.unwrap_or(1)) >= table.entries.len() {
            summary.warnings.extend(pattern.rank_warnings(table, most.unwrap_or(1)));
        }

        let row_model = self.row_model(&x)?;
        let (fallback, links) = (self.fallback(&extended, table.entries), units.links.clone());
        let surprises = self.trial.surprises(&self.posterior.variance);
        let mut scales = units.preparation.column_scales.clone();
        scales.push(self.unseen_spread(table.entries));
        let uncertainty = Some(Uncertainty::new(self.posterior.variance, scales, surprises));
        let estimate = Estimate { factors, fallback, links, uncertainty, row_model };
        Ok(Fit { model: Model::new(table, pattern, estimate), summary })
    }

    /// Where columns have their own units, the error depends on which of them the holes are in.
    fn estimated_rmse(&self, pattern: &Pattern, rows: usize) -> Option<f64> {
        let counts = pattern.counts(Axis::Columns);
        let holes: Vec<f64> =
            counts.iter().map(|&count| (rows - count) as f64 / count.max(1) as f64).collect();
        let by_holes = self.units.per_column.then(|| self.trial.rmse(&holes)).flatten();
        by_holes.or_else(|| self.trial.rmse(&vec![1.0; counts.len()]))
    }

    fn fallback(&self, extended: &Factored, data: &Entries) -> Fallback {
        let (units, (rows, cols)) = (self.units, data.shape());
        let by_column = (0..cols).map(|j| units.restore(j, extended.at(rows, j))).collect();
        if units.per_column {
            // An unknown column has an unknown unit, so nothing better than plain means is known.
            let plain = crate::penalized::fallback(data, &units.preparation, crate::Center::None);
            return Fallback { by_column, ..plain };
        }
        let at_unseen_column = |row| units.restore(0, extended.at(row, cols));
        Fallback {
            by_row: (0..rows).map(at_unseen_column).collect(),
            by_column,
            overall: at_unseen_column(rows),
        }
    }

    /// The unit of spread for an unknown column, which has no link.
    fn unseen_spread(&self, data: &Entries) -> f64 {
        let centre = mean(data.values());
        vector::rms(&data.values().iter().map(|value| value - centre).collect::<Vec<_>>())
    }

    /// A new row is taken to be Gaussian, with the mean and covariance of the fitted rows, plus
    /// each column's noise and doubt.
    fn row_model(&self, x: &Factored) -> Result<RowModel, Error> {
        let (preparation, variance, rows) =
            (&self.units.preparation, &self.posterior.variance, x.shape().0);
        let (mut offsets, design) = row_law(x, &preparation.column_scales)?;
        vector::combine(&mut offsets, 1.0, 1.0, &preparation.column_offsets);
        let (noise, exposure) = (typical(&variance.u, rows, 0), typical(&variance.u, rows, 2));
        let scale = |j: usize| preparation.column_scales[j];
        let columns = 0..x.shape().1;
        Ok(RowModel {
            offsets,
            design,
            scales: columns
                .map(|j| {
                    (scale(j)
                        * (noise * variance.v.row(j)[0] + exposure * variance.v.row(j)[2]).sqrt())
                    .max(f64::MIN_POSITIVE)
                })
                .collect(),
            ridge: 1.0,
            center_rows: false,
        })
    }
}
