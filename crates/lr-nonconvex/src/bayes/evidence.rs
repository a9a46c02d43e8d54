//! What the cells say about the lines of one side, given the other.

use std::ops::Range;

use lr_linalg::{Equations, Lane, Lines, Panel, Regression, Systems, Visit, batches};

use super::latent::Latent;
use super::noise::FLOOR;

/// The sums that come with each line's equations: its cells, and `Σ w·y²`.
pub const LINE_SUMS: usize = 2;

/// The targets and their precisions, one per cell in the order of the side.
pub(super) enum Targets<'a> {
    /// A cell's precision is that of its line on the other side, times any weight.
    Measured {
        values: &'a [f32],
        weights: Option<&'a [f64]>,
        precisions: &'a [f64],
    },
    Latent(&'a Latent),
}

/// Targets and precisions are formed for one task at a time, which saves 16 bytes a cell.
pub(super) struct Evidence<'a> {
    pub lines: &'a Lines,
    pub design: &'a Panel,
    pub targets: Targets<'a>,
    /// The cells to leave out, rising.
    pub held: &'a [usize],
}

impl Evidence<'_> {
    fn targets_and_weights(&self, cells: Range<usize>) -> (Vec<f64>, Vec<f64>) {
        match self.targets {
            Targets::Latent(latent) => {
                (latent.scores[cells.clone()].to_vec(), latent.precisions[cells].to_vec())
            }
            Targets::Measured { values, weights: given, precisions } => {
                let crossing = &self.lines.indices()[cells.clone()];
                let mut weights: Vec<f64> =
                    crossing.iter().map(|&j| precisions[j as usize]).collect();
                if let Some(given) = given {
                    weights
                        .iter_mut()
                        .zip(&given[cells.clone()])
                        .for_each(|(w, given)| *w *= given);
                }
                (values[cells].iter().map(|&value| f64::from(value)).collect(), weights)
            }
        }
    }

    fn held_among(&self, cells: Range<usize>) -> &[usize] {
        let [first, end] =
            [cells.start, cells.end].map(|at| self.held.partition_point(|&h| h < at));
        &self.held[first..end]
    }
}

/// `Σ w·(y² + FLOOR)`, in four sums that the processor can overlap.
fn weighted_squares(targets: &[f64], weights: &[f64]) -> f64 {
    let term = |(y, w): (&f64, &f64)| w * (y * y + FLOOR);
    let ((targets, last_targets), (weights, last_weights)) =
        (targets.as_chunks::<4>(), weights.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (targets, weights) in targets.iter().zip(weights) {
        sums.iter_mut().zip(targets.iter().zip(weights)).for_each(|(sum, cell)| *sum += term(cell));
    }
    sums.into_iter().chain(last_targets.iter().zip(last_weights).map(term)).sum()
}

impl Equations for Evidence<'_> {
    fn bounds(&self) -> &[usize] {
        self.lines.bounds()
    }

    fn visit(&self, lines: Range<usize>, systems: &mut Systems, visit: &mut Visit) {
        let cells = self.lines.cells_of(&lines);
        let starts = lines.clone().map(|line| self.lines.cells(line).start).chain([cells.end]);
        let part = Lines::new(
            starts.map(|start| start - cells.start).collect(),
            self.lines.indices()[cells.clone()].to_vec(),
            self.lines.span(),
        );
        let (targets, mut weights) = self.targets_and_weights(cells.clone());
        let mut counts: Vec<usize> = (0..part.count()).map(|line| part.cells(line).len()).collect();
        for &cell in self.held_among(cells.clone()) {
            weights[cell - cells.start] = 0.0;
            counts[part.locate(cell - cells.start).0] -= 1;
        }
        let regression = Regression {
            lines: &part,
            targets: &targets,
            weights: Some(&weights),
            design: self.design,
        };
        batches(0..part.count(), |batch| {
            regression.normal_equations(batch, systems);
            let mut sums = [Lane::ZERO; LINE_SUMS];
            for (slot, &line) in batch.iter().enumerate() {
                sums[0].0[slot] = counts[line] as f64;
                sums[1].0[slot] =
                    weighted_squares(&targets[part.cells(line)], &weights[part.cells(line)]);
            }
            let first = lines.start + batch[0];
            batches(first..first + batch.len(), |batch| visit(batch, systems, &sums));
        });
    }
}
