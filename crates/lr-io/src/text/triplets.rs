//! Lines of row id, column id and value.

use lr_core::Triplets;

use super::layout::{Layout, listing};
use super::pairs::is_heading;
use super::pieces::{Stream, count_lines, utf8};
use super::records::Records;
use super::values::{Cell, Marks, ValueParser};
use crate::labels::{IdBatch, Names};
use crate::listed::{self, LineMap, Listed};
use crate::typed::origin::Origin;
use crate::{Dataset, Labels, Problem, ReadOptions, error::excerpt, source::Source};

/// Names of a column that holds the values.
const VALUE_NAMES: [&str; 3] = ["value", "rating", "score"];

/// One piece of the file, before its ids have positions.
#[derive(Default)]
struct Batch {
    ids: [IdBatch; 2],
    values: Vec<f64>,
    lines: LineMap,
    marks: Marks,
}

pub(crate) fn read(
    source: Source,
    options: &ReadOptions,
    origin: Origin,
) -> Result<Dataset, Problem> {
    let parser = ValueParser::new(options);
    let size = source.size.unwrap_or(0);
    let mut stream = Stream::new(source.decoded().reader);
    let head = utf8(stream.peek()?.0, 1)?.to_owned();
    let layout = Layout::of(&head, options, &parser)?;
    let (columns, header_is_certain) = layout.list_columns(options, 3)?;
    let [row_name, column_name, value_name] = columns.map(|column| &*layout.names[column]);
    let heads_labels = layout.heads_labels(columns);
    let has_header = options.header.unwrap_or(
        header_is_certain || heads_labels || layout.first_cell(columns[2], &parser) == Cell::Word,
    );
    let advice = match (&options.columns, has_header) {
        (Some(_), _) => String::new(),
        (None, true) => format!("; choose among {} with --columns ROW,COLUMN,VALUE", listing(&layout.names)),
        (None, false) => "; if the fields are in another order, give their positions with --columns ROW,COLUMN,VALUE".into(),
    };
    if has_header && options.columns.is_none() && seems_reordered(&layout, columns[2]) {
        let cause = format!("the values would come from \"{}\"{advice}", excerpt(value_name));
        return Err(Problem::line(layout.first.line, cause));
    }
    // Ids lengthen down a file, but the lines seldom double, or shorten by more than an eighth.
    let lines = size as f64 / head.len() as f64 * count_lines(head.as_bytes()) as f64;
    listed::check_memory((lines / 2.0) as u64)?;
    stream.skip(layout.body(has_header).span.start);

    let mut listed = Listed::expecting(origin.records().unwrap_or((lines * 1.125) as u64));
    let mut marks = Marks::default();
    let mut names = [Names::default(), Names::default()];
    let parse = |bytes: &[u8], line| {
        let records = Records::new(utf8(bytes, line)?, line, layout.separator);
        parse_batch(records, layout.width, columns, &parser, &advice, &origin)
    };
    stream.parse(Some(layout.separator), parse, |batch| {
        let [rows, cols] = [0, 1].map(|axis| names[axis].intern_batch(&batch.ids[axis]));
        marks.merge(&batch.marks);
        listed.extend(&Triplets { rows, cols, values: batch.values }, &batch.lines)
    })?;
    let labels = names.map(Labels::from);
    if has_header && labels[0].is_empty() {
        return Err(Problem::header_only(layout.first.line));
    }

    let is_id = |axis: usize, name| {
        labels[axis].position(name).is_some() || parser.parse(name).is_numeric()
    };
    let was_guessed = options.header.is_none() && !header_is_certain;
    if has_header && was_guessed && is_id(0, row_name) && is_id(1, column_name) {
        let [row, column, text] = [row_name, column_name, value_name].map(excerpt);
        let evidence =
            format!("row {row}, column {column} holds \"{text}\", which is not a number");
        let evidence = evidence + layout.hint(options);
        return Err(Problem::header_or_data(layout.first.line, &evidence));
    }
    let mut reading =
        layout.describe("triplets", has_header, marks.settle(layout.separator, options)?);
    let [row, column, value] = columns.map(|column| match has_header {
        true => format!("\"{}\"", excerpt(&layout.names[column])),
        false => format!("field {}", column + 1),
    });
    reading += &format!(" (rows: {row}, columns: {column}, values: {value})");
    let reading = origin.rename(&reading);
    let postscript = origin.postscript();
    // It may hold the whole file, whose memory the sorting can use.
    drop(origin);
    let mut dataset = Dataset::new(listed.finish(&labels, options.duplicates)?, labels, &reading);
    dataset.description += &postscript;
    Ok(dataset)
}

/// Whether the header says that the field `value` does not hold the values.
fn seems_reordered(layout: &Layout<'_>, value: usize) -> bool {
    let names_values =
        |name: &str| VALUE_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name));
    let name = &layout.names[value];
    !names_values(name) && (is_heading(name) || layout.names.iter().any(|name| names_values(name)))
}

/// `advice` follows the refusal of a word in the place of a value.
fn parse_batch(
    mut records: Records<'_>,
    width: usize,
    fields @ [row, column, value]: [usize; 3],
    parser: &ValueParser,
    advice: &str,
    origin: &Origin,
) -> Result<Batch, Problem> {
    let mut batch = Batch::default();
    while records.advance()? {
        if records.is_only_separators() {
            continue;
        }
        records.expect_width(width)?;
        let line = records.line;
        let (row, column, text) = (records.field(row), records.field(column), records.field(value));
        if row.is_empty() || column.is_empty() {
            return Err(Problem::line(line, "an id is empty"));
        }
        let Some(value) = parser.parse(&text).value() else {
            let place = format!(
                "{} (row {}, column {})",
                origin.place(line, fields[2]),
                excerpt(&row),
                excerpt(&column)
            );
            return Err(match parser.refusal(place, &text) {
                // Below a good value, the word is a stray, and the columns are in order.
                problem @ Problem::Value { .. } if batch.values.is_empty() => {
                    Problem::content(format!("{problem}{advice}"))
                }
                problem => problem,
            });
        };
        batch.ids[0].push(&row);
        batch.ids[1].push(&column);
        batch.values.push(value);
        if !value.is_nan() {
            batch.lines.push(line);
            batch.marks.observe(&text, line);
        }
    }
    Ok(batch)
}
