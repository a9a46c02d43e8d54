//! Parquet files of flat columns.

mod column;
pub(super) mod read;
mod refill;
mod spelling;
pub(crate) mod write;

use std::collections::HashSet;

use bytes::Bytes;
use parquet::basic::Type;
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaData;
use serde_json::Value;

use crate::Problem;

/// The key under which pandas stores its index and its column types.
const PANDAS_KEY: &str = "pandas";
/// The key under which Arrow stores the types that Parquet lacks, such as durations.
const ARROW_KEY: &str = "ARROW:schema";

/// A file that was read, kept so that its columns can be copied as they are.
pub(crate) struct Original {
    bytes: Bytes,
    metadata: ParquetMetaData,
    /// What pandas noted about the table, or null.
    pandas: Value,
    /// The names of the columns that pandas noted as durations.
    durations: HashSet<String>,
    /// The file's column for each field of the transcript. pandas' index comes first.
    order: Vec<usize>,
    pub index_count: usize,
    pub records: u64,
}

impl Original {
    pub fn is_duration(&self, field: usize) -> bool {
        let column = self.metadata.file_metadata().schema_descr().column(self.order[field]);
        self.durations.contains(column.name())
    }

    pub fn is_text(&self, field: usize) -> bool {
        let column = self.metadata.file_metadata().schema_descr().column(self.order[field]);
        column.physical_type() == Type::BYTE_ARRAY && !column::is_decimal(&column)
    }
}

impl From<ParquetError> for Problem {
    fn from(error: ParquetError) -> Self {
        match error {
            ParquetError::External(cause) => match cause.downcast() {
                Ok(error) => Self::Io(*error),
                Err(cause) => Self::Content(format!("not a usable Parquet file ({cause})")),
            },
            other => Self::Content(format!("not a usable Parquet file ({other})")),
        }
    }
}
