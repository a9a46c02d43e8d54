//! From the sampler's averages to a model and its summary.

use lr_core::{Axis, Entries, Factored};
use lr_linalg::vector;
use lr_nonconvex::Posterior;

use super::budget::Budget;
use super::choices::Choice;
use super::spread::{is_cliff, mean_row, row_law, spectrum};
use super::trial::{Trial, few_cells_warning};
use crate::link::Link;
use crate::model::{Estimate, Fallback};
use crate::pattern::Pattern;
use crate::row_model::RowModel;
use crate::store::{Data, misfits};
use crate::uncertainty::Uncertainty;
use crate::units::Units;
use crate::{Error, Fit, Model, Summary};

/// The largest singular value of noise scatters about its limit, and uneven noise exceeds it.
const EDGE_MARGIN: f64 = 1.3;
/// One noisy column can raise it this far. Such a value is told from a true one by the cliff before it.
const STRAY: f64 = 3.0;
/// The mean of the samples is stored with at most this many columns per component sampled.
const STORED_PER_COMPONENT: usize = 3;
/// Held-out cells that the summary keeps for a plot.
pub(super) const SHOWN: usize = 5000;

pub(super) struct Sampled<'a> {
    pub data: &'a Data<'a>,
    pub choice: &'a Choice,
    pub posterior: Posterior,
    pub trial: Trial,
    /// The sampler's number of components.
    pub rank: usize,
    pub lambda: f64,
}

/// The root mean square misfit of `x`, after `links` if there are any.
pub(crate) fn misfit(entries: &Entries, x: &Factored, links: &[Link]) -> f64 {
    let mut units = Units::scaled(vec![1.0; entries.shape().1]);
    units.links[..links.len()].copy_from_slice(links);
    misfits(entries, x, &units)[1]
}

/// The `mean` of samples with `rank` components, cut to the width that a model keeps.
pub(super) fn stored(mean: Option<Factored>, rank: usize) -> Result<Factored, Error> {
    Ok(mean.expect("no cell was held out").leading(STORED_PER_COMPONENT * (rank + 2))?)
}

/// Without the last row and column, which stand for unknown ones.
pub(super) fn known_part(Factored { mut u, mut v }: Factored) -> Factored {
    u.truncate(u.nrows() - 1);
    v.truncate(v.nrows() - 1);
    Factored { u, v }
}

/// The components that stand out of the noise. One of size `σ` can be detected if `p·σ²`
/// exceeds `noise²·√(mn)` (Baik, Ben Arous and Péché 2005).
pub(super) fn clear_rank(spectrum: &[f64], pattern: &Pattern, noise: f64) -> usize {
    let size = pattern.shape().0 as f64 * pattern.shape().1 as f64;
    let least = noise * (size.powf(1.5) / pattern.cells() as f64).sqrt();
    spectrum.iter().take_while(|&&value| value > 0.5 * least).count()
}

