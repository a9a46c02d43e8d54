//! The values of one Parquet column, spelt according to its type.

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta};
use half::f16;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use crate::typed::transcript::Transcript;

pub(super) trait Cursor: Send {
    /// Decodes the next `rows` values.
    fn load(&mut self, rows: usize) -> Result<()>;
    fn spell_next(&mut self, transcript: &mut Transcript);
}

struct Batch<T: DataType, F> {
    reader: ColumnReaderImpl<T>,
    spell: F,
    /// 0 for a null. A column that cannot hold nulls has no levels.
    levels: std::vec::IntoIter<i16>,
    values: std::vec::IntoIter<T::T>,
}

impl<T: DataType, F: Fn(T::T, &mut Transcript) + Send> Cursor for Batch<T, F> {
    fn load(&mut self, rows: usize) -> Result<()> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        if self.reader.read_records(rows, Some(&mut levels), None, &mut values)?.0 < rows {
            return Err(ParquetError::EOF("a column holds fewer rows than declared".into()));
        }
        (self.levels, self.values) = (levels.into_iter(), values.into_iter());
        Ok(())
    }

    fn spell_next(&mut self, transcript: &mut Transcript) {
        match (self.levels.next() != Some(0)).then(|| self.values.next()).flatten() {
            Some(value) => (self.spell)(value, transcript),
            // In quotes, so that a row of nulls is never taken for the table's margin.
            None => transcript.text(""),
        }
    }
}

fn cursor<T: DataType>(
    reader: ColumnReaderImpl<T>,
    spell: impl Fn(T::T, &mut Transcript) + Send + 'static,
) -> Box<dyn Cursor> {
    Box::new(Batch { reader, spell, levels: Default::default(), values: Default::default() })
}

pub(super) fn open(column: &ColumnDescPtr, pages: Box<dyn PageReader>) -> Result<Box<dyn Cursor>> {
    let meaning = Meaning::of(column);
    Ok(match get_column_reader(column.clone(), Box::new(CheckedPages(pages))) {
        ColumnReader::BoolColumnReader(reader) => cursor(reader, |value, to| to.literal(value)),
        ColumnReader::FloatColumnReader(reader) => {
            cursor(reader, |value, to| to.number(value.into()))
        }
        ColumnReader::DoubleColumnReader(reader) => cursor(reader, |value, to| to.number(value)),
        ColumnReader::Int32ColumnReader(reader) => cursor(reader, move |value, to| match meaning {
            Meaning::Unsigned => to.integer(value as u32),
            _ => meaning.spell_integer(value.into(), to),
        }),
        ColumnReader::Int64ColumnReader(reader) => {
            cursor(reader, move |value, to| meaning.spell_integer(value, to))
        }
        ColumnReader::Int96ColumnReader(reader) => cursor(reader, |value, to| {
            Meaning::Moment { per_second: MICROS, is_utc: false }
                .spell_integer(value.to_micros(), to);
        }),
        ColumnReader::ByteArrayColumnReader(reader) => {
            cursor(reader, move |value, to| meaning.spell_bytes(value.data(), to))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            cursor(reader, move |value, to| meaning.spell_bytes(value.data(), to))
        }
    })
}

pub(super) fn is_decimal(column: &ColumnDescriptor) -> bool {
    column.converted_type() == ConvertedType::DECIMAL
}

const MILLIS: i64 = 1_000;
const MICROS: i64 = 1_000_000;
const NANOS: i64 = 1_000_000_000;

