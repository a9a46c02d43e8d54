//! The factors, and the sweep that improves them.

use faer::Mat;
use lr_core::{Error, Factored};
use lr_linalg::{Panel, Svd, vector};

use super::cells::{Cells, Side};
use super::probe::Candidates;
use super::scales::{AXES, Scales};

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

    /// Adds directions to `V`. The next sweep finds their part of `U`.
    pub fn extend(&mut self, new: &Candidates) {
        let zeros = Mat::zeros(self.x.shape().0, new.sizes.len());
        self.x.u = Panel::beside(&[self.x.u.as_ref(), zeros.as_ref()]);
        self.x.v = Panel::beside(&[self.x.v.as_ref(), new.directions.as_ref()]);
        self.sizes.extend(&new.sizes);
        self.strictness = GRACE;
    }

    /// Refits the rows, then the columns, by weighted ridge regression. Returns the root mean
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
        for (side, axis) in AXES.into_iter().enumerate() {
            // Weights are in units of 1/width², and so must the ridge be.
            let penalty = self.strictness * (0.5 * edge * scales.spread / scales.width).powi(2);
            let ridges: Vec<f64> = self.sizes.iter().map(|size| penalty / size).collect();
            let (change, totals) = cells.regress(Side::new(axis, &self.x, &scales.widths), &ridges);
            let other = axis.first((&self.x.u, &self.x.v)).1;
            moved += vector::dot(
                &scales.discounted_squares(side, &change),
                &scales.discounted_squares(1 - side, other),
            );
            axis.first((&mut self.x.u, &mut self.x.v)).0.combine(1.0, 1.0, &change);
            self.strictness = (2.0 * self.strictness).min(1.0);
            scales.note_weights(side, &totals);
            scales.measure(cells, &self.x);
        }
        let density = scales.known as f64 / (rows * cols);
        let svd = self.x.svd()?;
        let dead = DEAD * edge * scales.spread / density.sqrt();
        self.keep(&svd, |a| svd.s[a] > dead.max(NEGLIGIBLE * svd.s[0]) && !is_outliers(&svd, a));
        Ok((moved / (rows * cols)).sqrt())
    }

    /// Drops the components whose cells have a root mean square below `level`.
    pub fn trim(&mut self, level: f64) -> Result<(), Error> {
        let (svd, (rows, cols)) = (self.x.svd()?, self.x.shape());
        self.keep(&svd, |a| svd.s[a] > level * (rows as f64 * cols as f64).sqrt());
        Ok(())
    }

    /// Becomes the `wanted` components of `svd`.
    fn keep(&mut self, svd: &Svd, wanted: impl Fn(usize) -> bool) {
        let kept: Vec<usize> = (0..svd.s.len()).filter(|&a| wanted(a)).collect();
        self.sizes = kept.iter().map(|&a| svd.s[a]).collect();
        let roots: Vec<f64> = self.sizes.iter().map(|size| size.sqrt()).collect();
        let [u, v] = [&svd.u, &svd.v].map(|vectors| {
            Panel::from_fn(vectors.nrows(), kept.len(), |i, a| vectors[(i, kept[a])] * roots[a])
        });
        self.x = Factored { u, v };
    }
}

/// Whether a later component merely holds a few cells of a single line.
fn is_outliers(svd: &Svd, component: usize) -> bool {
    // A unit vector spreads over `1/Σx⁴` entries, in effect.
    let [u, v] = [&svd.u, &svd.v].map(|vectors| {
        let reach = vectors.col(component).iter().map(|x| x.powi(4)).sum::<f64>().recip();
        let length = vectors.nrows() as f64;
        // One line's indicator keeps this share when made orthogonal to the earlier vectors.
        let kept = 1.0 - component as f64 / length;
        (reach * kept * kept < SINGLE_LINE, reach < FEW * length)
    });
    component > 0 && ((u.0 && v.1) || (v.0 && u.1))
}
