//! The rules that tell a grid's header from its data, and its numeric columns from the rest.

use super::layout::Layout;
use super::values::{Cell, Marks, ValueParser};
use crate::{Problem, error::excerpt};

/// What a column holds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    /// Infinite and formatted ones included.
    pub numbers: u32,
    pub words: u32,
    /// Whether some number is infinite or formatted.
    pub has_infinite: bool,
    pub marks: Marks,
}

impl Tally {
    #[inline]
    pub fn count(&mut self, cell: Cell, text: &str, line: u64) {
        match cell {
            Cell::Missing => {}
            Cell::Word => self.words += 1,
            Cell::Number(_) | Cell::Infinite | Cell::Formatted => {
                self.numbers += 1;
                self.has_infinite |= !matches!(cell, Cell::Number(_));
                self.marks.observe(text, line);
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.numbers += other.numbers;
        self.words += other.words;
        self.has_infinite |= other.has_infinite;
        self.marks.merge(&other.marks);
    }

    /// Otherwise the column is numeric, and any word in it is a mistake.
    pub fn is_text(&self) -> bool {
        self.words > self.numbers
    }
}

/// Whether a column's name says that it identifies rows: `id`, `user_id`, `sampleID`, `index`.
pub(crate) fn marks_id(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let mut words = lower.split([' ', '_', '-', '.']);
    let stem = name.strip_suffix("Id").or(name.strip_suffix("ID"));
    matches!(&*lower, "index" | "rownames" | "row.names" | "unnamed: 0" | "userid" | "itemid")
        || words.clone().next() == Some("id")
        || words.next_back() == Some("id")
        || stem.is_some_and(|stem| stem.ends_with(|c: char| c.is_lowercase()))
}

/// Whether the first record is a header. `below` tallies the other records, and `first_column`
/// yields their first values.
pub(crate) fn has_header(
    layout: &Layout<'_>,
    below: &[Tally],
    first_column: impl Iterator<Item = f64>,
    parser: &ValueParser,
) -> Result<bool, Problem> {
    let names = &layout.names;
    let is_pandas_range = names.len() > 1
        && names[0].is_empty()
        && names[1..].iter().enumerate().all(|(index, name)| *name == index.to_string())
        && first_column.enumerate().all(|(index, value)| value == index as f64);
    // A cell such as `id_7` in a column of its like is a row's name, not a column's.
    let names_ids = |(name, tally): (&std::borrow::Cow<'_, str>, &Tally)| {
        marks_id(name) && (!tally.is_text() || name.to_ascii_lowercase().ends_with("id"))
    };
    if layout.has_short_header() || is_pandas_range || names.iter().zip(below).any(names_ids) {
        return Ok(true);
    }

    let above_numbers = (0..names.len()).filter(|&column| !below[column].is_text());
    let cells: Vec<_> =
        above_numbers.map(|column| (column, layout.first_cell(column, parser))).collect();
    let has_numbers = cells.iter().any(|(_, cell)| cell.is_numeric());
    let line = layout.first.line;
    if let Some(&(column, _)) = cells.iter().find(|(_, cell)| *cell == Cell::Word) {
        if !has_numbers {
            return Ok(true);
        }
        let (text, column) = (excerpt(&names[column]), column + 1);
        let evidence = format!("row 1, column {column} holds \"{text}\" among numbers");
        return Err(Problem::header_or_data(line, &evidence));
    }
    let numbers: Vec<_> = cells.iter().filter_map(|(_, cell)| cell.value()).collect();
    if names.iter().any(|name| parser.parse(name) == Cell::Word) && is_axis(&numbers) {
        return Err(Problem::header_or_data(line, "its numbers run like years or other labels"));
    }
    Ok(false)
}

/// Whether `numbers` look like the labels of an axis, such as years or wavelengths.
fn is_axis(numbers: &[f64]) -> bool {
    let steps = || numbers.windows(2).map(|pair| pair[1] - pair[0]);
    let are_years = numbers.iter().all(|n| n.fract() == 0.0 && (1800.0..=2100.0).contains(n));
    let is_ramp = numbers.len() > 3
        && numbers[0] >= 100.0
        && steps().all(|step| step == numbers[1] - numbers[0]);
    numbers.len() > 1 && steps().all(|step| step > 0.0) && (are_years || is_ramp)
}