/// What a column's integers or bytes stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Plain,
    Unsigned,
    Half,
    Decimal { scale: i32 },
    Date,
    Time { per_second: i64 },
    Moment { per_second: i64, is_utc: bool },
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Self {
        let per_second = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => MILLIS,
            TimeUnit::MICROS => MICROS,
            TimeUnit::NANOS => NANOS,
        };
        // Older writers give only the converted type.
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Float16), _) => Self::Half,
            (Some(LogicalType::Time(time)), _) => Self::Time { per_second: per_second(&time.unit) },
            (Some(LogicalType::Timestamp(time)), _) => Self::Moment {
                per_second: per_second(&time.unit),
                is_utc: time.is_adjusted_to_u_t_c,
            },
            (_, ConvertedType::TIME_MILLIS) => Self::Time { per_second: MILLIS },
            (_, ConvertedType::TIME_MICROS) => Self::Time { per_second: MICROS },
            (_, ConvertedType::TIMESTAMP_MILLIS) => {
                Self::Moment { per_second: MILLIS, is_utc: true }
            }
            (_, ConvertedType::TIMESTAMP_MICROS) => {
                Self::Moment { per_second: MICROS, is_utc: true }
            }
            (_, ConvertedType::DATE) => Self::Date,
            (_, ConvertedType::DECIMAL) => Self::Decimal { scale: column.type_scale() },
            (_, ConvertedType::UINT_32 | ConvertedType::UINT_64) => Self::Unsigned,
            _ => Self::Plain,
        }
    }

    fn spell_integer(self, value: i64, to: &mut Transcript) {
        let span = |per_second: i64| {
            let nanos = value.rem_euclid(per_second) * (NANOS / per_second);
            TimeDelta::new(value.div_euclid(per_second), nanos as u32)
        };
        let time = match self {
            Self::Plain | Self::Half => return to.integer(value),
            Self::Unsigned => return to.integer(value as u64),
            Self::Decimal { scale } => return spell_decimal(value.into(), scale, to),
            Self::Date => NaiveDate::from_epoch_days(value as i32).map(|date| date.to_string()),
            Self::Time { per_second } => {
                span(per_second).map(|span| (NaiveTime::MIN + span).to_string())
            }
            Self::Moment { per_second, is_utc } => span(per_second)
                .and_then(|span| DateTime::UNIX_EPOCH.naive_utc().checked_add_signed(span))
                .map(|moment| format!("{moment}{}", if is_utc { "Z" } else { "" })),
        };
        to.literal(time.unwrap_or_else(|| format!("time {value}")));
    }

    fn spell_bytes(self, bytes: &[u8], to: &mut Transcript) {
        match (self, bytes, str::from_utf8(bytes)) {
            (Self::Half, &[low, high], _) => to.number(f16::from_le_bytes([low, high]).into()),
            // Big-endian two's complement.
            (Self::Decimal { scale }, [first, rest @ ..], _) if bytes.len() <= 16 => {
                let append = |high: i128, &low: &u8| high << 8 | i128::from(low);
                spell_decimal(rest.iter().fold((*first as i8).into(), append), scale, to);
            }
            (Self::Plain, _, Ok(text)) => to.text(text),
            _ => {
                to.text(&bytes.iter().fold("0x".into(), |hex: String, b| hex + &format!("{b:02x}")))
            }
        }
    }
}

/// Spells `value` × 10^−`scale` exactly.
fn spell_decimal(value: i128, scale: i32, to: &mut Transcript) {
    match u32::try_from(scale).ok().and_then(|scale| 10_u128.checked_pow(scale)) {
        Some(1) => to.literal(value),
        Some(unit) => {
            let (sign, size) = (if value < 0 { "-" } else { "" }, value.unsigned_abs());
            let width = scale as usize;
            to.literal(format_args!("{sign}{}.{:0width$}", size / unit, size % unit));
        }
        None => to.literal(format_args!("{value}e{}", -i64::from(scale))),
    }
}

/// The decoder allocates a dictionary as declared, so that is held against the page's size first.
struct CheckedPages(Box<dyn PageReader>);

impl PageReader for CheckedPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        match self.0.get_next_page()? {
            Some(Page::DictionaryPage { buf, num_values, .. })
                if num_values as usize > buf.len() + 1 =>
            {
                Err(ParquetError::EOF("a dictionary holds fewer values than declared".into()))
            }
            page => Ok(page),
        }
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }
}

impl Iterator for CheckedPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
