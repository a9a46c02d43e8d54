//! Centring and scaling before a fit, and undoing them after it.

use std::borrow::Cow;

use lr_core::{Axis, Entries, Factored};
use lr_linalg::Panel;
use lr_linalg::vector::{binary_scale, max_abs, mean};

use crate::Center;

/// Data within this factor of 1 needs no rescaling, nor the copy that it takes.
const SAFE_SIZE: f64 = 1e20;
/// A column that varies by less than this share of its offset is constant but for rounding.
const CONSTANT: f64 = 1e-13;
const MOST_CENTRING_SWEEPS: usize = 500;

/// `M[i, j] = row_offsets[i] + column_offsets[j] + unit·column_scales[j]·prepared[i, j]`
pub(crate) struct Preparation {
    pub row_offsets: Vec<f64>,
    pub column_offsets: Vec<f64>,
    pub column_scales: Vec<f64>,
    /// A power of two that keeps the solvers' squares in range.
    pub unit: f64,
    pub centers_rows: bool,
}

/// The weighted mean of `value(row, column, cell)` over each line along `axis`. NaN for an empty
/// line.
pub(crate) fn line_means(
    entries: &Entries,
    axis: Axis,
    value: impl Fn(usize, usize, f64) -> f64,
) -> Vec<f64> {
    let mut sums = vec![(0.0, 0.0); axis.first(entries.shape()).0];
    let weights = entries.weights();
    entries.iter().enumerate().for_each(|(index, (i, j, cell))| {
        let weight = weights.map_or(1.0, |weights| weights[index]);
        let (sum, count) = &mut sums[axis.first((i, j)).0];
        (*sum, *count) = (*sum + weight * value(i, j, cell), *count + weight);
    });
    sums.into_iter().map(|(sum, count)| sum / count).collect()
}

/// The root mean square of `value(row, column, cell)` over each column, safe at any scale.
fn column_rms(entries: &Entries, value: impl Fn(usize, usize, f64) -> f64) -> Vec<f64> {
    let mut sizes = vec![f64::MIN_POSITIVE; entries.shape().1];
    entries.iter().for_each(|(i, j, cell)| sizes[j] = sizes[j].max(value(i, j, cell).abs()));
    let squares =
        line_means(entries, Axis::Columns, |i, j, cell| (value(i, j, cell) / sizes[j]).powi(2));
    sizes.iter().zip(squares).map(|(size, square)| size * square.sqrt()).collect()
}

/// The weighted mean of all known cells.
pub(crate) fn overall_mean(entries: &Entries) -> f64 {
    let Some(weights) = entries.weights() else { return mean(entries.values()) };
    let total: f64 = weights.iter().sum();
    entries.values().iter().zip(weights).map(|(value, weight)| value * (weight / total)).sum()
}

/// Replaces NaN by `fallback`.
pub(crate) fn or_else(values: Vec<f64>, fallback: f64) -> Vec<f64> {
    values.into_iter().map(|value| if value.is_nan() { fallback } else { value }).collect()
}

/// What to divide data of this `size` by, so that the solvers' squares stay in range.
pub(crate) fn safe_unit(size: f64) -> f64 {
    if (1.0 / SAFE_SIZE..SAFE_SIZE).contains(&size) { 1.0 } else { binary_scale(size) }
}

impl Preparation {
    pub fn new(entries: &Entries, center: Center, scale: bool) -> Self {
        let (row_offsets, column_offsets) = offsets(entries, center);
        let centred = |i: usize, j: usize, cell: f64| cell - row_offsets[i] - column_offsets[j];
        let (column_scales, size) = if scale {
            let spreads = column_rms(entries, centred).into_iter().zip(&column_offsets);
            let scale = |(spread, offset): (f64, &f64)| {
                if spread > CONSTANT * offset.abs() { spread } else { binary_scale(offset.abs()) }
            };
            (spreads.map(scale).collect(), 1.0)
        } else {
            (vec![1.0; column_offsets.len()], max_abs(entries.values()))
        };
        let unit = safe_unit(size);
        let centers_rows = matches!(center, Center::Rows | Center::Both);
        Self { row_offsets, column_offsets, column_scales, unit, centers_rows }
    }

    /// The caller's penalty in the solvers' units.
    pub fn penalty(&self, lambda: f64) -> f64 {
        // A penalty too large to rescale leaves nothing of the data, as any past λ_max does.
        (lambda / self.unit).min(1e100)
    }

    pub fn apply<'a>(&self, entries: &'a Entries) -> Cow<'a, Entries> {
        let centred = max_abs(&self.row_offsets) > 0.0 || max_abs(&self.column_offsets) > 0.0;
        if !centred && self.unit == 1.0 && self.column_scales.iter().all(|&scale| scale == 1.0) {
            return Cow::Borrowed(entries);
        }
        Cow::Owned(entries.par_map(|i, j, cell| {
            (cell - self.row_offsets[i] - self.column_offsets[j])
                / self.column_scales[j]
                / self.unit
        }))
    }

    /// A fit of the prepared data, in the data's own units. Offsets become extra columns.
    pub fn restore(&self, x: &Factored) -> Factored {
        let (root, width) = (self.unit.sqrt(), x.width());
        let offsets = [(Axis::Rows, &self.row_offsets), (Axis::Columns, &self.column_offsets)];
        let offsets: Vec<_> =
            offsets.into_iter().filter(|(_, offsets)| max_abs(offsets) > 0.0).collect();
        let side = |axis: Axis, factor: &Panel| {
            Panel::from_fn(factor.nrows(), width + offsets.len(), |line, a| {
                match a.checked_sub(width) {
                    None if axis == Axis::Rows => root * factor.row(line)[a],
                    None => root * factor.row(line)[a] * self.column_scales[line],
                    Some(extra) if offsets[extra].0 == axis => offsets[extra].1[line],
                    Some(_) => 1.0,
                }
            })
        };
        Factored { u: side(Axis::Rows, &x.u), v: side(Axis::Columns, &x.v) }
    }
}

/// Row and column offsets. The column offsets carry the overall mean, so that the row offset of
/// an empty or unknown row is zero.
fn offsets(entries: &Entries, center: Center) -> (Vec<f64>, Vec<f64>) {
    let (rows, cols) = entries.shape();
    let overall = if center == Center::None { 0.0 } else { overall_mean(entries) };
    let (mut by_row, mut by_column) = (vec![0.0; rows], vec![overall; cols]);
    for _ in 0..MOST_CENTRING_SWEEPS {
        if matches!(center, Center::Columns | Center::Both) {
            by_column =
                or_else(line_means(entries, Axis::Columns, |i, _, cell| cell - by_row[i]), overall);
        }
        if !matches!(center, Center::Rows | Center::Both) {
            break;
        }
        let next = or_else(line_means(entries, Axis::Rows, |_, j, cell| cell - by_column[j]), 0.0);
        let moved =
            by_row.iter().zip(&next).map(|(old, new)| (old - new).abs()).fold(0.0, f64::max);
        by_row = next;
        if moved <= 1e-10 * max_abs(&by_row) {
            break;
        }
    }
    (by_row, by_column)
}
