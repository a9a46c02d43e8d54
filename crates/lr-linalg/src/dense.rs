//! Dense products that use every core and give the same bits on any number of them.

use faer::linalg::matmul::matmul;
use faer::reborrow::ReborrowMut;
use faer::{Accum, Mat, MatMut, MatRef, Par};

/// Multiply-adds below which a product is not worth splitting.
const SMALLEST_SPLIT: usize = 1 << 20;
/// A side shorter than this is not cut, to keep faer's kernels efficient.
const SHORTEST_CUT: usize = 512;

/// Makes faer measure the processor's caches now. It otherwise does so in its first sizeable product,
/// which then takes a third of a millisecond more for each core.
pub fn prepare_products() {
    let a = Mat::zeros(32, 32);
    std::hint::black_box(product(a.as_ref(), a.as_ref()));
}

/// `a·b`
pub fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    let mut out = Mat::zeros(a.nrows(), b.ncols());
    multiply_into(out.as_mut(), Accum::Replace, 1.0, a, b);
    out
}

/// Adds `factor·a·b` to `out`, or replaces `out` with it.
pub fn multiply_into(
    mut out: MatMut<'_, f64>,
    accum: Accum,
    factor: f64,
    a: MatRef<'_, f64>,
    b: MatRef<'_, f64>,
) {
    let (rows, inner, cols) = (a.nrows(), a.ncols(), b.ncols());
    if rows * inner * cols < SMALLEST_SPLIT || rows.max(inner).max(cols) < SHORTEST_CUT {
        matmul(out, accum, a, b, factor, Par::Seq);
    } else if cols > rows {
        multiply_into(out.transpose_mut(), accum, factor, b.transpose(), a.transpose());
    } else if rows >= SHORTEST_CUT {
        let half = (rows / 2).next_multiple_of(16);
        let ((top, bottom), (a_top, a_bottom)) = (out.split_at_row_mut(half), a.split_at_row(half));
        rayon::join(
            || multiply_into(top, accum, factor, a_top, b),
            || multiply_into(bottom, accum, factor, a_bottom, b),
        );
    } else {
        let ((a_left, a_right), (b_top, b_bottom)) =
            (a.split_at_col(inner / 2), b.split_at_row(inner / 2));
        let mut rest = Mat::zeros(rows, cols);
        rayon::join(
            || multiply_into(out.rb_mut(), accum, factor, a_left, b_top),
            || multiply_into(rest.as_mut(), Accum::Replace, factor, a_right, b_bottom),
        );
        out += &rest;
    }
}
