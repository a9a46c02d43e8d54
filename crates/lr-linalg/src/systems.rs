//! Eight small symmetric systems, solved side by side with one in each SIMD element.

use crate::panel::width;
use crate::simd::{Isa, LANES, Lane};
use crate::{Panel, Rows};

/// A pivot below this share of its diagonal entry is rounding noise.
const SINGULAR: f64 = 1e-14;

/// Eight positive semidefinite systems `A·x = b` of one size.
///
/// A Cholesky factorisation of size 10 cannot fill a vector register, but eight at once can.
/// Element `slot` of every [`Lane`] belongs to system `slot`.
#[derive(Clone, Debug, Default)]
pub struct Systems {
    size: usize,
    /// The lower triangle, row by row. Once factored it is `L`, with the diagonal inverted.
    pub(crate) lower: Vec<Lane>,
    /// `b`, padded to whole lanes. Solving turns it into `x`.
    pub(crate) vector: Vec<Lane>,
    /// Room for the kernels that fill the systems.
    pub(crate) scratch: Vec<Lane>,
}

/// Where row `a` of a packed lower triangle starts.
#[inline(always)]
pub(crate) const fn row_start(a: usize) -> usize {
    a * (a + 1) / 2
}

impl Systems {
    /// Sets the size, leaving the entries for the caller to fill.
    pub fn resize(&mut self, size: usize) {
        self.size = size;
        if self.lower.len() <= row_start(size) {
            self.lower.resize(row_start(size), Lane::ZERO);
            self.vector.resize(width(size) * LANES, Lane::ZERO);
        }
    }

    /// The number of unknowns in each system.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The lower triangles, packed row by row.
    pub fn lower_mut(&mut self) -> &mut [Lane] {
        &mut self.lower[..row_start(self.size)]
    }

    /// The right-hand sides, or the solutions.
    pub fn vector_mut(&mut self) -> &mut [Lane] {
        &mut self.vector[..self.size]
    }

    /// `A ← A + diag(ridges)`
    pub fn add_ridge(&mut self, ridges: impl IntoIterator<Item = f64>) {
        dispatch!(|isa| for (a, ridge) in (0..self.size).zip(ridges) {
            let diagonal = &mut self.lower[row_start(a) + a];
            *diagonal = isa.store(isa.add(isa.load(diagonal), isa.splat(ridge)));
        });
    }

    /// Adds one symmetric matrix, given as a lower triangle packed row by row, to every `A`.
    pub fn add_matrix(&mut self, lower: &[f64]) {
        assert_eq!(lower.len(), row_start(self.size));
        dispatch!(|isa| for (entry, &add) in self.lower.iter_mut().zip(lower) {
            *entry = isa.store(isa.add(isa.load(entry), isa.splat(add)));
        });
    }

    /// Adds `diag(factors)` times row `lines[slot]` of `rows` to the `b` of system `slot`.
    pub fn add_rows(&mut self, lines: &[usize], factors: &[f64], rows: &Panel) {
        let tiles = self.vector[..width(self.size) * LANES].as_chunks_mut::<LANES>().0;
        dispatch!(|isa| for (at, tile) in tiles.iter_mut().enumerate() {
            let lanes = across_rows(isa, lines, rows, at);
            for ((entry, lane), &factor) in tile.iter_mut().zip(lanes).zip(&factors[at * LANES..]) {
                *entry = isa.store(isa.fma(isa.splat(factor), lane, isa.load(entry)));
            }
        });
    }

