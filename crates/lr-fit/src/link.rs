//! The scale on which a column is low-rank.

/// Maps a column's values to the scale of the factors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Link {
    Identity,
    /// `ln(value + shift)`
    Log {
        shift: f64,
    },
}

impl Link {
    /// NaN or infinite for a value that the link cannot take.
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Self::Identity => value,
            Self::Log { shift } => (value + shift).ln(),
        }
    }

    pub fn invert(self, linked: f64) -> f64 {
        match self {
            Self::Identity => linked,
            Self::Log { shift } => (linked.exp() - shift).min(f64::MAX),
        }
    }
}
