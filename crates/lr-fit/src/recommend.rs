//! The highest estimates of each row.

use std::ops::Range;

use rayon::prelude::*;

use crate::Model;

/// About how many estimates a thread holds at a time...
const BLOCK_CELLS: usize = 1 << 17;
/// ...unless that is fewer rows than this, which would make the product wait on the columns' factor.
const LEAST_BLOCK_ROWS: usize = 48;
/// The most estimates in a block, even so.
const MOST_BLOCK_CELLS: usize = 1 << 23;
/// Estimates that are held against the bar together. Few runs have one above it.
const RUN: usize = 16;
/// Blocks per thread between two hand-overs to the caller.
const ROUND: usize = 8;

/// One of the best columns for a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recommendation {
    /// The row's position.
    pub row: usize,
    /// The column's position.
    pub column: usize,
    /// 1 for the row's best.
    pub rank: usize,
    /// The estimate, within the model's bounds.
    pub prediction: f64,
}

impl Model {
    /// The `top` best columns of each row, leaving out the `(row, column)` positions in `seen`.
    ///
    /// Columns are ranked before clipping to the bounds, and ties go to the earlier one. Rows come
    /// in order, and are worked out on all threads as the iterator is drawn on.
    pub fn recommend(
        &self,
        top: usize,
        mut seen: Vec<(usize, usize)>,
    ) -> impl Iterator<Item = Recommendation> {
        seen.par_sort_unstable();
        let (rows, cols) = self.factors.shape();
        let cells = BLOCK_CELLS.max(LEAST_BLOCK_ROWS * cols).min(MOST_BLOCK_CELLS);
        let height = (cells / cols.max(1)).max(1);
        let band = height * ROUND * rayon::current_num_threads();
        (0..rows).step_by(band).flat_map(move |first| {
            let starts = (first..rows.min(first + band)).into_par_iter().step_by(height);
            let blocks = starts.with_min_len(ROUND / 2).map_init(Vec::new, |estimates, start| {
                self.recommend_block(start..rows.min(start + height), top, &seen, estimates)
            });
            blocks.collect::<Vec<_>>().into_iter().flatten()
        })
    }

    fn recommend_block(
        &self,
        rows: Range<usize>,
        top: usize,
        seen: &[(usize, usize)],
        estimates: &mut Vec<f64>,
    ) -> Vec<Recommendation> {
        let cols = self.columns.len();
        estimates.resize(rows.len() * cols, 0.0);
        self.unclipped_rows(rows.clone(), estimates);
        let from = |row: usize| seen.partition_point(|cell| cell.0 < row);
        for &(i, j) in &seen[from(rows.start)..from(rows.end)] {
            estimates[(i - rows.start) * cols..][..cols][j] = f64::NEG_INFINITY;
        }
        let mut found = Vec::new();
        for (row, estimates) in rows.zip(estimates.chunks(cols.max(1))) {
            let ranked = (1..).zip(highest(estimates, top.min(cols)));
            found.extend(ranked.map(|(rank, (column, estimate))| Recommendation {
                row,
                column,
                rank,
                prediction: self.bounds.clip(estimate),
            }));
        }
        found
    }
}

/// The positions and values of the `top` highest values above −∞, falling.
fn highest(values: &[f64], top: usize) -> Vec<(usize, f64)> {
    // Adding zero makes −0 tie with 0.
    let falling = |a: &(usize, f64), b: &(usize, f64)| {
        (b.1 + 0.0).total_cmp(&(a.1 + 0.0)).then(a.0.cmp(&b.0))
    };
    let (mut kept, mut bar) = (Vec::with_capacity(2 * top), f64::NEG_INFINITY);
    for (first, run) in (0..).step_by(RUN).zip(values.chunks(RUN)) {
        if !run.iter().fold(false, |any, &value| any | (value > bar)) {
            continue;
        }
        for (position, &value) in (first..).zip(run) {
            if value > bar {
                kept.push((position, value));
                if kept.len() == 2 * top {
                    bar = kept.select_nth_unstable_by(top - 1, falling).1.1;
                    kept.truncate(top);
                }
            }
        }
    }
    kept.sort_unstable_by(falling);
    kept.truncate(top);
    kept
}
