//! What the cells say about the lines of one side, given the other.

use std::ops::Range;

use lr_core::{Axis, Entries};
use lr_linalg::{Equations, Lane, Lines, Regression, Systems, Visit, batches};

use super::noise::FLOOR;
use super::side::Draw;

/// The sums that come with each line's equations: its cells, and `Σ w·y²`.
pub const LINE_SUMS: usize = 2;

/// Targets and precisions are formed for one task at a time, which saves 16 bytes a cell.
pub(super) struct Evidence<'a> {
    lines: &'a Lines,
    values: &'a [f32],
    weights: Option<&'a [f64]>,
    /// The cells to leave out, rising.
    held: &'a [usize],
    other: &'a Draw,
}

impl<'a> Evidence<'a> {
    /// `values` and `held` are in the order of `axis`.
    pub fn new(
        entries: &'a Entries,
        axis: Axis,
        values: &'a [f32],
        held: &'a [usize],
        other: &'a Draw,
    ) -> Self {
        let (lines, weights) = (entries.mask().lines(axis), entries.weights_along(axis));
        Self { lines, values, weights, held, other }
    }

    /// A cell's precision is that of its line on the other side, times any weight.
    fn targets_and_weights(&self, cells: Range<usize>) -> (Vec<f64>, Vec<f64>) {
        let (crossing, precisions) = (&self.lines.indices()[cells.clone()], &self.other.precisions);
        let mut weights: Vec<f64> = crossing.iter().map(|&j| precisions[j as usize]).collect();
        if let Some(given) = self.weights {
            weights.iter_mut().zip(&given[cells.clone()]).for_each(|(w, given)| *w *= given);
        }
        (self.values[cells].iter().map(|&value| f64::from(value)).collect(), weights)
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
    sums.iter().sum::<f64>() + last_targets.iter().zip(last_weights).map(term).sum::<f64>()
}

impl Equations for Evidence<'_> {
    fn bounds(&self) -> &[usize] {
        self.lines.bounds()
    }

    fn visit(&self, lines: Range<usize>, systems: &mut Systems, visit: &mut Visit) {
        let (cells, part) = (self.lines.cells_of(&lines), self.lines.part(lines.clone()));
        let (targets, mut weights) = self.targets_and_weights(cells.clone());
        for &cell in self.held_among(cells.clone()) {
            weights[cell - cells.start] = 0.0;
        }
        let mut held = self.held_among(cells.clone()).iter().peekable();
        let regression = Regression {
            lines: &part,
            targets: &targets,
            weights: Some(&weights),
            design: &self.other.factor,
        };
        batches(0..part.count(), |batch| {
            regression.normal_equations(batch, systems);
            let mut sums = [Lane::ZERO; LINE_SUMS];
            for (slot, &line) in batch.iter().enumerate() {
                let end = cells.start + part.cells(line).end;
                let hidden = std::iter::from_fn(|| held.next_if(|&&cell| cell < end)).count();
                sums[0].0[slot] = (part.cells(line).len() - hidden) as f64;
                sums[1].0[slot] =
                    weighted_squares(&targets[part.cells(line)], &weights[part.cells(line)]);
            }
            let first = lines.start + batch[0];
            batches(first..first + batch.len(), |batch| visit(batch, systems, &sums));
        });
    }
}
