//! Works out from a table's first lines its separator, its width and where it starts.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::formatted;
use super::label_words::{self, HINT, Spellings};
use super::pairs::is_heading;
use super::pieces::Piece;
use super::records::Records;
use super::values::{Cell, ValueParser};
use crate::{DecimalMark, Problem, ReadOptions, Separator};

const SAMPLE_RECORDS: usize = 40;
const SAMPLE_FIELDS: usize = 100_000;

pub(crate) struct Layout<'a> {
    pub separator: Separator,
    /// The number of fields in a record.
    pub width: usize,
    /// A cursor on the table's first record, below any title.
    pub first: Records<'a>,
    /// That record's fields. If R left out the one above the row names, it is put back empty.
    pub names: Vec<Cow<'a, str>>,
    /// The label words that the next records use.
    pub spellings: Spellings,
    has_title: bool,
}

impl<'a> Layout<'a> {
    pub fn of(text: &'a str, options: &ReadOptions, parser: &ValueParser) -> Result<Self, Problem> {
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        let whole = Piece { span: start..text.len(), first_line: 1 };
        let sample = |separator| Sample::take(text, &whole, separator, parser);
        let sample = match options.separator {
            Some(separator) => sample(separator),
            None => choose(Separator::ALL.map(sample))?,
        };
        let (separator, width, titles) = (sample.separator, sample.width, sample.titles());
        let mut first = Records::within(text, &whole, separator);
        let mut reached = 0;
        while reached <= titles {
            if !first.advance()? {
                return Err(Problem::Empty);
            }
            reached += usize::from(!first.is_only_separators());
        }
        let (mut names, spellings) = (first.texts(), Spellings::after(first.clone()));
        let is_numeric = |name: &Cow<'_, str>| first_cell(name, spellings, parser).is_numeric();
        if names.len() + 1 == width && options.header.unwrap_or(!names.iter().any(is_numeric)) {
            names.insert(0, "".into());
        } else {
            first.expect_width(width)?;
        }
        Ok(Self { separator, width, first, names, spellings, has_title: titles > 0 })
    }

    /// What a field of the first record holds.
    pub fn first_cell(&self, field: usize, parser: &ValueParser) -> Cell {
        first_cell(&self.names[field], self.spellings, parser)
    }

    /// Whether these fields of the first record are names such as `user,item,y`, which head a list
    /// even above labels of y and n.
    pub fn heads_labels(&self, [row, column, value]: [usize; 3]) -> bool {
        self.names.get(value).is_some_and(|name| label_words::parse(name).is_some())
            && [row, column].iter().all(|&field| is_heading(&self.names[field]))
    }

    /// Advice to end a message with, if the table holds label words that were not asked for.
    pub fn hint(&self, options: &ReadOptions) -> &'static str {
        if self.spellings.any() && !options.label_words { HINT } else { "" }
    }

    /// Whether the first record is R's header, which is one field short.
    pub fn has_short_header(&self) -> bool {
        self.first.fields.len() < self.width
    }

    pub fn body(&self, has_header: bool) -> Piece {
        if has_header { self.first.rest() } else { self.first.current_and_rest() }
    }

    /// The fields of row id, column id and value, and whether finding them proved a header.
    /// The first `needed` of them exist.
    pub fn list_columns(
        &self,
        options: &ReadOptions,
        needed: usize,
    ) -> Result<([usize; 3], bool), Problem> {
        let (line, width) = (self.first.line, self.width);
        if width <= needed {
            // There is no room for row names, so a short first line is not R's header.
            self.first.expect_width(width)?;
        }
        let Some(wanted) = &options.columns else {
            if width < needed {
                let roles = ["row id", "column id", "value"][..needed].join(", ");
                return Err(Problem::line(
                    line,
                    format!("expected {roles}, found {width} field(s)"),
                ));
            }
            // R and pandas put their row names first, under an empty name.
            let skip = usize::from(
                width > needed && self.names[0].is_empty() && options.header != Some(false),
            );
            return Ok(([skip, skip + 1, skip + 2], skip == 1));
        };
        let (mut columns, mut by_name) = ([width; 3], false);
        for (role, name) in wanted.iter().enumerate() {
            let numbered = name.parse::<usize>().ok().filter(|number| (1..=width).contains(number));
            let named = self.names.iter().position(|other| other == name);
            match numbered.map(|number| number - 1).or(named) {
                Some(column) if columns.contains(&column) => {
                    return Err(Problem::content(format!("--columns names \"{name}\" twice")));
                }
                Some(column) => columns[role] = column,
                None if role >= needed => continue,
                None => {
                    let cause = format!("no column \"{name}\" among {}", listing(&self.names));
                    return Err(Problem::line(line, cause));
                }
            }
            by_name |= numbered.is_none();
        }
        Ok((columns, by_name))
    }

    /// Such as "comma-separated triplets with a header".
    pub fn describe(&self, noun: &str, has_header: bool, decimal: DecimalMark) -> String {
        format!(
            "{}-separated {noun} with {}{}{}",
            self.separator,
            if decimal == DecimalMark::Comma { "decimal commas and " } else { "" },
            if has_header { "a header" } else { "no header" },
            if self.has_title { format!(", from line {} on", self.first.line) } else { "".into() },
        )
    }
}

