//! The search for low-rank structure in the residuals.

use faer::Mat;
use lr_core::{Error, Factored};
use lr_linalg::{Eigen, Panel, Rng, gaussian, orthonormalize, symmetric_eigen};

use super::cells::{Cells, Side};
use super::scales::{AXES, Scales, longer_first};
use super::tall::{gram, scale_rows};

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
/// Below this share of the largest, a squared length is lost in single precision.
const ROUNDING: f64 = 1e-10;
const MOST_PASSES: usize = 24;
/// The mean derivative of the score, in widths, under Gaussian noise.
const SLOPE: f64 = 0.5;

/// Components that the fit lacks.
pub(super) struct Candidates {
    /// Their singular vectors on the shorter side, times the roots of `sizes`.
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

impl Iteration<'_> {
    /// `Sᵀ·orth(S·orth(block))` for the scores `S`, and a block on the shorter side.
    fn advance(&mut self, mut block: Panel, rng: &mut Rng) -> Result<Panel, Error> {
        let [long, _] = longer_first((self.damping[0].len(), self.damping[1].len()));
        let none = Mat::zeros(block.nrows(), 0);
        orthonormalize(&mut block, none.as_ref(), rng);
        let image = self.multiply(long, block);
        // What would make the long image orthonormal is applied to its own, short image.
        let Eigen { values, mut vectors } = symmetric_eigen(gram(&image).as_ref())?;
        for (vector, &value) in vectors.col_iter_mut().zip(&values) {
            let by = if value > ROUNDING * values[0] { value.sqrt().recip() } else { 0.0 };
            vector.iter_mut().for_each(|entry| *entry *= by);
        }
        Ok(Panel::product(self.multiply(1 - long, image).as_ref(), vectors.as_ref()))
    }

    /// The image on `side` of `block`, which lies on the other side.
    fn multiply(&mut self, side: usize, mut block: Panel) -> Panel {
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
    let shorter = rows.min(cols);
    let widest = (most + SPARE).max(BLOCK).min(shorter);
    let sides = AXES.map(|axis| Side::new(axis, x, &scales.widths));
    let damping = [vec![1.0; rows], vec![1.0; cols]];
    let mut iteration = Iteration { cells, sides, damping, norms: [0.0; 2] };
    let mut block = Panel::from(gaussian(shorter, BLOCK.min(widest), rng).as_ref());
    let (mut earlier, mut passes) = (Vec::new(), 0);
    loop {
        block = iteration.advance(block, rng)?;
        passes += 2;
        let eigen = symmetric_eigen(block.gram().as_ref())?;
        let values: Vec<f64> = eigen.values.iter().map(|value| value.max(0.0).sqrt()).collect();
        let bar = iteration.threshold().max(BATCH * values[0]);
        let found = values.iter().take_while(|&&value| value > bar).count();
        if found + SPARE > values.len() && values.len() < widest {
            let more = gaussian(shorter, values.len().min(widest - values.len()), rng);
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

/// Turns singular vectors of the scores, times their values, into components of the data.
fn in_data_units(mut directions: Panel, scales: &Scales, significant: bool) -> Candidates {
    let [rows, cols] = &scales.widths;
    let density = scales.known as f64 / (rows.len() as f64 * cols.len() as f64);
    let shorter = &scales.widths[longer_first((rows.len(), cols.len()))[1]];
    let widths: Vec<f64> = shorter.iter().map(|width| width / (SLOPE * density)).collect();
    scale_rows(&mut directions, &widths);
    let least = f64::EPSILON * scales.spread;
    let sizes: Vec<f64> =
        directions.column_dots(&directions).iter().map(|square| square.sqrt().max(least)).collect();
    directions.scale_columns(&sizes.iter().map(|size| size.sqrt().recip()).collect::<Vec<_>>());
    Candidates { directions, sizes, significant }
}
