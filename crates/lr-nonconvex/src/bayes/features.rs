//! What the pattern alone says about a line.
//!
//! Cells are seldom missing at random: popular items are rated higher, and people who chose the
//! same items rate them alike. These features let a line's prior mean follow that.

use lr_core::{Axis, Error, Mask};
use lr_linalg::{LANES, Panel, SvdOptions, leading_right, vector};

const MOST_FEATURES: usize = 2 * LANES;
/// A side needs this many lines for each feature whose effect it learns.
const LINES_PER_FEATURE: usize = 24;
/// Cells were chosen, not lost by chance, if the lines' counts vary this many times as much as
/// chance would have it.
const CHOSEN: f64 = 10.0;
/// The pattern is divided by this power of the counts, so that full lines do not drown the rest.
const DAMPING: f64 = 0.25;

fn damping(count: f64) -> f64 {
    if count > 0.0 { count.powf(-DAMPING) } else { 0.0 }
}

/// `P·x`, or `PᵀP·x` if `normal`, where `P` is the pattern with its rows damped.
pub fn damped_product(mask: &Mask, x: &Panel, normal: bool) -> Panel {
    let rows = mask.lines(Axis::Rows);
    let dampings: Vec<f64> =
        (0..rows.count()).map(|i| damping(rows.cells(i).len() as f64)).collect();
    let mut image = Panel::zeros(rows.count(), x.ncols());
    rows.add_up(x, &mut image);
    image.scale_rows(&dampings);
    if !normal {
        return image;
    }
    image.scale_rows(&dampings);
    let mut back = Panel::zeros(x.nrows(), x.ncols());
    mask.lines(Axis::Columns).add_up(&image, &mut back);
    back
}

/// Features of the rows and of the columns: a constant and, if the cells were chosen, the log of
/// their number and leading singular vectors of the pattern. Each side has one more row, for a
/// line with no cell. It takes the `counts` of cells in the rows and in the columns, and the
/// [`damped_product`] of the whole `pattern`.
pub fn features(
    counts: [&[usize]; 2],
    seed: u64,
    mut pattern: impl FnMut(&Panel, bool) -> Result<Panel, Error>,
) -> Result<[Panel; 2], Error> {
    let counts = counts.map(|counts| counts.iter().map(|&count| count as f64).collect::<Vec<_>>());
    let [rows, columns] = &counts;
    let width = |lines: usize| (lines / LINES_PER_FEATURE).clamp(1, MOST_FEATURES);
    let (long, short) = (rows.len().max(columns.len()), rows.len().min(columns.len()));
    let vectors = width(long).saturating_sub(2).min(short / 2);
    if vectors == 0 || !is_uneven(rows, columns.len()) || !is_uneven(columns, rows.len()) {
        return Ok(counts.map(|counts| Panel::from_fn(counts.len() + 1, 1, |_, _| 1.0)));
    }
    let [left, right] =
        [rows, columns].map(|counts| counts.iter().copied().map(damping).collect::<Vec<_>>());
    let damped = |mut x: Panel| {
        x.scale_rows(&right);
        x
    };
    let size = (columns.len(), 8 * rows.iter().sum::<f64>() as usize);
    let options = SvdOptions { tolerance: 0.01, start: None, seed };
    let normal = |x: &Panel| pattern(&damped(x.clone()), true).map(damped);
    let v = damped(leading_right(size, vectors, &options, normal)?.v.as_ref().into());
    let mut u = pattern(&v, false)?;
    u.scale_rows(&left);
    Ok([(rows, u), (columns, v)].map(|(counts, singular)| {
        let occupied: Vec<usize> = (0..counts.len()).filter(|&line| counts[line] > 0.0).collect();
        let mut features = Panel::zeros(counts.len() + 1, width(counts.len()).min(2 + vectors));
        features.as_mut().col_mut(0).fill(1.0);
        for a in 1..features.ncols() {
            let raw = |&line: &usize| match a {
                1 => counts[line].ln_1p(),
                _ => singular.row(line)[a - 2],
            };
            let scores = standardized(occupied.iter().map(raw).collect());
            if a == 1 {
                // An empty line is taken for a thinnest one, since nothing supports going further.
                features.as_mut().col_mut(a).fill(scores.iter().copied().fold(0.0, f64::min));
            }
            occupied
                .iter()
                .zip(scores)
                .for_each(|(&line, score)| features.row_mut(line)[a] = score);
        }
        features
    }))
}

fn mean_and_variance(values: &[f64]) -> (f64, f64) {
    let mean = vector::mean(values);
    (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64)
}

/// Whether the counts of lines of this length vary far more than binomial ones.
fn is_uneven(counts: &[f64], length: usize) -> bool {
    let (mean, variance) = mean_and_variance(counts);
    variance > CHOSEN * mean * (1.0 - mean / length as f64)
}

/// The values with mean 0 and variance 1, or zeros if they are all alike.
fn standardized(mut values: Vec<f64>) -> Vec<f64> {
    let (mean, variance) = mean_and_variance(&values);
    let factor = if variance > 1e-12 * mean * mean { variance.sqrt().recip() } else { 0.0 };
    values.iter_mut().for_each(|value| *value = (*value - mean) * factor);
    values
}
