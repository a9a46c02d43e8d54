//! The factors, and the sweep that improves them.

use faer::Mat;
use lr_core::{Error, Factored, median_size};
use lr_linalg::{Panel, product, thin_svd, vector};

use super::cells::{Cells, Side};
use super::probe::Candidates;
use super::scales::{AXES, FAR, Scales, longer_first};
use super::tall;

/// The noise that the penalty guards against, in spreads. At 0.76 the largest component of pure
/// Gaussian noise would just survive.
const GUARD: f64 = 0.85;
/// New components start with their penalty at this share, which doubles with each half sweep:
/// until they are fitted, the spread counts them as noise.
const GRACE: f64 = 1.0 / 16.0;
/// A component this far below the edge of the noise is dead.
const DEAD: f64 = 0.05;
/// So is one this small beside the largest, which is lost in rounding.
const NEGLIGIBLE: f64 = 1e-13;
/// A vector that spreads over fewer entries than this is one line's alone.
const SINGLE_LINE: f64 = 1.5;
/// A vector that spreads over less than this share of its entries is sparse. A Gaussian one
/// spreads over a third.
const FEW: f64 = 0.15;
/// A few outliers, made orthogonal to the other components, put less than this share of a typical
/// cell in most cells.
const FAINT: f64 = 0.02;

/// Balanced factors under the penalty `Σ log σₐ`, which removes a component below the edge of the
/// noise and barely shrinks a strong one.
#[derive(Clone)]
pub(super) struct Fit {
    pub x: Factored,
    /// The singular values.
    sizes: Vec<f64>,
    /// The share of the penalty in force.
    strictness: f64,
}

impl Fit {
    pub fn zero(shape: (usize, usize)) -> Self {
        Self { x: Factored::zero(shape), sizes: Vec::new(), strictness: 1.0 }
    }

    pub fn rank(&self) -> usize {
        self.sizes.len()
    }

    /// The root mean square over all cells of the weakest component, if there is one.
    pub fn weakest(&self) -> Option<f64> {
        let (rows, cols) = self.x.shape();
        self.sizes.last().map(|size| size / (rows as f64 * cols as f64).sqrt())
    }

    /// Whether new components are still spared the full penalty.
    pub fn in_grace(&self) -> bool {
        self.strictness < 1.0
    }

    /// Adds directions to the shorter factor. The next sweep finds their part of the other.
    pub fn extend(&mut self, new: &Candidates) {
        let axis = AXES[longer_first(self.x.shape())[0]];
        let (long, short) = axis.first((&mut self.x.u, &mut self.x.v));
        let rank = self.sizes.len();
        *long = tall::times(long, Mat::identity(rank, rank + new.sizes.len()).as_ref());
        *short = Panel::beside(&[short.as_ref(), new.directions.as_ref()]);
        self.sizes.extend(&new.sizes);
        self.strictness = GRACE;
    }

    /// Refits one factor, then the other, by weighted ridge regression. Returns the root mean
    /// square of the change in a cell.
    pub fn sweep(&mut self, cells: &dyn Cells, scales: &mut Scales) -> Result<f64, Error> {
        if self.rank() == 0 {
            scales.measure(cells, &self.x);
            self.strictness = 1.0;
            return Ok(0.0);
        }
        let (rows, cols) = (self.x.shape().0 as f64, self.x.shape().1 as f64);
        let edge = GUARD * (rows.sqrt() + cols.sqrt());
        let mut moved = 0.0;
        for side in longer_first(self.x.shape()) {
            let axis = AXES[side];
            // Weights are in units of 1/width², and so must the ridge be.
            let penalty = self.strictness * (0.5 * edge * scales.spread / scales.width).powi(2);
            let ridges: Vec<f64> = self.sizes.iter().map(|size| penalty / size).collect();
            let (change, totals) = cells.regress(Side::new(axis, &self.x, &scales.widths), &ridges);
            let other = axis.first((&self.x.u, &self.x.v)).1;
            moved += vector::dot(
                &scales.discounted_squares(side, &change),
                &scales.discounted_squares(1 - side, other),
            );
            tall::change_blocks(axis.first((&mut self.x.u, &mut self.x.v)).0, |lines, rows| {
                let change = &change.padded()[lines.start * change.stride()..][..rows.len()];
                vector::combine(rows, 1.0, 1.0, change);
            });
            self.strictness = (2.0 * self.strictness).min(1.0);
            scales.note_weights(side, &totals);
            // These lines' own widths matter little until their next turn.
            scales.measure_sides(cells, &self.x, [0, 1].map(|which| which != side));
        }
        let density = scales.known as f64 / (rows * cols);
        self.balance(DEAD * edge * scales.spread / density.sqrt())?;
        let kept: Vec<usize> = (0..self.rank()).filter(|&a| !self.is_outliers(a, scales)).collect();
        if kept.len() < self.rank() {
            let picks = Mat::from_fn(self.rank(), kept.len(), |a, k| f64::from(a == kept[k]));
            let [u, v] = [&self.x.u, &self.x.v].map(|factor| tall::times(factor, picks.as_ref()));
            (self.x, self.sizes) =
                (Factored { u, v }, kept.iter().map(|&a| self.sizes[a]).collect());
            // A part of any line may have gone with them.
            scales.suspects.iter_mut().for_each(|lines| lines.fill(true));
            scales.measure(cells, &self.x);
        }
        Ok((moved / (rows * cols)).sqrt())
    }

