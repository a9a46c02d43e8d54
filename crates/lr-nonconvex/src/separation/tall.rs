//! Work on a factor with many rows, shared between the cores in blocks of a fixed height.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use lr_linalg::{Panel, thin_qr};
use rayon::prelude::*;

/// About the numbers in one block.
const BLOCK: usize = 1 << 14;
/// Lower blocks than this would make the products of a wide factor wait on memory.
const LEAST_HEIGHT: usize = 256;
/// A Gram matrix holds half its digits while each column keeps this share of its squared length
/// beside the earlier ones.
const INDEPENDENT: f64 = 1e-8;

fn height(factor: &Panel) -> usize {
    (BLOCK / factor.stride()).max(LEAST_HEIGHT)
}

/// The rows of `factor` that belong to `lines`.
pub(super) fn rows_of<'a>(factor: &'a Panel, lines: &Range<usize>) -> MatRef<'a, f64> {
    factor.as_ref().get(lines.clone(), ..)
}

/// What `task` makes of each block of rows, in order.
pub(super) fn map_blocks<T: Send>(
    factor: &Panel,
    task: impl Fn(Range<usize>) -> T + Sync,
) -> Vec<T> {
    let (count, height) = (factor.nrows(), height(factor));
    let firsts = (0..count).into_par_iter().step_by(height);
    firsts.map(|first| task(first..count.min(first + height))).collect()
}

/// Gives `task` each block of rows to change, with its padding.
pub(super) fn change_blocks(factor: &mut Panel, task: impl Fn(Range<usize>, &mut [f64]) + Sync) {
    let (height, stride) = (height(factor), factor.stride());
    factor.padded_mut().par_chunks_mut(height * stride).enumerate().for_each(|(block, rows)| {
        task(block * height..block * height + rows.len() / stride, rows);
    });
}

/// Multiplies each row of `factor` by its own number.
pub(super) fn scale_rows(factor: &mut Panel, by: &[f64]) {
    let stride = factor.stride();
    change_blocks(factor, |lines, rows| {
        for (row, by) in rows.chunks_mut(stride).zip(&by[lines]) {
            row.iter_mut().for_each(|entry| *entry *= by);
        }
    });
}

/// `factor·right`
pub(super) fn times(factor: &Panel, right: MatRef<'_, f64>) -> Panel {
    let mut result = Panel::zeros(factor.nrows(), right.ncols());
    let stride = result.stride();
    change_blocks(&mut result, |lines, rows| {
        let rows = MatMut::from_row_major_slice_mut(rows, lines.len(), stride);
        let rows = rows.subcols_mut(0, right.ncols());
        matmul(rows, Accum::Replace, rows_of(factor, &lines), right, 1.0, Par::Seq);
    });
    result
}

/// `factorᵀ·factor`
pub(super) fn gram(factor: &Panel) -> Mat<f64> {
    let zeros = || Mat::zeros(factor.ncols(), factor.ncols());
    let parts = map_blocks(factor, |lines| {
        let (rows, mut part) = (rows_of(factor, &lines), zeros());
        matmul(&mut part, Accum::Replace, rows.transpose(), rows, 1.0, Par::Seq);
        part
    });
    parts.into_iter().fold(zeros(), |sum, part| sum + part)
}

/// The `R` of `factor = QR`, from the Gram matrix if the columns are far from parallel.
pub(super) fn triangle(factor: &Panel) -> Mat<f64> {
    let gram = gram(factor);
    let root = gram.llt(Side::Lower).ok().map(|llt| llt.L().transpose().to_owned());
    let is_accurate =
        |r: &Mat<f64>| (0..r.ncols()).all(|a| r[(a, a)].powi(2) > INDEPENDENT * gram[(a, a)]);
    root.filter(is_accurate).unwrap_or_else(|| thin_qr(factor.as_ref()).r)
}
