//! The penalty of one stage, component by component.

use lr_linalg::{Panel, Svd};

/// A component is penalised half as much once its size on the known cells is this many times `λ`.
const HALF_RELIEF: f64 = 2.0;

/// A weighted nuclear norm `Σ λₐσₐ`, with `λₐ = λ / (1 + p·σₐ / 2λ)` but at least `floor`.
///
/// These are the slopes of a logarithmic penalty, as in MatrixIRLS (Kümmerle and Verdun 2020). A
/// plain nuclear norm shrinks the large components by enough to hide the small ones, and new
/// columns then fit that bias. With `floor = lambda` it is the plain nuclear norm.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Penalty {
    /// The weight of a component of size zero.
    pub lambda: f64,
    pub floor: f64,
    /// `p`, the share of cells that are known, counting each by its weight.
    pub density: f64,
}

impl Penalty {
    /// `λₐ` for a component of size `sigma`.
    pub fn weight(&self, sigma: f64) -> f64 {
        if self.lambda <= self.floor {
            return self.floor;
        }
        (self.lambda / (1.0 + self.density * sigma / (HALF_RELIEF * self.lambda))).max(self.floor)
    }

    /// The factor `V` of `x`, and ridges for its columns that give these weights when every column
    /// of `U` has the ridge `λ`: the least `½(λ‖u‖² + ρ‖v‖²)` for a component is `√(λρ)·σ`.
    pub fn column_factor(&self, x: &Svd) -> (Panel, Vec<f64>) {
        let share = |sigma| if self.lambda > 0.0 { self.weight(sigma) / self.lambda } else { 1.0 };
        let mut v = Panel::from(x.v.as_ref());
        v.scale_columns(
            &x.s.iter().map(|&sigma| (sigma / share(sigma)).sqrt()).collect::<Vec<_>>(),
        );
        (v, x.s.iter().map(|&sigma| self.lambda * share(sigma).powi(2)).collect())
    }
}
