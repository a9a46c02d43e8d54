//! Passes over a dense matrix, tile by tile, so that residuals and weights never leave the cache.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use lr_core::Axis;
use lr_linalg::{LANES, Panel, Rng, Systems};
use rand::RngExt;
use rayon::prelude::*;

use super::cells::{Cells, Side, score, solve_changes, weighted_residual};
use super::iterative;
use super::tile::{Residuals, TILE, Tile, cuts, rows_of};

/// Longer lines are cut, so that a few of them still occupy every core.
const LONGEST_RUN: usize = 32 * TILE;

/// A dense matrix with NaN in its unknown cells.
pub(super) struct Grid<'a>(pub MatRef<'a, f64>);

/// One pass. `rule(residual, squared width)` gives each cell two numbers `(a, b)`, and the pass
/// sums `a·[1, pairs]` and `b·design` over each line.
struct Pass<'a, R> {
    residuals: Residuals<'a>,
    rule: R,
    design: &'a Panel,
    /// `pairs` is the lower triangle of `d·dᵀ` for this many leading entries `d` of the design.
    paired: usize,
}

/// Room for one tile.
struct Scratch {
    first: Tile,
    second: Tile,
    pairs: Vec<f64>,
}

impl Scratch {
    fn new(data: MatRef<'_, f64>) -> Self {
        Self { first: Tile::new(data), second: Tile::new(data), pairs: Vec::new() }
    }
}

impl<R: Fn(f64, f64) -> (f64, f64) + Sync> Pass<'_, R> {
    fn pair_columns(&self) -> usize {
        1 + self.paired * (self.paired + 1) / 2
    }

    /// The sums of up to [`TILE`] lines over `positions`: one row per line.
    fn sums(
        &self,
        lines: &Range<usize>,
        positions: Range<usize>,
        scratch: &mut Scratch,
    ) -> Mat<f64> {
        if positions.len() > LONGEST_RUN {
            let middle = positions.start + (positions.len() / 2).next_multiple_of(TILE);
            let (left, right) = rayon::join(
                || self.sums(lines, positions.start..middle, scratch),
                || self.sums(lines, middle..positions.end, &mut Scratch::new(self.residuals.data)),
            );
            return left + right;
        }
        let mut sums = Mat::zeros(lines.len(), self.pair_columns() + self.design.ncols());
        cuts(positions)
            .for_each(|positions| self.add_tile(lines.clone(), positions, scratch, sums.as_mut()));
        sums
    }

    fn add_tile(
        &self,
        lines: Range<usize>,
        positions: Range<usize>,
        scratch: &mut Scratch,
        sums: MatMut<'_, f64>,
    ) {
        let Scratch { first, second, pairs } = scratch;
        self.residuals.apply(&self.rule, (lines, positions.clone()), [first, second]);
        pairs.clear();
        for position in positions.clone() {
            let row = &self.design.row(position)[..self.paired];
            pairs.push(1.0);
            for (a, entry) in row.iter().enumerate() {
                pairs.extend(row[..=a].iter().map(|earlier| entry * earlier));
            }
        }
        let pairs = MatRef::from_row_major_slice(pairs, positions.len(), self.pair_columns());
        let (left, right) = sums.split_at_col_mut(self.pair_columns());
        matmul(left, Accum::Add, first.by_line(), pairs, 1.0, Par::Seq);
        matmul(
            right,
            Accum::Add,
            second.by_line(),
            rows_of(self.design, &positions),
            1.0,
            Par::Seq,
        );
    }
}

