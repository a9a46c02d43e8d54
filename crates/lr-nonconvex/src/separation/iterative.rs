//! The regressions of a dense matrix at a high rank, by conjugate gradients.
//!
//! Normal equations cost `rank²/2` a cell. But the factors are balanced and most weights are alike,
//! so each line's equations are nearly diagonal, and a few steps of `2·rank` a cell solve them.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use lr_linalg::Panel;
use rayon::prelude::*;

use super::cells::weighted_residual;
use super::tile::{Residuals, TILE, Tile, cuts, rows_of};

/// The rank from which this is the quicker way.
pub(super) const LEAST_RANK: usize = 20;
/// A line is solved when this share of its squared error is left. A sweep gains little more, since
/// the other factor is still wrong.
const SOLVED: f64 = 1e-3;
/// A block of lines keeps all its weights, so long lines go fewer at a time.
const BLOCK_CELLS: usize = 1 << 20;
/// Fewer lines than this would make the products wait on memory.
const LEAST_LINES: usize = 24;

/// [`Cells::regress`](super::cells::Cells::regress) for a dense matrix.
pub(super) fn regress(residuals: Residuals<'_>, ridges: &[f64]) -> (Panel, Vec<f64>) {
    let ((count, span), design) = (residuals.data.shape(), residuals.side.other);
    // The weights times this are each line's diagonal, and then its total weight.
    let square = |j, a| design.row(j).get(a).map_or(1.0, |entry: &f64| entry * entry);
    let squares = Panel::from_fn(span, ridges.len() + 1, square);
    let most = (BLOCK_CELLS / span).clamp(LEAST_LINES, TILE);
    let height = count.div_ceil(count.div_ceil(most).next_multiple_of(2));
    let bounds: Vec<usize> = (0..count).step_by(height).chain([count]).collect();
    let (mut changes, mut totals) = (Panel::zeros(count, ridges.len()), vec![0.0; count]);
    let blocks = bounds.par_windows(2).zip(changes.split_rows(&bounds));
    blocks.zip(totals.par_chunks_mut(height)).for_each_init(
        || Equations::new(residuals, ridges),
        |equations, ((ends, mut changes), totals)| {
            let (targets, sums) = equations.load(ends[0]..ends[1], &squares);
            totals.copy_from_slice(sums.col_as_slice(ridges.len()));
            let solution = equations.solve(targets, sums.as_ref());
            for (line, found) in (ends[0]..).zip(solution.row_iter()) {
                changes.row_mut(line).iter_mut().zip(found.iter()).for_each(|(to, x)| *to = *x);
            }
        },
    );
    (changes, totals)
}

/// `(DᵀWD + R)·x = DᵀW·e − R·own` for a block of lines, with the design `D`, each line's weights `W`
/// and residuals `e`, and the ridges `R`. Every matrix here has one row per line.
struct Equations<'a> {
    residuals: Residuals<'a>,
    ridges: &'a [f64],
    weights: Vec<Tile>,
    scratch: Tile,
}

impl<'a> Equations<'a> {
    fn new(residuals: Residuals<'a>, ridges: &'a [f64]) -> Self {
        let tile = || Tile::new(residuals.data);
        let weights = cuts(0..residuals.data.ncols()).map(|_| tile()).collect();
        Self { residuals, ridges, weights, scratch: tile() }
    }

    /// Takes the weights of `lines`. Returns their right-hand sides, and the weights times `squares`.
    fn load(&mut self, lines: Range<usize>, squares: &Panel) -> (Mat<f64>, Mat<f64>) {
        let Self { residuals, ridges, weights, scratch } = self;
        let (own, design) = (rows_of(residuals.side.own, &lines), residuals.side.other);
        let mut targets = Mat::from_fn(lines.len(), ridges.len(), |i, a| -ridges[a] * own[(i, a)]);
        let mut sums = Mat::zeros(lines.len(), squares.ncols());
        for (positions, weights) in cuts(0..design.nrows()).zip(weights) {
            residuals.apply(
                weighted_residual,
                (lines.clone(), positions.clone()),
                [weights, scratch],
            );
            add_product(&mut sums, weights, rows_of(squares, &positions));
            add_product(&mut targets, scratch, rows_of(design, &positions));
        }
        (targets, sums)
    }

    /// The left-hand sides at `x`.
    fn apply(&mut self, x: &Mat<f64>) -> Mat<f64> {
        let design = self.residuals.side.other;
        let mut image = Mat::from_fn(x.nrows(), x.ncols(), |i, a| self.ridges[a] * x[(i, a)]);
        for (positions, weights) in cuts(0..design.nrows()).zip(&self.weights) {
            let design = rows_of(design, &positions);
            self.scratch.set_product(x.as_ref(), design);
            self.scratch.weigh(weights);
            add_product(&mut image, &self.scratch, design);
        }
        image
    }

    /// Conjugate gradients on all the lines at once, preconditioned by the diagonals in `sums`.
    fn solve(&mut self, mut left: Mat<f64>, sums: MatRef<'_, f64>) -> Mat<f64> {
        let ((count, rank), ridges) = (left.shape(), self.ridges);
        let precondition = |left: &Mat<f64>| {
            Mat::from_fn(count, rank, |i, a| quotient(left[(i, a)], sums[(i, a)] + ridges[a]))
        };
        let (mut x, mut direction) = (Mat::zeros(count, rank), precondition(&left));
        let first_errors = row_dots(&left, &direction);
        let mut errors = first_errors.clone();
        for _ in 0..rank {
            let image = self.apply(&direction);
            let steps = quotients(&errors, &row_dots(&direction, &image));
            add_rows(&mut x, 1.0, &steps, &direction);
            add_rows(&mut left, -1.0, &steps, &image);
            let mut next = precondition(&left);
            let earlier = std::mem::replace(&mut errors, row_dots(&left, &next));
            if errors.iter().zip(&first_errors).all(|(now, first)| *now <= SOLVED * first) {
                break;
            }
            add_rows(&mut next, 1.0, &quotients(&errors, &earlier), &direction);
            direction = next;
        }
        x
    }
}

fn add_product(sums: &mut Mat<f64>, tile: &Tile, factor: MatRef<'_, f64>) {
    matmul(sums, Accum::Add, tile.by_line(), factor, 1.0, Par::Seq);
}

/// A line with nothing left to solve takes no step.
fn quotient(above: f64, below: f64) -> f64 {
    if below > 0.0 { above / below } else { 0.0 }
}

fn quotients(above: &[f64], below: &[f64]) -> Vec<f64> {
    above.iter().zip(below).map(|(&above, &below)| quotient(above, below)).collect()
}

fn row_dots(a: &Mat<f64>, b: &Mat<f64>) -> Vec<f64> {
    let mut dots = vec![0.0; a.nrows()];
    for j in 0..a.ncols() {
        let pairs = a.col_as_slice(j).iter().zip(b.col_as_slice(j));
        dots.iter_mut().zip(pairs).for_each(|(dot, (a, b))| *dot += a * b);
    }
    dots
}

/// `y ← y + sign·diag(factors)·x`
fn add_rows(y: &mut Mat<f64>, sign: f64, factors: &[f64], x: &Mat<f64>) {
    for j in 0..x.ncols() {
        let terms = factors.iter().zip(x.col_as_slice(j));
        y.col_as_slice_mut(j).iter_mut().zip(terms).for_each(|(y, (f, x))| *y += sign * f * x);
    }
}
