//! Grey pictures.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

/// A picture with levels from 0 to 255.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grey {
    /// Rows and columns.
    pub shape: (usize, usize),
    /// Row by row.
    pub pixels: Vec<u8>,
}

impl Grey {
    /// Rounds and clips `level(row, column)`.
    pub fn from_fn((rows, cols): (usize, usize), level: impl Fn(usize, usize) -> f64) -> Self {
        let pixels = (0..rows * cols).map(|at| level(at / cols, at % cols).round() as u8);
        Self { shape: (rows, cols), pixels: pixels.collect() }
    }

    /// The level of a pixel.
    pub fn at(&self, row: usize, column: usize) -> f64 {
        f64::from(self.pixels[row * self.shape.1 + column])
    }

    /// Reads an image file as the mean of its colours, and averages square blocks of pixels so that
    /// neither side exceeds `side`.
    pub fn read(path: &Path, side: usize) -> Result<Self> {
        let image = lr_io::read_image(path)?;
        let step = image.height.max(image.width).div_ceil(side);
        let to_level = 255.0 / f64::from(image.samples.white()) / image.colours() as f64;
        let level = |row: usize, column: usize| {
            let first = (row * image.width + column) * image.channels;
            let samples = (first..first + image.colours()).map(|at| image.samples.get(at));
            to_level * samples.map(f64::from).sum::<f64>()
        };
        let block = |k: usize, length: usize| k * step..length.min((k + 1) * step);
        Ok(Self::from_fn((image.height.div_ceil(step), image.width.div_ceil(step)), |i, j| {
            let (rows, columns) = (block(i, image.height), block(j, image.width));
            let count = (rows.len() * columns.len()) as f64;
            let sums = rows.map(|i| columns.clone().map(|j| level(i, j)).sum::<f64>());
            sums.sum::<f64>() / count
        }))
    }
}
