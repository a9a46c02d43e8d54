//! The search for low-rank structure in the residuals.

use faer::Mat;
use lr_core::{Error, Factored};
use lr_linalg::{Panel, Rng, gaussian, orthonormalize, symmetric_eigen};

use super::cells::{Cells, Side};
use super::scales::{AXES, Scales};

/// The first width of the block of vectors. It doubles while nearly all of them find something.
const BLOCK: usize = 16;
/// Vectors of the block that must find nothing, for the others to be all there is.
const SPARE: usize = 3;
/// A component is real if it is this far above the largest that noise would show.
const SIGNIFICANT: f64 = 1.08;
/// Components are taken together down to this share of the largest. Below it lie the overtones
/// that a bounded score adds to a strong component.
const BATCH: f64 = 0.5;
/// A singular value may yet rise by this many times its last gain.
const FUTURE_GAIN: f64 = 3.0;
const MOST_PASSES: usize = 24;
/// The mean derivative of the score, in widths, under Gaussian noise.
const SLOPE: f64 = 0.5;

/// Components that the fit lacks.
pub(super) struct Candidates {
    /// Their right singular vectors, times the roots of `sizes`.
    pub directions: Panel,
    /// Their singular values, roughly.
    pub sizes: Vec<f64>,
    /// Whether they stand out from noise. If not, there is one: the best guess.
    pub significant: bool,
}

/// Subspace iteration on the matrix of scores, with its heavy lines scaled down to the mean.
struct Iteration<'a> {
    cells: &'a dyn Cells,
    sides: [Side<'a>; 2],
    /// The scaling of each row and column.
    damping: [Vec<f64>; 2],
    /// The root of the mean sum of squares in a row and in a column.
    norms: [f64; 2],
}

fn scale_rows(panel: &mut Panel, factors: &[f64]) {
    for (i, factor) in factors.iter().enumerate() {
        panel.row_mut(i).iter_mut().for_each(|entry| *entry *= factor);
    }
}

impl Iteration<'_> {
    /// The image on `side` of an orthonormal basis for `block`, which lies on the other side.
    fn multiply(&mut self, side: usize, mut block: Panel, rng: &mut Rng) -> Panel {
        let none = Mat::zeros(block.nrows(), 0);
        orthonormalize(&mut block, none.as_ref(), rng);
        scale_rows(&mut block, &self.damping[1 - side]);
        let (mut image, energies) = self.cells.multiply_scores(self.sides[side], &block);
        let used = energies.iter().filter(|&&energy| energy > 0.0).count();
        let mean = energies.iter().sum::<f64>() / used.max(1) as f64;
        self.norms[side] = mean.sqrt();
        self.damping[side] = energies
            .iter()
            .map(|&own| if own > mean { (mean / own).sqrt() } else { 1.0 })
            .collect();
        scale_rows(&mut image, &self.damping[side]);
        image
    }

    /// The singular value that a real component must exceed.
    fn threshold(&self) -> f64 {
        SIGNIFICANT * (self.norms[0] + self.norms[1])
    }
}

/// Up to `most` components, at least one, in the residuals of `x`.
pub(super) fn probe(
    cells: &dyn Cells,
    x: &Factored,
    scales: &Scales,
    most: usize,
    rng: &mut Rng,
) -> Result<Candidates, Error> {
    let (rows, cols) = x.shape();
    let widest = (most + SPARE).max(BLOCK).min(rows).min(cols);
    let sides = AXES.map(|axis| Side::new(axis, x, &scales.widths));
    let damping = [vec![1.0; rows], vec![1.0; cols]];
    let mut iteration = Iteration { cells, sides, damping, norms: [0.0; 2] };
    let mut block = Panel::from(gaussian(cols, BLOCK.min(widest), rng).as_ref());
    let (mut earlier, mut passes) = (Vec::new(), 0);
    loop {
        let left = iteration.multiply(0, block, rng);
        block = iteration.multiply(1, left, rng);
        passes += 2;
        let eigen = symmetric_eigen(block.gram().as_ref())?;
        let values: Vec<f64> = eigen.values.iter().map(|value| value.max(0.0).sqrt()).collect();
        let bar = iteration.threshold().max(BATCH * values[0]);
        let found = values.iter().take_while(|&&value| value > bar).count();
        if found + SPARE > values.len() && values.len() < widest {
            let more = gaussian(cols, values.len().min(widest - values.len()), rng);
            (block, earlier) = (Panel::beside(&[block.as_ref(), more.as_ref()]), Vec::new());
            continue;
        }
        let may_rise = |next: usize| match (values.get(next), earlier.get(next)) {
            (Some(now), Some(before)) => now + FUTURE_GAIN * (now - before) > bar,
            (now, _) => now.is_some(),
        };
        if passes < MOST_PASSES && (earlier.is_empty() || may_rise(found)) {
            earlier = values;
            continue;
        }
        let count = found.clamp(1, most);
        let vectors = Panel::product(block.as_ref(), eigen.vectors.get(.., ..count));
        return Ok(in_data_units(vectors, scales, found > 0));
    }
}

/// Turns right singular vectors of the scores, times their values, into components of the data.
fn in_data_units(mut directions: Panel, scales: &Scales, significant: bool) -> Candidates {
    let [rows, cols] = &scales.widths;
    let density = scales.known as f64 / (rows.len() as f64 * cols.len() as f64);
    let widths: Vec<f64> = cols.iter().map(|width| width.sqrt() / (SLOPE * density)).collect();
    scale_rows(&mut directions, &widths);
    let least = f64::EPSILON * scales.spread;
    let sizes: Vec<f64> =
        directions.column_dots(&directions).iter().map(|square| square.sqrt().max(least)).collect();
    directions.scale_columns(&sizes.iter().map(|size| size.sqrt().recip()).collect::<Vec<_>>());
    Candidates { directions, sizes, significant }
}
