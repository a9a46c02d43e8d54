//! A Parquet file's columns, turned into rows.

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use serde_json::Value;

use super::spelling::Spelling;
use super::{Original, PANDAS_KEY};
use crate::typed::origin::{Kind, Origin};
use crate::typed::transcript::Transcript;
use crate::{Problem, ReadOptions, error::excerpt, limits, source::Source};

pub(crate) fn transcribe(bytes: Vec<u8>, _: &ReadOptions) -> Result<(Source, Origin), Problem> {
    let bytes = Bytes::from(bytes);
    let reader = SerializedFileReader::new(bytes.clone())?;
    let metadata = reader.metadata();
    let schema = metadata.file_metadata().schema_descr();
    let columns = schema.columns();
    let is_nested =
        |&at: &usize| columns[at].max_rep_level() > 0 || columns[at].path().parts().len() > 1;
    if let Some(at) = (0..columns.len()).find(is_nested) {
        return Err(Problem::Content(format!(
            "column \"{}\" holds lists or records; save the table with plain columns only",
            excerpt(schema.get_column_root(at).name())
        )));
    }
    let group_rows = metadata.row_groups().iter().map(|group| group.num_rows() as u64);
    let nrows = group_rows.fold(0, u64::saturating_add);
    if nrows == 0 || columns.is_empty() {
        return Err(Problem::Empty);
    }
    limits::check_dense(nrows, columns.len() as u64)?;

    let notes = metadata.file_metadata().key_value_metadata().into_iter().flatten();
    let pandas = notes.filter(|note| note.key == PANDAS_KEY).find_map(|note| note.value.as_ref());
    let pandas: Value = pandas.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    let index = pandas["index_columns"].as_array().map_or(&[][..], Vec::as_slice);
    let is_unnamed = |at: usize| columns[at].name().starts_with("__index_level_");
    let is_index =
        |&at: &usize| is_unnamed(at) || index.iter().any(|name| name == columns[at].name());
    let (mut order, others): (Vec<_>, Vec<_>) = (0..columns.len()).partition(is_index);
    let index_count = order.len();
    order.extend(others);

    let mut transcript = Transcript::default();
    for &at in &order {
        transcript.text(if is_unnamed(at) { "" } else { columns[at].name() });
    }
    transcript.end_row()?;
    metadata.row_groups().iter().flat_map(|group| group.columns()).try_for_each(check_chunk)?;
    let noted = pandas["columns"].as_array().into_iter().flatten();
    let durations = noted.filter_map(duration_name).collect();
    let metadata = metadata.clone();
    let original = Original {
        bytes,
        metadata,
        pandas,
        durations,
        order: order.clone(),
        index_count,
        records: nrows,
    };
    let origin = transcript.origin(Kind::Parquet(original));
    Ok((Source::of_text(Box::new(Spelling::new(reader, order, transcript)), None), origin))
}

/// The name in pandas' note on a column, if that holds durations.
fn duration_name(note: &Value) -> Option<String> {
    let (name, kind) = (note["field_name"].as_str()?, note["numpy_type"].as_str()?);
    (kind.starts_with("timedelta64") || kind.starts_with("duration[")).then(|| name.into())
}

fn check_chunk(chunk: &ColumnChunkMetaData) -> Result<(), Problem> {
    let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
    if start < 0 || chunk.compressed_size() < 0 {
        return Err(Problem::content("the file is damaged: a column lies outside it"));
    }
    match chunk.compression() {
        Compression::UNCOMPRESSED
        | Compression::SNAPPY
        | Compression::GZIP(_)
        | Compression::ZSTD(_) => Ok(()),
        _ => Err(Problem::content(
            "its compression is not supported; save it with snappy, zstd or gzip",
        )),
    }
}
