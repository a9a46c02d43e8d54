//! The scale on which a solver sees each column.

use serde::{Deserialize, Serialize};

use crate::link::Link;
use crate::prepare::Preparation;

/// A link for each column, then the offsets and scales that standardise it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Units {
    pub links: Vec<Link>,
    pub offsets: Vec<f64>,
    pub scales: Vec<f64>,
}

impl Units {
    /// Scales alone, which keep the rank.
    pub fn scaled(scales: Vec<f64>) -> Self {
        Self { links: vec![Link::Identity; scales.len()], offsets: vec![0.0; scales.len()], scales }
    }

    /// The number of columns that have a link.
    pub fn linked(&self) -> usize {
        self.links.iter().filter(|&&link| link != Link::Identity).count()
    }

    pub fn standardize(&self, column: usize, value: f64) -> f64 {
        (self.links[column].apply(value) - self.offsets[column]) / self.scales[column]
    }

    /// A standardised value of `column`, in the data's own units.
    pub fn restore(&self, column: usize, value: f64) -> f64 {
        self.links[column].invert(self.offsets[column] + self.scales[column] * value)
    }

    /// The offsets and scales, for a table of so many `rows`.
    pub fn preparation(&self, rows: usize) -> Preparation {
        Preparation {
            row_offsets: vec![0.0; rows],
            column_offsets: self.offsets.clone(),
            column_scales: self.scales.clone(),
            unit: 1.0,
            centers_rows: false,
        }
    }
}