    /// Drops the components whose cells have a root mean square below `level`.
    pub fn trim(&mut self, level: f64) -> Result<(), Error> {
        let (rows, cols) = self.x.shape();
        self.balance(level * (rows as f64 * cols as f64).sqrt())
    }

    /// Turns the factors into the singular vectors times the roots of their values, of which it
    /// keeps those above `least`.
    fn balance(&mut self, least: f64) -> Result<(), Error> {
        let Factored { u, v } = &self.x;
        if u.ncols() == 0 {
            return Ok(());
        }
        // If U = Q·R and V = P·T, and R·Tᵀ = A·Σ·Bᵀ, then Q·A·√Σ = U·Tᵀ·B/√Σ.
        let (left, right) = rayon::join(|| tall::triangle(u), || tall::triangle(v));
        let core = thin_svd(product(left.as_ref(), right.transpose()).as_ref())?;
        let least = least.max(NEGLIGIBLE * core.s[0]);
        let rank = core.s.iter().take_while(|&&size| size > least).count();
        let turn = |factor, triangle: &Mat<f64>, vectors: &Mat<f64>| {
            let scaled =
                Mat::from_fn(vectors.nrows(), rank, |a, b| vectors[(a, b)] / core.s[b].sqrt());
            tall::times(factor, product(triangle.transpose(), scaled.as_ref()).as_ref())
        };
        let (u, v) = rayon::join(|| turn(u, &right, &core.v), || turn(v, &left, &core.u));
        (self.x, self.sizes) = (Factored { u, v }, core.s[..rank].to_vec());
        Ok(())
    }

    /// Whether a later component merely holds a few cells of a single line.
    fn is_outliers(&self, component: usize, scales: &Scales) -> bool {
        let axis = AXES[longer_first(self.x.shape())[0]];
        let (long, short) = axis.first((&self.x.u, &self.x.v));
        let entries = |factor: &Panel| -> Vec<f64> {
            (0..factor.nrows()).map(|line| factor.row(line)[component]).collect()
        };
        // Whether it lies in a single line, and whether in few.
        let reach = |entries: &[f64]| {
            // A unit vector spreads over `1/Σx⁴` entries, in effect.
            let per_size = self.sizes[component].recip();
            let reach = entries.iter().map(|x| (x * x * per_size).powi(2)).sum::<f64>().recip();
            // One line's indicator keeps this share when made orthogonal to the earlier vectors.
            let kept = 1.0 - component as f64 / entries.len() as f64;
            (reach * kept * kept < SINGLE_LINE, reach < FEW * entries.len() as f64)
        };
        let short = entries(short);
        let (is_single, is_few) = reach(&short);
        component > 0 && (is_single || is_few) && {
            let long = entries(long);
            let across = reach(&long);
            // A wrong line may dwarf a true component, which then still shows in a typical cell.
            ((is_single && across.1) || (is_few && across.0))
                && median_size(&short) * median_size(&long)
                    < (FAR * scales.spread).max(FAINT * scales.typical)
        }
    }
}
