//! A Parquet file written back. Columns that do not change are copied, and so keep their types.

use faer::MatRef;
use parquet::basic::Type;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use serde_json::Value;

use super::write::{Stored, start, write_numbers};
use super::{ARROW_KEY, Original, PANDAS_KEY};
use crate::Output;

impl Original {
    /// Column `j` of `known` and of `filled` is the transcript's field `fitted[j]`.
    pub fn write_filled(
        &self,
        output: &mut Output,
        fitted: &[usize],
        known: MatRef<'_, f64>,
        filled: MatRef<'_, f64>,
    ) -> Result<()> {
        let mut fields = self.metadata.file_metadata().schema().get_fields().to_vec();
        let mut replacements = vec![None; fields.len()];
        let mut keeps_types = true;
        for (j, &field) in fitted.iter().enumerate() {
            if known.col(j).iter().zip(filled.col(j).iter()).any(|(a, b)| a != b && !b.is_nan()) {
                let at = self.order[field];
                keeps_types &=
                    fields[at].is_optional() && fields[at].get_physical_type() == Type::DOUBLE;
                fields[at] = Stored::Double.field(fields[at].name())?;
                replacements[at] = Some(filled.col(j));
            }
        }
        let replaced = fields.iter().zip(&replacements).filter(|(_, new)| new.is_some());
        let pandas = self.pandas_notes(&replaced.map(|(field, _)| field.name()).collect());
        // Readers trust Arrow's schema over the file's own, so it is kept only while it is true.
        let old_notes = self.metadata.file_metadata().key_value_metadata().into_iter().flatten();
        let arrow = old_notes.filter(|note| keeps_types && note.key == ARROW_KEY).cloned();
        let notes = Some(pandas.into_iter().chain(arrow).collect::<Vec<_>>())
            .filter(|notes| !notes.is_empty());
        let (mut file, mut first) = (start(output, fields, notes)?, 0);
        for old in self.metadata.row_groups().iter().filter(|group| group.num_rows() > 0) {
            let (mut group, rows) = (file.next_row_group()?, old.num_rows() as usize);
            for (chunk, replacement) in old.columns().iter().zip(&replacements) {
                if let Some(column) = replacement {
                    write_numbers(&mut group, column.subrows(first, rows).iter().copied())?;
                    continue;
                }
                let copy = ColumnCloseResult {
                    bytes_written: chunk.compressed_size() as u64,
                    rows_written: rows as u64,
                    metadata: chunk.clone(),
                    bloom_filter: None,
                    column_index: None,
                    offset_index: None,
                };
                group.append_column(&self.bytes, copy)?;
            }
            group.close()?;
            first += rows;
        }
        file.close().map(drop)
    }

    /// pandas' notes, in which the `replaced` columns are floats whatever they were.
    fn pandas_notes(&self, replaced: &std::collections::HashSet<&str>) -> Option<KeyValue> {
        let mut notes = self.pandas.clone();
        for column in notes.get_mut("columns")?.as_array_mut()? {
            if column["field_name"].as_str().is_some_and(|name| replaced.contains(name)) {
                column["pandas_type"] = "float64".into();
                column["numpy_type"] = "float64".into();
                column["metadata"] = Value::Null;
            }
        }
        Some(KeyValue::new(PANDAS_KEY.into(), notes.to_string()))
    }
}
