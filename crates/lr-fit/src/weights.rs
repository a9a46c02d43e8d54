//! Per-cell weights, taken from a second table.

use lr_core::Entries;
use lr_linalg::vector::max_abs;

use crate::subset::subset;
use crate::{Error, Table, matching};

/// The largest weight must be within this factor of 1, since the solvers square it.
const SAFE_WEIGHT: f64 = 1e30;

impl Table<'_> {
    /// The known cells, each with the weight that `weights` holds for it. A weight of 0 drops its
    /// cell; a negative or absent one is refused.
    ///
    /// Rows and columns are matched by id where both tables have ids, and otherwise by position.
    pub fn weighted(&self, weights: &Table) -> Result<Entries, Error> {
        let refuse = |cause| Error::Mismatch(format!("the weights do not suit the data: {cause}"));
        let rows = matching::positions(&self.rows, &weights.rows, "row").map_err(refuse)?;
        let columns =
            matching::positions(&self.columns, &weights.columns, "column").map_err(refuse)?;
        let find = |i: usize, j: usize| {
            let (known, values) = weights.entries.row(rows[i]?);
            Some(values[known.binary_search(&(columns[j]? as u32)).ok()?])
        };
        let weight = |(i, j, _)| match find(i, j) {
            Some(weight) if weight >= 0.0 => Ok(weight),
            Some(weight) => {
                Err(refuse(format!("{} has the negative weight {weight}", self.place(i, j))))
            }
            None => Err(refuse(format!("{} is known but has no weight", self.place(i, j)))),
        };
        let mut found: Vec<f64> = self.entries.iter().map(weight).collect::<Result<_, _>>()?;
        let largest = max_abs(&found);
        if !(1.0 / SAFE_WEIGHT..=SAFE_WEIGHT).contains(&largest) {
            return Err(refuse(format!(
                "the largest is {largest:?}, and must be between 1e-30 and 1e30"
            )));
        }
        let kept = subset(self.entries, |cell| found[cell] > 0.0)?;
        found.retain(|&weight| weight > 0.0);
        Ok(kept.with_weights(found)?)
    }
}
