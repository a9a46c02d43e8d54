//! Alternating minimisation (Li, Zhu and Tang 2019).

use lr_core::{Axis, Entries, Error, Factored, Limits, Solver, Step};
use lr_linalg::{Panel, Systems};
use rayon::prelude::*;

use super::model::Model;
use super::objective::SmoothProblem;
use super::space::Stacked;
use super::walk::{FIRST_ORDER, Walk};

/// The most Newton steps on one half. The other half is about to change its problem anyway.
const NEWTON_STEPS: usize = 3;
/// A half is solved once its gradient has fallen to this share.
const SOLVED: f64 = 0.1;

/// Minimises `g` over `U`, then over `V`. Each half is convex.
///
/// Sweep `k` uses the penalty `max(λ, λ_max / 2ᵏ)`, which keeps early sweeps from overfitting.
///
/// `UUᵀ` has no halves. There a sweep solves for one factor of the symmetrised product with the
/// other held, and averages the two, which is a Gauss-Newton step.
pub struct AlternatingMinimization<'a> {
    walk: Walk<'a>,
    /// The cells, if each half is a ridge regression per line.
    entries: Option<&'a Entries>,
    /// `λ_max / 2ᵏ`
    floor: f64,
}

impl<'a> AlternatingMinimization<'a> {
    /// For completion under the squared loss, where a half is one ridge regression per line.
    /// Starts from the `V` of `start`, whose width is the rank.
    pub fn new(entries: &'a Entries, lambda: f64, start: Factored) -> Result<Self, Error> {
        Ok(Self { entries: Some(entries), ..Self::general(entries.problem(), lambda, start)? })
    }

    /// For any smooth problem, with Newton's method and conjugate gradients on each half.
    pub fn general(
        problem: impl Into<SmoothProblem<'a>>,
        lambda: f64,
        start: Factored,
    ) -> Result<Self, Error> {
        let walk = Walk::new(problem.into(), lambda, start)?;
        Ok(Self { floor: walk.objective.scale.curvature, walk, entries: None })
    }

    walk_methods!();

    fn set_penalty(&mut self, lambda: f64) {
        if std::mem::replace(&mut self.walk.objective.lambda, lambda) != lambda {
            self.walk.jump(self.estimate());
        }
    }

    /// Returns false if rounding hides every decrease.
    fn solve_half(&mut self, side: Option<Axis>, tolerance: f64) -> Result<bool, Error> {
        let walk = &mut self.walk;
        let steepness = |gradient: &Factored| {
            let own = side.unwrap_or(Axis::Rows).first((&gradient.u, &gradient.v)).0;
            own.dot(own).sqrt()
        };
        let (goal, mut moved) = (SOLVED * steepness(&walk.point.gradient), false);
        for _ in 0..NEWTON_STEPS {
            if steepness(&walk.point.gradient) <= goal {
                break;
            }
            // Where the loss is nearly straight, a Newton step has no length of its own.
            let radius = walk.objective.scale.length + walk.point.x.length();
            let model = Model::new(&walk.objective, &walk.point, tolerance)?;
            let proposal = model.minimize_convex(side, radius);
            if walk.search(&proposal.step, 1.0, |t| t * proposal.decrease).is_none() {
                break;
            }
            moved = true;
        }
        Ok(moved)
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
        Limits { max_iterations: 20_000, ..FIRST_ORDER }
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        self.floor /= 2.0;
        let lambda = self.walk.objective.lambda;
        let (ridge, mut moved) = (lambda.max(self.floor), true);
        if let Some(entries) = self.entries {
            let mut x = self.estimate();
            solve_side(entries, Axis::Rows, &x.v, ridge, &mut x.u);
            solve_side(entries, Axis::Columns, &x.u, ridge, &mut x.v);
            self.walk.jump(x);
        } else {
            self.set_penalty(ridge);
            moved = match self.walk.objective.psd {
                true => self.solve_half(None, tolerance)?,
                false => {
                    self.solve_half(Some(Axis::Rows), tolerance)?
                        | self.solve_half(Some(Axis::Columns), tolerance)?
                }
            };
            self.set_penalty(lambda);
        }
        // A penalty above λ can shrink the factors towards the saddle at zero, where ∇g is small too.
        let excess = (ridge - lambda) / self.walk.objective.scale.curvature;
        let step = self.walk.report(moved || excess > tolerance);
        Ok(Step { optimality: Some(self.walk.point.optimality.max(excess)), ..step })
    }
}
