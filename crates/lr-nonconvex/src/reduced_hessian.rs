//! The Gauss-Newton matrix of `φ(V) = min_U f(UVᵀ)`, in Ruhe and Wedin's second form.
//!
//! Its block for columns `j` and `l` is `Σᵢ Πᵢ[j, l]·uᵢuᵢᵀ`, where `Πᵢ` projects row `i`'s cells off
//! the span of their rows of `V`. Rows with one pattern share `Π`, so the blocks are one sparse
//! product: (pairs of columns × patterns) times (patterns × entries of `Σ uuᵀ`).

use faer::{Mat, MatMut};
use lr_core::{Axis, Duplicates, Entries, Error, SparseMatrix, Triplets};
use lr_linalg::{LinearMap, Panel, split_mut, thin_qr};
use rayon::prelude::*;

/// The most rows of the matrix, whose Cholesky factorisation then takes about 3e9 operations.
pub(crate) const MOST_UNKNOWNS: usize = 2000;
/// The most [`ReducedHessian::terms`], at about 40 bytes each.
pub(crate) const MOST_TERMS: usize = 1 << 22;
/// Patterns per task.
const CHUNK: usize = 64;

/// The size of a lower triangle, and so where row `side` starts in a packed one.
fn triangle(side: usize) -> usize {
    side * (side + 1) / 2
}

/// Every `(a, b)` with `b ≤ a < side`, in packed order.
fn lower_pairs(side: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..side).flat_map(|a| (0..=a).map(move |b| (a, b)))
}

/// The known columns of a row, and their weights if there are any.
fn pattern(entries: &Entries, row: usize) -> (&[u32], Option<&[f64]>) {
    let lines = entries.mask().lines(Axis::Rows);
    (lines.line(row), entries.weights().map(|weights| &weights[lines.cells(row)]))
}

/// The rows, grouped by pattern. A row with at most `rank` cells has `Π = 0`, and is left out.
fn groups(entries: &Entries, rank: usize) -> Vec<Vec<usize>> {
    let pattern = |&row: &usize| pattern(entries, row);
    let mut rows: Vec<usize> =
        (0..entries.shape().0).filter(|row| pattern(row).0.len() > rank).collect();
    rows.sort_by_key(|row| pattern(row).0);
    rows.chunk_by(|a, b| pattern(a) == pattern(b)).map(<[usize]>::to_vec).collect()
}

/// What stays the same from step to step.
pub(crate) struct ReducedHessian {
    groups: Vec<Vec<usize>>,
    /// One row per group, with a cell for each pair of its columns.
    pairs: Entries,
}

impl ReducedHessian {
    /// The entries of all the distinct `Π`, to which time and memory are proportional.
    pub fn terms(entries: &Entries, rank: usize) -> usize {
        groups(entries, rank).iter().map(|rows| triangle(entries.row(rows[0]).0.len())).sum()
    }

    /// Refuses a problem past [`MOST_UNKNOWNS`] or [`MOST_TERMS`].
    pub fn new(entries: &Entries, rank: usize) -> Result<Self, Error> {
        if entries.shape().1 * rank > MOST_UNKNOWNS || Self::terms(entries, rank) > MOST_TERMS {
            return Err(Error::Setting {
                name: "the shorter side times the rank",
                range: "smaller for second-order steps on this pattern",
                value: (entries.shape().1 * rank) as f64,
            });
        }
        let (groups, mut pairs) = (groups(entries, rank), Triplets::default());
        for (group, rows) in groups.iter().enumerate() {
            let columns = entries.row(rows[0]).0;
            for (p, q) in lower_pairs(columns.len()) {
                let pair = triangle(columns[p] as usize) + columns[q] as usize;
                pairs.push(group as u32, pair as u32, 0.0);
            }
        }
        let all_pairs = triangle(entries.shape().1);
        let pairs = Entries::from_triplets(groups.len(), all_pairs, pairs, Duplicates::Refuse)?;
        Ok(Self { groups, pairs })
    }

    /// The lower triangle at `v`, for which `u` must be the best. Entry `V[j, a]` is unknown
    /// number `j·rank + a`.
    pub fn write(&self, entries: &Entries, u: &Panel, v: &Panel, mut out: MatMut<'_, f64>) {
        let (rank, lines) = (v.ncols(), self.pairs.mask().lines(Axis::Rows));
        let mut projectors = vec![0.0; self.pairs.len()];
        let bounds = (0..=lines.count()).map(|group| lines.cells_of(&(0..group)).end);
        let parts = split_mut(&mut projectors, bounds).into_par_iter().zip(&self.groups);
        parts.with_min_len(CHUNK).for_each(|(out, rows)| projector(entries, rows[0], v, out));
        let blocks = SparseMatrix::new(self.pairs.mask(), projectors)
            .apply_transpose(&self.second_moments(u));
        for (pair, (j, l)) in lower_pairs(v.nrows()).enumerate() {
            for ((a, b), &entry) in lower_pairs(rank).zip(blocks.row(pair)) {
                out[(j * rank + a, l * rank + b)] = entry;
                out[(j * rank + b, l * rank + a)] = entry;
            }
        }
    }

    /// `Σ uuᵀ` over each group, packed.
    fn second_moments(&self, u: &Panel) -> Panel {
        let pairs: Vec<_> = lower_pairs(u.ncols()).collect();
        let mut moments = Panel::zeros(self.groups.len(), pairs.len());
        for (group, rows) in self.groups.iter().enumerate() {
            let sums = moments.row_mut(group);
            for u in rows.iter().map(|&row| u.row(row)) {
                sums.iter_mut().zip(&pairs).for_each(|(sum, &(a, b))| *sum += u[a] * u[b]);
            }
        }
        moments
    }
}

/// Packs `Π = √W·(I − QQᵀ)·√W` for one row, where `Q` is a basis of `√W·V` on its cells.
fn projector(entries: &Entries, row: usize, v: &Panel, out: &mut [f64]) {
    let (columns, weights) = pattern(entries, row);
    let root = |p: usize| weights.map_or(1.0, |weights| weights[p].sqrt());
    let design =
        Mat::from_fn(columns.len(), v.ncols(), |p, a| root(p) * v.row(columns[p] as usize)[a]);
    let basis = thin_qr(design.as_ref()).q;
    for p in 0..columns.len() {
        let out = &mut out[triangle(p)..][..=p];
        out[p] = 1.0;
        for column in (0..basis.ncols()).map(|a| basis.col_as_slice(a)) {
            out.iter_mut().zip(column).for_each(|(entry, q)| *entry -= column[p] * q);
        }
        if weights.is_some() {
            out.iter_mut().enumerate().for_each(|(q, entry)| *entry *= root(p) * root(q));
        }
    }
}
