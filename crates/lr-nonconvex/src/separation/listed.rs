//! Passes over a list of known cells.

use lr_core::{Axis, Entries};
use lr_linalg::{LANES, Panel, Regression, Rng, Systems, sample_indices};
use rayon::prelude::*;

use super::cells::{Cells, Side, solve_changes};
use super::scales::AXES;

fn weight(residual: f64, width: f64) -> f64 {
    1.0 / (width * width + residual * residual)
}

fn score(residual: f64, width: f64) -> f64 {
    residual * weight(residual, width) * width
}

/// The residual of every cell in line order, and `rule(residual, width)` of each.
fn residuals(
    entries: &Entries,
    side: Side<'_>,
    rule: impl Fn(f64, f64) -> f64 + Sync,
) -> [Vec<f64>; 2] {
    let (lines, values) = (entries.mask().lines(side.axis), entries.values_along(side.axis));
    let (mut residuals, mut results) = (vec![0.0; values.len()], vec![0.0; values.len()]);
    lines.sample(side.own, side.other, &mut residuals);
    let blocks = lines.ranges().zip(lines.split_cells(&mut residuals));
    blocks.zip(lines.split_cells(&mut results)).for_each(|((block, residuals), results)| {
        let first = lines.cells_of(&block).start;
        for line in block {
            for (cell, &position) in lines.cells(line).zip(lines.line(line)) {
                let width = side.own_widths[line].max(side.other_widths[position as usize]);
                let residual = values[cell] - residuals[cell - first];
                (residuals[cell - first], results[cell - first]) =
                    (residual, rule(residual, width));
            }
        }
    });
    [residuals, results]
}

impl Cells for &Entries {
    fn counts(&self) -> [Vec<usize>; 2] {
        let lines = AXES.map(|axis| self.mask().lines(axis));
        lines.map(|lines| (0..lines.count()).map(|line| lines.cells(line).len()).collect())
    }

    fn sample(&self, most: usize, rng: &mut Rng) -> Vec<(usize, usize, f64)> {
        let mut cells = sample_indices(self.len(), most.min(self.len()), rng);
        cells.sort_unstable();
        let rows = self.mask().lines(Axis::Rows);
        let located = cells.into_iter().map(|cell| (rows.locate(cell), self.values()[cell]));
        located.map(|((i, j), value)| (i, j, value)).collect()
    }

    fn gather(&self, axis: Axis, line: usize, stride: usize, cells: &mut Vec<(usize, f64)>) {
        let (lines, values) = (self.mask().lines(axis), self.values_along(axis));
        let picked = lines.cells(line).step_by(stride);
        cells.extend(picked.map(|cell| (lines.indices()[cell] as usize, values[cell])));
    }

    fn regress(&self, side: Side<'_>, ridges: &[f64]) -> (Panel, Vec<f64>) {
        let lines = self.mask().lines(side.axis);
        let [targets, weights] = &residuals(self, side, weight);
        let regression = Regression { lines, targets, weights: Some(weights), design: side.other };
        let mut changes = Panel::zeros(lines.count(), ridges.len());
        lines.blocks(&mut changes).for_each_init(Systems::default, |systems, mut block| {
            for group in block.lines.collect::<Vec<_>>().chunks(LANES) {
                regression.normal_equations(group, systems);
                solve_changes(systems, group, side.own, ridges);
                systems.store(group, &mut block.rows);
            }
        });
        let total = |line| weights[lines.cells(line)].iter().sum();
        (changes, (0..lines.count()).into_par_iter().map(total).collect())
    }

    fn multiply_scores(&self, side: Side<'_>, x: &Panel) -> (Panel, Vec<f64>) {
        let lines = self.mask().lines(side.axis);
        let [_, scores] = residuals(self, side, score);
        let mut image = Panel::zeros(lines.count(), x.ncols());
        lines.multiply(&scores, x, &mut image);
        let energy = |line| scores[lines.cells(line)].iter().map(|score| score * score).sum();
        (image, (0..lines.count()).into_par_iter().map(energy).collect())
    }
}
