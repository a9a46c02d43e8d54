//! The constants of the theory (Li, Zhu, So and Vidal 2018), measured and bounded.
//!
//! Each measure is an extreme over random trials, so the true constant is at least as bad.

use std::f64::consts::SQRT_2;

use lr_core::{Absolute, Control, Error, Factored, Operator, Report, RobustLoss};
use lr_core::{check_rank, run_watched};
use lr_linalg::stream;

use super::form::{Form, ratio};
use super::problem::{RobustProblem, check_positive};
use super::start::leading_part;
use super::track::Factors;
use crate::procrustes_distance;

/// A move of this share of `‖Z‖` seldom crosses a corner, yet its square is well above rounding.
const CURVATURE_STEP: f64 = 1e-5;

/// The ℓ1/ℓ2 restricted isometry: `lower·‖X‖ ≤ ‖𝒜(X)‖₁/N ≤ upper·‖X‖`.
///
/// For N(0, 1) measurement matrices both constants tend to `√(2/π)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rip {
    /// `c₁`
    pub lower: f64,
    /// `c₂`
    pub upper: f64,
}

impl Rip {
    /// The extremes over random matrices of rank `rank`. Recovery of rank `r` needs rank `2r`.
    pub fn sample(
        operator: &dyn Operator,
        rank: usize,
        trials: usize,
        seed: u64,
    ) -> Result<Self, Error> {
        check_rank(rank, operator.shape())?;
        check_trials(trials)?;
        let (rng, mut measured) = (&mut stream(seed, 4), vec![0.0; operator.count()]);
        let mut rip = Self { lower: f64::INFINITY, upper: 0.0 };
        for _ in 0..trials {
            let x = Form::Rectangular.gaussian(operator.shape(), rank, rng);
            operator.measure(&x.u, &x.v, &mut measured);
            let gain = ratio(Absolute.total(&measured), measured.len() as f64 * x.norm());
            rip = Self { lower: rip.lower.min(gain), upper: rip.upper.max(gain) };
        }
        Ok(rip)
    }

    /// The theory's least [`sharpness`], for a share of outliers and the truth's `σᵣ`. It promises
    /// nothing unless it is above 0.
    pub fn sharpness_bound(&self, problem: &RobustProblem, share: f64, least_value: f64) -> f64 {
        let margin = 2.0 * (1.0 - share) * self.lower - self.upper;
        let root = ((SQRT_2 - 1.0) * least_value).sqrt();
        match problem.form {
            Form::Psd => margin * SQRT_2 * root,
            Form::Rectangular => margin.min(2.0 * problem.balance) * root,
        }
    }

    /// The theory's greatest [`weak_convexity`].
    pub fn weak_convexity_bound(&self, problem: &RobustProblem) -> f64 {
        match problem.form {
            Form::Psd => 2.0 * self.upper,
            Form::Rectangular => self.upper + 2.0 * problem.balance,
        }
    }
}

/// The Procrustes distance from the factors `x`, as they stand, to the balanced factors of `truth`.
pub fn factor_distance(form: Form, x: &Factored, truth: &Factored) -> Result<f64, Error> {
    procrustes_distance(form.stack(x).as_ref(), form.stack(&form.balanced(truth)?).as_ref())
}

/// Runs `solver`, and lists the [`factor_distance`] of its balanced factors after each step. It is
/// infinite once they have overflowed.
pub fn distances_along(
    solver: &mut dyn Factors,
    control: &Control,
    form: Form,
    truth: &Factored,
) -> Result<(Report, Vec<f64>), Error> {
    let distance = |x: &Factored| match x.penalty().is_finite() {
        true => factor_distance(form, &form.balanced(x)?, truth),
        false => Ok(f64::INFINITY),
    };
    let mut distances = Vec::new();
    let report =
        run_watched(solver, control, |solver, _| distances.push(distance(solver.factors())))?;
    Ok((report, distances.into_iter().collect::<Result<_, Error>>()?))
}

/// The least `(f(Z) − f(Z*)) / dist(Z, Z*)` over random `Z` at `radius` from the truth's factors.
pub fn sharpness(
    problem: &RobustProblem,
    truth: &Factored,
    radius: f64,
    trials: usize,
    seed: u64,
) -> Result<f64, Error> {
    problem.check_factors(truth)?;
    check_positive("the radius", radius)?;
    check_trials(trials)?;
    let (form, rng) = (problem.form, &mut stream(seed, 5));
    let truth = form.balanced(truth)?;
    let least = problem.value(&truth);
    (0..trials).try_fold(f64::INFINITY, |slope, _| {
        let (mut x, direction) = (truth.clone(), form.gaussian(truth.shape(), truth.width(), rng));
        form.descend(&mut x, radius / form.norm(&direction), &direction);
        Ok(slope.min((problem.value(&x) - least) / factor_distance(form, &x, &truth)?))
    })
}

/// The least `b` for which `f(Z + Δ) ≥ f(Z) + ⟨D, Δ⟩ − b/2·‖Δ‖²` holds at random `Z` of rank `rank`,
/// each with a short `Δ` in the direction where the misfit curves down most.
pub fn weak_convexity(
    problem: &RobustProblem,
    rank: usize,
    trials: usize,
    seed: u64,
) -> Result<f64, Error> {
    let (form, shape, rng) = (problem.form, problem.operator.shape(), &mut stream(seed, 6));
    check_rank(rank, shape)?;
    check_trials(trials)?;
    (0..trials).try_fold(0.0f64, |most, _| {
        let mut x = form.gaussian(shape, rank, rng);
        let size = (problem.expected_norm() / x.norm()).sqrt();
        super::form::scale(&mut x, size);
        let (value, gradient) = problem.subgradient(&x);
        let mut signs = problem.residuals(&problem.measure(&x));
        signs.iter_mut().for_each(|e| *e = -Absolute.slope(*e));
        let direction = leading_part(form, &*problem.operator.adjoint(&signs), rank, seed)?;
        let length = CURVATURE_STEP * form.norm(&x);
        let rate = ratio(length, form.norm(&direction));
        form.descend(&mut x, -rate, &direction);
        let shortfall = value + rate * form.dot(&gradient, &direction) - problem.value(&x);
        Ok(most.max(ratio(2.0 * shortfall, length * length)))
    })
}

fn check_trials(trials: usize) -> Result<f64, Error> {
    check_positive("the number of trials", trials as f64)
}
