//! The Gaussian prior of one side's factors, drawn from its own posterior.

use lr_core::Error;
use lr_core::faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use lr_core::faer::{Mat, MatRef, Par};
use lr_linalg::{Panel, Rng, gaussian, normal, product};
use rand::RngExt;
use rand_distr::ChiSquared;
use serde::{Deserialize, Serialize};

/// The precision that holds a coordinate at 1, so that the other side's offset counts as it is.
const PINNED: f64 = 1e60;
/// A feature is expected to explain one part in this many of a factor's variance.
const FEATURE_RIDGE: f64 = 100.0;
/// A pivot is kept above this share of its diagonal entry, which rounding could undercut.
const LEAST_PIVOT: f64 = 1e-15;

/// Line `i` has the prior `N(Bᵀfᵢ, Λ⁻¹)`, where `fᵢ` are its features. `(B, Λ)` has the conjugate
/// normal-Wishart prior.
pub(super) struct Prior {
    lines: usize,
    /// The features of a line with no cell.
    unseen: Mat<f64>,
    /// A root of `(FᵀF + ridge)⁻¹`.
    whitener: Mat<f64>,
    /// The coordinates other than the pinned one.
    free: Vec<usize>,
    pinned: usize,
}

/// One draw of `(B, Λ)`.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Law {
    /// `Λ`, as a packed lower triangle.
    pub precision: Vec<f64>,
    /// `B·Λ`
    pub slopes: Panel,
    /// The expected factor of a line with no cell, and the covariance about it.
    pub unseen: Vec<f64>,
    pub covariance: Panel,
}

/// `L⁻ᵀ·right`, where `L·Lᵀ` is the positive definite `matrix`.
fn divided_by_root(mut matrix: Mat<f64>, mut right: Mat<f64>) -> Result<Mat<f64>, Error> {
    if !matrix.is_all_finite() {
        return Err(lr_linalg::Error::NotFinite.into());
    }
    // `Lᵀ` takes the place of the upper triangle.
    for b in 0..matrix.nrows() {
        for a in 0..=b {
            let (left, own) = (&matrix.col_as_slice(a)[..a], matrix.col_as_slice(b));
            let rest = own[a] - left.iter().zip(own).map(|(x, y)| x * y).sum::<f64>();
            let least = LEAST_PIVOT * own[a].abs();
            matrix[(a, b)] = if a < b { rest / matrix[(a, a)] } else { rest.max(least).sqrt() };
        }
    }
    solve_upper_triangular_in_place(matrix.as_ref(), right.as_mut(), Par::Seq);
    Ok(right)
}

impl Prior {
    /// `features` have one more row, for a line with no cell.
    pub fn new(features: &Panel, width: usize, pinned: usize) -> Result<Self, Error> {
        let (lines, count) = (features.nrows() - 1, features.ncols());
        let (seen, unseen) = features.as_ref().split_at_row(lines);
        let mut gram = product(seen.transpose(), seen);
        (0..count).for_each(|a| gram[(a, a)] += if a == 0 { 1.0 } else { FEATURE_RIDGE });
        let whitener = divided_by_root(gram, Mat::identity(count, count))?;
        let free = (0..width).filter(|&a| a != pinned).collect();
        Ok(Self { lines, unseen: unseen.to_owned(), whitener, free, pinned })
    }

    /// Draws `(B, Λ)` given the side's factor `X`, as `XᵀX` above `FᵀX`, column by column.
    /// `floor·I` is the Wishart prior's scatter.
    pub fn draw(&self, moments: &[f64], floor: f64, rng: &mut Rng) -> Result<Law, Error> {
        let (free, size, width) = (&self.free, self.free.len(), self.free.len() + 1);
        let moments = MatRef::from_column_major_slice(moments, moments.len() / width, width);
        let (gram, cross) = moments.split_at_row(width);
        let explained = product(self.whitener.transpose(), cross);
        let mut scatter = gram - product(explained.transpose(), explained.as_ref());
        free.iter().for_each(|&a| scatter[(a, a)] += floor);

        // Bartlett's decomposition: Λ = half·halfᵀ.
        let freedom = (self.lines + size) as f64;
        let bartlett = Mat::from_fn(size, size, |a, b| match a.cmp(&b) {
            std::cmp::Ordering::Less => 0.0,
            std::cmp::Ordering::Equal => {
                ChiSquared::new(freedom - a as f64).map_or(1.0, |law| rng.sample(law)).sqrt()
            }
            std::cmp::Ordering::Greater => normal(rng),
        });
        let packed = Mat::from_fn(size, size, |a, b| scatter[(free[a], free[b])]);
        let packed = divided_by_root(packed, bartlett)?;
        let mut half = Mat::zeros(width, size);
        free.iter().enumerate().for_each(|(a, &to)| half.row_mut(to).copy_from(packed.row(a)));
        let mut precision = product(half.as_ref(), half.transpose());
        precision[(self.pinned, self.pinned)] = PINNED;

        // B·Λ = whitener·(explained·half + Z)·halfᵀ, which needs no inverse of Λ.
        let drawn =
            product(explained.as_ref(), half.as_ref()) + gaussian(explained.nrows(), size, rng);
        let unwhitened = product(drawn.as_ref(), half.transpose());
        let mut slopes = Panel::product(self.whitener.as_ref(), unwhitened.as_ref());
        slopes.row_mut(0)[self.pinned] = PINNED;

        let whitened = product(self.unseen.as_ref(), self.whitener.as_ref());
        let mut unseen: Vec<f64> =
            product(whitened.as_ref(), explained.as_ref()).row(0).iter().copied().collect();
        unseen[self.pinned] = 1.0;
        let is_free = |a: usize, b: usize| a != self.pinned && b != self.pinned;
        let covariance =
            |a, b| if is_free(a, b) { scatter[(a, b)] / self.lines as f64 } else { 0.0 };
        Ok(Law {
            precision: (0..width).flat_map(|a| &precision.col_as_slice(a)[..=a]).copied().collect(),
            slopes,
            unseen,
            covariance: Panel::from_fn(width, width, covariance),
        })
    }
}
