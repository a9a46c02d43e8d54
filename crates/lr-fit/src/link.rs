//! The scale on which a column is low-rank.

use lr_nonconvex::BinaryLink;

/// Maps a column's values to the scale of the factors.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Link {
    Identity,
    /// `ln(value + shift)`
    Log {
        shift: f64,
    },
    /// The values are labels, and an estimate is the probability of 1. It holds for all columns or none.
    Binary(BinaryLink),
}

impl Link {
    /// NaN or infinite for a value that the link cannot take. A label stays as it is.
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Self::Identity | Self::Binary(_) => value,
            Self::Log { shift } => (value + shift).ln(),
        }
    }

    pub fn invert(self, linked: f64) -> f64 {
        match self {
            Self::Identity => linked,
            Self::Log { shift } => (linked.exp() - shift).min(f64::MAX),
            Self::Binary(link) => link.probability(linked),
        }
    }
}
