//! A table with a line per row and holes for the missing cells.

use std::sync::Arc;

use rayon::prelude::*;

use super::grid_shape::{self, Tally};
use super::layout::{Layout, listing};
use super::pieces::{Piece, utf8};
use super::records::Records;
use super::totals;
use super::values::{Marks, ValueParser};
use crate::dataset::Dense;
use crate::{Dataset, DecimalMark, Labels, Problem, ReadOptions, Separator};
use crate::{error::excerpt, limits, memory, source::Source, typed::origin::Origin};

/// The pieces that are scanned side by side, before their results are gathered.
const GROUP_PIECES: usize = 64;
/// A piece of a table this wide is about as large as its tallies, so wider ones share theirs.
const TALLIED_WIDTH: usize = 128;
const MOST_SHARING_PIECES: usize = 16;

/// A grid as it was typed, for writing it back with only the holes changed.
pub(crate) struct GridText {
    pub text: String,
    pub separator: Separator,
    pub decimal: DecimalMark,
    /// The data lines, each piece with its first row.
    pub pieces: Vec<(Piece, usize)>,
    /// The field that holds each column of the matrix.
    pub fitted: Vec<usize>,
    /// The number of fields, and their names if there is a header.
    pub width: usize,
    pub header: Option<Vec<String>>,
    pub origin: Arc<Origin>,
}

/// Every field of some records as a number, or NaN if it is none.
struct Scan {
    values: Vec<f64>,
    tallies: Vec<Tally>,
    /// The first line that holds only separators.
    empty_line: Option<u64>,
}

impl Scan {
    fn new(width: usize) -> Self {
        Self { values: Vec::new(), tallies: vec![Tally::default(); width], empty_line: None }
    }

    /// Adds the `records`, and gives their number.
    fn add(&mut self, mut records: Records<'_>, parser: &ValueParser) -> Result<usize, Problem> {
        let (width, before) = (self.tallies.len(), self.nrows());
        while records.advance()? {
            records.expect_width(width)?;
            if records.is_only_separators() {
                self.empty_line.get_or_insert(records.line);
            }
            for (index, tally) in self.tallies.iter_mut().enumerate() {
                let text = records.field(index);
                let cell = parser.parse(&text);
                tally.count(cell, &text, records.line);
                self.values.push(cell.value().unwrap_or(f64::NAN));
            }
        }
        Ok(self.nrows() - before)
    }

    fn nrows(&self) -> usize {
        self.values.len() / self.tallies.len()
    }

    fn absorb_tallies(&mut self, other: &Self) {
        self.tallies.iter_mut().zip(&other.tallies).for_each(|(ours, theirs)| ours.merge(theirs));
        self.empty_line = self.empty_line.or(other.empty_line);
    }

    /// The values of the `fitted` fields, moved up in place.
    fn into_dense(mut self, fitted: &[usize]) -> Dense {
        let (nrows, width, ncols) = (self.nrows(), self.tallies.len(), fitted.len());
        if ncols < width {
            for row in 0..nrows {
                for (column, field) in fitted.iter().enumerate() {
                    self.values[row * ncols + column] = self.values[row * width + field];
                }
            }
            self.values.truncate(nrows * ncols);
        }
        Dense { values: self.values, nrows, ncols, column_major: false }
    }
}

/// The data lines of a grid, scanned.
struct Body<'a> {
    /// A cursor before the first of them.
    records: Records<'a>,
    pieces: Vec<(Piece, usize)>,
    scan: Scan,
    has_header: bool,
    /// The labels of the totals under the table.
    totals: Vec<String>,
}

