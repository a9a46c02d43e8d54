//! A new Parquet file. A column's type is the narrowest that holds all of it.

use std::collections::HashSet;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, TimeUnit, Type as Physical};
use parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::{Type, TypePtr};

use crate::typed::literal::Literal;
use crate::{Output, write::table::Field};

/// The rows in a row group, as other writers have it.
const GROUP_ROWS: usize = 1 << 20;

/// The whole table is held, since the types must be known before the first row is written.
pub(crate) struct ParquetWriter {
    names: Vec<String>,
    columns: Vec<Column>,
    rows: usize,
}

/// NaN and empty text are nulls. Each list ends at its last value.
#[derive(Clone, Default)]
struct Column {
    numbers: Vec<f64>,
    texts: Vec<Box<str>>,
    has_quoted: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stored {
    Bool,
    Integer,
    Double,
    Date,
    Moment,
    Text,
}

impl ParquetWriter {
    /// Names that are empty or taken are replaced, since readers need distinct ones.
    pub fn new<'a>(header: impl Iterator<Item = &'a str>) -> Self {
        let mut taken = HashSet::new();
        let distinct = |(position, name): (usize, &str)| {
            let mut name = match name {
                "" if position == 0 => "index".to_owned(),
                "" => format!("column_{}", position + 1),
                name => name.into(),
            };
            while !taken.insert(name.clone()) {
                name += &format!("_{}", position + 1);
            }
            name
        };
        let names: Vec<_> = header.enumerate().map(distinct).collect();
        Self { columns: vec![Column::default(); names.len()], names, rows: 0 }
    }

    pub fn row<'a>(&mut self, fields: impl Iterator<Item = Field<'a>>) {
        for (column, field) in self.columns.iter_mut().zip(fields) {
            match field {
                Field::Number(value) | Field::Filled(value) => {
                    column.numbers.resize(self.rows, f64::NAN);
                    column.numbers.push(value);
                }
                Field::Text("") | Field::Unquoted("") => {}
                Field::Text(text) | Field::Unquoted(text) => {
                    column.texts.resize(self.rows, "".into());
                    column.texts.push(text.into());
                    column.has_quoted |= matches!(field, Field::Text(_));
                }
            }
        }
        self.rows += 1;
    }

    pub fn finish(mut self, output: &mut Output) -> Result<()> {
        let types: Vec<_> =
            self.columns.iter_mut().map(|column| column.settle(self.rows)).collect();
        let fields = self.names.iter().zip(&types).map(|(name, stored)| stored.field(name));
        let mut file = start(output, fields.collect::<Result<_>>()?, None)?;
        for first in (0..self.rows).step_by(GROUP_ROWS) {
            let mut group = file.next_row_group()?;
            for (column, &stored) in self.columns.iter().zip(&types) {
                column.write(stored, first..self.rows.min(first + GROUP_ROWS), &mut group)?;
            }
            group.close()?;
        }
        file.close().map(drop)
    }
}

impl Column {
    /// Adds the nulls at the end, and finds the type.
    fn settle(&mut self, rows: usize) -> Stored {
        let of = |text: &str| match Literal::of(text) {
            Some(Literal::Bool(_)) => Stored::Bool,
            Some(Literal::Integer(_)) => Stored::Integer,
            Some(Literal::Number(_)) => Stored::Double,
            Some(Literal::Date(_)) => Stored::Date,
            Some(Literal::Moment(_)) => Stored::Moment,
            Some(Literal::Time(_)) | None => Stored::Text,
        };
        let widen = |a, b| match (a, b) {
            _ if a == b => a,
            (Stored::Integer | Stored::Double, Stored::Integer | Stored::Double) => Stored::Double,
            (Stored::Date | Stored::Moment, Stored::Date | Stored::Moment) => Stored::Moment,
            _ => Stored::Text,
        };
        if self.texts.is_empty() {
            self.numbers.resize(rows, f64::NAN);
            return Stored::Double;
        }
        self.texts.resize(rows, "".into());
        for (text, number) in self.texts.iter_mut().zip(&self.numbers) {
            if !number.is_nan() {
                *text = number.to_string().into();
            }
        }
        if self.has_quoted {
            return Stored::Text;
        }
        let types = self.texts.iter().filter(|text| !text.is_empty()).map(|text| of(text));
        let stored = types.reduce(widen).unwrap_or(Stored::Text);
        if stored == Stored::Double {
            self.numbers = self.texts.iter().map(|text| text.parse().unwrap_or(f64::NAN)).collect();
        }
        stored
    }

