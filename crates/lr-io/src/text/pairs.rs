//! A list of cells to predict, and that list written back with the answers.

use std::io::Write;
use std::path::Path;

use super::grid::read_text;
use super::grid_shape::marks_id;
use super::label_words;
use super::layout::Layout;
use super::pieces::Piece;
use super::records::Records;
use super::swap::{Evidence, ROLES};
use super::values::{Cell, Marks, ValueParser};
use crate::error::{blame, excerpt, file_name};
use crate::typed::{self, origin::Origin};
use crate::write::{
    fields::{Dialect, is_formula},
    table::{Field, TableWriter},
};
use crate::{DecimalMark, Error, Labels, Output, Problem, ReadOptions};
use crate::{format::Format, source::Source};

/// Words that, like the [`ROLES`], head a column of ids far more often than they are one.
const HEADINGS: [&str; 2] = ["gene", "name"];

/// The cells named by a table whose first two columns are row and column ids.
pub struct Pairs {
    /// The position of each line's row and column, or `None` for an id that the labels lack.
    pub cells: Vec<(Option<usize>, Option<usize>)>,
    /// The number in each line's third column, or NaN: what a prediction can be scored against.
    pub values: Vec<f64>,
    /// One sentence on how the file was understood.
    pub description: String,
    /// Doubt about the order of the two id columns.
    pub warning: Option<String>,
    text: String,
    dialect: Dialect,
    header_end: Option<usize>,
    line_ends: Vec<usize>,
    /// The first line's fields, the lines of the pairs, and whether the file was text.
    names: Vec<String>,
    body: Piece,
    is_text: bool,
}

/// Reads the pairs at `path` (`-` is standard input) and looks them up in `rows` and `columns`.
/// Id columns that are clearly swapped are refused, unless [`ReadOptions::columns`] names them.
pub fn read_pairs(
    path: impl AsRef<Path>,
    options: &ReadOptions,
    rows: &Labels,
    columns: &Labels,
) -> Result<Pairs, Error> {
    blame(&file_name(path.as_ref(), "standard input"), || {
        let (source, options, origin) = typed::as_text(Source::open(path.as_ref())?, options)?;
        parse(read_text(source)?, &options, [rows, columns], &origin)
    })
}

fn parse(
    text: String,
    options: &ReadOptions,
    labels: [&Labels; 2],
    origin: &Origin,
) -> Result<Pairs, Problem> {
    let parser = ValueParser::new(options);
    let layout = Layout::of(&text, options, &parser)?;
    let separator = layout.separator;
    let (fields @ [row, column, value], header_is_certain) = layout.list_columns(options, 2)?;
    let has_header = match options.header {
        Some(given) => given,
        None => header_is_certain || guess_header(&layout, fields, labels, &parser)?,
    };
    let mut records = Records::within(&text, &layout.body(has_header), separator);
    let (mut cells, mut values, mut line_ends) = (Vec::new(), Vec::new(), Vec::new());
    let (mut marks, mut order) = (Marks::default(), Evidence::default());
    while records.advance()? {
        if records.is_only_separators() {
            continue;
        }
        records.expect_width(layout.width)?;
        let look_up = |fields: [usize; 2]| {
            [0, 1].map(|axis| find(labels[axis], &records.field(fields[axis])))
        };
        let cell = look_up([row, column]);
        if options.columns.is_none() && Evidence::samples(cells.len()) {
            let known = |ids: [Option<usize>; 2]| ids.map(|id| id.is_some());
            order.observe(known(cell), known(look_up([column, row])));
        }
        cells.push(cell.into());
        line_ends.push(records.span.end);
        let known = if value < layout.width { records.field(value) } else { "".into() };
        let number = parser.parse(&known).value().unwrap_or(f64::NAN);
        if !number.is_nan() {
            marks.observe(&known, records.line);
        }
        values.push(number);
    }
    if cells.is_empty() {
        return Err(Problem::header_only(layout.first.line));
    }
    let warning = order.judge(&layout, [row, column], has_header)?;
    // The third column is a bystander, so doubt about it only withholds its values.
    let decimal = marks.settle(separator, options).unwrap_or_else(|_| {
        values.fill(f64::NAN);
        DecimalMark::Point
    });
    let description =
        format!("Read {} {}.", cells.len(), layout.describe("pairs", has_header, decimal));
    let header_end = has_header.then_some(layout.first.span.end);
    let dialect = Dialect { separator, decimal };
    let (description, is_text) = (origin.describe(&description), origin.is_text());
    let (names, body) =
        (layout.names.iter().map(|name| name.to_string()).collect(), layout.body(has_header));
    Ok(Pairs {
        cells,
        values,
        description,
        warning,
        text,
        dialect,
        header_end,
        line_ends,
        names,
        body,
        is_text,
    })
}

