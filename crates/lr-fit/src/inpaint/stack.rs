//! The low-rank model of one stack of similar patches, and the holes that it fills.
//!
//! With `C` the stack's covariance and `μ` its mean, a patch `x` moves to
//! `x − N·(C + εI + N)⁻¹(x − μ)`, where the diagonal `N` is large on holes and zero elsewhere. That
//! is the Gaussian conditional mean, and one step of reweighted least squares on `log det(C + εI)`,
//! a smooth stand-in for the rank (Mohan and Fazel, 2012). It takes no SVD. Every channel adds its
//! patches to one `C` and is filled by the same weights, so edges get no coloured fringes.

use lr_linalg::faer::{Accum, Mat, Par, linalg::matmul::matmul};
use lr_linalg::{LANES, Lane, Systems};

use super::canvas::{AREA, Canvas};
use super::search::{Match, STACK};

/// A patch at the stack's median distance weighs `exp(−FALL_OFF)`.
const FALL_OFF: f32 = 2.0;
/// `N` on a hole, over the stack's variance: enough that the present guess has almost no say.
const HOLE_VARIANCE: f64 = 1e3;
/// Keeps a flat stack solvable. Samples span 0 to 1, so this is under one 16-bit level, squared.
const LEAST_VARIANCE: f64 = 1e-10;

/// The model, with its working memory.
pub(super) struct Stack {
    /// One column per patch and channel: `√weight·(x − μ)`.
    deviations: Mat<f32>,
    means: Vec<[f32; AREA]>,
    covariance: Mat<f32>,
    /// The mean of the diagonal of `C`.
    pub variance: f64,
    systems: Systems,
}

impl Stack {
    pub fn new(channels: usize) -> Self {
        let mut systems = Systems::default();
        systems.resize(AREA);
        Self {
            deviations: Mat::zeros(AREA, STACK * channels),
            means: vec![[0.0; AREA]; channels],
            covariance: Mat::zeros(AREA, AREA),
            variance: 0.0,
            systems,
        }
    }

    /// Learns `μ` and `C` from `matches`, the closer ones counting for more.
    pub fn learn(&mut self, canvas: &Canvas, matches: &[Match]) {
        let median = matches[STACK / 2].distance.max(f32::MIN_POSITIVE);
        let weights: [f32; STACK] =
            std::array::from_fn(|at| (-FALL_OFF * matches[at].distance / median).exp());
        let total: f32 = weights.iter().sum();
        let weights = weights.map(|weight| weight / total);
        for (channel, (plane, mean)) in canvas.planes.iter().zip(&mut self.means).enumerate() {
            let patches: [_; STACK] =
                std::array::from_fn(|at| canvas.patch(plane, matches[at].corner));
            // Summing differences from the first patch keeps a flat stack exactly flat.
            let mut centre = patches[0];
            for (patch, weight) in patches.iter().zip(weights) {
                (0..AREA).for_each(|a| centre[a] += weight * (patch[a] - patches[0][a]));
            }
            for (at, (patch, weight)) in patches.iter().zip(weights).enumerate() {
                let column = &mut self.deviations.col_as_slice_mut(channel * STACK + at)[..AREA];
                (0..AREA).for_each(|a| column[a] = weight.sqrt() * (patch[a] - centre[a]));
            }
            *mean = centre;
        }
        let deviations = self.deviations.as_ref();
        matmul(
            &mut self.covariance,
            Accum::Replace,
            deviations,
            deviations.transpose(),
            1.0,
            Par::Seq,
        );
        let trace = self.covariance.diagonal().column_vector().sum();
        self.variance = f64::from(trace) / AREA as f64 + LEAST_VARIANCE;
    }

    /// `(tr C)² / tr C²`, which is `r` when `r` components share the variance evenly.
    pub fn effective_rank(&self) -> f64 {
        let squares = f64::from(self.covariance.squared_norm_l2());
        (AREA as f64 * self.variance).powi(2) / (squares + (AREA as f64 * LEAST_VARIANCE).powi(2))
    }

    /// Solves for up to [`LANES`] patches with `ε = ridge·variance`, and hands `propose` each one's
    /// corner, a channel, and the change to its pixels.
    pub fn fill(
        &mut self,
        canvas: &Canvas,
        corners: &[usize],
        ridge: f64,
        mut propose: impl FnMut(usize, usize, [f32; AREA]),
    ) {
        let mut doubts = [Lane::ZERO; AREA];
        for (slot, &corner) in corners.iter().enumerate() {
            for (doubt, hole) in doubts.iter_mut().zip(canvas.patch(&canvas.missing, corner)) {
                doubt.0[slot] = f64::from(hole) * HOLE_VARIANCE * self.variance;
            }
        }
        let mut rest = self.systems.lower_mut();
        for (a, doubt) in doubts.iter().enumerate() {
            let row;
            (row, rest) = rest.split_at_mut(a + 1);
            for (entry, &covariance) in row.iter_mut().zip(self.covariance.col_as_slice(a)) {
                *entry = Lane([covariance.into(); LANES]);
            }
            (0..LANES).for_each(|slot| row[a].0[slot] += ridge * self.variance + doubt.0[slot]);
        }
        self.systems.factor();

        for (channel, (plane, mean)) in canvas.planes.iter().zip(&self.means).enumerate() {
            let residuals = self.systems.vector_mut();
            residuals.fill(Lane::ZERO);
            for (slot, &corner) in corners.iter().enumerate() {
                let patch = canvas.patch(plane, corner);
                (0..AREA).for_each(|a| residuals[a].0[slot] = (patch[a] - mean[a]).into());
            }
            self.systems.forward();
            self.systems.backward();
            let solved = self.systems.vector_mut();
            for (slot, &corner) in corners.iter().enumerate() {
                propose(
                    corner,
                    channel,
                    std::array::from_fn(|a| -(doubts[a].0[slot] * solved[a].0[slot]) as f32),
                );
            }
        }
    }
}
