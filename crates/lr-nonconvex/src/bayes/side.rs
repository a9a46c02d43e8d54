//! The rows or the columns of the model, and their draw given the other side.

use lr_core::Axis;
use lr_core::faer::{Accum, MatMut};
use lr_linalg::{
    Equations, LANES, Lane, Panel, Rng, Systems, multiply_into, normal, stream, vector, vectorized,
};
use rayon::prelude::*;

use super::LINES_PER_TASK;
use super::noise::{self, Misfit};
use super::prior::Law;

/// Each draw lands on the far side of its conditional mean, with this correlation to the last
/// (Adler 1981). The posterior is unchanged, and averages settle sooner.
pub(super) const OVERSHOOT: f64 = -0.7;
/// The least shapes of the rows' and the columns' noise priors. A line that claims to be much more
/// exact than the rest draws the factors to itself. Columns, being variables, may differ more.
const LEAST_SHAPES: (f64, f64) = (12.0, 4.0);
/// Components begin small, so that strong ones grow before weak ones can fit noise.
const FIRST_SIZE: f64 = 0.15;

/// Where the chain stands on one side.
pub(super) struct Draw {
    /// `[u, a, 1]` for rows and `[v, 1, b]` for columns.
    pub factor: Panel,
    /// The draw before.
    pub previous: Panel,
    pub precisions: Vec<f64>,
    /// The prior of the factor, once there has been a draw.
    pub law: Option<Law>,
}

impl Draw {
    pub fn new(factor: Panel) -> Self {
        let (previous, precisions) = (factor.clone(), vec![1.0; factor.nrows()]);
        Self { factor, previous, precisions, law: None }
    }

    pub fn law(&self) -> &Law {
        self.law.as_ref().expect("a sweep comes before any record")
    }

    /// Adds the factor to `sum`, which has one more row for a line of which nothing is known.
    pub fn add_to(&self, sum: &mut Panel) {
        let known = self.factor.padded();
        vector::combine(&mut sum.padded_mut()[..known.len()], 1.0, 1.0, known);
        vector::combine(sum.row_mut(self.factor.nrows()), 1.0, 1.0, &self.law().unseen);
    }
}

/// The coordinate of a side's factor that is held at 1.
pub(super) fn pinned(axis: Axis, rank: usize) -> usize {
    axis.first((rank + 1, rank)).0
}

pub(super) struct Side {
    axis: Axis,
    pub draw: Draw,
    features: Panel,
}

impl Side {
    /// `rank` components, begun from the leading ones of `start`.
    pub fn new(
        axis: Axis,
        rank: usize,
        start: &Panel,
        mut features: Panel,
        noise: f64,
        rng: &mut Rng,
    ) -> Self {
        let lines = start.nrows();
        let factor = Panel::from_fn(lines, rank + 2, |line, a| match start.row(line).get(a) {
            _ if a >= rank => f64::from(a == pinned(axis, rank)),
            Some(&value) => value,
            None => FIRST_SIZE * noise.sqrt() * normal(rng),
        });
        features.truncate(lines);
        Self { axis, draw: Draw::new(factor), features }
    }

    /// What [`Prior::draw`](super::prior::Prior::draw) needs of the factor.
    pub fn moments(&self) -> Vec<f64> {
        let (lines, width) = (self.draw.factor.nrows(), self.draw.factor.ncols());
        let height = width + self.features.ncols();
        let part = |task: usize| {
            let some = task * LINES_PER_TASK..lines.min((task + 1) * LINES_PER_TASK);
            let [factor, features] =
                [&self.draw.factor, &self.features].map(|all| all.as_ref().get(some.clone(), ..));
            let mut moments = vec![0.0; height * width];
            let (gram, cross) = MatMut::from_column_major_slice_mut(&mut moments, height, width)
                .split_at_row_mut(width);
            multiply_into(gram, Accum::Replace, 1.0, factor.transpose(), factor);
            multiply_into(cross, Accum::Replace, 1.0, features.transpose(), factor);
            moments
        };
        let mut parts: Vec<_> =
            (0..lines.div_ceil(LINES_PER_TASK)).into_par_iter().map(part).collect();
        let mut moments = parts.pop().unwrap_or_else(|| part(0));
        parts.iter().for_each(|part| vector::combine(&mut moments, 1.0, 1.0, part));
        moments
    }

    /// Draws the factors under the prior `law`, and then the precisions unless a link fixes them.
    /// The `evidence` is weighted by everything but the lines' own precisions.
    pub fn redraw(&mut self, law: Law, evidence: &dyn Equations, learns_noise: bool, seed: u64) {
        let Self { draw: Draw { factor, previous, precisions, .. }, features, .. } = self;
        std::mem::swap(factor, previous);
        let recall = vec![OVERSHOOT; factor.ncols()];
        let shake = (1.0 - OVERSHOOT * OVERSHOOT).sqrt();
        let scratch = <[Systems; 2]>::default;
        // Left to itself, rayon makes a few long tasks, and one thread waits for the last of them.
        let blocks = evidence.blocks(factor).with_max_len(1);
        let misfits = blocks.map_init(scratch, |[cells, systems], mut block| {
            let mut rng = stream(seed, block.number as u64);
            let mut misfits = Vec::with_capacity(block.lines.len());
            evidence.visit(block.lines, cells, &mut |batch, cells, sums| {
                let mut own = Lane([1.0; LANES]);
                if learns_noise {
                    own.0[..batch.len()].copy_from_slice(&precisions[batch[0]..][..batch.len()]);
                }
                systems.assign_scaled(cells, own);
                systems.add_matrix(&law.precision);
                add_pulls(systems.vector_mut(), batch, features, &law.slopes);
                // With A = L·Lᵀ, the mean is L⁻ᵀL⁻¹b, and L⁻ᵀz has the covariance A⁻¹.
                systems.factor();
                systems.forward();
                for x in systems.vector_mut().iter_mut().flat_map(|lane| &mut lane.0) {
                    *x = (1.0 - OVERSHOOT) * *x + shake * normal(&mut rng);
                }
                systems.backward();
                systems.add_rows(batch, &recall, previous);
                systems.store(batch, &mut block.rows);
                if learns_noise {
                    let quadratic = cells.quadratic(systems);
                    misfits.extend((0..batch.len()).map(|slot| Misfit::of(slot, sums, quadratic)));
                }
            });
            misfits
        });
        let misfits = misfits.collect::<Vec<_>>().concat();
        if learns_noise {
            let least_shape = self.axis.first(LEAST_SHAPES).0;
            noise::draw(precisions, &misfits, least_shape, !seed);
        }
        self.draw.law = Some(law);
    }
}

/// Adds the prior's `Λ·Bᵀfᵢ` to the right-hand side of each line `i` in `batch`.
fn add_pulls(vector: &mut [Lane], batch: &[usize], features: &Panel, slopes: &Panel) {
    for f in 0..features.ncols() {
        let mut feature = Lane::ZERO;
        feature.0.iter_mut().zip(batch).for_each(|(x, &line)| *x = features.row(line)[f]);
        vectorized(
            #[inline(always)]
            || {
                for (sum, slope) in vector.iter_mut().zip(slopes.row(f)) {
                    sum.0 = std::array::from_fn(|slot| sum.0[slot] + slope * feature.0[slot]);
                }
            },
        );
    }
}