/// The position of `id`, or else of the id that we write with this leading apostrophe.
fn find(labels: &Labels, id: &str) -> Option<usize> {
    let unescaped = || id.strip_prefix('\'').filter(|rest| is_formula(rest));
    labels.position(id).or_else(|| labels.position(unescaped()?))
}

pub(crate) fn is_heading(id: &str) -> bool {
    let lower = id.to_ascii_lowercase();
    let is_among = |words: &[&str]| words.contains(&lower.trim_end_matches('s'));
    marks_id(id) || is_among(&HEADINGS) || ROLES.into_iter().any(is_among)
}

fn guess_header(
    layout: &Layout<'_>,
    [row, column, value]: [usize; 3],
    labels: [&Labels; 2],
    parser: &ValueParser,
) -> Result<bool, Problem> {
    let ids = [&*layout.names[row], &*layout.names[column]];
    let known = (0..2).filter(|&axis| find(labels[axis], ids[axis]).is_some()).count();
    let is_number =
        |text: &str| label_words::parse(text).is_none() && parser.parse(text).is_numeric();
    let third = (value < layout.names.len()).then(|| layout.first_cell(value, parser));
    if known < 2 && layout.heads_labels([row, column, value]) {
        return Ok(true);
    }
    if known == 2 || ids.into_iter().any(is_number) || third.is_some_and(Cell::is_numeric) {
        return Ok(false);
    }
    if known == 1 {
        return Ok(ids.into_iter().all(is_heading));
    }
    let has_numeric_ids = |labels: &Labels| labels.iter().take(100).all(|id| is_number(&id));
    if ids.into_iter().any(is_heading)
        || labels.into_iter().any(has_numeric_ids)
        || third == Some(Cell::Word)
    {
        return Ok(true);
    }
    let evidence =
        format!("neither \"{}\" nor \"{}\" is a known id", excerpt(ids[0]), excerpt(ids[1]));
    Err(Problem::header_or_data(layout.first.line, &evidence))
}

impl Pairs {
    /// Writes the file as it was typed, with `columns` added to each line. Their names are added
    /// to the header, if there is one.
    ///
    /// # Panics
    /// If a column does not have a value for each pair.
    pub fn write(&self, output: &mut Output, columns: &[(&str, &[f64])]) -> Result<(), Error> {
        assert!(columns.iter().all(|(_, values)| values.len() == self.cells.len()));
        output.attempt(|output| {
            if !self.is_text || !matches!(output.format, Format::Text(_)) {
                return self.write_converted(output, columns);
            }
            let (text, mut copied, mut added) = (self.text.as_bytes(), 0, Vec::new());
            let header = self.header_end.map(|end| (None, end));
            let lines = self.line_ends.iter().enumerate().map(|(pair, &end)| (Some(pair), end));
            for (pair, end) in header.into_iter().chain(lines) {
                added.clear();
                for (name, values) in columns {
                    self.dialect.push_separator(&mut added);
                    match pair {
                        Some(pair) => self.dialect.push_number(&mut added, values[pair]),
                        None => self.dialect.push_text(&mut added, name),
                    }
                }
                output.write_all(&text[copied..end])?;
                output.write_all(&added)?;
                copied = end;
            }
            Ok(output.write_all(if copied < text.len() { &text[copied..] } else { b"\n" })?)
        })
    }

    fn write_converted(
        &self,
        output: &mut Output,
        columns: &[(&str, &[f64])],
    ) -> Result<(), Problem> {
        let has_header = self.header_end.is_some();
        let numbered: Vec<_> =
            (1..=self.names.len()).map(|number| format!("column_{number}")).collect();
        let names = if has_header { &self.names } else { &numbered }.iter().map(String::as_str);
        let names = names.chain(columns.iter().map(|(name, _)| *name));
        let mut table = TableWriter::start(output, names.clone())?;
        if has_header {
            table.heading(names.map(Field::Text))?;
        }
        let (mut records, mut pair) =
            (Records::within(&self.text, &self.body, self.dialect.separator), 0);
        while records.advance()? {
            if !records.is_only_separators() {
                let texts = records.texts();
                let added = columns.iter().map(|(_, values)| Field::Number(values[pair]));
                table.fields(records.typed(&texts).chain(added))?;
                pair += 1;
            }
        }
        table.end()
    }
}
