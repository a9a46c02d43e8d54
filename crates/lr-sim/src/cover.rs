//! A floor on the number of cells in each row and column.

use std::collections::HashSet;

use lr_core::{Axis, Error};
use lr_linalg::Rng;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::{Cell, check_shape, require};

/// Gives every row and column at least `least` of the distinct `cells`, and sorts them.
///
/// A short line gains random cells, anywhere along it. As many are then taken from lines that can
/// spare them, so the total grows only when none can: near or below `least·max(m, n)` cells.
pub fn top_up(
    cells: &mut Vec<Cell>,
    shape: (usize, usize),
    least: usize,
    rng: &mut Rng,
) -> Result<(), Error> {
    check_shape(shape)?;
    let fits = least <= shape.0.min(shape.1);
    require(fits, "the least cells per line", "at most the shorter side", least as f64)?;
    let (mut in_row, mut in_col) = (vec![0; shape.0], vec![0; shape.1]);
    for &(row, col) in cells.iter() {
        let (row, col) = (row as usize, col as usize);
        if row >= shape.0 || col >= shape.1 {
            return Err(Error::Outside { row, col, shape });
        }
        in_row[row] += 1;
        in_col[col] += 1;
    }
    let wanted = cells.len();
    for axis in [Axis::Rows, Axis::Columns] {
        let (along, across) = axis.first((&mut in_row[..], &mut in_col[..]));
        fill_short_lines(cells, axis, along, across, least, rng);
    }
    let mut surplus = cells.len() - wanted;
    if surplus > 0 {
        cells.shuffle(rng);
        cells.retain(|&(row, col)| {
            let (in_row, in_col) = (&mut in_row[row as usize], &mut in_col[col as usize]);
            let spare = surplus > 0 && *in_row > least && *in_col > least;
            if spare {
                (surplus, *in_row, *in_col) = (surplus - 1, *in_row - 1, *in_col - 1);
            }
            !spare
        });
    }
    cells.sort_unstable();
    Ok(())
}

/// `along` counts the cells in each line of `axis`, and `across` those of the other axis.
fn fill_short_lines(
    cells: &mut Vec<Cell>,
    axis: Axis,
    along: &mut [usize],
    across: &mut [usize],
    least: usize,
    rng: &mut Rng,
) {
    let in_short_line = |cell: &Cell| along[axis.first(*cell).0 as usize] < least;
    let mut taken: HashSet<Cell> = cells.iter().copied().filter(in_short_line).collect();
    for (line, count) in along.iter_mut().enumerate() {
        while *count < least {
            let position = rng.random_range(0..across.len());
            let cell = axis.first((line as u32, position as u32));
            if taken.insert(cell) {
                cells.push(cell);
                *count += 1;
                across[position] += 1;
            }
        }
    }
}
