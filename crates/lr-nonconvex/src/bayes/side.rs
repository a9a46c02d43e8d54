//! The rows or the columns of the model, and their draw given the other side.

use lr_core::{Axis, Entries, Error};
use lr_linalg::{LANES, Panel, Regression, Systems, normal, stream, vector};
use rand::RngExt;
use rayon::prelude::*;

use super::latent::Latent;
use super::noise::{self, Misfit};
use super::prior::Prior;

/// Each draw lands on the far side of its conditional mean, with this correlation to the last
/// (Adler 1981). The posterior is unchanged, and averages settle sooner.
pub(super) const OVERSHOOT: f64 = -0.7;
/// The least shapes of the rows' and the columns' noise priors. A line that claims to be much more
/// exact than the rest draws the factors to itself. Columns, being variables, may differ more.
const LEAST_SHAPES: (f64, f64) = (12.0, 4.0);

pub(super) struct Side {
    axis: Axis,
    /// `[u, a, 1]` for rows and `[v, 1, b]` for columns.
    pub factor: Panel,
    /// The draw before.
    pub previous: Panel,
    pub prior: Prior,
    pub precisions: Vec<f64>,
    /// The cells to leave out, rising, in this side's order.
    pub held: Vec<usize>,
}

impl Side {
    pub fn new(axis: Axis, factor: Panel, features: Panel) -> Result<Self, Error> {
        let (lines, width) = (factor.nrows(), factor.ncols());
        let prior = Prior::new(features, width, axis.first((width - 1, width - 2)).0)?;
        Ok(Self {
            axis,
            previous: factor.clone(),
            factor,
            prior,
            precisions: vec![1.0; lines],
            held: Vec::new(),
        })
    }

    /// Draws the prior, the factors and the precisions. `weights` has room for one value per cell.
    /// Labels come with their `latent` scores, whose noise the link fixes.
    pub fn draw(
        &mut self,
        entries: &Entries,
        other: &Self,
        floor: f64,
        weights: &mut [f64],
        mut latent: Option<&mut Latent>,
        seed: u64,
    ) -> Result<(), Error> {
        let mut rng = stream(seed, u64::MAX);
        self.prior.draw(&self.factor, floor, &mut rng)?;
        let given = entries.regression(self.axis, &other.factor);
        match &mut latent {
            Some(latent) => latent.draw(&given, &mut self.factor, weights, rng.random()),
            None => self.fill_weights(&given, other, weights),
        }
        self.held.iter().for_each(|&cell| weights[cell] = 0.0);
        let (learns_noise, lines) = (latent.is_none(), given.lines);
        let targets = latent.map_or(given.targets, |latent| &latent.scores);
        let regression = Regression { targets, weights: Some(weights), ..given };
        std::mem::swap(&mut self.factor, &mut self.previous);
        let over = OVERSHOOT;
        let (recall, shake) = (vec![over; other.factor.ncols()], (1.0 - over * over).sqrt());
        let scratch = || (Systems::default(), Vec::new());
        let misfits =
            lines.blocks(&mut self.factor).map_init(scratch, |(systems, fitted), mut block| {
                let mut rng = stream(seed, block.number as u64);
                for batch in block.lines.clone().collect::<Vec<_>>().chunks(LANES) {
                    regression.normal_equations(batch, systems);
                    self.prior.add_to(batch, systems);
                    // With A = L·Lᵀ, the mean is L⁻ᵀL⁻¹b, and L⁻ᵀz has the covariance A⁻¹.
                    systems.factor();
                    systems.forward();
                    for x in systems.vector_mut().iter_mut().flat_map(|lane| &mut lane.0) {
                        *x = (1.0 - over) * *x + shake * normal(&mut rng);
                    }
                    systems.backward();
                    systems.add_rows(batch, &recall, &self.previous);
                    systems.store(batch, &mut block.rows);
                }
                if !learns_noise {
                    return Vec::new();
                }
                let cells = lines.cells_of(&block.lines);
                fitted.resize(cells.len(), 0.0);
                lines.sample_block(&block, &other.factor, fitted);
                vector::combine(fitted, 1.0, -1.0, &given.targets[cells.clone()]);
                let misfit = |line: usize| {
                    let own = lines.cells(line);
                    let pairs = fitted[own.start - cells.start..].iter().zip(&weights[own]);
                    let add = |(cells, squares), (e, &w): (&f64, &f64)| {
                        (cells + u32::from(w > 0.0), squares + w * (e * e + noise::FLOOR))
                    };
                    let (cells, squares) = pairs.fold((0, 0.0), add);
                    Misfit { cells: cells.into(), squares: squares / self.precisions[line] }
                };
                block.lines.map(misfit).collect::<Vec<_>>()
            });
        let misfits = misfits.collect::<Vec<_>>().concat();
        if learns_noise {
            noise::draw(&mut self.precisions, &misfits, self.axis.first(LEAST_SHAPES).0, &mut rng);
        }
        Ok(())
    }

    /// The precision of every cell.
    fn fill_weights(&self, given: &Regression, other: &Self, weights: &mut [f64]) {
        let lines = given.lines;
        lines.ranges().zip(lines.split_cells(weights)).for_each(|(block, mut rest)| {
            for line in block {
                let own;
                (own, rest) = rest.split_at_mut(lines.cells(line).len());
                for (weight, &j) in own.iter_mut().zip(lines.line(line)) {
                    *weight = self.precisions[line] * other.precisions[j as usize];
                }
                if let Some(given) = given.weights {
                    own.iter_mut()
                        .zip(&given[lines.cells(line)])
                        .for_each(|(weight, given)| *weight *= given);
                }
            }
        });
    }

    /// The factor, with one more row for a line of which nothing is known.
    pub fn add_to(&self, sum: &mut Panel) {
        let known = self.factor.padded();
        vector::combine(&mut sum.padded_mut()[..known.len()], 1.0, 1.0, known);
        vector::combine(sum.row_mut(self.factor.nrows()), 1.0, 1.0, &self.prior.unseen);
    }
}
