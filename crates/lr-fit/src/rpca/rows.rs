//! The robust regression of new rows on a model's columns.

use lr_core::{Axis, Entries, median_size};
use lr_linalg::{Panel, Regression};

use crate::transform::solve_lines;

/// `(p, rounds)`: a cell whose misfit is `k` times the width gets the weight `k⁻ᵖ`. The first
/// stage starts from 0 and disarms huge values. The second is convex, so it forgets its start. The
/// last two remove the pull that outliers keep under it.
const STAGES: [(i32, usize); 4] = [(2, 1), (1, 30), (2, 15), (6, 5)];
/// While the fit is rough, the width is this share of a row's median misfit, and falls with it.
const NARROW: f64 = 0.5;

/// The coefficients of each row of `targets`, by reweighted least squares. A misfit within its
/// column's threshold counts in full. Every row takes the same rounds, so none affects another.
pub(crate) fn solve_robustly(
    targets: &Entries,
    design: &Panel,
    ridge: f64,
    thresholds: &[f64],
) -> Panel {
    let rows = targets.shape().0;
    let mut x = Panel::zeros(rows, design.ncols());
    let mut weights = Vec::with_capacity(targets.len());
    for (power, rounds) in STAGES {
        for _ in 0..rounds {
            weights.clear();
            for i in 0..rows {
                let (columns, values) = targets.row(i);
                let misfit = |(&j, value): (&u32, &f64)| {
                    let estimate: f64 =
                        x.row(i).iter().zip(design.row(j as usize)).map(|(a, b)| a * b).sum();
                    (value - estimate).abs() / thresholds[j as usize]
                };
                let first = weights.len();
                weights.extend(columns.iter().zip(values).map(misfit));
                let width = (NARROW * median_size(&weights[first..])).max(1.0);
                let weigh = |misfit: &mut f64| {
                    *misfit = (width / *misfit).min(1.0).powi(power).max(f64::MIN_POSITIVE)
                };
                weights[first..].iter_mut().for_each(weigh);
            }
            x = solve_lines(
                &Regression { weights: Some(&weights), ..targets.regression(Axis::Rows, design) },
                ridge,
            );
        }
    }
    x
}
