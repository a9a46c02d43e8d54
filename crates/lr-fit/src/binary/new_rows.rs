//! The scores of new rows of labels.

use lr_core::{Axis, Entries, Loss};
use lr_linalg::{Panel, Regression, vector};
use rayon::prelude::*;

use crate::row_model::RowModel;

/// Newton's method takes about six steps. The rest are for a row with no penalty and no minimum.
const MOST_STEPS: usize = 40;
/// A row is done once a step gains less than this share of its objective.
const SETTLED: f64 = 1e-13;
/// Keeps the working target of a badly wrong score finite.
const LEAST_CURVATURE: f64 = 1e-10;

/// For each row, the `x` that minimises `Σⱼ loss(offsets[j] + design[j]·x, labelⱼ) + ridge/2·‖x‖²`,
/// by Newton's method. A step that does not gain is halved.
pub(crate) fn solve_rows(rule: &RowModel, labels: &Entries, loss: &dyn Loss) -> Panel {
    let RowModel { offsets, design, ridge, .. } = rule;
    let (lines, rows) = (labels.mask().lines(Axis::Rows), labels.shape().0);
    let score = |x: &[f64], j: u32| offsets[j as usize] + vector::dot(x, design.row(j as usize));
    let objective = |i: usize, x: &[f64]| {
        let (columns, labels) = labels.row(i);
        let losses = columns.iter().zip(labels).map(|(&j, &label)| loss.value(score(x, j), label));
        losses.sum::<f64>() + 0.5 * ridge * vector::dot(x, x)
    };
    let mut x = Panel::zeros(rows, design.ncols());
    let mut active: Vec<usize> = (0..rows).collect();
    let (mut targets, mut weights) = (vec![0.0; labels.len()], vec![0.0; labels.len()]);
    for _ in 0..MOST_STEPS {
        if active.is_empty() {
            break;
        }
        for (i, cell) in active.iter().flat_map(|&i| lines.cells(i).map(move |cell| (i, cell))) {
            let (j, label) = (lines.indices()[cell], labels.values()[cell]);
            let at = score(x.row(i), j);
            weights[cell] = loss.curvature(at, label).max(LEAST_CURVATURE);
            targets[cell] = at - offsets[j as usize] - loss.slope(at, label) / weights[cell];
        }
        let regression = Regression { lines, targets: &targets, weights: Some(&weights), design };
        let mut next = solve_lines(&regression, *ridge);
        active.retain(|&i| {
            let before = objective(i, x.row(i));
            for _ in 0..f64::MANTISSA_DIGITS {
                let gain = before - objective(i, next.row(i));
                if gain >= -SETTLED * before {
                    x.row_mut(i).copy_from_slice(next.row(i));
                    return gain > SETTLED * before;
                }
                vector::combine(next.row_mut(i), 0.5, 0.5, x.row(i));
            }
            false
        });
    }
    x
}