impl<'a> Body<'a> {
    fn scan(
        text: &'a str,
        layout: &Layout<'_>,
        options: &ReadOptions,
        parser: &ValueParser,
    ) -> Result<Self, Problem> {
        let (separator, width) = (layout.separator, layout.width);
        let scan_run = |run: &[Piece]| {
            let mut scan = Scan::new(width);
            let add = |piece| scan.add(Records::within(text, piece, separator), parser);
            let heights = run.iter().map(add).collect::<Result<Vec<_>, _>>()?;
            Ok::<_, Problem>((scan, heights))
        };
        let mut rest = layout.first.rest();
        let totals = totals::cut(text, &mut rest.span, separator);
        let mut whole = rest.clone();
        let unscanned = rest.split(text.as_bytes(), Some(separator), true);
        let (mut scan, mut pieces, mut nrows) = (Scan::new(width), Vec::new(), 0);
        let lines = (rest.first_line - whole.first_line) as usize + 2;
        let most_cells = lines.saturating_mul(width).min(text.len() + 1);
        let bytes = text.len() + most_cells * size_of::<f64>();
        memory::check(bytes as f64, || format!("a table of {most_cells} cells"))?;
        memory::reserve(&mut scan.values, most_cells)?;
        let run = width.div_ceil(TALLIED_WIDTH).min(MOST_SHARING_PIECES);
        for group in unscanned.chunks(GROUP_PIECES.max(run * rayon::current_num_threads())) {
            let scans: Vec<_> = group.par_chunks(run).map(scan_run).collect();
            for (run, part) in group.chunks(run).zip(scans) {
                let (part, heights) = part?;
                for (piece, height) in run.iter().zip(heights) {
                    pieces.push((piece.clone(), nrows));
                    nrows += height;
                }
                limits::check_dense(nrows as u64, width as u64)?;
                scan.absorb_tallies(&part);
                scan.values.extend_from_slice(&part.values);
            }
        }

        // Only the other lines can tell what the first one is.
        let first_column = scan.values.iter().step_by(width).copied();
        let has_header = match options.header {
            Some(given) => given,
            None => grid_shape::has_header(layout, &scan.tallies, first_column, parser)?,
        };
        if !has_header {
            let mut first = layout.first.current_and_rest();
            first.span.end = whole.span.start;
            whole = Piece { span: first.span.start..whole.span.end, ..first };
            let (part, _) = scan_run(std::slice::from_ref(&first))?;
            scan.absorb_tallies(&part);
            scan.values.splice(0..0, part.values);
            pieces.iter_mut().for_each(|(_, first_row)| *first_row += 1);
            pieces.insert(0, (first, 0));
        }
        Ok(Self {
            records: Records::within(text, &whole, separator),
            pieces,
            scan,
            has_header,
            totals,
        })
    }

    /// Finds the first cell of the `fitted` fields that is neither a number nor a hole.
    fn check_values(
        &self,
        fitted: &[usize],
        layout: &Layout<'_>,
        parser: &ValueParser,
        origin: &Origin,
    ) -> Result<(), Problem> {
        let is_faulty = |&field: &usize| {
            self.scan.tallies[field].words > 0 || self.scan.tallies[field].has_infinite
        };
        let faulty: Vec<_> = fitted.iter().copied().filter(is_faulty).collect();
        let (mut records, mut row) = (self.records.clone(), 0);
        while !faulty.is_empty() && records.advance()? {
            row += 1;
            let is_bad = |&&field: &&usize| parser.parse(&records.field(field)).value().is_none();
            if let Some(&field) = faulty.iter().find(is_bad) {
                let mut place = format!(
                    "{}: row {row}, column {}",
                    origin.place(records.line, field),
                    field + 1
                );
                if self.has_header {
                    place += &format!(" ({})", excerpt(&layout.names[field]));
                }
                return Err(parser.refusal(place, &records.field(field)));
            }
        }
        Ok(())
    }

    /// Whether each field has a cell that is neither blank nor quoted: in a sheet, not text.
    fn unquoted_fields(&self) -> Result<Vec<bool>, Problem> {
        let (mut records, mut found) = (self.records.clone(), vec![false; self.scan.tallies.len()]);
        while records.advance()? {
            for (index, (found, span)) in found.iter_mut().zip(&records.fields).enumerate() {
                *found = *found || !span.is_empty() && records.field(index).len() == span.len();
            }
        }
        Ok(found)
    }

    /// The texts of one field as row ids, if they are distinct.
    fn row_names(&self, field: usize) -> Option<Labels> {
        let mut records = self.records.clone();
        Labels::named(std::iter::from_fn(|| records.advance().ok()?.then(|| records.field(field))))
    }
}

/// Reads a whole text file into memory.
pub(crate) fn read_text(source: Source) -> Result<String, Problem> {
    String::from_utf8(source.decoded().into_bytes()?)
        .or_else(|error| utf8(error.as_bytes(), 1).map(str::to_owned))
}