fn first_cell(text: &str, spellings: Spellings, parser: &ValueParser) -> Cell {
    match parser.parse(text) {
        _ if spellings.is_name(text) => Cell::Word,
        // Quantiles and prices such as `10%` and `$5` often name columns.
        Cell::Formatted if formatted::is_signed(text) => Cell::Word,
        cell => cell,
    }
}

/// The first few of `names`, for a message.
pub fn listing(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<_> =
        names.iter().take(8).map(|name| crate::error::excerpt(name.as_ref())).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// What one record is made of.
struct Census {
    line: u64,
    width: usize,
    numbers: usize,
    words: usize,
    /// The digits that lie in numbers.
    digits: usize,
    is_comment: bool,
}

/// The first records, split by one candidate separator.
struct Sample {
    separator: Separator,
    records: Vec<Census>,
    /// The commonest width, and the number of records that have it.
    width: usize,
    agreeing: usize,
}

impl Sample {
    fn take(text: &str, whole: &Piece, separator: Separator, parser: &ValueParser) -> Self {
        let mut cursor = Records::within(text, whole, separator);
        let (mut records, mut fields) = (Vec::new(), 0);
        // A broken record is reported later, if this separator turns out to be the right one.
        while records.len() < if fields < SAMPLE_FIELDS { SAMPLE_RECORDS } else { 5 }
            && cursor.advance().unwrap_or(false)
        {
            let (line, width) = (cursor.line, cursor.fields.len());
            let is_comment = text[cursor.span.clone()].starts_with("# ");
            if cursor.is_only_separators() {
                continue;
            }
            let mut census = Census { line, width, numbers: 0, words: 0, digits: 0, is_comment };
            for (field, span) in cursor.texts().iter().zip(&cursor.fields) {
                // Cut at its commas, `1,5 204,5` would seem to hold the number `5 204`.
                let is_miscut = separator == Separator::Comma
                    && span.len() == field.len()
                    && field.contains(' ')
                    && !field.contains('.');
                let cell = match parser.parse(field) {
                    Cell::Formatted | Cell::Number(_) if is_miscut => Cell::Word,
                    cell => cell,
                };
                census.words += usize::from(cell == Cell::Word);
                if cell.is_numeric() {
                    census.numbers += 1;
                    census.digits += field.bytes().filter(u8::is_ascii_digit).count();
                }
            }
            fields += width;
            records.push(census);
        }
        // Titles do not get a vote where there are numbers to go by.
        let any_numbers = records.iter().any(|record| record.numbers > 0);
        let votes = |width| {
            let agree = records.iter().filter(|record| record.width == width);
            let with_numbers = agree.clone().filter(|record| record.numbers > 0).count();
            (!any_numbers || with_numbers > 0, agree.count(), width)
        };
        let best = records.iter().map(|record| votes(record.width)).max();
        let (_, agreeing, width) = best.unwrap_or((false, 0, 1));
        Self { separator, records, width, agreeing }
    }

    /// The right separator leaves the most digits inside numbers.
    fn score(&self) -> (usize, usize) {
        (self.records.iter().map(|record| record.digits).sum(), self.agreeing)
    }

    /// How many leading records are a title or comments.
    fn titles(&self) -> usize {
        let is_odd = |record: &Census| {
            let is_lone_word = record.words == 1 && record.numbers == 0 && self.width > 1;
            record.words > 0 && (record.width != self.width || is_lone_word)
        };
        let odd = self.records.iter().take_while(|record| is_odd(record)).count();
        let Some(next) = self.records.get(odd) else { return 0 };
        if next.words > 1 && next.numbers == 0 {
            return odd;
        }
        // With no header below them, these lines could be the header or data that lost a field.
        let is_title = |(record, below): (&Census, &Census)| {
            let could_be_header = record.width + 1 == self.width || record.width == self.width;
            record.is_comment
                || record.width == 1 && self.width > 2
                || record.numbers == 0 && !could_be_header
                || record.width == 1 && below.line > record.line + 1
        };
        self.records[..odd]
            .iter()
            .zip(&self.records[1..])
            .take_while(|&pair| is_title(pair))
            .count()
    }
}

fn choose([comma, others @ .., spaces]: [Sample; 6]) -> Result<Sample, Problem> {
    if comma.width == 1 && spaces.width == 1 && others.iter().all(|sample| sample.width == 1) {
        return Ok(comma);
    }
    let mut samples: Vec<_> = others.into_iter().chain([comma]).filter(|s| s.width > 1).collect();
    samples.sort_by_key(|sample| Reverse(sample.score()));
    let mut samples = samples.into_iter();
    let Some(best) = samples.next() else { return Ok(spaces) };
    // Spaces also occur inside text, so they must split out numbers that nothing else does.
    let splits_numbers =
        spaces.records.last().is_some_and(|last| last.words <= 1 && last.numbers > 1);
    if splits_numbers && spaces.score().0 > best.score().0 {
        return Ok(spaces);
    }
    match samples.next() {
        Some(rival) if rival.score() == best.score() => {
            let [first, second] = [best, rival]
                .map(|s| format!("as {} columns (--separator {})", s.width, s.separator));
            Err(Problem::Ambiguous { subject: "the table".into(), first, second })
        }
        _ => Ok(best),
    }
}
