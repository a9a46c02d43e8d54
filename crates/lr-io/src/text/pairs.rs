//! A list of cells to predict, and that list written back with the answers.

use std::io::Write;
use std::path::Path;

use rayon::prelude::*;

use super::grid::read_text;
use super::grid_shape::marks_id;
use super::label_words;
use super::layout::Layout;
use super::pieces::{Piece, count_lines};
use super::records::Records;
use super::swap::{Evidence, ROLES};
use super::values::{Cell, Marks, ValueParser};
use crate::error::{blame, excerpt, file_name};
use crate::typed::{self, origin::Origin};
use crate::write::{
    fields::{Dialect, is_formula},
    filled::write_blocks,
    table::{Field, TableWriter},
};
use crate::{DecimalMark, Error, Labels, Output, Problem, ReadOptions};
use crate::{format::Format, memory, source::Source};

/// Words that, like the [`ROLES`], head a column of ids far more often than they are one.
const HEADINGS: [&str; 2] = ["gene", "name"];

/// Pieces of text that are parsed side by side, before their pairs join the list.
const ROUND_PIECES: usize = 128;
/// Lines that one thread spells at a time.
const BLOCK_LINES: usize = 1 << 12;

/// The pairs of some lines.
#[derive(Default)]
struct Batch {
    cells: Vec<(Option<usize>, Option<usize>)>,
    values: Vec<f64>,
    line_ends: Vec<usize>,
    marks: Marks,
    order: Evidence,
}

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
    let first_line = layout.body(has_header).first_line;
    let parse_piece = |piece: &Piece| -> Result<Batch, Problem> {
        let (mut records, mut batch) = (Records::within(&text, piece, separator), Batch::default());
        while records.advance()? {
            if records.is_only_separators() {
                continue;
            }
            records.expect_width(layout.width)?;
            let look_up = |fields: [usize; 2]| {
                [0, 1].map(|axis| find(labels[axis], &records.field(fields[axis])))
            };
            let cell = look_up([row, column]);
            if options.columns.is_none() && Evidence::samples((records.line - first_line) as usize)
            {
                let known = |ids: [Option<usize>; 2]| ids.map(|id| id.is_some());
                batch.order.observe(known(cell), known(look_up([column, row])));
            }
            batch.cells.push(cell.into());
            batch.line_ends.push(records.span.end);
            let known = if value < layout.width { records.field(value) } else { "".into() };
            let number = parser.parse(&known).value().unwrap_or(f64::NAN);
            if !number.is_nan() {
                batch.marks.observe(&known, records.line);
            }
            batch.values.push(number);
        }
        Ok(batch)
    };
    let Batch { mut cells, mut values, mut line_ends, mut marks, mut order } = Batch::default();
    let lines = count_lines(text.as_bytes()) + 1;
    memory::expect(&mut cells, lines);
    memory::expect(&mut values, lines);
    memory::expect(&mut line_ends, lines);
    let pieces = layout.body(has_header).split(text.as_bytes(), Some(separator), true);
    for round in pieces.chunks(ROUND_PIECES) {
        for batch in round.par_iter().map(parse_piece).collect::<Vec<_>>() {
            let batch = batch?;
            cells.extend(batch.cells);
            values.extend(batch.values);
            line_ends.extend(batch.line_ends);
            marks.merge(&batch.marks);
            order.merge(&batch.order);
        }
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
            let (text, ends) = (self.text.as_bytes(), &self.line_ends);
            let body_start = self.header_end.unwrap_or(0);
            let mut header = text[..body_start].to_vec();
            for (name, _) in columns.iter().filter(|_| self.header_end.is_some()) {
                self.dialect.push_separator(&mut header);
                self.dialect.push_text(&mut header, name);
            }
            output.write_all(&header)?;
            let end_before = |pair: usize| pair.checked_sub(1).map_or(body_start, |at| ends[at]);
            write_blocks(output, ends.len().div_ceil(BLOCK_LINES), |block, bytes| {
                for pair in (block * BLOCK_LINES..ends.len()).take(BLOCK_LINES) {
                    bytes.extend_from_slice(&text[end_before(pair)..ends[pair]]);
                    for (_, values) in columns {
                        self.dialect.push_separator(bytes);
                        self.dialect.push_number(bytes, values[pair]);
                    }
                }
                Ok(())
            })?;
            let copied = end_before(ends.len());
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
