//! A new .xlsx workbook of one sheet.

use std::io::Write;

use chrono::NaiveDateTime;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, Worksheet, XlsxError};

use super::literal::Literal;
use crate::{Output, Problem, limits, write::table::Field};

/// A pale yellow, for filled cells.
const HIGHLIGHT: u32 = 0xFF_F2_CC;
/// Spreadsheets keep 15 digits, so longer whole numbers are written as text.
const INTEGER_BOUND: u64 = 10_u64.pow(15);
/// Excel's number for 1 January 1970.
const UNIX_EPOCH: f64 = 25_569.0;
/// Excel's number for 1 March 1900, before which its calendar is wrong.
const FIRST_DAY: f64 = 61.0;

pub(crate) struct SheetWriter {
    sheet: Worksheet,
    rows: u32,
    highlight: Format,
}

impl From<XlsxError> for Problem {
    fn from(error: XlsxError) -> Self {
        Self::Content(error.to_string())
    }
}

impl SheetWriter {
    pub fn new() -> Self {
        let highlight = Format::new().set_background_color(HIGHLIGHT);
        Self { sheet: Worksheet::new(), rows: 0, highlight }
    }

    pub fn row<'a>(&mut self, fields: impl Iterator<Item = Field<'a>>) -> Result<(), Problem> {
        for (column, field) in fields.enumerate() {
            limits::check_sheet(u64::from(self.rows) + 1, column as u64 + 1)?;
            self.cell(column as u16, field)?;
        }
        self.rows += 1;
        Ok(())
    }

    fn cell(&mut self, column: u16, field: Field<'_>) -> Result<&mut Worksheet, XlsxError> {
        let (sheet, row) = (&mut self.sheet, self.rows);
        let text = match field {
            Field::Number(value) | Field::Filled(value) if value.is_nan() => return Ok(sheet),
            Field::Number(value) => return sheet.write_number(row, column, value),
            Field::Filled(value) => {
                return sheet.write_number_with_format(row, column, value, &self.highlight);
            }
            Field::Text(text) => return sheet.write_string(row, column, text),
            Field::Unquoted(text) => text,
        };
        let serial =
            |moment: NaiveDateTime| UNIX_EPOCH + moment.and_utc().timestamp_micros() as f64 / 864e8;
        let (days, pattern) = match Literal::of(text) {
            Some(Literal::Integer(value)) if value.unsigned_abs() < INTEGER_BOUND => {
                return sheet.write_number(row, column, value as f64);
            }
            Some(Literal::Number(value)) => return sheet.write_number(row, column, value),
            Some(Literal::Bool(value)) => return sheet.write_boolean(row, column, value),
            Some(Literal::Date(date)) if serial(date) >= FIRST_DAY => (serial(date), "yyyy-mm-dd"),
            Some(Literal::Moment(moment)) if serial(moment) >= FIRST_DAY => {
                (serial(moment), "yyyy-mm-dd hh:mm:ss")
            }
            Some(Literal::Time(seconds)) if seconds < 86_400.0 => (seconds / 86_400.0, "hh:mm:ss"),
            Some(Literal::Time(seconds)) => (seconds / 86_400.0, "[hh]:mm:ss"),
            _ => return sheet.write_string(row, column, text),
        };
        // In a column that is too narrow, a date shows as ####.
        sheet.set_column_width(column, pattern.len() as f64 + 2.0)?;
        sheet.write_number_with_format(row, column, days, &Format::new().set_num_format(pattern))
    }

    pub fn finish(self, output: &mut Output) -> Result<(), Problem> {
        let mut workbook = Workbook::new();
        // A fixed date, so that equal results give equal bytes.
        let date = ExcelDateTime::from_ymd(2000, 1, 1)?;
        workbook.set_properties(&DocProperties::new().set_creation_datetime(&date));
        workbook.push_worksheet(self.sheet);
        Ok(output.write_all(&workbook.save_to_buffer()?)?)
    }
}