impl Sampled<'_> {
    pub fn into_fit(mut self, most: Option<usize>, budget: &Budget) -> Result<Fit, Error> {
        let (data, pattern, units) = (self.data, self.data.pattern, &self.choice.units);
        let extended = stored(self.posterior.mean.take(), self.rank)?;
        let fallback = self.fallback(&extended)?;
        let x = known_part(extended);
        let (spectrum, [own, train_rmse]) = (spectrum(&x)?, data.store.misfits(&x, units)?);

        let problem = format!(
            "Bayesian factorisation with learned offsets, noise and penalty; {}",
            self.choice.describe()
        );
        let rank = self.shown_rank(&spectrum, own);
        let mut summary = Summary::new("auto", problem, rank, budget.report());
        let unit = if self.choice.per_column { 1.0 } else { units.scales[0] };
        (summary.spectrum, summary.lambda) = (spectrum, Some(self.lambda * unit));
        summary.train_rmse = Some(train_rmse);
        summary.estimated_rmse = self.estimated_rmse();
        summary.held_out =
            self.trial.cells.iter().take(SHOWN).map(|cell| (cell.value, cell.estimate)).collect();
        summary.warnings.extend(few_cells_warning(self.trial.cells.len()));
        if pattern.unknowns(most.unwrap_or(1)) >= pattern.cells() {
            summary.warnings.extend(pattern.rank_warnings(data.ids, most.unwrap_or(1)));
        }

        let row_model = self.row_model(&x)?;
        let (factors, links) =
            (units.preparation(pattern.shape().0).restore(&x), units.links.clone());
        let surprises = self.trial.surprises(&self.posterior.variance);
        let mut scales = units.scales.clone();
        // An unknown column has no link, and the spread of all the cells.
        scales.push(data.profile.overall.spread);
        let uncertainty = Some(Uncertainty::new(self.posterior.variance, scales, surprises));
        let estimate = Estimate { factors, fallback, links, uncertainty, row_model };
        Ok(Fit { model: Model::new(data.ids, pattern, estimate), summary })
    }

    /// How many of the fit's singular `values` are not just noise, where its misfit is `own`.
    fn shown_rank(&self, values: &[f64], own: f64) -> usize {
        let (pattern, (rows, cols)) = (self.data.pattern, self.data.pattern.shape());
        // A fit takes in as much noise as it does better on known cells than on held-out ones, and
        // noise of size `s` has singular values up to `s·(√m + √n)`.
        let edge =
            (self.trial.standard_rmse() - own) * ((rows as f64).sqrt() + (cols as f64).sqrt());
        let above = values.iter().take_while(|&&value| value > EDGE_MARGIN * edge).count();
        let clear = clear_rank(&values[..above], pattern, own).min(self.rank);
        let is_stray =
            is_cliff(values, clear.saturating_sub(1)) && values[clear - 1] < STRAY * edge;
        clear - usize::from(is_stray)
    }

    /// Where columns have their own units, the error depends on which of them the holes are in.
    fn estimated_rmse(&self) -> Option<f64> {
        let (rows, counts) = (self.data.pattern.shape().0, self.data.pattern.counts(Axis::Columns));
        let holes: Vec<f64> =
            counts.iter().map(|&count| (rows - count) as f64 / count.max(1) as f64).collect();
        let by_holes = self.choice.per_column.then(|| self.trial.rmse(&holes)).flatten();
        by_holes.or_else(|| self.trial.rmse(&vec![1.0; counts.len()]))
    }

    fn fallback(&self, extended: &Factored) -> Result<Fallback, Error> {
        let (units, (rows, cols)) = (&self.choice.units, self.data.pattern.shape());
        let by_column = (0..cols).map(|j| units.restore(j, extended.at(rows, j))).collect();
        if self.choice.per_column {
            // An unknown column has an unknown unit, so nothing better than plain means is known.
            return Ok(Fallback { by_column, ..self.data.means()? });
        }
        let at_unseen_column = |row| units.restore(0, extended.at(row, cols));
        let by_row = (0..rows).map(at_unseen_column).collect();
        Ok(Fallback { by_row, by_column, overall: at_unseen_column(rows) })
    }

    /// A new row is taken to be Gaussian, with the mean and covariance of the fitted rows, plus
    /// each column's noise and doubt.
    fn row_model(&self, x: &Factored) -> Result<RowModel, Error> {
        let (units, variance) = (&self.choice.units, &self.posterior.variance);
        let (mut offsets, design) = row_law(x, &units.scales)?;
        vector::combine(&mut offsets, 1.0, 1.0, &units.offsets);
        // The middle term is the row's own doubt, which the fit of a new row works out for itself.
        let mut typical = mean_row(&variance.u, x.shape().0);
        typical[1] = 0.0;
        let spread = |(j, scale): (usize, &f64)| {
            (scale * vector::dot(&typical, variance.v.row(j)).sqrt()).max(f64::MIN_POSITIVE)
        };
        let scales = units.scales.iter().enumerate().map(spread).collect();
        Ok(RowModel { offsets, design, scales, ridge: 1.0, center_rows: false })
    }
}
