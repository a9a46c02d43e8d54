//! The background of a window of frames: each pixel's components, and its noise around them.

use std::ops::Add;

use rayon::prelude::*;

use super::pack::{Colour, PACK, Pack, solve, vectorized};
use super::planes::around;
use super::survey::{Survey, TASK};

/// A residual counts for at most this many times its pixel's spread. That admits a leaf that comes
/// by now and then, and keeps a speck from setting the noise.
const CLIP: f32 = 25.0;
/// The ridge on each component, in frames. It decides only where objects hid most of the sample.
const RIDGE: f32 = 0.05;
/// The least variance of a channel, in squared grey levels. Codecs freeze a still background, and
/// then disturb it by about this much when something passes.
const LEAST_VARIANCE: f32 = 3.0;
/// The channels of the six distinct entries of a covariance.
const ENTRIES: [(usize, usize); 6] = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)];

/// Sums of products of residuals, in the order of [`ENTRIES`], and last their degrees of freedom.
type Moments = [Pack; 7];

/// The inverse of the covariance of a pixel's colour, with the entries off the diagonal doubled.
#[derive(Clone, Copy, Default)]
pub struct Precision([Pack; 6]);

impl Precision {
    /// The squared Mahalanobis length, whose mean is 3 for noise.
    #[inline(always)]
    pub fn score(&self, Colour([r, g, b]): Colour) -> Pack {
        let [rr, gg, bb, rg, rb, gb] = self.0;
        r * (rr * r + rg * g + rb * b) + g * (gg * g + gb * b) + bb * b * b
    }

    #[inline(always)]
    fn of(moments: Moments) -> Self {
        let least = LEAST_VARIANCE;
        let share = Pack::from(1.0) / moments[6].max(1.0);
        let (rr, gg, bb) =
            (moments[0] * share + least, moments[1] * share + least, moments[2] * share + least);
        let (rg, rb, gb) = (moments[3] * share, moments[4] * share, moments[5] * share);
        // By LDLᵀ, since cofactors cancel in single precision when the channels move together.
        let one = Pack::from(1.0);
        let first = one / rr;
        let (a, b) = (rg * first, rb * first);
        let second = one / (gg - a * rg);
        let c = (gb - a * rb) * second;
        let (third, d) = (one / (bb - b * rb - c * (gb - a * rb)), a * c - b);
        Self([
            first + a * a * second + d * d * third,
            second + c * c * third,
            third,
            (a * second + c * d * third) * -2.0,
            d * third * 2.0,
            c * third * -2.0,
        ])
    }
}

/// A frame's background is a weighted sum of the components.
pub struct Scenery {
    pub rank: usize,
    /// `rank` colours for each pack of pixels in turn.
    pub components: Vec<Colour>,
    pub precision: Vec<Precision>,
}

impl Scenery {
    /// Regresses each pixel on the `courses`, over the frames in which it is visible.
    pub fn fit(survey: &Survey, courses: &[Vec<f32>]) -> Self {
        let (rank, packs) = (courses.len(), survey.picture.len());
        let mut components = vec![Colour::default(); rank * packs];
        let mut moments = vec![Moments::default(); packs];
        let tasks = components.par_chunks_mut(rank * TASK).zip(moments.par_chunks_mut(TASK));
        tasks.enumerate().for_each(|(task, (components, moments))| {
            let mut regression = Regression {
                survey,
                courses,
                gram: vec![Pack::ZERO; rank * rank],
                seen: vec![Default::default(); survey.frames.len()],
            };
            let packs = components.chunks_mut(rank).zip(moments).enumerate();
            vectorized!(for (offset, (components, moments)) in packs {
                *moments = regression.run(task * TASK + offset, components);
            })
        });

        // A few dozen frames are too few for six numbers, so neighbours pool theirs.
        let (pixels, width) = (survey.spread.len(), survey.frames[0].width());
        let pool = |entry: usize| {
            let plane: Vec<_> = moments.iter().map(|moments| moments[entry].0).collect();
            around(&plane.as_flattened()[..pixels], width, f32::add)
        };
        let pooled: Vec<_> = (0..=ENTRIES.len()).into_par_iter().map(pool).collect();
        let mut precision = vec![Precision::default(); packs];
        vectorized!(for (index, precision) in precision.iter_mut().enumerate() {
            let mut moments = Moments::default();
            for (moment, plane) in moments.iter_mut().zip(&pooled) {
                *moment = Pack::load(plane, index);
            }
            *precision = Precision::of(moments);
        });
        Self { rank, components, precision }
    }

    /// The background in pack number `index`, given the weight of each component.
    #[inline(always)]
    pub fn colour(&self, index: usize, weights: &[f32]) -> Colour {
        let mut sum = Colour::default();
        for (&component, &weight) in self.components[index * self.rank..].iter().zip(weights) {
            sum = sum.plus(weight, component);
        }
        sum
    }

    /// The colour of component `k` in one pixel.
    pub fn component_at(&self, k: usize, pixel: usize) -> [f32; 3] {
        self.components[pixel / PACK * self.rank + k].lane(pixel)
    }
}

struct Regression<'a> {
    survey: &'a Survey<'a>,
    courses: &'a [Vec<f32>],
    gram: Vec<Pack>,
    /// Each frame's residual, and its weight.
    seen: Vec<(Colour, Pack)>,
}

impl Regression<'_> {
    /// Fills in the `components` of pack number `index`, which start as zeros.
    #[inline(always)]
    fn run(&mut self, index: usize, components: &mut [Colour]) -> Moments {
        let Self { survey, courses, gram, seen } = self;
        let (rank, spread) = (courses.len(), Pack::load(&survey.spread, index).max(1.0));
        let mut moments = Moments::default();
        for (at, entry) in gram.iter_mut().enumerate() {
            *entry = Pack::from(if at % (rank + 1) == 0 { RIDGE } else { 0.0 });
        }
        for (t, seen) in seen.iter_mut().enumerate() {
            let (residual, visible) =
                (survey.residual(t, index), Pack::load(&survey.visible[t], index));
            let bound = (spread + survey.excess[t]) * CLIP;
            let weight = visible * bound / residual.squared_length().max(bound);
            *seen = (residual, weight);
            moments[6] = moments[6] + visible;
            for i in 0..rank {
                let weighted = weight * courses[i][t];
                components[i] = components[i].plus(weighted, residual);
                for j in i..rank {
                    gram[i * rank + j] = gram[i * rank + j] + weighted * courses[j][t];
                }
            }
        }
        solve(gram, components);
        for (t, &(mut residual, weight)) in seen.iter().enumerate() {
            for (course, &component) in courses.iter().zip(components.iter()) {
                residual = residual.plus(-course[t], component);
            }
            for (moment, (i, j)) in moments.iter_mut().zip(ENTRIES) {
                *moment = *moment + weight * residual.0[i] * residual.0[j];
            }
        }
        moments[6] = (moments[6] - rank as f32).max(0.0);
        components[0] = components[0].plus(1.0, survey.picture[index]);
        moments
    }
}