    /// `b ← A·x − b`, where the `x` of system `slot` is row `lines[slot]` of `rows`.
    pub fn take_slope_at(&mut self, lines: &[usize], rows: &Panel) {
        let (size, padded) = (self.size, width(self.size) * LANES);
        self.scratch.resize(self.scratch.len().max(padded), Lane::ZERO);
        let (x, slope) = (&mut self.scratch[..padded], &mut self.vector[..size]);
        dispatch!(|isa| {
            for (at, tile) in x.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                *tile = bytemuck::cast(across_rows(isa, lines, rows, at));
            }
            for a in 0..size {
                let (row, own) = (&self.lower[row_start(a)..][..=a], isa.load(&x[a]));
                let mut sums = [isa.mul(isa.splat(-1.0), isa.load(&slope[a])), isa.zero()];
                for ((entry, other), above) in row[..a].iter().zip(&*x).zip(&mut *slope) {
                    sums = [sums[1], isa.fma(isa.load(entry), isa.load(other), sums[0])];
                    *above = isa.store(isa.fma(isa.load(entry), own, isa.load(above)));
                }
                slope[a] = isa.store(isa.fma(isa.load(&row[a]), own, isa.add(sums[0], sums[1])));
            }
        });
    }

    /// Replaces each `A` by its Cholesky factor `L`. Where `A` is singular, an unknown that adds
    /// nothing to the earlier ones is fixed at zero.
    pub fn factor(&mut self) {
        dispatch!(|isa| factor(isa, &mut self.lower, self.size));
    }

    /// `b ← L⁻¹b`
    pub fn forward(&mut self) {
        dispatch!(|isa| forward(isa, &self.lower, &mut self.vector[..self.size]));
    }

    /// `b ← L⁻ᵀb`
    pub fn backward(&mut self) {
        dispatch!(|isa| backward(isa, &self.lower, &mut self.vector[..self.size]));
    }

    /// `b ← A⁻¹b`, factoring `A` on the way.
    pub fn solve(&mut self) {
        self.factor();
        self.forward();
        self.backward();
    }

    /// Writes the vector of system `slot` to row `lines[slot]`.
    pub fn store(&mut self, lines: &[usize], rows: &mut Rows<'_>) {
        let padded = &mut self.vector[..width(self.size) * LANES];
        padded[self.size..].fill(Lane::ZERO);
        dispatch!(|isa| for (at, tile) in padded.as_chunks::<LANES>().0.iter().enumerate() {
            let tile = isa.transpose(bytemuck::cast(*tile));
            for (&line, lane) in lines.iter().zip(tile) {
                rows.lanes_mut(line)[at] = isa.store(lane);
            }
        });
    }
}

/// Lane `at` of each of those `lines` of `rows`, with one line to an element.
#[inline(always)]
fn across_rows<S: Isa>(isa: S, lines: &[usize], rows: &Panel, at: usize) -> [S::V; LANES] {
    let mut lanes = [isa.zero(); LANES];
    for (lane, &line) in lanes.iter_mut().zip(lines) {
        *lane = isa.load(&rows.view().row(line)[at]);
    }
    isa.transpose(lanes)
}

#[inline(always)]
fn factor<S: Isa>(isa: S, lower: &mut [Lane], size: usize) {
    let mut a = 0;
    while a < size {
        a += match size - a {
            1 => factor_rows::<S, 1>(isa, lower, a),
            2 => factor_rows::<S, 2>(isa, lower, a),
            3 => factor_rows::<S, 3>(isa, lower, a),
            _ => factor_rows::<S, 4>(isa, lower, a),
        };
    }
}