    fn write(
        &self,
        stored: Stored,
        rows: Range<usize>,
        group: &mut Group<'_, impl Write + Send>,
    ) -> Result<()> {
        let texts = rows.clone().map(|row| &*self.texts[row]);
        let integers = texts.clone().map(|text| match Literal::of(text)? {
            Literal::Integer(value) => Some(value),
            Literal::Bool(value) => Some(value.into()),
            Literal::Date(date) if stored == Stored::Date => {
                Some(date.date().to_epoch_days().into())
            }
            Literal::Date(time) | Literal::Moment(time) => Some(time.and_utc().timestamp_micros()),
            Literal::Number(_) | Literal::Time(_) => None,
        });
        match stored {
            Stored::Double => write_numbers(group, self.numbers[rows].iter().copied()),
            Stored::Integer | Stored::Moment => write_values::<Int64Type>(group, integers),
            Stored::Date => {
                write_values::<Int32Type>(group, integers.map(|days| Some(days? as i32)))
            }
            Stored::Bool => write_values::<BoolType>(group, integers.map(|bit| Some(bit? == 1))),
            Stored::Text => write_values::<ByteArrayType>(
                group,
                texts.map(|text| (!text.is_empty()).then(|| text.into())),
            ),
        }
    }
}

impl Stored {
    /// A column of this type that can hold nulls.
    pub fn field(self, name: &str) -> Result<TypePtr> {
        let (physical, logical) = match self {
            Self::Bool => (Physical::BOOLEAN, None),
            Self::Integer => (Physical::INT64, None),
            Self::Double => (Physical::DOUBLE, None),
            Self::Date => (Physical::INT32, Some(LogicalType::Date)),
            Self::Moment => {
                (Physical::INT64, Some(LogicalType::timestamp(false, TimeUnit::MICROS)))
            }
            Self::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        };
        Type::primitive_type_builder(name, physical)
            .with_logical_type(logical)
            .build()
            .map(Arc::new)
    }
}

type Group<'a, W> = SerializedRowGroupWriter<'a, W>;

pub(super) fn start(
    output: &mut Output,
    fields: Vec<TypePtr>,
    notes: Option<Vec<KeyValue>>,
) -> Result<SerializedFileWriter<&mut Output>> {
    let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_key_value_metadata(notes);
    SerializedFileWriter::new(output, Arc::new(schema), Arc::new(properties.build()))
}

/// Writes the group's next column, with nulls for NaN.
pub(super) fn write_numbers(
    group: &mut Group<'_, impl Write + Send>,
    numbers: impl Iterator<Item = f64>,
) -> Result<()> {
    write_values::<DoubleType>(group, numbers.map(|value| (!value.is_nan()).then_some(value)))
}

fn write_values<T: DataType>(
    group: &mut Group<'_, impl Write + Send>,
    cells: impl Iterator<Item = Option<T::T>>,
) -> Result<()> {
    let mut levels = Vec::new();
    let values: Vec<_> =
        cells.inspect(|cell| levels.push(cell.is_some().into())).flatten().collect();
    let mut column = group.next_column()?.expect("the schema has a field for each column");
    column.typed::<T>().write_batch(&values, Some(&levels), None)?;
    column.close()
}
