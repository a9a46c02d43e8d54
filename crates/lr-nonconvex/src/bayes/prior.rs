//! The Gaussian prior of one side's factors, drawn from its own posterior.

use lr_core::Error;
use lr_core::faer::{Mat, MatRef};
use lr_linalg::{Eigen, Panel, Rng, Systems, gaussian, normal, product, symmetric_eigen};
use rand::RngExt;
use rand_distr::ChiSquared;

/// The precision that holds a coordinate at 1, so that the other side's offset counts as it is.
const PINNED: f64 = 1e60;
/// A feature is expected to explain one part in this many of a factor's variance.
const FEATURE_RIDGE: f64 = 100.0;

/// Line `i` has the prior `N(Bᵀfᵢ, Λ⁻¹)`, where `fᵢ` are its features. `(B, Λ)` has the conjugate
/// normal-Wishart prior.
pub(super) struct Prior {
    features: Panel,
    /// `(FᵀF + ridge)^(−1/2)`
    whitener: Mat<f64>,
    /// The coordinates other than the pinned one.
    free: Vec<usize>,
    pinned: usize,
    /// `Λ`, as a packed lower triangle.
    precision: Vec<f64>,
    /// `Λ·Bᵀfᵢ` for each line.
    pulls: Panel,
    ones: Vec<f64>,
    /// The expected factor of a line with no cell, and the covariance about it.
    pub unseen: Vec<f64>,
    pub covariance: Mat<f64>,
}

/// `Q·D^power` for a positive definite `Q·D·Qᵀ`.
fn root(matrix: MatRef<'_, f64>, power: f64) -> Result<Mat<f64>, Error> {
    let Eigen { values, vectors } = symmetric_eigen(matrix)?;
    let factors: Vec<f64> =
        values.iter().map(|value| value.max(1e-15 * values[0]).powf(power)).collect();
    Ok(Mat::from_fn(values.len(), values.len(), |i, j| vectors[(i, j)] * factors[j]))
}

impl Prior {
    pub fn new(features: Panel, width: usize, pinned: usize) -> Result<Self, Error> {
        let (lines, count) = (features.nrows() - 1, features.ncols());
        let seen = features.as_ref().subrows(0, lines);
        let ridge = Mat::from_fn(count, count, |a, b| {
            if a != b {
                0.0
            } else if a == 0 {
                1.0
            } else {
                FEATURE_RIDGE
            }
        });
        let whitener = root((product(seen.transpose(), seen) + ridge).as_ref(), -0.5)?;
        Ok(Self {
            pulls: Panel::zeros(lines, width),
            features,
            whitener,
            free: (0..width).filter(|&a| a != pinned).collect(),
            pinned,
            precision: Vec::new(),
            ones: vec![1.0; width],
            unseen: vec![0.0; width],
            covariance: Mat::zeros(width, width),
        })
    }

    /// Draws `(B, Λ)` given the side's `factor`. `floor·I` is the Wishart prior's scatter.
    pub fn draw(&mut self, factor: &Panel, floor: f64, rng: &mut Rng) -> Result<(), Error> {
        let (lines, width, size, free) =
            (factor.nrows(), factor.ncols(), self.free.len(), &self.free);
        let (seen, unseen) = self.features.as_ref().split_at_row(lines);
        let explained =
            product(self.whitener.transpose(), product(seen.transpose(), factor.as_ref()).as_ref());
        let scatter = factor.gram() - product(explained.transpose(), explained.as_ref());
        let scatter = Mat::from_fn(size, size, |a, b| {
            scatter[(free[a], free[b])] + if a == b { floor } else { 0.0 }
        });

        // Bartlett's decomposition: Λ = half·halfᵀ.
        let freedom = (lines + size) as f64;
        let bartlett = Mat::from_fn(size, size, |a, b| match a.cmp(&b) {
            std::cmp::Ordering::Less => 0.0,
            std::cmp::Ordering::Equal => {
                ChiSquared::new(freedom - a as f64).map_or(1.0, |law| rng.sample(law)).sqrt()
            }
            std::cmp::Ordering::Greater => normal(rng),
        });
        let packed = product(root(scatter.as_ref(), -0.5)?.as_ref(), bartlett.as_ref());
        let mut half = Mat::zeros(width, size);
        free.iter().enumerate().for_each(|(a, &to)| half.row_mut(to).copy_from(packed.row(a)));
        let mut precision = product(half.as_ref(), half.transpose());
        precision[(self.pinned, self.pinned)] = PINNED;
        self.precision =
            (0..width).flat_map(|a| (0..=a).map(move |b| (a, b))).map(|at| precision[at]).collect();

        // B·Λ = whitener·(explained·half + Z)·halfᵀ, which needs no inverse of Λ.
        let drawn =
            product(explained.as_ref(), half.as_ref()) + gaussian(explained.nrows(), size, rng);
        let mut slopes =
            product(self.whitener.as_ref(), product(drawn.as_ref(), half.transpose()).as_ref());
        slopes[(0, self.pinned)] = PINNED;
        lr_linalg::multiply_into(
            self.pulls.as_mut(),
            lr_core::faer::Accum::Replace,
            1.0,
            seen,
            slopes.as_ref(),
        );

        let expected =
            product(product(unseen, self.whitener.as_ref()).as_ref(), explained.as_ref());
        self.unseen =
            (0..width).map(|a| if a == self.pinned { 1.0 } else { expected[(0, a)] }).collect();
        for (a, b) in (0..size).flat_map(|a| (0..size).map(move |b| (a, b))) {
            self.covariance[(free[a], free[b])] = scatter[(a, b)] / lines as f64;
        }
        Ok(())
    }

    /// Adds the prior to the normal equations of `lines`.
    pub fn add_to(&self, lines: &[usize], systems: &mut Systems) {
        systems.add_matrix(&self.precision);
        systems.add_rows(lines, &self.ones, &self.pulls);
    }
}