impl<'a> Grid<'a> {
    fn along(&self, axis: Axis) -> MatRef<'a, f64> {
        axis.first((self.0, self.0.transpose())).0
    }

    /// Runs a pass. `finish` turns the sums of some lines into their rows of the result, which is
    /// returned with each line's first sum.
    fn run<R: Fn(f64, f64) -> (f64, f64) + Sync>(
        pass: &Pass<'_, R>,
        finish: impl Fn(Range<usize>, &Mat<f64>, &mut lr_linalg::Rows<'_>) + Sync,
    ) -> (Panel, Vec<f64>) {
        let (count, span) = pass.residuals.data.shape();
        let bounds: Vec<usize> = (0..count).step_by(TILE).chain([count]).collect();
        let (mut result, mut totals) = (Panel::zeros(count, pass.design.ncols()), vec![0.0; count]);
        let blocks = bounds.par_windows(2).zip(result.split_rows(&bounds));
        blocks.zip(totals.par_chunks_mut(TILE)).for_each_init(
            || Scratch::new(pass.residuals.data),
            |scratch, ((ends, mut rows), totals)| {
                let sums = pass.sums(&(ends[0]..ends[1]), 0..span, scratch);
                totals.copy_from_slice(sums.col_as_slice(0));
                finish(ends[0]..ends[1], &sums, &mut rows);
            },
        );
        (result, totals)
    }
}

impl Cells for Grid<'_> {
    fn counts(&self, axis: Axis) -> Vec<usize> {
        let data = self.along(axis);
        let count_block = |first: usize| {
            let block = data.subrows(first, TILE.min(data.nrows() - first));
            let known = |value: &f64| usize::from(!value.is_nan());
            if block.row_stride() != 1 {
                return block.row_iter().map(|line| line.iter().map(known).sum()).collect();
            }
            let mut counts = vec![0; block.nrows()];
            for column in block.col_iter() {
                counts
                    .iter_mut()
                    .zip(column.iter())
                    .for_each(|(count, value)| *count += known(value));
            }
            counts
        };
        (0..data.nrows()).into_par_iter().step_by(TILE).flat_map_iter(count_block).collect()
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

    fn visit(&self, axis: Axis, line: usize, stride: usize, visit: &mut dyn FnMut(usize, f64)) {
        let cells = self.along(axis).row(line);
        for start in (0..cells.ncols()).step_by(stride) {
            let mut run = start..cells.ncols().min(start + stride);
            if let Some(position) = run.find(|&position| !cells[position].is_nan()) {
                visit(position, cells[position]);
            }
        }
    }

    fn regress(&self, side: Side<'_>, ridges: &[f64]) -> (Panel, Vec<f64>) {
        let (residuals, paired) = (Residuals { data: self.along(side.axis), side }, ridges.len());
        if paired >= iterative::LEAST_RANK {
            return iterative::regress(residuals, ridges);
        }
        let pass = Pass { residuals, rule: weighted_residual, design: side.other, paired };
        Self::run(&pass, |lines, sums, changes| {
            let mut systems = Systems::default();
            systems.resize(paired);
            for group in lines.clone().collect::<Vec<_>>().chunks(LANES) {
                let fill = |lanes: &mut [lr_linalg::Lane], first: usize| {
                    for (lane, column) in lanes.iter_mut().zip(first..) {
                        let entries = &sums.col_as_slice(column)[group[0] - lines.start..];
                        lane.0 = std::array::from_fn(|slot| *entries.get(slot).unwrap_or(&0.0));
                    }
                };
                fill(systems.lower_mut(), 1);
                fill(systems.vector_mut(), pass.pair_columns());
                solve_changes(&mut systems, group, side.own, ridges);
                systems.store(group, changes);
            }
        })
    }

    fn multiply_scores(&self, side: Side<'_>, x: &Panel) -> (Panel, Vec<f64>) {
        let rule = |residual, width| {
            let score = score(residual, width);
            (score * score, score)
        };
        let residuals = Residuals { data: self.along(side.axis), side };
        let pass = Pass { residuals, rule, design: x, paired: 0 };
        Self::run(&pass, |lines, sums, image| {
            for (line, sums) in lines.zip(sums.get(.., 1..).row_iter()) {
                image.row_mut(line).iter_mut().zip(sums.iter()).for_each(|(to, from)| *to = *from);
            }
        })
    }
}
