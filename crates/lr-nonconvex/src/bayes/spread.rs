//! The variance of every cell about its estimate, as three rank-one terms.

use lr_core::Factored;
use lr_core::faer::{MatRef, Scale};
use lr_linalg::Panel;
use lr_linalg::vector::{self, mean};
use rayon::prelude::*;

use super::LINES_PER_TASK;
use super::side::{Draw, OVERSHOOT};

/// Sums, over samples, for the lines of one side and one more of which nothing is known.
#[derive(Clone)]
struct Sums {
    precision: Vec<f64>,
    /// The variance that doubt about the line's factor adds to an average cell of it.
    doubt: Vec<f64>,
    /// How strongly the line's cells feel the other side's doubt. Its mean is 1.
    exposure: Vec<f64>,
}

/// `variance[i, j] = noiseᵢ·noiseⱼ + doubtᵢ·exposureⱼ + exposureᵢ·doubtⱼ`
pub(super) struct Spread {
    sides: [Sums; 2],
    samples: f64,
}

/// `xᵀ·metric·x` for each row `x`.
fn quadratic(rows: &Panel, metric: MatRef<'_, f64>) -> Vec<f64> {
    let image = Panel::product(rows.as_ref(), metric);
    let lines = (0..rows.nrows()).into_par_iter().with_min_len(LINES_PER_TASK);
    lines.map(|i| vector::dot(image.row(i), rows.row(i))).collect()
}

/// Adds `factor·values` to the known lines' sums, and `unseen` to the last.
fn accumulate(sums: &mut [f64], factor: f64, values: &[f64], unseen: f64) {
    vector::combine(&mut sums[..values.len()], 1.0, factor, values);
    sums[values.len()] += unseen;
}

impl Spread {
    /// The shape counts the extra row and column.
    pub fn new((rows, cols): (usize, usize)) -> Self {
        let sums = |lines| Sums {
            precision: vec![0.0; lines],
            doubt: vec![0.0; lines],
            exposure: vec![0.0; lines],
        };
        Self { sides: [sums(rows), sums(cols)], samples: 0.0 }
    }

    pub fn add(&mut self, sides: [&Draw; 2]) {
        for (own, other) in [(0, 1), (1, 0)] {
            let (side, design) = (sides[own], &sides[other].factor);
            // The step between two draws has 2(1 − overshoot) times the covariance of one.
            let mut step = side.factor.clone();
            step.combine(1.0, -1.0, &side.previous);
            let metric = design.gram() * Scale(1.0 / design.nrows() as f64);
            let unseen = (0..metric.ncols())
                .map(|a| metric.col(a).transpose() * side.law().covariance.as_ref().col(a))
                .sum();
            accumulate(
                &mut self.sides[own].doubt,
                0.5 / (1.0 - OVERSHOOT),
                &quadratic(&step, metric.as_ref()),
                unseen,
            );
            accumulate(
                &mut self.sides[own].precision,
                1.0,
                &side.precisions,
                1.0 / mean(&side.precisions.iter().map(|p| 1.0 / p).collect::<Vec<_>>()),
            );
            let exposure = quadratic(design, step.gram().as_ref());
            accumulate(
                &mut self.sides[other].exposure,
                1.0 / mean(&exposure).max(f64::MIN_POSITIVE),
                &exposure,
                1.0,
            );
        }
        self.samples += 1.0;
    }

    pub fn finish(&self) -> Factored {
        let side = |sums: &Sums, doubt_at: usize| {
            Panel::from_fn(sums.doubt.len(), 3, |line, a| match a {
                0 => self.samples / sums.precision[line],
                _ if a == doubt_at => sums.doubt[line] / self.samples,
                _ => sums.exposure[line] / self.samples,
            })
        };
        Factored { u: side(&self.sides[0], 1), v: side(&self.sides[1], 2) }
    }
}
