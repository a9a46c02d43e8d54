//! What a model knows about rows that it has not seen.

use lr_core::Factored;
use lr_linalg::Panel;
use lr_linalg::vector::{binary_scale, max_abs};

use crate::prepare::Preparation;

/// On the scale of the links, a row is `offsets + design·x`. Its `x` minimises
/// `Σⱼ ((estimateⱼ − valueⱼ) / scales[j])² + ridge·‖x‖²` over the row's known cells.
#[derive(Clone, Debug)]
pub(crate) struct RowModel {
    pub offsets: Vec<f64>,
    /// One row per column of the table.
    pub design: Panel,
    /// Positive, one per column.
    pub scales: Vec<f64>,
    pub ridge: f64,
    /// Whether a row first loses the mean of its known cells less `offsets`, and regains it after.
    pub center_rows: bool,
}

impl RowModel {
    /// The rule by which the rows of `balanced`, a fit of the prepared data at the penalty
    /// `lambda` in those units, follow from its columns.
    pub fn of_fit(preparation: &Preparation, balanced: &Factored, lambda: f64) -> Self {
        let scales: Vec<f64> =
            preparation.column_scales.iter().map(|scale| scale * preparation.unit).collect();
        // No entry of the design then exceeds its column's scale, so none overflows.
        let size = 2.0 * binary_scale(max_abs(balanced.v.padded()));
        let entry = |j: usize, a: usize| balanced.v.row(j)[a] / size * scales[j];
        Self {
            offsets: preparation.column_offsets.clone(),
            design: Panel::from_fn(scales.len(), balanced.width(), entry),
            scales,
            ridge: lambda / size / size,
            center_rows: preparation.centers_rows,
        }
    }
}
