//! The weights of the components in one frame, by robust regression on a sample of its pixels.

use lr_io::Frame;

use super::pack::{Colour, PACK, Pack, colour_at, solve, vectorized};
use super::planes::quartile;
use super::scenery::Scenery;
use super::survey::{Survey, gain};

/// Rounds of reweighting. The start is a median, so the first round is already close.
const ROUNDS: usize = 5;
/// A pixel's weight falls to a quarter at this many times the lower quartile of the squared residuals.
const WIDTH: f32 = 10.0;
/// The least squared residual that sets that width, in spreads, for frames without noise.
const LEAST_RESIDUAL: f32 = 0.01;
/// The ridge, relative to the diagonal, that keeps dependent components apart in single precision.
const RIDGE: f32 = 1e-4;

/// The components at the probes, with each pixel in units of its own noise.
pub struct Projection {
    probes: Vec<usize>,
    units: Vec<f32>,
    /// One plane of packs for each component.
    design: Vec<Vec<Colour>>,
}

impl Projection {
    pub fn new(survey: &Survey, scenery: &Scenery, probes: Vec<usize>) -> Self {
        let units = probes.iter().map(|&pixel| survey.spread[pixel].sqrt().recip()).collect();
        let mut projection = Self { probes, units, design: Vec::new() };
        let gather = |k| projection.gather(|pixel| scenery.component_at(k, pixel));
        projection.design = (0..scenery.rank).map(gather).collect();
        projection
    }

    fn gather(&self, colour: impl Fn(usize) -> [f32; 3]) -> Vec<Colour> {
        let mut packs = vec![Colour::default(); self.probes.len().div_ceil(PACK)];
        for (at, (&pixel, unit)) in self.probes.iter().zip(&self.units).enumerate() {
            for (channel, value) in packs[at / PACK].0.iter_mut().zip(colour(pixel)) {
                channel.0[at % PACK] = value * unit;
            }
        }
        packs
    }

    /// A value for each probe, without the padding.
    fn unpack(&self, packs: &[Pack]) -> Vec<f32> {
        let mut values = packs.iter().map(|pack| pack.0).collect::<Vec<_>>().into_flattened();
        values.truncate(self.probes.len());
        values
    }

    /// The weight of each component in `frame`, under Geman and McClure's loss.
    pub fn weights(&self, frame: &Frame) -> Vec<f32> {
        let (seen, rank) = (self.gather(|pixel| colour_at(frame, pixel)), self.design.len());
        let brightness = |colour: Colour| colour.brightness() + LEAST_RESIDUAL;
        let ratios = seen.iter().zip(&self.design[0]).map(|(&a, &b)| brightness(a) / brightness(b));
        let (mut weights, mut sizes) = (vec![0.0; rank], ratios.collect::<Vec<_>>());
        weights[0] = gain(&mut self.unpack(&sizes));
        let mut residuals = seen.clone();
        vectorized!(for _ in 0..ROUNDS {
            for (at, residual) in residuals.iter_mut().enumerate() {
                *residual = seen[at];
                for (plane, &weight) in self.design.iter().zip(&weights) {
                    *residual = residual.plus(-weight, plane[at]);
                }
                sizes[at] = residual.squared_length();
            }
            let width = WIDTH * quartile(&mut self.unpack(&sizes)).max(LEAST_RESIDUAL);
            for size in &mut sizes {
                let root = Pack::from(width) / (*size + width);
                *size = root * root;
            }
            let (mut gram, mut steps) = (vec![Pack::ZERO; rank * rank], Vec::new());
            for (i, plane) in self.design.iter().enumerate() {
                steps.push(Colour([inner(plane, &residuals, &sizes); 3]));
                for j in i..rank {
                    gram[i * rank + j] = inner(plane, &self.design[j], &sizes);
                }
                gram[i * rank + i] = gram[i * rank + i] * (1.0 + RIDGE) + RIDGE;
            }
            solve(&mut gram, &mut steps);
            weights.iter_mut().zip(&steps).for_each(|(weight, step)| *weight += step.lane(0)[0]);
        });
        weights
    }
}

/// The weighted inner product, in every lane.
#[inline(always)]
fn inner(left: &[Colour], right: &[Colour], weights: &[Pack]) -> Pack {
    let mut sum = Pack::ZERO;
    for ((Colour(a), Colour(b)), &weight) in left.iter().zip(right).zip(weights) {
        sum = sum + weight * (a[0] * b[0] + a[1] * b[1] + a[2] * b[2]);
    }
    sum.0.iter().sum::<f32>().into()
}
