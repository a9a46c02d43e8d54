//! Operations on long vectors, with SIMD and in a fixed order of summation.

use bytemuck::cast;
use rayon::prelude::*;

use crate::simd::{Isa, LANES};

/// Elements per task: enough to outweigh handing the task to another thread.
const CHUNK: usize = 1 << 15;
/// The rows that [`dots_and_add`] reads side by side. Four streams keep the memory busy.
pub const GROUP: usize = 4;

/// `Σ aᵢbᵢ`
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    if a.len() <= CHUNK {
        return dispatch!(|isa| dot_with(isa, a, b));
    }
    let chunks = a.par_chunks(CHUNK).zip(b.par_chunks(CHUNK));
    chunks.map(|(a, b)| dot(a, b)).collect::<Vec<_>>().iter().sum()
}

#[inline(always)]
fn dot_with<S: Isa>(isa: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [isa.zero(); 4];
    for (a, b) in a.iter().zip(b) {
        // Rotating four sums hides the latency of the multiply-add.
        sums = [sums[1], sums[2], sums[3], isa.fma(cast(*a), cast(*b), sums[0])];
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    isa.sum(isa.add(isa.add(sums[0], sums[1]), isa.add(sums[2], sums[3]))) + rest
}

/// The dot product of each of `rows` with `x`, and in the same loop `sum ← sum + Σ weightsₖ·earlierₖ`.
///
/// With `earlier` still in the cache, its arithmetic hides in the wait for `rows`.
pub fn dots_and_add(
    (rows, x): ([&[f64]; GROUP], &[f64]),
    (earlier, weights): ([&[f64]; GROUP], [f64; GROUP]),
    sum: &mut [f64],
) -> [f64; GROUP] {
    assert!(rows.iter().chain(&earlier).chain([&x]).all(|row| row.len() == sum.len()));
    let whole = sum.len() / LANES * LANES;
    let mut dots = dispatch!(|isa| dots_and_add_with(isa, (rows, x), (earlier, weights), sum));
    for j in whole..sum.len() {
        for k in 0..GROUP {
            dots[k] += rows[k][j] * x[j];
            sum[j] += weights[k] * earlier[k][j];
        }
    }
    dots
}

#[inline(always)]
fn dots_and_add_with<S: Isa>(
    isa: S,
    (rows, x): ([&[f64]; GROUP], &[f64]),
    (earlier, weights): ([&[f64]; GROUP], [f64; GROUP]),
    sum: &mut [f64],
) -> [f64; GROUP] {
    let (sum, x) = (sum.as_chunks_mut::<LANES>().0, x.as_chunks::<LANES>().0);
    let [a, b, c, d] = lanes_of(rows, x.len());
    let [p, q, r, s] = lanes_of(earlier, x.len());
    let [mut dot_a, mut dot_b, mut dot_c, mut dot_d] = [isa.zero(); GROUP];
    // Spelled out, so that every sum stays in a register.
    for (j, (sum, &x)) in sum.iter_mut().zip(x).enumerate() {
        dot_a = isa.fma(cast(a[j]), cast(x), dot_a);
        dot_b = isa.fma(cast(b[j]), cast(x), dot_b);
        dot_c = isa.fma(cast(c[j]), cast(x), dot_c);
        dot_d = isa.fma(cast(d[j]), cast(x), dot_d);
        let total = isa.fma(isa.splat(weights[0]), cast(p[j]), cast(*sum));
        let total = isa.fma(isa.splat(weights[1]), cast(q[j]), total);
        let total = isa.fma(isa.splat(weights[2]), cast(r[j]), total);
        *sum = cast(isa.fma(isa.splat(weights[3]), cast(s[j]), total));
    }
    [isa.sum(dot_a), isa.sum(dot_b), isa.sum(dot_c), isa.sum(dot_d)]
}

/// The first `count` lanes of each row.
#[inline(always)]
fn lanes_of([a, b, c, d]: [&[f64]; GROUP], count: usize) -> [&[[f64; LANES]]; GROUP] {
    let [a, b, c, d] = [a.as_chunks().0, b.as_chunks().0, c.as_chunks().0, d.as_chunks().0];
    [&a[..count], &b[..count], &c[..count], &d[..count]]
}

/// The Euclidean norm. The squares must not overflow.
pub fn norm(a: &[f64]) -> f64 {
    dot(a, a).sqrt()
}

/// The largest absolute value, or NaN if there is one.
pub fn max_abs(a: &[f64]) -> f64 {
    // Without their signs, doubles sort as their bits do, with NaN on top.
    f64::from_bits(dispatch!(|_isa| a.iter().fold(0, |top, x| x.abs().to_bits().max(top))))
}

/// The power of two at or just below `size`, or 1 if that is 0. Dividing by it loses no bits.
pub fn binary_scale(size: f64) -> f64 {
    const EXPONENT: u64 = 0x7ff << 52;
    if size == 0.0 { 1.0 } else { f64::from_bits(size.to_bits() & EXPONENT).max(f64::MIN_POSITIVE) }
}

/// `y ← keep·y + add·x`
pub fn combine(y: &mut [f64], keep: f64, add: f64, x: &[f64]) {
    assert_eq!(y.len(), x.len());
    if y.len() <= CHUNK {
        return dispatch!(|_isa| combine_short(y, keep, add, x));
    }
    y.par_chunks_mut(CHUNK).zip(x.par_chunks(CHUNK)).for_each(|(y, x)| combine(y, keep, add, x));
}

#[inline(always)]
fn combine_short(y: &mut [f64], keep: f64, add: f64, x: &[f64]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y = keep * *y + add * x;
    }
}

/// `y ← factor·y`
pub fn scale(y: &mut [f64], factor: f64) {
    y.iter_mut().for_each(|y| *y *= factor);
}

/// The mean, at any scale.
pub fn mean(a: &[f64]) -> f64 {
    a.iter().map(|x| x / a.len() as f64).sum()
}

/// The root mean square, at any scale.
pub fn rms(a: &[f64]) -> f64 {
    let scale = binary_scale(max_abs(a));
    scale * (a.iter().map(|x| (x / scale).powi(2)).sum::<f64>() / a.len() as f64).sqrt()
}

/// Starts to bring `values` into the cache, for a read whose pattern the processor cannot foresee.
pub fn prefetch(values: &[f64]) {
    dispatch!(|isa| for value in values.iter().step_by(LANES) {
        isa.prefetch(value);
    });
}
