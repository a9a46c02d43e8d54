//! Some of a table's cells, in the same shape.

use lr_core::{Duplicates, Entries, Triplets};

use crate::Error;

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
