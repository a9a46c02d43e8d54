//! Lines under a table that sum it up, and are no measurements.

use std::ops::Range;

use super::pieces::Piece;
use super::records::Records;
use crate::{Separator, dataset::Dense};

const LABELS: [&str; 10] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "mean",
    "average",
    "median",
    "gesamt",
    "summe",
    "totale",
];
/// In a shorter table, a row is too easily the sum of the others by design.
const LEAST_SUMMED_ROWS: usize = 4;
/// Spreadsheets show, and so save, sums to no more than about this relative accuracy.
const SUM_ACCURACY: f64 = 1e-6;

/// Whether a row that begins with `text` sums up the rows above it.
pub(crate) fn is_label(text: &str) -> bool {
    LABELS.iter().any(|label| label.eq_ignore_ascii_case(text.trim_matches([' ', ':'])))
}

/// Cuts the labelled totals off the end of `body`, and gives their labels in order.
pub(crate) fn cut(text: &str, body: &mut Range<usize>, separator: Separator) -> Vec<String> {
    let mut labels = Vec::new();
    loop {
        body.end = table_end(&text[..body.end], separator).max(body.start);
        let start =
            text[body.clone()].rfind(['\n', '\r']).map_or(body.start, |at| body.start + at + 1);
        let line = Piece { span: start..body.end, first_line: 1 };
        let mut record = Records::within(text, &line, separator);
        // With an odd number of quotes, the line is the end of a longer record.
        let is_whole = text[line.span].matches('"').count().is_multiple_of(2);
        let fields =
            if is_whole && record.advance().unwrap_or(false) { record.texts() } else { Vec::new() };
        match fields.iter().find(|field| !field.is_empty()).filter(|field| is_label(field)) {
            Some(label) => labels.push(label.to_string()),
            None => break,
        }
        body.end = start;
    }
    labels.reverse();
    labels
}

/// Where the table ends, before any lines of nothing but separators.
fn table_end(text: &str, separator: Separator) -> usize {
    let bytes = text.as_bytes();
    let is_content = |byte: &u8| !b" \r\n".contains(byte) && !separator.bytes().contains(byte);
    let last = bytes.iter().rposition(is_content).unwrap_or(0);
    memchr::memchr2(b'\n', b'\r', &bytes[last..]).map_or(bytes.len(), |end| last + end)
}

/// A warning if, in every column, the last row is the sum of the known cells above it.
pub(crate) fn warning(dense: &Dense) -> Option<String> {
    let last = dense.nrows.checked_sub(1).filter(|&above| above >= LEAST_SUMMED_ROWS)?;
    let (above, totals) = (dense.view().subrows(0, last), dense.view().row(last));
    let is_sum = |(column, &total): (faer::ColRef<'_, f64>, &f64)| {
        let sum: f64 = column.iter().filter(|value| !value.is_nan()).sum();
        (sum - total).abs() <= SUM_ACCURACY * total.abs()
    };
    // Labels of 0 and 1 add up by chance.
    let is_total = above.col_iter().zip(totals.iter()).all(is_sum)
        && totals.iter().filter(|total| total.abs() > 1.0).count() > 1;
    is_total.then(|| {
        "the last row is the sum of the others, and is fitted as data; if it is a total, delete it".into()
    })
}
