//! What the known cells of each column are like, in a form that pools over blocks of rows.

use lr_core::{Axis, Entries};
use lr_linalg::vector::binary_scale;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::link::Link;

/// A quantile is found among at most about this many evenly spaced cells.
const QUANTILE_CELLS: usize = 1 << 14;

/// The weighted moments of some cells. With no cell, they are NaN.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Moments {
    pub cells: usize,
    weight: f64,
    pub mean: f64,
    /// The standard deviation.
    pub spread: f64,
    pub skewness: f64,
    pub least: f64,
    pub most: f64,
    pub least_positive: f64,
    /// About the tenth percentile of the positive cells.
    pub low: f64,
}

impl Moments {
    fn of_cell(value: f64, weight: f64) -> Self {
        let least_positive = if value > 0.0 { value } else { f64::INFINITY };
        let (mean, least, most, low) = (value, value, value, f64::NAN);
        Self {
            cells: 1,
            weight,
            mean,
            spread: 0.0,
            skewness: 0.0,
            least,
            most,
            least_positive,
            low,
        }
    }

    /// The moments of all the `parts`' cells together (Chan, Golub and LeVeque 1979), but for `low`.
    fn pooled(parts: impl Iterator<Item = Self> + Clone) -> Self {
        let parts = parts.filter(|part| part.cells > 0);
        let mut all = Self { cells: 0, spread: f64::NAN, ..Self::of_cell(f64::NAN, 0.0) };
        for part in parts.clone() {
            (all.cells, all.weight) = (all.cells + part.cells, all.weight + part.weight);
            (all.least, all.most) = (all.least.min(part.least), all.most.max(part.most));
            all.least_positive = all.least_positive.min(part.least_positive);
        }
        if all.cells == 0 {
            return all;
        }
        // In this unit no power overflows.
        let unit = binary_scale(all.least.abs().max(all.most.abs()));
        let (shrink, share) = (1.0 / unit, 1.0 / all.weight);
        let sum: f64 = parts.clone().map(|part| share * part.weight * (shrink * part.mean)).sum();
        let mean = sum.clamp(shrink * all.least, shrink * all.most);
        let (mut second, mut third) = (0.0, 0.0);
        for part in parts {
            let (gap, spread) = (shrink * part.mean - mean, shrink * part.spread);
            let (share, variance) = (share * part.weight, spread * spread);
            second += share * (variance + gap * gap);
            third += share * (variance * (part.skewness * spread + 3.0 * gap) + gap * gap * gap);
        }
        let skewness = if second > 0.0 { third / second.powf(1.5) } else { 0.0 };
        Self { mean: unit * mean, spread: unit * second.sqrt(), skewness, ..all }
    }

    /// Those of the same cells' blocks together. `low` is the mean of the blocks'.
    fn of_blocks(parts: impl Iterator<Item = Self> + Clone) -> Self {
        let lows: Vec<f64> = parts.clone().map(|part| part.low).filter(|&low| low > 0.0).collect();
        Self { low: lr_linalg::vector::mean(&lows), ..Self::pooled(parts) }
    }

    pub fn rms(&self) -> f64 {
        self.mean.hypot(self.spread)
    }
}

/// The tenth percentile of those that are positive among `value(0..count)`, or 0 if none is.
fn low(count: usize, value: impl Fn(usize) -> f64) -> f64 {
    let spaced = (0..count).step_by(count / QUANTILE_CELLS + 1);
    let mut positive: Vec<f64> = spaced.map(value).filter(|&value| value > 0.0).collect();
    match positive.len() {
        0 => 0.0,
        count => *positive.select_nth_unstable_by(count / 10, f64::total_cmp).1,
    }
}

/// The moments of each column, and of all cells.
#[derive(Serialize, Deserialize)]
pub(crate) struct Profile {
    pub columns: Vec<Moments>,
    pub overall: Moments,
}

impl Profile {
    /// That of the cells after their columns' `links`.
    pub fn of(entries: &Entries, links: &[Link]) -> Self {
        let (mask, values) = (entries.mask(), entries.values());
        let (lines, places) = (mask.lines(Axis::Columns), mask.places_by_column());
        let column = |linked: &mut Vec<f64>, j: usize| {
            let places = &places[lines.cells(j)];
            linked.clear();
            linked.extend(places.iter().map(|&place| links[j].apply(values[place as usize])));
            let weight = |k: usize| entries.weights().map_or(1.0, |all| all[places[k] as usize]);
            let cells =
                linked.iter().enumerate().map(|(k, &value)| Moments::of_cell(value, weight(k)));
            let moments = Moments::pooled(cells);
            // Only a column that could take a logarithm needs its quantile.
            let count = if moments.least >= 0.0 { linked.len() } else { 0 };
            Moments { low: low(count, |k| linked[k]), ..moments }
        };
        let columns: Vec<_> =
            (0..lines.count()).into_par_iter().map_init(Vec::new, column).collect();
        let crossing = mask.lines(Axis::Rows).indices();
        let low = low(values.len(), |place| links[crossing[place] as usize].apply(values[place]));
        Self { overall: Moments { low, ..Moments::pooled(columns.iter().copied()) }, columns }
    }

    /// That of several blocks of rows, from that of each.
    pub fn of_blocks(parts: &[Self]) -> Self {
        let column = |j| Moments::of_blocks(parts.iter().map(move |part| part.columns[j]));
        let overall = Moments::of_blocks(parts.iter().map(|part| part.overall));
        Self { columns: (0..parts[0].columns.len()).map(column).collect(), overall }
    }

    /// One figure for each column.
    pub fn each(&self, figure: impl Fn(&Moments) -> f64) -> Vec<f64> {
        self.columns.iter().map(figure).collect()
    }
}
