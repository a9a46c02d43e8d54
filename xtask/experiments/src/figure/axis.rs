//! From values to coordinates, and from coordinates to labels.

use std::ops::Range;

/// More labels than this crowd an axis.
const MOST_LABELS: usize = 9;

/// The spacing of an axis.
#[derive(Clone)]
pub enum Scale {
    /// Even.
    Linear,
    /// Logarithmic, around the data.
    Log,
    /// Logarithmic, between these powers of ten. Values beyond them are drawn at the edge.
    Decades(i32, i32),
    /// One step for each of these rising values.
    Levels(Vec<f64>),
}

impl Scale {
    pub(super) fn levels(mut values: Vec<f64>) -> Self {
        values.sort_by(f64::total_cmp);
        values.dedup();
        Self::Levels(values)
    }

    pub(super) fn place(&self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Log => value.log10(),
            Self::Decades(low, high) => value.log10().clamp(f64::from(*low), f64::from(*high)),
            Self::Levels(levels) => levels.partition_point(|&level| level < value) as f64,
        }
    }

    /// The range that shows these places, and how many labels it takes.
    pub(super) fn extent(&self, places: &[f64]) -> (Range<f64>, usize) {
        let low = places.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let high = places.iter().copied().fold(low, f64::max);
        let (range, margin) = match self {
            Self::Linear => (low..high, if high > low { 0.03 * (high - low) } else { 1.0 }),
            Self::Log => (low.floor()..high.max(low.floor() + 1.0), 0.1),
            Self::Decades(low, high) => (f64::from(*low)..f64::from(*high), 0.1),
            Self::Levels(levels) => (0.0..levels.len().max(1) as f64 - 1.0, 0.5),
        };
        let labels = match self {
            Self::Linear => MOST_LABELS - 2,
            Self::Levels(levels) => MOST_LABELS.min(levels.len()),
            _ => MOST_LABELS.min((range.end - range.start) as usize + 2),
        };
        (range.start - margin..range.end + margin, labels)
    }

    pub(super) fn label(&self, place: f64) -> String {
        let value = match self {
            Self::Linear => Some((place * 1e12).round() / 1e12),
            _ if (place - place.round()).abs() > 1e-9 => None,
            Self::Levels(levels) => levels.get(place.round() as usize).copied(),
            _ => Some(10f64.powf(place)),
        };
        value.map(short).unwrap_or_default()
    }
}

/// A number to three digits.
pub(crate) fn short(value: f64) -> String {
    let digits = format!("{value:.2e}");
    match digits.parse().unwrap_or(value) {
        0.0 => "0".into(),
        rounded if (0.01..=1e5).contains(&f64::abs(rounded)) => rounded.to_string(),
        rounded => format!("{rounded:e}"),
    }
}
