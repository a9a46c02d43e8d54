//! What a fit needs of memory, to refuse at once one that cannot have it.

use lr_core::Entries;

use crate::{Error, Settings};

/// Bytes for each row and column in a factored fit of rank 1: counts, offsets and thin panels.
const FACTORED_LINE: f64 = 300.0;
/// The same for a method that keeps a Krylov basis.
pub(crate) const KRYLOV_LINE: f64 = 700.0;
/// A listed cell has its value, three indices, and a residual by rows and by columns.
const LISTED_CELL: f64 = 36.0;
/// The estimate, a trial, a gradient and a direction, and the two sides of an SVD.
const FACTOR_COPIES: f64 = 6.0;

/// Refuses a fit that takes `line_bytes` for each row and column, `cell_bytes` for all its cells,
/// and factors of the given `rank`. The figures are the least that such fits were seen to use.
pub(crate) fn check(
    (rows, cols): (usize, usize),
    rank: Option<usize>,
    line_bytes: f64,
    cell_bytes: f64,
) -> Result<(), Error> {
    let factor_bytes = FACTOR_COPIES * (size_of::<f64>() * rank.unwrap_or(0)) as f64;
    let bytes = (rows + cols) as f64 * (line_bytes + factor_bytes) + cell_bytes;
    let what = || {
        let rank = rank.map_or(String::new(), |rank| format!(" at --rank {rank}"));
        format!("fitting this {rows} × {cols} matrix{rank}")
    };
    lr_io::memory::check(bytes, what).map_err(|problem| Error::Settings(problem.to_string()))
}

/// [`check`] for the completion of `entries`.
pub(crate) fn check_completion(entries: &Entries, settings: &Settings) -> Result<(), Error> {
    let is_convex = settings.rank.is_none() && !settings.is_automatic();
    let line_bytes = if is_convex { KRYLOV_LINE } else { FACTORED_LINE };
    check(entries.shape(), settings.rank, line_bytes, LISTED_CELL * entries.len() as f64)
}
