//! The factored objective `g(U, V) = f(UVᵀ) + λ/2·(‖U‖² + ‖V‖²)` of any smooth problem.

use lr_core::{Error, Factored, Problem, check_lambda};

/// The default bound on `‖∇g‖ / λ_max^1.5`.
pub(crate) const SMOOTH_TOLERANCE: f64 = 1e-9;

pub(crate) struct Objective<'a> {
    problem: Problem<'a>,
    lambda: f64,
    scale: f64,
}

impl<'a> Objective<'a> {
    pub fn new(problem: Problem<'a>, lambda: f64, start: &Factored) -> Result<Self, Error> {
        problem.check()?;
        check_lambda(lambda)?;
        let ((rows, cols), given) = (problem.shape(), start.shape());
        for (what, expected, given) in [("rows of U", rows, given.0), ("rows of V", cols, given.1)]
        {
            if expected != given {
                return Err(Error::Count { what, expected, given });
            }
        }
        let lambda_max = problem.lambda_max(0)?;
        Ok(Self { problem, lambda, scale: if lambda_max > 0.0 { lambda_max } else { 1.0 } })
    }

    /// `λ_max`, which is about the curvature of `g` near a solution.
    pub fn scale(&self) -> f64 {
        self.scale
    }

    /// `g`, and the slopes of the loss.
    pub fn value_and_slopes(&self, x: &Factored) -> (f64, Vec<f64>) {
        let (value, slopes) = self.problem.value_and_slopes(self.problem.measure(x));
        (value + self.lambda * x.penalty(), slopes)
    }

    /// `∇g = (GV + λU, GᵀU + λV)` with `G = 𝒜*(slopes)`.
    pub fn gradient(&self, x: &Factored, slopes: &[f64]) -> Factored {
        let full = self.problem.operator.adjoint(slopes);
        let (mut u, mut v) = (full.apply(&x.v), full.apply_transpose(&x.u));
        u.combine(1.0, self.lambda, &x.u);
        v.combine(1.0, self.lambda, &x.v);
        Factored { u, v }
    }

    /// `‖∇g‖ / λ_max^1.5`, which does not change with the scale of the data.
    pub fn optimality(&self, gradient: &Factored) -> f64 {
        (2.0 * gradient.penalty()).sqrt() / self.scale.powf(1.5)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn gradient_matches_central_differences(seed: u64, lambda in 0.0..2f64, rank in 1..12usize) {
            let draw = |seed| lr_sim::Completion::new(30, 24, rank, 600).seed(seed).draw().unwrap();
            let (entries, x, direction) = (draw(seed).entries, draw(seed ^ 1).truth, draw(seed ^ 2).truth);
            let objective = Objective::new(entries.problem(), lambda, &x).unwrap();
            let gradient = objective.gradient(&x, &objective.value_and_slopes(&x).1);
            let along = |t: f64| {
                let mut moved = x.clone();
                moved.u.combine(1.0, t, &direction.u);
                moved.v.combine(1.0, t, &direction.v);
                objective.value_and_slopes(&moved).0
            };
            let slope = gradient.u.dot(&direction.u) + gradient.v.dot(&direction.v);
            prop_assert!(((along(1e-5) - along(-1e-5)) / 2e-5 - slope).abs() < 1e-7 * along(0.0));
        }
    }
}
