//! Penalised least squares on any operator, by the same descent.

use lr_core::{Error, Factored, Limits, Operator, Solver, Status, Step, check_lambda};

use super::descent::{Descent, Measurements};
use super::misfit::Pace;
use super::structure::Structure;
use super::{LIMITS, check};

/// A component is added once a step removes less than this share of the objective.
const SETTLED: f64 = 1e-4;
/// Steps between balancings. Only the penalty pulls the factors towards balance, and weakly, but
/// each balancing costs the conjugate directions.
const STEPS_PER_BALANCING: usize = 30;

/// Minimises `½‖𝒜(X) − y‖² + λ‖X‖*` among matrices of a [`Structure`] and at most a given rank.
///
/// It adds components while the gradient has one above `λ`. Its measure of optimality is the last
/// step's change in the fitted values, relative to them.
pub struct LeastSquares<'a> {
    fit: Descent<'a>,
    most: usize,
    steps: usize,
    /// The fall of the objective below which the next component is looked for.
    settled: f64,
}

impl<'a> LeastSquares<'a> {
    /// Starts at zero. With no `rank`, the problem is convex.
    pub fn new(
        operator: &'a dyn Operator,
        data: &'a [f64],
        rank: Option<usize>,
        structure: Structure,
        lambda: f64,
        seed: u64,
    ) -> Result<Self, Error> {
        check(operator, data, rank, structure)?;
        check_lambda(lambda)?;
        let (given, (rows, cols)) =
            (Measurements::new(operator, data, lambda, seed), operator.shape());
        let fit = Descent::new(given, structure, Pace::Squared);
        Ok(Self { fit, most: rank.unwrap_or(rows.min(cols)), steps: 0, settled: SETTLED })
    }

    /// The current factors.
    pub fn estimate(&self) -> Factored {
        self.fit.x.clone()
    }

    /// Adds a component if one lowers the objective by more than the share `least`.
    fn grow(&mut self, least: f64) -> Result<bool, Error> {
        let mut wider = self.fit.clone();
        let pays = wider.x.width() < self.most
            && wider.grow(1)?
            && wider.objective() < (1.0 - least) * self.fit.objective();
        if pays {
            self.fit = wider;
        }
        Ok(pays)
    }
}

impl Solver for LeastSquares<'_> {
    fn limits(&self) -> Limits {
        LIMITS
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        self.steps += 1;
        let is_penalised = self.fit.given.lambda > 0.0;
        if is_penalised && self.steps.is_multiple_of(STEPS_PER_BALANCING) {
            let mut x = Factored::from_svd(&self.fit.x.svd()?);
            self.fit.structure.enforce(&mut x);
            self.fit.restart(x);
        }
        let fall = self.fit.descend()?;
        let (size, misfit) = (self.fit.relative_step(fall), &self.fit.misfit);
        let is_exact = !is_penalised && misfit.quantile(1.0) <= tolerance * misfit.signal;
        let mut end = is_exact.then_some(Status::Converged);
        // Near an exact fit the steps are tiny although each still removes much of the misfit.
        let has_settled = fall <= self.settled * self.fit.objective();
        let is_stationary = size <= tolerance && fall <= SETTLED * self.fit.objective();
        if !is_exact && (has_settled || is_stationary) {
            if self.grow(if is_stationary { tolerance } else { 10.0 * self.settled })? {
                self.settled = SETTLED;
            } else if is_stationary {
                end = Some(Status::Converged);
            } else {
                self.settled /= 100.0;
            }
        }
        let optimality = (size > tolerance || end.is_some()).then_some(size);
        Ok(Step { objective: self.fit.objective(), optimality, rank: self.fit.x.width(), end })
    }
}
