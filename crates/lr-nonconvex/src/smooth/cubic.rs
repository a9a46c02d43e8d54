//! Adaptive cubic regularisation (Nesterov and Polyak 2006; Cartis, Gould and Toint 2011).

use lr_core::{Error, Factored, Limits, Solver, Step};
use lr_linalg::{Eigen, vector};

use super::lanczos::Lanczos;
use super::model::{Model, Proposal};
use super::objective::SmoothProblem;
use super::space::Stacked;
use super::walk::{SECOND_ORDER, SUFFICIENT, Walk};

/// `σ` is multiplied by this after a refused step, and divided by it after a very good one. A
/// step's length goes as `1/√σ`, so it halves or doubles.
const ADAPTATION: f64 = 4.0;
/// A step is very good if `g` falls by this share of what was predicted.
const VERY_GOOD: f64 = 0.9;
/// Enough to narrow a bracket to rounding level.
const BISECTIONS: usize = 100;

/// Minimises the quadratic model of `g` plus `σ/3·‖D‖³` over a preconditioned Krylov space, and
/// adapts `σ` to how well that predicts. Saddles are left as in
/// [`NegativeCurvature`](crate::NegativeCurvature).
pub struct CubicRegularization<'a> {
    walk: Walk<'a>,
    /// `σ` in the problem's own units.
    weight: f64,
}

impl<'a> CubicRegularization<'a> {
    /// Starts at `start`, whose width is the rank.
    pub fn new(
        problem: impl Into<SmoothProblem<'a>>,
        lambda: f64,
        start: Factored,
    ) -> Result<Self, Error> {
        Ok(Self { walk: Walk::new(problem.into(), lambda, start)?, weight: 1.0 })
    }

    walk_methods!(seeded);

    fn propose(&self, tolerance: f64) -> Result<Proposal, Error> {
        let scale = self.walk.objective.scale;
        let sigma = self.weight * scale.curvature / scale.length;
        let mut model = Model::new(&self.walk.objective, &self.walk.point, tolerance)?;
        let (slope, mut lanczos) = (model.gradient.length(), Lanczos::new(model.gradient.clone()));
        loop {
            // As in conjugate gradients, a lapse of orthogonality only delays the solution.
            lanczos.extend(|direction| model.curve(direction), 2);
            let (coordinates, decrease) = minimize_cubic(&lanczos.eigen()?, slope, sigma);
            if lanczos.is_finished() || lanczos.residual(&coordinates) <= model.accuracy {
                let step = model.step(&lanczos.expand(&coordinates));
                return Ok(Proposal { step, length: vector::norm(&coordinates), decrease });
            }
        }
    }

    /// Returns false if only rounding is left.
    fn advance(&mut self, tolerance: f64) -> Result<bool, Error> {
        let ratio = self.walk.attempt(&self.propose(tolerance)?);
        self.weight = match ratio {
            None => 1.0,
            Some(..SUFFICIENT) => self.weight * ADAPTATION,
            Some(VERY_GOOD..) => (self.weight / ADAPTATION).max(f64::EPSILON),
            Some(_) => self.weight,
        };
        Ok(ratio.is_some())
    }
}

/// The minimiser of `slope·u₁ + ½uᵀTu + σ/3·‖u‖³`, and the fall in value, from the eigenpairs of `T`.
///
/// It is `u = −slope·(T + νI)⁻¹e₁` for the `ν` at which `σ‖u‖ = ν` and `T + νI` is positive.
fn minimize_cubic(Eigen { values, vectors }: &Eigen, slope: f64, sigma: f64) -> (Vec<f64>, f64) {
    let size = values.len();
    let least = (-values[size - 1]).max(0.0);
    let rotated = |excess: f64| -> Vec<f64> {
        (0..size).map(|a| -slope * vectors[(0, a)] / (values[a] + least + excess)).collect()
    };
    // ‖u‖ ≤ slope / excess, which bounds the root.
    let (mut low, mut high) = (0.0, (sigma * slope).sqrt());
    for _ in 0..BISECTIONS {
        let middle = 0.5 * (low + high);
        let is_short = sigma * vector::norm(&rotated(middle)) <= least + middle;
        (low, high) = if is_short { (low, middle) } else { (middle, high) };
    }
    let u = rotated(high);
    let quadratic: f64 =
        (0..size).map(|a| u[a] * (slope * vectors[(0, a)] + 0.5 * values[a] * u[a])).sum();
    let coordinates = (0..size).map(|i| (0..size).map(|a| vectors[(i, a)] * u[a]).sum()).collect();
    (coordinates, -quadratic - sigma / 3.0 * vector::norm(&u).powi(3))
}

impl Solver for CubicRegularization<'_> {
    fn limits(&self) -> Limits {
        SECOND_ORDER
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        let moved = self.walk.point.optimality > 0.0 && self.advance(tolerance)?;
        self.walk.report_or_escape(moved, tolerance)
    }
}
