//! Alternating minimisation for completion.

use lr_core::{Axis, Entries, Error, Factored, Limits, Solver, Step};
use lr_linalg::{Panel, Systems};
use rayon::prelude::*;

use crate::objective::{Objective, SMOOTH_TOLERANCE};

/// Minimises `g` exactly over `U`, then over `V`: one ridge regression per row, then per column.
///
/// Sweep `k` uses the penalty `max(λ, λ_max / 2ᵏ)`, which keeps early sweeps from overfitting. Its
/// measure of optimality is `‖∇g‖ / λ_max^1.5`.
pub struct AlternatingMinimization<'a> {
    entries: &'a Entries,
    objective: Objective<'a>,
    lambda: f64,
    /// `λ_max / 2ᵏ`
    floor: f64,
    x: Factored,
}

impl<'a> AlternatingMinimization<'a> {
    /// Starts from the `V` of `start`, whose width is the rank.
    pub fn new(entries: &'a Entries, lambda: f64, start: Factored) -> Result<Self, Error> {
        let objective = Objective::new(entries.problem(), lambda, &start)?;
        Ok(Self { entries, floor: objective.scale(), objective, lambda, x: start })
    }

    /// The current factors.
    pub fn estimate(&self) -> Factored {
        self.x.clone()
    }
}

/// Sets `own` to the ridge regression of each line along `axis` on `other`.
pub(crate) fn solve_side(
    entries: &Entries,
    axis: Axis,
    other: &Panel,
    ridge: f64,
    own: &mut Panel,
) {
    let regression = entries.regression(axis, other);
    regression.lines.blocks(own).for_each_init(Systems::default, |systems, mut block| {
        regression.solve_ridge(ridge, &mut block, systems);
    });
}

impl Solver for AlternatingMinimization<'_> {
    fn limits(&self) -> Limits {
        Limits { tolerance: SMOOTH_TOLERANCE, max_iterations: 20_000 }
    }

    fn step(&mut self, _tolerance: f64) -> Result<Step, Error> {
        self.floor /= 2.0;
        let ridge = self.lambda.max(self.floor);
        solve_side(self.entries, Axis::Rows, &self.x.v, ridge, &mut self.x.u);
        solve_side(self.entries, Axis::Columns, &self.x.u, ridge, &mut self.x.v);
        let (objective, slopes) = self.objective.value_and_slopes(&self.x);
        let optimality = self.objective.optimality(&self.objective.gradient(&self.x, &slopes));
        // A penalty above λ can shrink the factors towards the saddle at zero, where ∇g is small too.
        let excess = (ridge - self.lambda) / self.objective.scale();
        Ok(Step {
            objective,
            optimality: Some(optimality.max(excess)),
            rank: self.x.width(),
            end: None,
        })
    }
}
