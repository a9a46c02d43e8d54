//! Adding and dropping rank-one components.
//!
//! With the others fixed, the best size of a component `σ·uvᵀ` is `σ − (uᵀGv + λ)/c`, where
//! `G = ∇f` and `c = Σ_Ω wᵢⱼ(uᵢvⱼ)²`. At `σ = 0` that is the escape step from a saddle.

use lr_core::faer::{Mat, concat};
use lr_core::{Axis, Error};
use lr_linalg::{Deflated, Panel, Svd, SvdOptions, partial_svd};

use crate::LocalBlocks;
use crate::penalty::Penalty;

/// Up to `count` leading triplets of `G⊥ = (I − P_U)·G·(I − P_V)`: the part of the gradient that
/// the row and column spaces of `x` cannot follow.
pub(crate) fn outside_triplets(
    blocks: &LocalBlocks,
    x: &Svd,
    count: usize,
    options: &SvdOptions,
) -> Result<Svd, Error> {
    let (rows, cols) = blocks.entries().shape();
    let outside = Deflated { map: &blocks.gradient(), left: x.u.as_ref(), right: x.v.as_ref() };
    Ok(match count.min(rows.min(cols) - x.s.len()) {
        0 => Svd::empty(rows, cols),
        count => partial_svd(&outside, count, options)?,
    })
}

/// `c` for each component.
fn curvatures(blocks: &LocalBlocks, x: &Svd) -> Vec<f64> {
    let squares = |a: &Mat<f64>| Panel::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)].powi(2));
    let (lines, u, v) =
        (blocks.entries().mask().lines(Axis::Columns), squares(&x.u), squares(&x.v));
    let mut reach = Panel::zeros(v.nrows(), v.ncols());
    match blocks.entries().weights_along(Axis::Columns) {
        Some(weights) => lines.multiply(weights, &u, &mut reach),
        None => lines.add_up(&u, &mut reach),
    }
    reach.column_dots(&v)
}

/// The components at `picks`.
fn select(x: &Svd, picks: &[usize]) -> Svd {
    let columns = |a: &Mat<f64>| Mat::from_fn(a.nrows(), picks.len(), |i, j| a[(i, picks[j])]);
    Svd { u: columns(&x.u), s: picks.iter().map(|&a| x.s[a]).collect(), v: columns(&x.v) }
}

/// `x`, which is the blocks' fit, without the components whose best size is zero.
pub(crate) fn prune(blocks: &LocalBlocks, x: Svd, penalty: Penalty) -> Svd {
    // Only a component within reach of the penalty can go.
    let first =
        x.s.iter().take_while(|&&sigma| penalty.density * sigma > 2.0 * penalty.lambda).count();
    if first == x.s.len() {
        return x;
    }
    let weak = select(&x, &(first..x.s.len()).collect::<Vec<_>>());
    let pulled = lr_linalg::LinearMap::apply_transpose(&blocks.gradient(), &weak.u.as_ref().into());
    let (slopes, curvatures) =
        (pulled.column_dots(&weak.v.as_ref().into()), curvatures(blocks, &weak));
    let stays = |a: usize| weak.s[a] * curvatures[a] > slopes[a] + penalty.weight(weak.s[a]);
    let kept: Vec<usize> = (0..x.s.len()).filter(|&a| a < first || stays(a - first)).collect();
    if kept.len() == x.s.len() { x } else { select(&x, &kept) }
}

/// `x` with an escape step along each triplet of `outside` whose value exceeds `bar ≥ lambda`.
pub(crate) fn grow(blocks: &LocalBlocks, x: Svd, outside: Svd, bar: f64, lambda: f64) -> Svd {
    let count = outside.s.iter().take_while(|&&sigma| sigma > bar).count();
    if count == 0 {
        return x;
    }
    let new = outside.truncated(count);
    let sizes = new.s.iter().zip(curvatures(blocks, &new)).map(|(sigma, c)| (sigma - lambda) / c);
    Svd {
        s: x.s.iter().copied().chain(sizes).collect(),
        u: concat![[x.u, -&new.u]],
        v: concat![[x.v, new.v]],
    }
}
