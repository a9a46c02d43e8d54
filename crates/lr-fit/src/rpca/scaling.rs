//! The unit of each column, and the size of its noise.
//!
//! A robust fit has one idea of a large residual, so the columns' noise must be of one size. That
//! holds as the data stands if the columns share a unit, and after dividing each by its typical
//! cell if they do not.

use lr_core::Factored;
use lr_linalg::vector::binary_scale;
use lr_linalg::{sample_indices, stream};
use lr_nonconvex::quantile;
use rayon::prelude::*;

use super::cells::{ByColumn, Cells};

/// Cells sampled from a column, which fix a median to about a tenth, and from all of them at least.
const SAMPLE: (usize, usize) = (128, 1 << 15);
/// About the most residuals that are pooled. They fix a median to half a percent.
const POOLED: usize = 1 << 16;
/// Columns whose typical cells differ by more than this factor are first taken to differ in unit.
const UNLIKE: f64 = 30.0;
/// In even noise, chance sets fewer than this share of the columns apart.
const ODD_SHARE: f64 = 0.01;
/// The solvers take data within this factor of 1 as it is, which saves a copy.
const PLAIN: f64 = 1e6;
/// The standard deviation of Gaussian noise over its median size.
const GAUSSIAN: f64 = 1.4826;
/// The standard error of the logarithm of a median of `n` Gaussian sizes is this over `√n`.
const MEDIAN_ERROR: f64 = 1.17;
/// Standard errors by which a column's noise must differ from the rest to count as its own.
const CLEARLY: f64 = 4.0;
/// Fewer residuals than this say too little about a column.
const TELLING: usize = 16;

/// Some rows of the data, by column.
pub(super) struct Sample<'a> {
    columns: ByColumn<'a>,
    /// The median size of each column's cells that are not zero; that of the median column for a
    /// column with none.
    typical: Vec<f64>,
    overall: f64,
}

/// The noise of a fit, in each column's own units.
pub(super) struct Noise {
    /// The standard deviation, from the median residual, and the number of residuals behind it.
    columns: Vec<(f64, usize)>,
    /// The same over all columns, in the units of the fit.
    pub pooled: f64,
}

impl<'a> Sample<'a> {
    pub fn of(cells: Cells<'a>, known: usize) -> Self {
        let (rows, cols) = cells.shape();
        let share = (SAMPLE.0 * cols).max(SAMPLE.1) as f64 / known as f64;
        let count = rows.min((share * rows as f64).ceil() as usize);
        let mut picked = sample_indices(rows, count, &mut stream(0, 0));
        picked.sort_unstable();
        let columns = cells.by_column(picked);
        let of_column = |sizes: &mut Vec<f64>, j| {
            columns.collect(j, sizes, |_, value| value.abs());
            median_above_zero(sizes)
        };
        let sizes: Vec<f64> = (0..cols).into_par_iter().map_init(Vec::new, of_column).collect();
        let overall =
            Some(median_above_zero(&mut sizes.clone())).filter(|&size| size > 0.0).unwrap_or(1.0);
        let typical =
            sizes.into_iter().map(|size| if size > 0.0 { size } else { overall }).collect();
        Self { columns, typical, overall }
    }

    /// The size of a typical cell.
    pub fn overall(&self) -> f64 {
        self.overall
    }

    /// Whether the sizes of the columns alone suggest that their units differ.
    pub fn has_unlike_columns(&self) -> bool {
        let largest = self.typical.iter().copied().fold(0.0, f64::max);
        self.typical.iter().any(|&size| size < largest / UNLIKE)
    }

    /// What to divide each column by.
    pub fn units(&self, per_column: bool) -> Vec<f64> {
        let is_plain = (1.0 / PLAIN..PLAIN).contains(&self.overall);
        let shared = if is_plain { 1.0 } else { binary_scale(self.overall) };
        self.typical.iter().map(|&own| if per_column { own } else { shared }).collect()
    }

    /// The noise around `x`, a fit of the data divided by `units` with this many degrees of
    /// `freedom` per cell.
    pub fn noise(&self, x: &Factored, units: &[f64], freedom: f64) -> Noise {
        let step = (self.columns.len() / POOLED).max(1);
        let of_column = |sizes: &mut Vec<f64>, (j, unit): (usize, &f64)| {
            self.columns.collect(j, sizes, |i, value| (value / unit - x.at(i, j)).abs());
            let pooled: Vec<f64> = sizes.iter().skip(j % step).step_by(step).copied().collect();
            let count = sizes.len();
            ((unit * deviation(sizes, freedom), count), pooled)
        };
        let (columns, pooled): (_, Vec<_>) =
            units.par_iter().enumerate().map_init(Vec::new, of_column).unzip();
        Noise { columns, pooled: deviation(&mut pooled.concat(), freedom) }
    }
}

impl Noise {
    /// One `level` in all of so many columns.
    pub fn even(level: f64, columns: usize) -> Self {
        Self { columns: vec![(level, 0); columns], pooled: level }
    }

    /// Whether one level of noise, in `units`, suits nearly every column.
    pub fn is_even(&self, units: &[f64]) -> bool {
        let odd = self.ratios(self.pooled, units).into_iter().filter(|&ratio| ratio != 1.0).count();
        odd as f64 <= ODD_SHARE * units.len() as f64
    }

    /// How poorly one level of noise in `units` describes the data, per cell: roughly the negative
    /// log likelihood under a Cauchy distribution of that width.
    pub fn cost(&self, units: &[f64]) -> f64 {
        let of_column = |(ratio, unit): (f64, &f64)| unit.ln() + 2.0 * ratio.ln().max(0.0);
        let total: f64 =
            self.ratios(self.pooled, units).into_iter().zip(units).map(of_column).sum();
        self.pooled.ln() + total / units.len() as f64
    }

    /// The noise by which to judge each column, in `units`. Once some columns clearly differ from
    /// `common`, any that looks noisier is taken to be so, which spares its clean cells.
    pub fn levels(&self, common: f64, units: &[f64]) -> Vec<f64> {
        let is_uneven = common > 0.0 && !self.is_even(units);
        let level = |((&(own, count), unit), ratio): ((&(f64, usize), &f64), f64)| {
            let least = if is_uneven && count >= TELLING { own / unit } else { 0.0 };
            (ratio * common).max(least)
        };
        self.columns.iter().zip(units).zip(self.ratios(common, units)).map(level).collect()
    }

    /// Each column's noise over `common`, which is in `units`; 1 where they do not clearly differ.
    fn ratios(&self, common: f64, units: &[f64]) -> Vec<f64> {
        let ratio = |(&(level, count), unit): (&(f64, usize), &f64)| {
            let ratio = level / unit / common;
            let is_clear = ratio.ln().abs() * (count as f64).sqrt() > CLEARLY * MEDIAN_ERROR;
            if count >= TELLING && is_clear && ratio.is_finite() { ratio } else { 1.0 }
        };
        self.columns.iter().zip(units).map(ratio).collect()
    }
}

fn median_above_zero(sizes: &mut Vec<f64>) -> f64 {
    sizes.retain(|&size| size > 0.0);
    quantile(sizes, 0.5)
}

/// The standard deviation of the inliers. Outliers raise the first median, so a second leaves out
/// those that it exposes. It looks past the middle, since a fit draws residuals towards zero.
fn deviation(sizes: &mut Vec<f64>, freedom: f64) -> f64 {
    let reach = CLEARLY * GAUSSIAN * quantile(sizes, 0.5);
    sizes.retain(|&size| size <= reach);
    GAUSSIAN * quantile(sizes, 0.5 + freedom / 4.0)
}