/// Factors `R` rows from row `first`. They share each load of an earlier row. Returns `R`.
#[inline(always)]
fn factor_rows<S: Isa, const R: usize>(isa: S, lower: &mut [Lane], first: usize) -> usize {
    let (done, mut rest) = lower.split_at_mut(row_start(first));
    let mut rows: [&mut [Lane]; R] = std::array::from_fn(|r| {
        let (row, after) = std::mem::take(&mut rest).split_at_mut(first + r + 1);
        rest = after;
        row
    });
    // `first` is a multiple of four, so the finished rows come in whole groups.
    match S::ROOMY {
        true => eliminate::<S, R, 4>(isa, done, &mut rows, first),
        false => eliminate::<S, R, 2>(isa, done, &mut rows, first),
    }
    // The corner where the new rows meet one another.
    let mut corner = [[isa.zero(); R]; R];
    for r in 0..R {
        for q in 0..=r {
            corner[r][q] = isa.load(&rows[r][first + q]);
        }
    }
    let heads: [&[Lane]; R] = std::array::from_fn(|r| &rows[r][..first]);
    #[expect(clippy::needless_range_loop, reason = "one index runs through all the rows")]
    for c in 0..first {
        for r in 0..R {
            for q in 0..=r {
                corner[r][q] =
                    isa.fnma(isa.load(&heads[r][c]), isa.load(&heads[q][c]), corner[r][q]);
            }
        }
    }
    for q in 0..R {
        let floor = isa.mul(isa.splat(SINGULAR), isa.load(&rows[q][first + q]));
        let inverse = isa.inverse_root_above(corner[q][q], floor);
        rows[q][first + q] = isa.store(inverse);
        for r in q + 1..R {
            corner[r][q] = isa.mul(corner[r][q], inverse);
            rows[r][first + q] = isa.store(corner[r][q]);
            for p in q + 1..=r {
                corner[r][p] = isa.fnma(corner[r][q], corner[p][q], corner[r][p]);
            }
        }
    }
    R
}

/// Finds the entries of `rows` that lie under the `count` rows that are `done`, `C` at a time.
#[inline(always)]
fn eliminate<S: Isa, const R: usize, const C: usize>(
    isa: S,
    done: &[Lane],
    rows: &mut [&mut [Lane]; R],
    count: usize,
) {
    for b in (0..count).step_by(C) {
        let (mut sums, mut heads) = ([[isa.zero(); C]; R], [&done[..b]; R]);
        for r in 0..R {
            heads[r] = &rows[r][..b];
            for (sum, lane) in sums[r].iter_mut().zip(&rows[r][b..][..C]) {
                *sum = isa.load(lane);
            }
        }
        let (mut earlier, mut corner) = ([&done[..b]; C], [done; C]);
        for q in 0..C {
            (earlier[q], corner[q]) = done[row_start(b + q)..][..=b + q].split_at(b);
        }
        for c in 0..b {
            for q in 0..C {
                let known = isa.load(&earlier[q][c]);
                for r in 0..R {
                    sums[r][q] = isa.fnma(isa.load(&heads[r][c]), known, sums[r][q]);
                }
            }
        }
        for (sums, row) in sums.iter_mut().zip(&mut *rows) {
            let out = &mut row[b..][..C];
            for q in 0..C {
                for p in 0..q {
                    sums[q] = isa.fnma(sums[p], isa.load(&corner[q][p]), sums[q]);
                }
                sums[q] = isa.mul(sums[q], isa.load(&corner[q][q]));
                out[q] = isa.store(sums[q]);
            }
        }
    }
}

#[inline(always)]
fn forward<S: Isa>(isa: S, lower: &[Lane], vector: &mut [Lane]) {
    for a in 0..vector.len() {
        let row = &lower[row_start(a)..][..=a];
        let mut sums = [isa.load(&vector[a]), isa.zero()];
        for (entry, known) in row[..a].iter().zip(&*vector) {
            sums = [sums[1], isa.fnma(isa.load(entry), isa.load(known), sums[0])];
        }
        vector[a] = isa.store(isa.mul(isa.add(sums[0], sums[1]), isa.load(&row[a])));
    }
}

#[inline(always)]
fn backward<S: Isa>(isa: S, lower: &[Lane], vector: &mut [Lane]) {
    for a in (0..vector.len()).rev() {
        let row = &lower[row_start(a)..][..=a];
        let known = isa.mul(isa.load(&vector[a]), isa.load(&row[a]));
        vector[a] = isa.store(known);
        for (entry, open) in row[..a].iter().zip(&mut *vector) {
            *open = isa.store(isa.fnma(isa.load(entry), known, isa.load(open)));
        }
    }
}
