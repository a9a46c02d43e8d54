//! `min f(X) + λ‖X‖*` at a fixed `λ`, stopped by the duality gap.

use lr_core::{Certificate, Error, Factored, Limits, Problem, Solver, Status, Step, certify};
use lr_linalg::Svd;

use crate::descent::Descent;
use crate::{PENALISED_LIMITS, ROUNDING, Thresholding, positive};

/// The steps between two tests of the gap: the fewest if it may pass, the most if it is far.
const TEST_SPACING: (usize, usize) = (5, 50);
/// A low guess at the gap over the stationarity.
const LEAST_GAP_RATIO: f64 = 0.01;
/// The largest gap that rounding explains in an iterate that no longer moves.
const ROUNDING_GAP: f64 = 1e-9;

/// Proximal gradient descent on `F(X) = f(X) + λ‖X‖*`, from `X = 0`.
///
/// The step is `1/L` for the problem's Lipschitz constant, or is found by backtracking if it has
/// none. Optimality is the relative duality gap of [`certify`], so it is measured only now and then.
pub struct ProximalGradient<'a> {
    problem: Problem<'a>,
    lambda: f64,
    descent: Descent,
    seed: u64,
    certificate: Option<Certificate>,
    /// Steps since the gap was tested.
    untested: usize,
    /// The gap over the stationarity at the last test, which predicts the one from the other.
    gap_ratio: f64,
}

impl<'a> ProximalGradient<'a> {
    /// Majorisation-minimisation, Algorithm 2 of Ang (2020). `F` never rises.
    ///
    /// For completion a step fills the unknown cells from `X` and thresholds the result at `λ`.
    /// The paper presents this for the noiseless problem, but at a fixed `λ` it minimises `F`, and
    /// so shrinks the answer. [`Continuation`](crate::Continuation) removes that bias.
    pub fn mm(problem: Problem<'a>, lambda: f64) -> Result<Self, Error> {
        Self::new(problem, lambda, false)
    }

    /// Ang's noisy form, `‖X‖* + weight·f(X)`, which is [`mm`](Self::mm) at `λ = 1/weight`.
    /// The objective reported is still `F`: his, divided by `weight`.
    pub fn noisy_mm(problem: Problem<'a>, weight: f64) -> Result<Self, Error> {
        Self::mm(problem, positive("the weight of the misfit", weight)?.recip())
    }

    /// With Nesterov's momentum and restarts: several times fewer steps, but `F` may rise in some.
    pub fn accelerated(problem: Problem<'a>, lambda: f64) -> Result<Self, Error> {
        Self::new(problem, lambda, true)
    }

    fn new(problem: Problem<'a>, lambda: f64, accelerated: bool) -> Result<Self, Error> {
        Ok(Self {
            problem,
            lambda: positive("lambda", lambda)?,
            descent: Descent::new(&problem, accelerated)?,
            seed: 0,
            certificate: None,
            untested: 0,
            gap_ratio: LEAST_GAP_RATIO,
        })
    }

    /// Seeds the partial SVDs.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        (self.seed, self.descent.thresholding) = (seed, Thresholding::new(seed));
        self
    }

    /// Changes `λ` and keeps `X`, so that the next run along a path of penalties starts warm.
    pub fn set_lambda(&mut self, lambda: f64) -> Result<(), Error> {
        self.lambda = positive("lambda", lambda)?;
        (self.certificate, self.untested, self.gap_ratio) = (None, 0, LEAST_GAP_RATIO);
        self.descent.restart();
        Ok(())
    }

    /// `X`, in balanced factors.
    pub fn estimate(&self) -> Factored {
        self.descent.current.matrix.clone()
    }

    /// The singular triplets of `X`.
    pub fn svd(&self) -> &Svd {
        &self.descent.svd
    }

    /// The last test of the gap. After convergence it is about `X`. After a limit it may be about
    /// an earlier iterate, or missing: call [`certify`] on [`svd`](Self::svd) for a fresh one.
    pub fn certificate(&self) -> Option<Certificate> {
        self.certificate
    }

    fn test_is_due(&self, tolerance: f64) -> bool {
        let may_pass = self.gap_ratio * self.descent.stationarity(self.lambda) <= 2.0 * tolerance;
        self.untested >= if may_pass { TEST_SPACING.0 } else { TEST_SPACING.1 }
    }

    fn test(&mut self, tolerance: f64) -> Result<f64, Error> {
        let proof = certify(&self.problem, self.svd(), self.lambda, 0.1 * tolerance, self.seed)?;
        self.gap_ratio = LEAST_GAP_RATIO.max(proof.gap / self.descent.stationarity(self.lambda));
        (self.certificate, self.untested) = (Some(proof), 0);
        Ok(proof.gap)
    }
}

impl Solver for ProximalGradient<'_> {
    fn limits(&self) -> Limits {
        PENALISED_LIMITS
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        // MM promises the paper's iterates, and not only their limit.
        let accuracy = if self.descent.is_accelerated() { 1.0 } else { 0.1 * tolerance };
        let was_still = self.descent.relative_move() <= ROUNDING;
        self.descent.advance(&self.problem, self.lambda, accuracy)?;
        self.untested += 1;
        let still = self.descent.relative_move() <= ROUNDING;
        let gap =
            (still || self.test_is_due(tolerance)).then(|| self.test(tolerance)).transpose()?;
        // Only the second of two still steps is sure to have been taken at full accuracy.
        let end = gap
            .filter(|_| still && was_still)
            .map(|gap| if gap <= ROUNDING_GAP { Status::Converged } else { Status::Stalled });
        let loss = self.problem.loss.total(&self.descent.current.measured, self.problem.data);
        let objective = loss + self.lambda * self.descent.nuclear_norm();
        Ok(Step { objective, optimality: gap, rank: self.svd().s.len(), end })
    }
}
