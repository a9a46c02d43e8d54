//! Adding and dropping rank-one components.
//!
//! With the others fixed, the best size of a component `σ·uvᵀ` is `σ − (uᵀGv + λ)/c`, where
//! `G = ∇f` and `c = Σ_Ω wᵢⱼ(uᵢvⱼ)²`. At `σ = 0` that is the escape step from a saddle.
//!
//! The left vectors stay with the blocks. An [`Svd`] here holds their coordinates in `U`.

use lr_core::Error;
use lr_core::faer::{Accum, Mat, MatRef, concat};
use lr_linalg::{
    Panel, Svd, SvdOptions, leading_right, multiply_into, product, spectral_norm, vector,
};

use crate::RowBlocks;
use crate::penalty::Penalty;

/// `G⊥ᵀG⊥` is a difference of squares, so values below this share of the pulls are rounding noise.
const ROUNDING: f64 = 1e-6;

/// Components of the blocks' fit, and the gradient's pull on them.
pub(crate) struct Components {
    pub svd: Svd,
    /// `Gᵀu` for each left vector.
    pulls: Mat<f64>,
}

/// `x ← x − basis·basisᵀ·of`
fn subtract(x: &mut Panel, basis: MatRef<'_, f64>, of: &Panel) {
    let overlap = product(basis.transpose(), of.as_ref());
    multiply_into(x.as_mut(), Accum::Add, -1.0, basis, overlap.as_ref());
}

impl Components {
    /// Those of `U·vᵀ`, where `gradient = GᵀU`.
    pub fn of(blocks: &dyn RowBlocks, v: &Panel, gradient: &Panel) -> Result<Self, Error> {
        let svd = lr_core::svd_from_gram(blocks.row_gram()?.as_ref(), v)?;
        Ok(Self { pulls: product(gradient.as_ref(), svd.u.as_ref()), svd })
    }

    pub fn count(&self) -> usize {
        self.svd.s.len()
    }

    /// `uᵀGv` for component `a`.
    fn slope(&self, a: usize) -> f64 {
        self.pulls.col(a).transpose() * self.svd.v.col(a)
    }

    fn select(&self, picks: &[usize]) -> Self {
        let columns = |a: &Mat<f64>| Mat::from_fn(a.nrows(), picks.len(), |i, j| a[(i, picks[j])]);
        let Svd { u, s, v } = &self.svd;
        let svd = Svd { u: columns(u), s: picks.iter().map(|&a| s[a]).collect(), v: columns(v) };
        Self { svd, pulls: columns(&self.pulls) }
    }

    /// Without the components whose best size is zero.
    pub fn pruned(self, blocks: &dyn RowBlocks, penalty: Penalty) -> Result<Self, Error> {
        // Only a component within reach of the penalty can go.
        let is_safe = |sigma: &&f64| penalty.density * **sigma > 2.0 * penalty.lambda;
        let first = self.svd.s.iter().take_while(is_safe).count();
        if first == self.count() {
            return Ok(self);
        }
        let weak = self.select(&(first..self.count()).collect::<Vec<_>>()).svd;
        let curvatures =
            blocks.curvatures(&weak.u.as_ref().into(), false, &weak.v.as_ref().into())?;
        let stays = |a: usize| {
            weak.s[a] * curvatures[a] > self.slope(first + a) + penalty.weight(weak.s[a])
        };
        let kept: Vec<usize> =
            (0..self.count()).filter(|&a| a < first || stays(a - first)).collect();
        Ok(self.select(&kept))
    }

    /// What the components alone show of the relative duality gap, where the residuals' squares add
    /// up to `misfit`, and of `‖G‖₂`. The rest of `G` can only raise the second.
    pub fn inner_gap(&self, misfit: f64, lambda: f64) -> Result<(f64, f64), Error> {
        let norm = spectral_norm(self.pulls.as_ref())?;
        let shrink = (lambda / norm).min(1.0);
        let slack = |(a, sigma): (usize, &f64)| sigma * (lambda + shrink * self.slope(a));
        let gap = 0.5 * (1.0 - shrink).powi(2) * misfit
            + self.svd.s.iter().enumerate().map(slack).sum::<f64>();
        Ok((gap / (0.5 * misfit + lambda * self.svd.s.iter().sum::<f64>()), norm))
    }

    /// Up to `count` leading values and right vectors of `G⊥ = (I − P_U)·G·(I − P_V)`: the part of
    /// the gradient that the components' row and column spaces cannot follow.
    pub fn outside(
        &self,
        blocks: &mut dyn RowBlocks,
        count: usize,
        options: &SvdOptions,
    ) -> Result<Svd, Error> {
        let outline = blocks.outline();
        let ((rows, cols), right) = (outline.shape, self.svd.v.as_ref());
        // Each of the two products is divided by this, so that no power of the data overflows.
        let unit = vector::binary_scale(outline.norm);
        let deflated = |x: &Panel| {
            let mut inside = x.clone();
            subtract(&mut inside, right, x);
            inside.scale(1.0 / unit);
            inside
        };
        let normal = |x: &Panel| {
            let x = deflated(x);
            let mut image = blocks.gradient_normal(&x)?;
            subtract(&mut image, self.pulls.as_ref(), &x);
            Ok(deflated(&image))
        };
        // A fetched cell costs about as much as four in a dense product, and there are two passes.
        let work = 8 * outline.cells + 6 * cols * self.count();
        let mut svd = match count.min(rows.min(cols) - self.count()) {
            0 => Svd::empty(0, cols),
            count => leading_right::<Error>((cols, work), count, options, normal)?,
        };
        vector::scale(&mut svd.s, unit);
        Ok(svd)
    }

    /// The values and right vectors after an escape step along each of `outside` whose value exceeds
    /// `bar ≥ lambda`.
    pub fn grown(
        &self,
        blocks: &dyn RowBlocks,
        outside: Svd,
        bar: f64,
        lambda: f64,
    ) -> Result<Svd, Error> {
        let bar = bar.max(ROUNDING * self.pulls.norm_l2());
        let count = outside.s.iter().take_while(|&&sigma| sigma > bar).count();
        if count == 0 {
            return Ok(self.svd.clone());
        }
        // A new left vector is `G⊥·v / σ`, and `G⊥·v = G·v − Σₐ uₐ·(Gᵀuₐ)ᵀv`.
        let new = outside.truncated(count);
        let overlap = -product(self.pulls.transpose(), new.v.as_ref());
        let coordinates = Panel::product(self.svd.u.as_ref(), overlap.as_ref());
        let curvatures = blocks.curvatures(&coordinates, true, &new.v.as_ref().into())?;
        let size = |(sigma, c): (&f64, f64)| (sigma - lambda) * (sigma * sigma / c);
        let sizes = new.s.iter().zip(curvatures).map(size);
        let s: Vec<f64> = self.svd.s.iter().copied().chain(sizes).collect();
        Ok(Svd { u: Mat::zeros(0, s.len()), s, v: concat![[self.svd.v, new.v]] })
    }
}
