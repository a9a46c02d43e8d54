//! A list of the cells that a model fills.

use lr_core::Entries;
use lr_io::{Output, TableWriter, Value};

use crate::{End, Error, Intervals, Model};

impl Model {
    /// Writes a line for each cell that `known` lacks: `row`, `column` and `prediction`, then
    /// `lower` and `upper` if there are `intervals`, and `fallback`.
    ///
    /// # Panics
    /// If `known` is not of the model's shape.
    pub fn write_holes(
        &self,
        output: &mut Output,
        known: &Entries,
        intervals: Option<Intervals<'_>>,
    ) -> Result<(), Error> {
        assert_eq!(known.shape(), self.factors.shape());
        let mut header = vec!["row", "column", "prediction"];
        header.extend(intervals.iter().flat_map(|_| End::BOTH.map(End::name)));
        header.push("fallback");
        let mut table = TableWriter::new(output, &header)?;
        let columns: Vec<_> = self.columns.iter().collect();
        let mut estimates = vec![0.0; columns.len()];
        for (i, row) in self.rows.iter().enumerate() {
            self.predict_row(i, &mut estimates);
            let mut filled = known.row(i).0.iter().peekable();
            for (j, &estimate) in estimates.iter().enumerate() {
                if filled.next_if_eq(&&(j as u32)).is_some() {
                    continue;
                }
                let ends = intervals.map(|intervals| intervals.around(estimate, Some(i), Some(j)));
                let numbers = [estimate].into_iter().chain(ends.into_iter().flatten());
                let numbers = numbers.chain([f64::from(self.is_fallback(i, j))]);
                let ids = [Value::Text(&row), Value::Text(&columns[j])];
                table.row(ids.into_iter().chain(numbers.map(Value::Number)))?;
            }
        }
        Ok(table.finish()?)
    }
}
