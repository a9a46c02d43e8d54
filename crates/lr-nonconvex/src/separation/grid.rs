//! Passes over a dense matrix, tile by tile, so that residuals and weights never leave the cache.

use std::ops::Range;

use faer::reborrow::ReborrowMut;
use faer::{Mat, MatRef};
use lr_core::Axis;
use lr_linalg::{Lane, Panel, Rng, Rows, Systems, batches};
use rand::RngExt;
use rayon::prelude::*;

use super::cells::{Cells, Side, solve_changes};
use super::iterative;
use super::residuals::count_within;
use super::tile::{Design, Residuals, Rule, TILE, Tile, cuts, even_height, weighted_residual};

/// Each diagonal entry is raised by this share, which outweighs the rounding of single precision.
const DAMPING: f64 = 1e-6;
/// Longer lines are cut, so that a few of them still occupy every core.
const LONGEST_RUN: usize = 32 * TILE;

/// A dense matrix with NaN in its unknown cells.
pub(super) struct Grid<'a>(pub MatRef<'a, f64>);

/// One pass. The rule gives each cell two numbers `(a, b)`. The pass sums over each line `b` times
/// the entries of the design, and `a` times the rest of it.
struct Pass<'a, R> {
    residuals: Residuals<'a>,
    rule: R,
    design: Design,
}

/// Room for the work on one tile.
struct Scratch {
    fit: Tile<f64>,
    first: Tile,
    second: Tile,
    sums: Tile,
}

impl Scratch {
    fn new(data: MatRef<'_, f64>) -> Self {
        let [first, second, sums] = std::array::from_fn(|_| Tile::new(data));
        Self { fit: Tile::new(data), first, second, sums }
    }
}

impl<R: Rule> Pass<'_, R> {
    /// The sums of up to [`TILE`] lines over `positions`: one row per line.
    fn sums(
        &self,
        lines: &Range<usize>,
        positions: Range<usize>,
        scratch: &mut Scratch,
    ) -> Mat<f32> {
        if positions.len() > LONGEST_RUN {
            let middle = positions.start + (positions.len() / 2).next_multiple_of(TILE);
            let (left, right) = rayon::join(
                || self.sums(lines, positions.start..middle, scratch),
                || self.sums(lines, middle..positions.end, &mut Scratch::new(self.residuals.data)),
            );
            return left + right;
        }
        let Scratch { fit, first, second, sums } = scratch;
        let mut sums = sums.resize(lines.len(), self.design.width);
        sums.fill(0.0);
        for positions in cuts(positions) {
            let (entries, rest) = self.design.at(&positions);
            self.residuals.apply(self.rule, (lines.clone(), positions), fit, [first, second]);
            let (left, right) = sums.rb_mut().split_at_col_mut(self.design.rank);
            second.add_product(entries, left);
            first.add_product(rest, right);
        }
        sums.to_owned()
    }

    /// `finish` turns the sums of some lines into their rows of the result, which is returned with
    /// each line's sum of `a`.
    fn run(
        &self,
        finish: impl Fn(Range<usize>, &Mat<f32>, &mut Rows<'_>) + Sync,
    ) -> (Panel, Vec<f64>) {
        let ((count, span), rank) = (self.residuals.data.shape(), self.design.rank);
        let height = if count <= TILE { count } else { even_height(count, TILE) };
        let bounds: Vec<usize> = (0..count).step_by(height).chain([count]).collect();
        let (mut result, mut totals) = (Panel::zeros(count, rank), vec![0.0; count]);
        let blocks = bounds.par_windows(2).zip(result.split_rows(&bounds));
        blocks.zip(totals.par_chunks_mut(height)).for_each_init(
            || Scratch::new(self.residuals.data),
            |scratch, ((ends, mut rows), totals)| {
                let sums = self.sums(&(ends[0]..ends[1]), 0..span, scratch);
                totals.iter_mut().zip(sums.col_as_slice(rank)).for_each(|(to, &x)| *to = x.into());
                finish(ends[0]..ends[1], &sums, &mut rows);
            },
        );
        (result, totals)
    }
}

