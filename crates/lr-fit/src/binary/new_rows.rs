//! The scores of new rows of labels.

use lr_core::{Axis, Duplicates, Entries, Factored, Loss, Triplets};
use lr_linalg::{Panel, Regression, vector};
use lr_nonconvex::BinaryLink;

use crate::Error;
use crate::row_model::RowModel;
use crate::transform::solve_lines;

/// Newton's method takes about six steps. The rest are for a row with no penalty and no minimum.
const MOST_STEPS: usize = 40;
/// A row is done once a step gains less than this share of its objective.
const SETTLED: f64 = 1e-13;
/// Keeps the working target of a badly wrong score finite.
const LEAST_CURVATURE: f64 = 1e-10;
/// The ridge is tuned on about this many cells, in whole rows.
const TUNING_CELLS: usize = 20_000;
/// Fitted rows that are shrunk more than this have too little signal to tune on.
const LEAST_RIDGE: f64 = 1.0 / 64.0;

/// Halves the ridge while that brings the rule nearer to the `fitted` scores of the rows of
/// `labels`. Those are shrunk already, so their covariance as a prior would shrink a new row twice.
pub(crate) fn tune_ridge(
    rule: &mut RowModel,
    labels: &Entries,
    fitted: &Factored,
    link: BinaryLink,
) -> Result<(), Error> {
    let ((rows, cols), stride) = (labels.shape(), labels.len().div_ceil(TUNING_CELLS));
    let mut cells = Triplets::default();
    for (i, j, label) in labels.iter().filter(|(i, ..)| i % stride == 0) {
        cells.push((i / stride) as u32, j as u32, label);
    }
    let sample = Entries::from_triplets(rows.div_ceil(stride), cols, cells, Duplicates::Refuse)?;
    let distance = |rule: &RowModel| -> f64 {
        let x = solve_rows(rule, &sample, link.loss());
        // Each row is judged in the columns of the one before, as a sample of those that it will fill.
        let miss = |(before, j, _): (usize, usize, f64)| {
            let i = (before + 1) % x.nrows();
            let score = rule.offsets[j] + vector::dot(x.row(i), rule.design.row(j));
            (link.probability(score) - link.probability(fitted.at(i * stride, j))).powi(2)
        };
        sample.iter().map(miss).sum()
    };
    let mut least = distance(rule);
    while rule.ridge > LEAST_RIDGE {
        rule.ridge /= 2.0;
        match distance(rule) {
            nearer if nearer < least => least = nearer,
            _ => {
                rule.ridge *= 2.0;
                break;
            }
        }
    }
    Ok(())
}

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
