//! The scales on which the data might be low-rank.

use lr_core::{Axis, Entries, Factored};
use lr_linalg::{Panel, vector};

use crate::link::Link;
use crate::pattern::Pattern;
use crate::prepare::{Preparation, column_rms, line_means, mean, or_else};
use crate::summary::counted;

/// Columns whose centres or spreads differ by more than this factor cannot share a unit.
const ALIKE: f64 = 2.0;
/// In a wide table, one column in this many may be somewhat odd without having its own unit.
const COLUMNS_PER_ODD_ONE: usize = 20;
/// A column with fewer cells says too little about its own spread.
const TELLING: usize = 8;
/// A column whose skewness exceeds this may be better on a log scale.
const SKEWED: f64 = 0.5;

/// A link for each column, then the offsets and scales that standardise it.
pub(super) struct Units {
    pub links: Vec<Link>,
    pub preparation: Preparation,
    pub per_column: bool,
}

/// The mean and the standard deviation of each column.
pub(super) fn moments(entries: &Entries) -> (Vec<f64>, Vec<f64>) {
    let means = line_means(entries, Axis::Columns, |_, _, cell| cell);
    let spreads = column_rms(entries, |_, j, cell| cell - means[j]);
    (means, spreads)
}

pub(crate) fn median(mut values: Vec<f64>) -> Option<f64> {
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

impl Units {
    /// The choices that are worth a trial, each with the data in it.
    pub fn candidates(data: &Entries, pattern: &Pattern, per_column: bool) -> Vec<(Self, Entries)> {
        let counts = pattern.counts(Axis::Columns);
        let mixed = per_column || has_mixed_units(data, counts);
        let mut choices =
            vec![Self::standardize(data, counts, vec![Link::Identity; counts.len()], mixed)];
        let links = log_links(data, counts, mixed);
        if links.iter().any(|&link| link != Link::Identity) {
            let linked = data.map(|_, j, cell| links[j].apply(cell));
            let mixed =
                per_column || links.contains(&Link::Identity) || has_mixed_units(&linked, counts);
            choices.push(Self::standardize(&linked, counts, links, mixed));
        }
        choices
    }

    fn standardize(
        linked: &Entries,
        counts: &[usize],
        links: Vec<Link>,
        per_column: bool,
    ) -> (Self, Entries) {
        let centre = mean(linked.values());
        let spread =
            vector::rms(&linked.values().iter().map(|value| value - centre).collect::<Vec<_>>());
        let (mut offsets, mut scales) = (vec![centre; counts.len()], vec![spread; counts.len()]);
        if per_column {
            let (means, spreads) = moments(linked);
            let typical = median(spreads.iter().copied().filter(|&spread| spread > 0.0).collect());
            let relative = median(
                spreads.iter().zip(&means).map(|(s, m)| s / m.abs()).filter(|r| *r > 0.0).collect(),
            );
            // One cell shows no spread, so it is taken to vary as much as the other columns do.
            let guess = |mean: f64| {
                typical.unwrap_or(spread).min(relative.unwrap_or(1.0).min(1.0) * mean.abs())
            };
            scales = (0..counts.len())
                .map(|j| if counts[j] > 1 { spreads[j] } else { guess(means[j]) })
                .collect();
            offsets = or_else(means, centre);
        }
        // A constant keeps a spread at rounding level, and so its value.
        let floor = |offset: &f64| (1e-12 * offset.abs()).max(f64::MIN_POSITIVE);
        let column_scales =
            scales.iter().zip(&offsets).map(|(scale, offset)| scale.max(floor(offset))).collect();
        let row_offsets = vec![0.0; linked.shape().0];
        let preparation = Preparation {
            row_offsets,
            column_offsets: offsets,
            column_scales,
            unit: 1.0,
            centers_rows: false,
        };
        // A chain magnifies the last bits, which depend on the unit. Single precision drops them.
        let entries = preparation.apply(linked).map(|_, _, cell| f64::from(cell as f32));
        (Self { links, preparation, per_column }, entries)
    }

    pub fn has_links(&self) -> bool {
        self.links.iter().any(|&link| link != Link::Identity)
    }

    /// A standardised value of `column`, in the data's own units.
    pub fn restore(&self, column: usize, value: f64) -> f64 {
        let Preparation { column_offsets, column_scales, .. } = &self.preparation;
        self.links[column].invert(column_offsets[column] + column_scales[column] * value)
    }

    pub fn describe(&self) -> String {
        let scales =
            if self.per_column { "a scale for each column" } else { "one scale for all columns" };
        match self.links.iter().filter(|&&link| link != Link::Identity).count() {
            0 => scales.into(),
            logs => format!("{scales}, and logarithms of {}", counted(logs, "column")),
        }
    }
}

/// Whether columns differ in centre or spread by more than items on one rating scale do.
fn has_mixed_units(entries: &Entries, counts: &[usize]) -> bool {
    let (means, spreads) = moments(entries);
    let telling = TELLING.min(entries.shape().0 / 2).max(2);
    let columns: Vec<usize> = (0..counts.len()).filter(|&j| counts[j] >= telling).collect();
    let (Some(centre), Some(spread)) = (
        median(columns.iter().map(|&j| means[j]).collect()),
        median(columns.iter().map(|&j| spreads[j]).collect()),
    ) else {
        return false;
    };
    let is_odd = |j: usize, factor: f64| {
        // Few cells can look odd by chance, and most of all they can look too alike.
        let margin = factor * (1.0 + 8.0 / counts[j] as f64);
        let too_even = counts[j] >= entries.shape().0 / 2 && spreads[j] * margin < spread;
        too_even
            || spreads[j] > margin * spread
            || (means[j] - centre).abs() > 2.0 * margin * spread
    };
    let odd = |factor: f64| columns.iter().filter(|&&j| is_odd(j, factor)).count();
    odd(ALIKE) > columns.len() / COLUMNS_PER_ODD_ONE || odd(ALIKE * ALIKE) > 0
}

/// Logarithms for columns that are never negative and lean to the right; for all columns or none
/// if they share a unit.
fn log_links(entries: &Entries, counts: &[usize], mixed: bool) -> Vec<Link> {
    let (lines, values) =
        (entries.mask().lines(Axis::Columns), entries.values_along(Axis::Columns));
    if !mixed {
        return vec![log_link(values); counts.len()];
    }
    let mut links: Vec<Link> =
        (0..counts.len()).map(|j| log_link(&values[lines.cells(j)])).collect();
    // Products and ratios among columns are linear only if all of those columns are logarithms.
    if 2 * links.iter().filter(|&&link| link != Link::Identity).count()
        > counts.iter().filter(|&&count| count > 0).count()
    {
        links = (0..counts.len())
            .map(|j| {
                shift(&values[lines.cells(j)]).map_or(Link::Identity, |shift| Link::Log { shift })
            })
            .collect();
    }
    links
}

fn log_link(values: &[f64]) -> Link {
    let centre = mean(values);
    let deviations: Vec<f64> = values.iter().map(|value| value - centre).collect();
    let spread = vector::rms(&deviations);
    let skewness = deviations.iter().map(|deviation| (deviation / spread).powi(3)).sum::<f64>()
        / values.len() as f64;
    let is_skewed = values.len() >= TELLING && skewness > SKEWED;
    is_skewed.then(|| shift(values)).flatten().map_or(Link::Identity, |shift| Link::Log { shift })
}

/// What to add before a logarithm, so that zeros and near-zeros do not become outliers. `None` if
/// a value is negative, or there are only two distinct ones.
fn shift(values: &[f64]) -> Option<f64> {
    let mut positive: Vec<f64> = values.iter().copied().filter(|&value| value > 0.0).collect();
    if values.iter().any(|&value| value < 0.0) || positive.iter().all(|&value| value == positive[0])
    {
        return None;
    }
    let (has_zero, tenth) = (positive.len() < values.len(), positive.len() / 10);
    let low = *positive.select_nth_unstable_by(tenth, f64::total_cmp).1;
    Some(low * if has_zero { 1.0 } else { 0.1 })
}

/// `x` less the row and column means of all its cells.
pub(super) fn without_offsets(x: &Factored) -> Factored {
    let centred = |factor: &Panel| {
        let means: Vec<f64> =
            factor.as_ref().col_iter().map(|column| column.sum() / factor.nrows() as f64).collect();
        Panel::from_fn(factor.nrows(), factor.ncols(), |i, a| factor.row(i)[a] - means[a])
    };
    Factored { u: centred(&x.u), v: centred(&x.v) }
}
