//! Random sets of known cells.

use std::collections::HashSet;

use lr_core::Error;
use lr_linalg::Rng;
use rand::RngExt;
use rand::seq::index;

use crate::{check_shape, require, require_size};

/// A row and a column, from 0.
pub type Cell = (u32, u32);

/// Weighted draws allowed for each distinct cell asked for.
const DRAWS_PER_CELL: usize = 200;

/// Where the known cells lie.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Pattern {
    /// Every set of cells is equally likely.
    #[default]
    Uniform,
    /// A few busy rows and columns and many quiet ones, as in ratings.
    PowerLaw {
        /// Row or column `k`, from 1, is drawn in proportion to `k^−exponent`.
        exponent: f64,
    },
    /// Uniform within a band along the diagonal, which wraps round at the edges.
    Banded {
        /// The band's cells in each row.
        width: usize,
    },
}

impl Pattern {
    /// Exactly `count` distinct cells, in row order.
    pub fn draw(
        self,
        shape: (usize, usize),
        count: usize,
        rng: &mut Rng,
    ) -> Result<Vec<Cell>, Error> {
        check_shape(shape)?;
        u32::try_from(count).map_err(|_| Error::TooLarge { what: "cells", count })?;
        let width = if let Self::Banded { width } = self { width.min(shape.1) } else { shape.1 };
        let fits = count <= shape.0.saturating_mul(width);
        require(fits, "the number of cells", "at most what the pattern holds", count as f64)?;
        let mut cells = match self {
            Self::Uniform | Self::Banded { .. } => in_band(shape, width, count, rng),
            Self::PowerLaw { exponent } => by_power_law(shape, exponent, count, rng)?,
        };
        cells.sort_unstable();
        Ok(cells)
    }
}

fn in_band((rows, cols): (usize, usize), width: usize, count: usize, rng: &mut Rng) -> Vec<Cell> {
    let cell = |place: usize| {
        let (row, offset) = (place / width, place % width);
        let first = row * cols / rows + cols - width / 2;
        (row as u32, ((first + offset) % cols) as u32)
    };
    index::sample(rng, rows * width, count).into_iter().map(cell).collect()
}

fn by_power_law(
    (rows, cols): (usize, usize),
    exponent: f64,
    count: usize,
    rng: &mut Rng,
) -> Result<Vec<Cell>, Error> {
    require_size("the exponent", exponent)?;
    let [rows, cols] = [rows, cols].map(|side| PowerLaw::new(side, exponent));
    let mut seen = HashSet::with_capacity(count);
    let cells: Vec<Cell> = std::iter::repeat_with(|| (rows.draw(rng), cols.draw(rng)))
        .take(count.saturating_mul(DRAWS_PER_CELL))
        .filter(|&cell| seen.insert(cell))
        .take(count)
        .collect();
    require(cells.len() == count, "the exponent", "low enough to reach that many cells", exponent)?;
    Ok(cells)
}

/// A distribution on the lines of one side, as running totals of their weights.
struct PowerLaw(Vec<f64>);

impl PowerLaw {
    fn new(lines: usize, exponent: f64) -> Self {
        let add = |total: &mut f64, k: usize| {
            *total += (k as f64).powf(-exponent);
            Some(*total)
        };
        Self((1..=lines).scan(0.0, add).collect())
    }

    fn draw(&self, rng: &mut Rng) -> u32 {
        let target = rng.random::<f64>() * self.0[self.0.len() - 1];
        self.0.partition_point(|&total| total < target) as u32
    }
}
