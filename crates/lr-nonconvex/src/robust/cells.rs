//! The subgradient method for robust PCA, which minimises `‖UVᵀ − D‖₁` over the known cells.

use lr_core::{Entries, Error, Factored, Limits, Solver, Step, check_rank};

use super::form::{Form, ratio, squared_spectral_norm};
use super::problem::{RobustProblem, typical_size};
use super::start::leading_part;
use super::subgradient::{StepRule, Subgradient};
use super::track::Factors;

/// The start clips the data at this many median sizes.
const CLIP: f64 = 3.0;

/// The steps of [`FactoredSgm`]. With `G = sign(UVᵀ − D)`, a share `p` of the cells known
/// and `t = median|X₀ − D|·βᵏ/p`, they move `U` as follows, and `V` likewise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CellSteps {
    /// `U ← U − t·GV/σ₁(X₀)`
    Plain {
        /// `β`
        decay: f64,
    },
    /// `U ← U − t·GV(VᵀV)⁻¹` at first. Later steps take that direction, and are `βᵏ` times as long.
    Scaled {
        /// `β`
        decay: f64,
    },
}

impl Default for CellSteps {
    /// Scaled steps, which no condition number slows, with `β = 0.98`. Easy problems allow 0.95.
    fn default() -> Self {
        Self::Scaled { decay: 0.98 }
    }
}

/// The best rank-`rank` part of the cells, clipped to three median sizes and divided by the share
/// that is known, in balanced factors.
pub fn clipped_start(entries: &Entries, rank: usize, seed: u64) -> Result<Factored, Error> {
    check_rank(rank, entries.shape())?;
    let (bound, share) = (CLIP * typical_size(entries.values()), entries.density());
    let clipped = entries.map(|_, _, value| value.max(-bound).min(bound) / share);
    leading_part(Form::Rectangular, &clipped.matrix(), rank, seed)
}

/// The [`Subgradient`] method for robust PCA, with no balancing term.
pub struct FactoredSgm<'a> {
    solver: Subgradient<'a>,
}

impl<'a> FactoredSgm<'a> {
    /// Starts at `start`, such as the [`clipped_start`].
    pub fn new(entries: &'a Entries, start: Factored, steps: CellSteps) -> Result<Self, Error> {
        let form = Form::Rectangular;
        let problem =
            RobustProblem::new(entries.mask(), entries.values(), form)?.with_balance(0.0)?;
        problem.check_factors(&start)?;
        // The problem's subgradient is `G/N`, and `N/p` is the number of all cells.
        let (rows, cols) = entries.shape();
        let rate =
            typical_size(&problem.residuals(&problem.measure(&start))) * rows as f64 * cols as f64;
        // A start that fits exactly needs no step, but a step must be above 0.
        let first = |step: f64| Some(step.max(f64::MIN_POSITIVE));
        let rule = match steps {
            CellSteps::Plain { decay } => StepRule::Geometric {
                first: first(ratio(rate, squared_spectral_norm(&start)?)),
                decay,
            },
            CellSteps::Scaled { decay } => {
                let gradient = problem.subgradient(&start).1;
                let length = form.dot(&form.scaled(&start, &gradient, 0.0)?, &gradient);
                StepRule::Scaled { first: first(rate * length), decay }
            }
        };
        Ok(Self { solver: Subgradient::new(problem, start, rule)? })
    }
}

impl Solver for FactoredSgm<'_> {
    fn limits(&self) -> Limits {
        self.solver.limits()
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        self.solver.step(tolerance)
    }
}

impl Factors for FactoredSgm<'_> {
    fn factors(&self) -> &Factored {
        self.solver.factors()
    }
}
