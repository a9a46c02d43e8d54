//! Some of a table's cells, in the same shape.

use lr_core::{Duplicates, Entries, Triplets};
use lr_linalg::{sample_indices, stream};

use crate::Error;

/// [`hold_out`] takes one cell in this many.
pub(crate) const HELD_OUT_EVERY: usize = 10;

/// The cells for whose index in row order `keep` holds, with their weights.
pub(crate) fn subset(entries: &Entries, keep: impl Fn(usize) -> bool) -> Result<Entries, Error> {
    let (mut cells, mut weights) = (Triplets::default(), Vec::new());
    for (cell, (i, j, value)) in entries.iter().enumerate().filter(|&(cell, _)| keep(cell)) {
        cells.push(i as u32, j as u32, value);
        weights.extend(entries.weights().map(|weights| weights[cell]));
    }
    let (rows, cols) = entries.shape();
    let kept = Entries::from_triplets(rows, cols, cells, Duplicates::Refuse)?;
    Ok(if weights.is_empty() { kept } else { kept.with_weights(weights)? })
}

/// The cells to fit, and a seeded sample of the others.
pub(crate) fn hold_out(entries: &Entries, seed: u64) -> Result<(Entries, Entries), Error> {
    let mut is_held = vec![false; entries.len()];
    for cell in sample_indices(entries.len(), entries.len() / HELD_OUT_EVERY, &mut stream(seed, 0))
    {
        is_held[cell] = true;
    }
    Ok((subset(entries, |cell| !is_held[cell])?, subset(entries, |cell| is_held[cell])?))
}
