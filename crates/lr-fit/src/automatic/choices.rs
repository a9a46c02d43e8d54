//! The scales on which the data might be low-rank.

use crate::Error;
use crate::link::Link;
use crate::prepare::or_else;
use crate::profile::{Moments, Profile};
use crate::store::Data;
use crate::summary::counted;
use crate::units::Units;

/// Columns whose centres or spreads differ by more than this factor cannot share a unit.
const ALIKE: f64 = 2.0;
/// In a wide table, one column in this many may be somewhat odd without having its own unit.
const COLUMNS_PER_ODD_ONE: usize = 20;
/// A column with fewer cells says too little about its own spread.
const TELLING: usize = 8;
/// A column whose skewness exceeds this may be better on a log scale.
const SKEWED: f64 = 0.5;

/// Units that are worth a trial.
pub(super) struct Choice {
    pub units: Units,
    /// Whether each column has its own offset and scale.
    pub per_column: bool,
}

pub(super) fn median(mut values: Vec<f64>) -> Option<f64> {
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

impl Choice {
    /// The data as it is and, if `logarithms` may suit it, with those.
    pub fn all(data: &Data, per_column: bool, logarithms: bool) -> Result<Vec<Self>, Error> {
        let ((rows, cols), profile) = (data.pattern.shape(), &data.profile);
        let mixed = per_column || has_mixed_units(profile, rows);
        let mut choices = vec![Self::standardize(profile, vec![Link::Identity; cols], mixed)];
        let links = log_links(profile, mixed);
        if logarithms && links.iter().any(|&link| link != Link::Identity) {
            let linked = data.store.profile(&links)?;
            let mixed =
                per_column || links.contains(&Link::Identity) || has_mixed_units(&linked, rows);
            choices.push(Self::standardize(&linked, links, mixed));
        }
        Ok(choices)
    }

    fn standardize(linked: &Profile, links: Vec<Link>, per_column: bool) -> Self {
        let Moments { mean: centre, spread, .. } = linked.overall;
        let (mut offsets, mut scales) = (vec![centre; links.len()], vec![spread; links.len()]);
        if per_column {
            let positive = |figures: Vec<f64>| figures.into_iter().filter(|&x| x > 0.0).collect();
            let typical = median(positive(linked.each(|column| column.spread))).unwrap_or(spread);
            let relative =
                median(positive(linked.each(|column| column.spread / column.mean.abs())));
            // One cell shows no spread, so it is taken to vary as much as the other columns do.
            let guess = |mean: f64| typical.min(relative.unwrap_or(1.0).min(1.0) * mean.abs());
            scales = linked.each(|own| if own.cells > 1 { own.spread } else { guess(own.mean) });
            offsets = or_else(linked.each(|column| column.mean), centre);
        }
        // A constant keeps a spread at rounding level, and so its value.
        for (scale, offset) in scales.iter_mut().zip(&offsets) {
            *scale = scale.max(1e-12 * offset.abs()).max(f64::MIN_POSITIVE);
        }
        Self { units: Units { links, offsets, scales }, per_column }
    }

    pub fn describe(&self) -> String {
        let scales =
            if self.per_column { "a scale for each column" } else { "one scale for all columns" };
        match self.units.linked() {
            0 => scales.into(),
            logs => format!("{scales}, and logarithms of {}", counted(logs, "column")),
        }
    }
}

/// Whether columns differ in centre or spread by more than items on one rating scale do.
fn has_mixed_units(profile: &Profile, rows: usize) -> bool {
    let telling = TELLING.min(rows / 2).max(2);
    let columns: Vec<&Moments> =
        profile.columns.iter().filter(|own| own.cells >= telling).collect();
    let (Some(centre), Some(spread)) = (
        median(columns.iter().map(|column| column.mean).collect()),
        median(columns.iter().map(|column| column.spread).collect()),
    ) else {
        return false;
    };
    let is_odd = |column: &Moments, factor: f64| {
        // Few cells can look odd by chance, and most of all they can look too alike.
        let margin = factor * (1.0 + 8.0 / column.cells as f64);
        let too_even = column.cells >= rows / 2 && column.spread * margin < spread;
        too_even
            || column.spread > margin * spread
            || (column.mean - centre).abs() > 2.0 * margin * spread
    };
    let odd = |factor: f64| columns.iter().filter(|column| is_odd(column, factor)).count();
    odd(ALIKE) > columns.len() / COLUMNS_PER_ODD_ONE || odd(ALIKE * ALIKE) > 0
}

/// Logarithms for columns that are never negative and lean to the right; for all columns or none
/// if they share a unit.
fn log_links(Profile { columns, overall }: &Profile, mixed: bool) -> Vec<Link> {
    let if_skewed = |cells: &Moments| match cells.cells >= TELLING && cells.skewness > SKEWED {
        true => log_link(cells),
        false => Link::Identity,
    };
    if !mixed {
        return vec![if_skewed(overall); columns.len()];
    }
    let links: Vec<Link> = columns.iter().map(if_skewed).collect();
    let logs = links.iter().filter(|&&link| link != Link::Identity).count();
    // Products and ratios among columns are linear only if all of those columns are logarithms.
    match 2 * logs > columns.iter().filter(|column| column.cells > 0).count() {
        true => columns.iter().map(log_link).collect(),
        false => links,
    }
}

/// A logarithm with a shift, so that zeros and near-zeros do not become outliers. No link if a value
/// is negative, or the positive ones are all alike.
fn log_link(cells: &Moments) -> Link {
    if !(cells.least >= 0.0 && cells.least_positive < cells.most) {
        return Link::Identity;
    }
    let low = cells.low.max(cells.least_positive);
    Link::Log { shift: low * if cells.least == 0.0 { 1.0 } else { 0.1 } }
}
