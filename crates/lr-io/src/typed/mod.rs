//! Tables whose cells have types: spreadsheets and Parquet. Each is spelt out as a [`transcript`],
//! so that one set of rules, the text reader's, finds the header, the ids and the holes.

pub(crate) mod literal;
pub(crate) mod origin;
pub(crate) mod parquet;
mod sheet;
pub(crate) mod sheet_writer;
mod transcript;

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{DecimalMark, Problem, ReadOptions, Separator, format::Format, source::Source};
use origin::Origin;

/// A table as text, with the options under which to read it and where it came from.
pub(crate) fn as_text(
    source: Source,
    options: &ReadOptions,
) -> Result<(Source, ReadOptions, Origin), Problem> {
    let (transcribe, header): (fn(_, &ReadOptions) -> _, _) = match source.format {
        Format::Text(_) => return Ok((source, options.clone(), Origin::default())),
        Format::Xlsx => (sheet::transcribe, options.header),
        Format::Parquet => (parquet::read::transcribe, Some(true)),
        _ => return Err(Problem::content("expected a table: text, .xlsx or .parquet")),
    };
    let bytes = source.into_bytes()?;
    let (text, origin) = decode(|| transcribe(bytes, options))?;
    // The transcript's own numbers have points.
    let decimal = options.decimal.filter(|&mark| mark == DecimalMark::Point);
    let separator = Some(Separator::Comma);
    let options = ReadOptions { separator, decimal, header, ..options.clone() };
    Ok((text, options, origin))
}

/// Runs a decoder. They assert some of what a damaged file can break.
fn decode<T>(work: impl FnOnce() -> Result<T, Problem>) -> Result<T, Problem> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Problem::content("the file is damaged")))
}