impl<'a> Grid<'a> {
    fn along(&self, axis: Axis) -> MatRef<'a, f64> {
        axis.first((self.0, self.0.transpose())).0
    }

    /// Solves each line's normal equations, in units of its width.
    fn regress_directly(residuals: Residuals<'_>, ridges: &[f64]) -> (Panel, Vec<f64>) {
        let (side, rank) = (residuals.side, ridges.len());
        let pairs: Vec<_> = (0..rank).flat_map(|a| (0..=a).map(move |b| (a, b))).collect();
        let pass =
            Pass { residuals, rule: weighted_residual, design: Design::new(side.other, &pairs) };
        pass.run(|lines, sums, changes| {
            let mut systems = Systems::default();
            systems.resize(rank);
            batches(lines.clone(), |group| {
                let mut units = Lane::ZERO;
                let widths = units.0.iter_mut().zip(&side.own_widths[group[0]..lines.end]);
                widths.for_each(|(unit, width)| *unit = pass.design.unit / width);
                let lane = |column: usize, by: Lane| {
                    let entries = &sums.col_as_slice(column)[group[0] - lines.start..];
                    Lane(std::array::from_fn(|k| {
                        by.0[k] * f64::from(*entries.get(k).unwrap_or(&0.0))
                    }))
                };
                let [squares, damped] =
                    [1.0, 1.0 + DAMPING].map(|by| Lane(units.0.map(|unit| by * unit * unit)));
                for ((sum, (a, b)), column) in
                    systems.lower_mut().iter_mut().zip(&pairs).zip(rank + 1..)
                {
                    *sum = lane(column, if a == b { damped } else { squares });
                }
                systems.vector_mut().iter_mut().zip(0..).for_each(|(sum, a)| *sum = lane(a, units));
                solve_changes(&mut systems, group, side.own, ridges);
                systems.store(group, changes);
            });
        })
    }
}

impl Cells for Grid<'_> {
    fn counts(&self) -> [Vec<usize>; 2] {
        let axis = if self.0.row_stride() == 1 { Axis::Columns } else { Axis::Rows };
        let (data, is_known) = (self.along(axis), |value: &f64| usize::from(!value.is_nan()));
        let count = |line: usize| match data.row(line).try_as_row_major() {
            Some(values) => count_within(values.as_slice(), f64::INFINITY),
            None => data.row(line).iter().map(is_known).sum(),
        };
        let lines =
            (0..data.nrows()).into_par_iter().with_min_len(TILE * TILE / data.ncols().max(1));
        let along: Vec<usize> = lines.map(count).collect();
        let mut across = vec![data.nrows(); data.ncols()];
        for (line, _) in data.row_iter().zip(&along).filter(|(_, count)| **count < data.ncols()) {
            across.iter_mut().zip(line.iter()).for_each(|(count, x)| *count -= 1 - is_known(x));
        }
        axis.first((along, across)).into()
    }

    fn sample(&self, most: usize, rng: &mut Rng) -> Vec<(usize, usize, f64)> {
        let (rows, cols) = self.0.shape();
        let known = |(i, j)| Some((i, j, self.0[(i, j)])).filter(|cell| !cell.2.is_nan());
        if rows * cols <= most {
            return (0..rows * cols).map(|at| (at / cols, at % cols)).filter_map(known).collect();
        }
        let draws =
            (0..rows * cols).map(|_| (rng.random_range(0..rows), rng.random_range(0..cols)));
        draws.filter_map(known).take(most).collect()
    }

    fn gather(&self, axis: Axis, line: usize, stride: usize, cells: &mut Vec<(usize, f64)>) {
        let values = self.along(axis).row(line);
        // With no branch in it, this loop waits for all its loads at once.
        cells
            .extend((0..values.ncols().div_ceil(stride)).map(|k| (k * stride, values[k * stride])));
        cells.retain_mut(|cell| {
            let end = values.ncols().min(cell.0 + stride);
            while cell.1.is_nan() && cell.0 + 1 < end {
                *cell = (cell.0 + 1, values[cell.0 + 1]);
            }
            !cell.1.is_nan()
        });
    }

    fn regress(&self, side: Side<'_>, ridges: &[f64]) -> (Panel, Vec<f64>) {
        let residuals = Residuals { data: self.along(side.axis), side };
        let (changes, mut totals) = match ridges.len() < iterative::LEAST_RANK {
            true => Self::regress_directly(residuals, ridges),
            false => iterative::regress(residuals, ridges),
        };
        totals.iter_mut().zip(side.own_widths).for_each(|(total, width)| *total /= width * width);
        (changes, totals)
    }

    fn multiply_scores(&self, side: Side<'_>, x: &Panel) -> (Panel, Vec<f64>) {
        let rule = |weight: f32, residual: f32, width: f32| {
            let score = weight * residual * width;
            (score * score, score)
        };
        let residuals = Residuals { data: self.along(side.axis), side };
        let pass = Pass { residuals, rule, design: Design::new(x, &[]) };
        pass.run(|lines, sums, image| {
            for (line, sums) in lines.zip(sums.row_iter()) {
                let entries = image.row_mut(line).iter_mut().zip(sums.iter());
                entries.for_each(|(to, &sum)| *to = f64::from(sum) * pass.design.unit);
            }
        })
    }
}
