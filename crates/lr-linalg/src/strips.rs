//! Inner products and sums of short vectors, a tile at a time so that each is read seldom.
//!
//! All strips have one length. A list called `later` holds one or two strips, or a multiple of four.

use std::array::from_fn;

use bytemuck::cast;
use faer::MatRef;

use crate::Lane;
use crate::simd::Isa;

/// A stretch of a long vector, padded with zeros.
pub type Strip = Vec<Lane>;

/// The side of a tile, whose sums fit in the registers.
const TILE: usize = 4;

/// Runs a kernel with the widest tile that `later` fills.
macro_rules! by_tile {
    ($kernel:ident($($argument:expr),*), $later:ident) => {{
        assert!($later.len() <= 2 || $later.len().is_multiple_of(TILE));
        match $later.len() {
            1 => dispatch!(|isa| $kernel::<_, 1>(isa, $($argument),*, $later)),
            2 => dispatch!(|isa| $kernel::<_, 2>(isa, $($argument),*, $later)),
            _ => dispatch!(|isa| $kernel::<_, TILE>(isa, $($argument),*, $later)),
        }
    }};
}

/// `laterᵀ·earlier`, by columns.
pub fn dots(earlier: &[Strip], later: &[Strip]) -> Vec<f64> {
    by_tile!(dots_with(earlier), later)
}

/// `later ← later − earlier·partsᵀ`
pub fn subtract(earlier: &[Strip], parts: MatRef<'_, f64>, later: &mut [Strip]) {
    by_tile!(subtract_with(earlier, parts), later);
}

/// `later ← later·lower⁻ᵀ`, for a triangular `lower`.
pub fn divide(later: &mut [Strip], lower: MatRef<'_, f64>) {
    by_tile!(divide_with(lower), later);
}

#[inline(always)]
fn dots_with<S: Isa, const W: usize>(isa: S, earlier: &[Strip], later: &[Strip]) -> Vec<f64> {
    let mut out = vec![0.0; earlier.len().next_multiple_of(TILE) * later.len()];
    for (group, out) in earlier.chunks(TILE).zip(out.chunks_mut(TILE * later.len())) {
        for (number, tile) in later.as_chunks::<W>().0.iter().enumerate() {
            let length = tile[0].len();
            let (group, tile) = (cut::<TILE>(group, length), cut::<W>(tile, length));
            let mut sums = [[isa.zero(); W]; TILE];
            for at in 0..length {
                for (sums, earlier) in sums.iter_mut().zip(group) {
                    for (sum, later) in sums.iter_mut().zip(tile) {
                        *sum = isa.fma(cast(earlier[at]), cast(later[at]), *sum);
                    }
                }
            }
            for j in 0..TILE {
                for k in 0..W {
                    out[j * later.len() + number * W + k] = isa.sum(sums[j][k]);
                }
            }
        }
    }
    out.truncate(earlier.len() * later.len());
    out
}

#[inline(always)]
fn subtract_with<S: Isa, const W: usize>(
    isa: S,
    earlier: &[Strip],
    parts: MatRef<'_, f64>,
    later: &mut [Strip],
) {
    for (first, group) in (0..).step_by(TILE).zip(earlier.chunks(TILE)) {
        for (number, tile) in later.as_chunks_mut::<W>().0.iter_mut().enumerate() {
            let part =
                |k, j| if j < group.len() { parts[(number * W + k, first + j)] } else { 0.0 };
            let parts: [[f64; TILE]; W] = from_fn(|k| from_fn(|j| part(k, j)));
            let length = tile[0].len();
            let ([a, b, c, d], tile) = (cut(group, length), cut_mut(tile, length));
            for at in 0..length {
                let group: [S::V; TILE] = [cast(a[at]), cast(b[at]), cast(c[at]), cast(d[at])];
                for k in 0..W {
                    let mut lane = cast(tile[k][at]);
                    for j in 0..TILE {
                        lane = isa.fnma(isa.splat(parts[k][j]), group[j], lane);
                    }
                    tile[k][at] = cast(lane);
                }
            }
        }
    }
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "`at` indexes each strip, not the tile")]
fn divide_with<S: Isa, const W: usize>(isa: S, lower: MatRef<'_, f64>, later: &mut [Strip]) {
    for first in (0..later.len()).step_by(W) {
        let (done, rest) = later.split_at_mut(first);
        subtract_with::<S, W>(isa, done, lower.subrows(first, W), &mut rest[..W]);
        let own: [[f64; W]; W] = from_fn(|k| from_fn(|j| lower[(first + k, first + j)]));
        let (inverses, length): ([f64; W], _) = (from_fn(|k| own[k][k].recip()), rest[0].len());
        let tile = cut_mut::<W>(&mut rest.as_chunks_mut().0[0], length);
        for at in 0..length {
            let mut lanes = [isa.zero(); W];
            for k in 0..W {
                let mut lane = cast(tile[k][at]);
                for j in 0..k {
                    lane = isa.fnma(isa.splat(own[k][j]), lanes[j], lane);
                }
                lanes[k] = isa.mul(lane, isa.splat(inverses[k]));
                tile[k][at] = cast(lanes[k]);
            }
        }
    }
}

/// `N` strips of a length that the compiler knows. If there are too few, the last repeats.
#[inline(always)]
fn cut<const N: usize>(strips: &[Strip], length: usize) -> [&[Lane]; N] {
    let mut all = [&strips[0][..length]; N];
    for (k, one) in all.iter_mut().enumerate() {
        *one = &strips[k.min(strips.len() - 1)][..length];
    }
    all
}

#[inline(always)]
fn cut_mut<const N: usize>(strips: &mut [Strip; N], length: usize) -> [&mut [Lane]; N] {
    strips.each_mut().map(|strip| &mut strip[..length])
}
