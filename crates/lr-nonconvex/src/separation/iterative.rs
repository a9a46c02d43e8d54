//! The regressions of a dense matrix at a high rank, by conjugate gradients.
//!
//! Normal equations cost `rank²/2` a cell. But the factors are balanced and most weights are alike,
//! so each line's equations are nearly diagonal, and a few steps of `2·rank` a cell solve them.

use std::ops::Range;

use faer::{Mat, MatRef};
use lr_linalg::Panel;
use rayon::prelude::*;

use super::tile::{Design, Residuals, TILE, Tile, cuts, even_height, weighted_residual};

/// The rank from which this is the quicker way.
pub(super) const LEAST_RANK: usize = 16;
/// A line is solved when this share of its squared error is left. A sweep gains little more, since
/// the other factor is still wrong.
const SOLVED: f32 = 1e-3;
/// A block of lines keeps all its weights, so long lines go fewer at a time.
const BLOCK_CELLS: usize = 1 << 21;
/// Fewer lines than this would make the products wait on memory.
const LEAST_LINES: usize = 24;
/// A ridge this large leaves nothing of a line, and its square is still in range.
const LARGEST_RIDGE: f64 = 1e12;

/// The change in each line, and its total weight in units of its width.
pub(super) fn regress(residuals: Residuals<'_>, ridges: &[f64]) -> (Panel, Vec<f64>) {
    let ((count, span), side) = (residuals.data.shape(), residuals.side);
    let design = Design::new(side.other, &(0..ridges.len()).map(|a| (a, a)).collect::<Vec<_>>());
    let height = even_height(count, (BLOCK_CELLS / span).clamp(LEAST_LINES, TILE));
    let bounds: Vec<usize> = (0..count).step_by(height).chain([count]).collect();
    let (mut changes, mut totals) = (Panel::zeros(count, ridges.len()), vec![0.0; count]);
    let blocks = bounds.par_windows(2).zip(changes.split_rows(&bounds));
    blocks.zip(totals.par_chunks_mut(height)).for_each_init(
        || Equations::new(residuals, &design),
        |equations, ((ends, mut changes), totals)| {
            let (targets, sums) = equations.load(ends[0]..ends[1], ridges);
            totals.iter_mut().zip(sums.col_as_slice(0)).for_each(|(to, &x)| *to = x.into());
            let solution = equations.solve(targets, sums.get(.., 1..));
            for (line, found) in (ends[0]..).zip(solution.row_iter()) {
                let unit = side.own_widths[line] / design.unit;
                let entries = changes.row_mut(line).iter_mut().zip(found.iter());
                entries.for_each(|(to, &x)| *to = unit * f64::from(x));
            }
        },
    );
    (changes, totals)
}

/// `(DᵀWD + R)·x = DᵀW·e − R·own` for a block of lines, with the design `D`, each line's weights `W`
/// and residuals `e`, and the ridges `R`. Every matrix here has one row per line.
struct Equations<'a> {
    residuals: Residuals<'a>,
    design: &'a Design,
    ridges: Mat<f32>,
    weights: Vec<Tile>,
    fit: Tile<f64>,
    scratch: Tile,
}

impl<'a> Equations<'a> {
    fn new(residuals: Residuals<'a>, design: &'a Design) -> Self {
        let tile = || Tile::new(residuals.data);
        let weights = cuts(0..residuals.data.ncols()).map(|_| tile()).collect();
        let fit = Tile::new(residuals.data);
        Self { residuals, design, ridges: Mat::new(), weights, fit, scratch: tile() }
    }

    /// Takes the weights of `lines`. Returns their right-hand sides, and their total weights beside
    /// the diagonals of `DᵀWD`.
    fn load(&mut self, lines: Range<usize>, given: &[f64]) -> (Mat<f32>, Mat<f32>) {
        let Self { residuals, design, ridges, weights, fit, scratch } = self;
        let (side, count) = (residuals.side, lines.len());
        let units: Vec<f64> =
            side.own_widths[lines.clone()].iter().map(|c| c / design.unit).collect();
        *ridges = Mat::from_fn(count, design.rank, |i, a| {
            (given[a] * units[i] * units[i]).min(LARGEST_RIDGE) as f32
        });
        let mut targets = Mat::from_fn(count, design.rank, |i, a| {
            (-f64::from(ridges[(i, a)]) * side.own.row(lines.start + i)[a] / units[i]) as f32
        });
        let mut sums = Mat::zeros(count, 1 + design.rank);
        for (positions, weights) in cuts(0..side.other.nrows()).zip(weights) {
            let (entries, rest) = design.at(&positions);
            residuals.apply(weighted_residual, (lines.clone(), positions), fit, [weights, scratch]);
            weights.add_product(rest, sums.as_mut());
            scratch.add_product(entries, targets.as_mut());
        }
        (targets, sums)
    }

    /// The left-hand sides at `x`.
    fn apply(&mut self, x: &Mat<f32>) -> Mat<f32> {
        let mut image = faer::zip!(&self.ridges, x).map(|faer::unzip!(ridge, x)| ridge * x);
        for (positions, weights) in cuts(0..self.residuals.data.ncols()).zip(&self.weights) {
            let entries = self.design.at(&positions).0;
            self.scratch.set_product(x.as_ref(), entries);
            self.scratch.weigh(weights);
            self.scratch.add_product(entries, image.as_mut());
        }
        image
    }

    /// Conjugate gradients on all the lines at once, preconditioned by their diagonals.
    fn solve(&mut self, mut left: Mat<f32>, diagonals: MatRef<'_, f32>) -> Mat<f32> {
        let (count, rank) = left.shape();
        let inverses = faer::zip!(diagonals, &self.ridges)
            .map(|faer::unzip!(diagonal, ridge)| quotient(1.0, diagonal + ridge));
        let precondition =
            |left: &Mat<f32>| faer::zip!(left, &inverses).map(|faer::unzip!(x, by)| x * by);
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

/// A line with nothing left to solve takes no step.
fn quotient(above: f32, below: f32) -> f32 {
    if below >= f32::MIN_POSITIVE { above / below } else { 0.0 }
}

fn quotients(above: &[f32], below: &[f32]) -> Vec<f32> {
    above.iter().zip(below).map(|(&above, &below)| quotient(above, below)).collect()
}

fn row_dots(a: &Mat<f32>, b: &Mat<f32>) -> Vec<f32> {
    let mut dots = vec![0.0; a.nrows()];
    for j in 0..a.ncols() {
        let pairs = a.col_as_slice(j).iter().zip(b.col_as_slice(j));
        dots.iter_mut().zip(pairs).for_each(|(dot, (a, b))| *dot += a * b);
    }
    dots
}

/// `y ← y + sign·diag(factors)·x`
fn add_rows(y: &mut Mat<f32>, sign: f32, factors: &[f32], x: &Mat<f32>) {
    for j in 0..x.ncols() {
        let terms = factors.iter().zip(x.col_as_slice(j));
        y.col_as_slice_mut(j).iter_mut().zip(terms).for_each(|(y, (f, x))| *y += sign * f * x);
    }
}
