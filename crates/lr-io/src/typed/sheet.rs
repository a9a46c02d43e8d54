//! One sheet of an .xlsx workbook, read.

use std::io::Cursor;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use chrono::{NaiveDate, NaiveTime, TimeDelta};

use super::origin::{Kind, Origin, cell_name};
use super::transcript::Transcript;
use crate::{Problem, ReadOptions, error::excerpt, limits, listing, memory, source::Source};

type Workbook = Xlsx<Cursor<Vec<u8>>>;

/// A cell that is not empty. Rows and columns count from 0.
struct Cell<'a> {
    row: usize,
    column: usize,
    value: DataRef<'a>,
}

impl From<XlsxError> for Problem {
    fn from(error: XlsxError) -> Self {
        Self::Content(format!("not a usable .xlsx workbook ({error})"))
    }
}

pub(super) fn transcribe(
    bytes: Vec<u8>,
    options: &ReadOptions,
) -> Result<(Source, Origin), Problem> {
    let mut workbook = Workbook::new(Cursor::new(bytes))?;
    let name = choose(&mut workbook, options.sheet.as_deref())?;
    let mut cells = cells(&mut workbook, &name, usize::MAX)?;
    cells.sort_by_key(|cell| (cell.row, cell.column));
    let rows = || cells.chunk_by(|a, b| a.row == b.row);

    // A title may stand to the left of its table, and adds no column to it.
    let is_title = |row: &&[Cell<'_>]| {
        matches!(row, [Cell { value: DataRef::String(_) | DataRef::SharedString(_), .. }])
    };
    let first_column = rows().skip_while(is_title).map(|row| row[0].column).min().unwrap_or(0);
    let last_column = cells.iter().map(|cell| cell.column).max().ok_or(Problem::Empty)?;
    let (height, width) = (cells[cells.len() - 1].row + 1, last_column + 1 - first_column);
    limits::check_sheet_area(height as u64, width as u64, cells.len() as u64)?;

    let (mut transcript, mut rows) = (Transcript::default(), rows().peekable());
    for index in 0..height {
        let mut row = rows.next_if(|row| row[0].row == index).unwrap_or_default().iter().peekable();
        for column in first_column..=last_column {
            match row.next_if(|cell| cell.column <= column) {
                Some(cell) => spell(&cell.value, &mut transcript),
                // A blank line would be passed over, and is no hole.
                None if width == 1 && index > cells[0].row => transcript.text(""),
                None => transcript.blank(),
            }
        }
        if let Some(cell) = row.next() {
            let cell = cell_name(index as u64 + 1, cell.column);
            return Err(Problem::Content(format!("the sheet gives {cell} or one before it twice")));
        }
        transcript.end_row()?;
    }
    let origin = transcript.origin(Kind::Sheet { name, first_column });
    let size = transcript.bytes.len() as u64;
    Ok((Source::of_text(Box::new(Cursor::new(transcript.bytes)), Some(size)), origin))
}

/// The `wanted` sheet, by name or else by position, or the only visible one that holds anything.
fn choose(workbook: &mut Workbook, wanted: Option<&str>) -> Result<String, Problem> {
    let names = workbook.sheet_names();
    if let Some(wanted) = wanted {
        let numbered = || names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
        let named = names.iter().find(|name| name.to_lowercase() == wanted.to_lowercase());
        return named.or_else(numbered).cloned().ok_or_else(|| {
            Problem::Content(format!("no sheet \"{}\" among {}", excerpt(wanted), listing(&names)))
        });
    }
    let mut used = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec() {
        let is_shown = sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible;
        // A sheet that cannot be read is not an empty one.
        if is_shown && !cells(workbook, &sheet.name, 1).is_ok_and(|cells| cells.is_empty()) {
            used.push(sheet.name);
        }
    }
    match &used[..] {
        [] => Err(Problem::Empty),
        [name] => Ok(name.clone()),
        _ => Err(Problem::Content(format!(
            "the workbook holds several sheets ({}); pick one with --sheet",
            listing(&used)
        ))),
    }
}

/// Up to `most` cells. They are taken one by one, since a range is allocated as declared.
fn cells<'a>(
    workbook: &'a mut Workbook,
    name: &str,
    most: usize,
) -> Result<Vec<Cell<'a>>, Problem> {
    let (mut reader, mut cells) = (workbook.worksheet_cells_reader(name)?, Vec::new());
    while cells.len() < most
        && let Some(cell) = reader.next_cell_with_formula_metadata()?
    {
        let (row, column) = (cell.pos.0 as usize, cell.pos.1 as usize);
        match cell.value {
            DataRef::Empty if cell.formula.is_some() => {
                return Err(Problem::Content(format!(
                    "{} holds a formula but not its result; open the workbook in a spreadsheet \
                     program and save it",
                    cell_name(row as u64 + 1, column)
                )));
            }
            DataRef::Empty | DataRef::SharedString("") => {}
            DataRef::String(text) if text.is_empty() => {}
            value => {
                memory::reserve(&mut cells, 1)?;
                cells.push(Cell { row, column, value });
            }
        }
    }
    Ok(cells)
}

fn spell(value: &DataRef<'_>, transcript: &mut Transcript) {
    match value {
        DataRef::Empty => transcript.blank(),
        DataRef::Int(value) => transcript.integer(*value),
        DataRef::Float(value) => transcript.number(*value),
        DataRef::Bool(value) => transcript.literal(value),
        DataRef::SharedString(text) => transcript.text(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            transcript.text(text);
        }
        DataRef::Error(error) => transcript.text(&error.to_string()),
        DataRef::DateTime(time) => match spell_time(time) {
            Some(text) => transcript.literal(text),
            None => transcript.number(time.as_f64()),
        },
    }
}

/// `None` for a number that is formatted as a date but cannot be shown as one.
fn spell_time(time: &ExcelDateTime) -> Option<String> {
    /// The day after 31 December 9999.
    const END: f64 = 2_958_466.0;
    let days = time.as_f64();
    if time.is_duration() || (0.0..1.0).contains(&days) {
        let span = TimeDelta::try_milliseconds((days.abs() * 86_400e3).round() as i64)?;
        let (sign, hours) = (if days < 0.0 { "-" } else { "" }, span.num_hours());
        return Some(format!("{sign}{hours:02}:{}", (NaiveTime::MIN + span).format("%M:%S%.f")));
    }
    let (year, month, day, hour, minute, second, milli) =
        (0.0..END).contains(&days).then(|| time.to_ymd_hms_milli())?;
    let date = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into())?;
    if days.fract() == 0.0 {
        return Some(date.to_string());
    }
    let seconds = (i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second);
    let since_midnight = TimeDelta::milliseconds(seconds * 1000 + i64::from(milli));
    Some((date.and_time(NaiveTime::MIN) + since_midnight).to_string())
}
