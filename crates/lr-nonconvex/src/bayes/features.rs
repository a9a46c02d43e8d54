//! What the pattern alone says about a line.
//!
//! Cells are seldom missing at random: popular items are rated higher, and people who chose the
//! same items rate them alike. These features let a line's prior mean follow that.

use lr_core::{Axis, Error, Mask, SparseMatrix};
use lr_linalg::{LANES, Panel, SvdOptions, partial_svd};

/// A side needs this many lines for each feature whose effect it learns.
const LINES_PER_FEATURE: usize = 24;

/// Features of the rows and of the columns: a constant, the log of the number of cells, and
/// leading singular vectors of the pattern. Each has one more row, for a line with no cell.
pub(super) fn features(mask: &Mask, seed: u64) -> Result<[Panel; 2], Error> {
    let (rows, columns) = (mask.lines(Axis::Rows), mask.lines(Axis::Columns));
    let count = |axis: Axis, line: usize| mask.lines(axis).cells(line).len() as f64;
    let most = 2 * LANES;
    let width = |lines: usize| (lines / LINES_PER_FEATURE).clamp(1, most);
    let (long, short) = (rows.count().max(columns.count()), rows.count().min(columns.count()));
    let vectors = width(long).saturating_sub(2).min(short / 2);
    let svd = if vectors > 0 {
        let scaled: Vec<f64> = mask
            .iter()
            .map(|(i, j)| (count(Axis::Rows, i) * count(Axis::Columns, j)).powf(-0.25))
            .collect();
        partial_svd(
            &SparseMatrix::new(mask, scaled),
            vectors,
            &SvdOptions { tolerance: 0.01, start: None, seed },
        )?
    } else {
        lr_linalg::Svd::empty(rows.count(), columns.count())
    };
    Ok([(Axis::Rows, &svd.u), (Axis::Columns, &svd.v)].map(|(axis, singular)| {
        let lines = singular.nrows();
        let mut features =
            Panel::from_fn(lines + 1, width(lines).min(2 + vectors), |line, a| match a {
                0 => 1.0,
                _ if line == lines || count(axis, line) == 0.0 => 0.0,
                1 => count(axis, line).ln_1p(),
                _ => singular[(line, a - 2)] * count(axis, line).powf(-0.25),
            });
        standardize(&mut features, |line| count(axis, line) > 0.0);
        features
    }))
}

/// Gives every feature but the first mean 0 and variance 1 over the lines that have cells.
fn standardize(features: &mut Panel, occupied: impl Fn(usize) -> bool) {
    let lines: Vec<usize> = (0..features.nrows() - 1).filter(|&line| occupied(line)).collect();
    for a in 1..features.ncols() {
        let average = |value: &dyn Fn(f64) -> f64| {
            lines.iter().map(|&line| value(features.row(line)[a])).sum::<f64>() / lines.len() as f64
        };
        let mean = average(&|x| x);
        let spread = average(&|x| (x - mean).powi(2)).sqrt();
        let factor = if spread > 1e-6 * mean.abs() { 1.0 / spread } else { 0.0 };
        let column =
            features.as_mut().col_mut(a).iter_mut().map(|x| *x = (*x - mean) * factor).count();
        let least = lines.iter().map(|&line| features.row(line)[a]).fold(0.0, f64::min);
        // An empty line is taken for a thinnest one, since nothing supports going further.
        (0..column)
            .filter(|&line| line + 1 == column || !occupied(line))
            .for_each(|line| features.row_mut(line)[a] = if a == 1 { least } else { 0.0 });
    }
}