pub(crate) fn read(
    source: Source,
    options: &ReadOptions,
    origin: &Arc<Origin>,
) -> Result<Dataset, Problem> {
    let text = read_text(source)?;
    let parser = ValueParser::new(options);
    let layout = Layout::of(&text, options, &parser)?;
    let body = Body::scan(&text, &layout, options, &parser)?;
    let (separator, has_header, tallies) = (layout.separator, body.has_header, &body.scan.tallies);
    let names = &layout.names;
    let name = |field: usize| match has_header && !names[field].is_empty() {
        true => format!("\"{}\"", excerpt(&names[field])),
        false => format!("column {}", field + 1),
    };

    if body.scan.nrows() == 0 {
        return Err(Problem::header_only(layout.first.line));
    }

    let is_id = |field: usize| {
        origin.is_index(field)
            || has_header
                && (grid_shape::marks_id(&names[field]) || field == 0 && names[0].is_empty())
    };
    // A separator at the end of every line leaves a column with neither name nor values.
    let is_padding =
        |field: usize| has_header && names[field].is_empty() && tallies[field].numbers == 0;
    let model_columns = options.model_columns.as_ref().filter(|ids| has_header && ids.is_named());
    let is_modelled =
        |field: usize| model_columns.is_some_and(|ids| ids.position(&names[field]).is_some());
    // A sheet whose numbers are all stored as text is fitted as it is.
    let unquoted = if origin.is_sheet() { body.unquoted_fields()? } else { Vec::new() };
    let has_true_numbers =
        unquoted.iter().zip(tallies).enumerate().any(|(field, (&unquoted, tally))| {
            unquoted && tally.numbers > 0 && !tally.is_text() && !is_id(field)
        });
    // Postcodes, say, which the file holds as text.
    let is_code = |field: usize| {
        let in_sheet = has_true_numbers && !unquoted[field] && tallies[field].numbers > 0;
        (in_sheet || origin.declares_text(field) && tallies[field].words == 0)
            && !options.label_words
    };
    let (carried, fitted): (Vec<_>, Vec<_>) = (0..layout.width).partition(|&field| {
        let is_other =
            is_code(field) || origin.declares_duration(field) || tallies[field].is_text();
        is_id(field) || is_padding(field) || is_other && !is_modelled(field)
    });
    if fitted.is_empty() {
        let reading =
            origin.is_text().then(|| format!(", when read as {separator}-separated text"));
        return Err(Problem::content(format!(
            "no column holds numbers{}{}",
            reading.unwrap_or_default(),
            layout.hint(options)
        )));
    }
    body.check_values(&fitted, &layout, &parser, origin)?;
    let mut marks = Marks::default();
    fitted.iter().for_each(|&field| marks.merge(&tallies[field].marks));
    let decimal = marks.settle(separator, options)?;

    let mut reading = format!("a {}", layout.describe("grid", has_header, decimal));
    let mut warnings = Vec::new();
    let id_field = carried.iter().copied().find(|&field| is_id(field)).or(carried.first().copied());
    let rows = id_field.and_then(|field| body.row_names(field));
    if let (Some(field), Some(_)) = (id_field, &rows) {
        reading += &format!("; row names are in {}", name(field));
    }
    if !carried.is_empty() {
        let carried: Vec<_> = carried.iter().map(|&field| name(field)).collect();
        reading += &format!("; carried through, not fitted: {}", listing(&carried));
    }
    let columns = has_header.then(|| Labels::named(fitted.iter().map(|&field| &names[field])));
    if let Some(None) = columns {
        reading += "; column names repeat, so columns are numbered";
    }
    for &field in carried.iter().filter(|&&field| !is_id(field) && tallies[field].numbers > 0) {
        let cause = if is_code(field) {
            "is stored as text"
        } else if origin.declares_duration(field) {
            "holds durations"
        } else {
            "holds more words than numbers"
        };
        warnings.push(format!("{} {cause}, so it is not fitted", name(field)));
    }
    if carried.len() > fitted.len() && !layout.hint(options).is_empty() {
        warnings
            .push(format!("most columns hold words, and are not fitted{}", layout.hint(options)));
    }
    if options.header.is_none() && !has_header && names[0].is_empty() && tallies[0].is_text() {
        let line = layout.first.line;
        warnings.push(format!(
            "line {line} has no row name but was read as data; if it is a header, say --header"
        ));
    }
    if let Some(line) = body.scan.empty_line {
        let place = match origin.is_text() {
            true => format!("line {line} holds only separators"),
            false => format!("the row of {} is empty", origin.place(line, 0)),
        };
        warnings.push(format!("{place}: it is a row with nothing known"));
    }

    if !body.totals.is_empty() {
        let labels = listing(&body.totals);
        warnings.push(format!(
            "the totals under the table ({labels}) are not fitted; rename any that is data"
        ));
    }

    let dense = body.scan.into_dense(&fitted);
    warnings.extend(totals::warning(&dense));
    let labels = [(rows, dense.nrows), (columns.flatten(), dense.ncols)]
        .map(|(named, len)| named.unwrap_or_else(|| Labels::numbered(1, len)));
    let mut dataset = Dataset::new(dense.into(), labels, &reading);
    let (pieces, width, origin) = (body.pieces, layout.width, origin.clone());
    let header = has_header.then(|| names.iter().map(|name| name.to_string()).collect());
    dataset.warnings = warnings;
    dataset.grid_text =
        Some(GridText { text, separator, decimal, pieces, fitted, width, header, origin });
    Ok(dataset)
}
