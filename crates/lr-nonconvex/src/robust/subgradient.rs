//! The subgradient method (Li, Zhu, So and Vidal 2018) and its scaled form (Tong, Ma and Chi 2021).

use lr_core::{Error, Factored, Limits, Solver, Step};

use super::form::ratio;
use super::problem::{RobustProblem, check_steps};
use super::track::{Factors, LIMITS, Move, Track};

/// Slow enough for problems near the limit of recovery. Easy ones allow 0.95.
const DECAY: f64 = 0.98;
/// The first scaled step changes `X` by this share of its norm, about half the error of a start.
const SCALED_SHARE: f64 = 0.2;

/// How far, and which way, to move for a subgradient `D` at step `k`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StepRule {
    /// `Z ← Z − μ₀·βᵏ·D`
    Geometric {
        /// `μ₀`. The default is [`RobustProblem::first_step`].
        first: Option<f64>,
        /// `β`
        decay: f64,
    },
    /// `Z ← Z − (f − f*)/‖D‖²·D`
    Polyak {
        /// `f*`, which only a simulation knows.
        optimum: f64,
    },
    /// `Z ← Z − μ₀·βᵏ·T/√⟨T, D⟩` for `T = (D_U(VᵀV)⁻¹, D_V(UᵀU)⁻¹)`, with no balancing term. Its rate
    /// does not depend on the condition number.
    Scaled {
        /// `μ₀`, a distance between matrices. The default is a fifth of `‖X‖`, judged from `y`.
        first: Option<f64>,
        /// `β`
        decay: f64,
    },
}

impl StepRule {
    /// Geometric steps with their defaults.
    pub const GEOMETRIC: Self = Self::Geometric { first: None, decay: DECAY };
    /// Scaled steps with their defaults.
    pub const SCALED: Self = Self::Scaled { first: None, decay: DECAY };
}

/// The subgradient method, on any operator.
///
/// Its measure of optimality is `‖ΔZ‖ / ‖Z‖`. Once that reaches the tolerance the factors stay, and
/// 100 to 500 more steps test them. A run that froze short of a minimum ends as stalled.
pub struct Subgradient<'a> {
    track: Track<'a>,
    rule: StepRule,
    /// `μ₀·βᵏ`
    rate: f64,
    value: f64,
    gradient: Factored,
}

impl<'a> Subgradient<'a> {
    /// Starts at `start`, whose width is the rank.
    pub fn new(
        mut problem: RobustProblem<'a>,
        start: Factored,
        rule: StepRule,
    ) -> Result<Self, Error> {
        let rate = match rule {
            StepRule::Geometric { first, decay } => {
                check_steps(first, decay)?;
                first.map_or_else(|| problem.first_step(&start), Ok)?
            }
            StepRule::Scaled { first, decay } => {
                check_steps(first, decay)?;
                problem.balance = 0.0;
                first.unwrap_or(SCALED_SHARE * problem.expected_norm())
            }
            StepRule::Polyak { optimum } if optimum >= 0.0 && optimum.is_finite() => 0.0,
            StepRule::Polyak { optimum: value } => {
                let range = "finite and at least 0";
                return Err(Error::Setting { name: "the least objective", range, value });
            }
        };
        let track = Track::new(problem, start, true)?;
        let (value, gradient) = problem.subgradient(&track.x);
        Ok(Self { track, rule, rate, value, gradient })
    }
}

impl Solver for Subgradient<'_> {
    fn limits(&self) -> Limits {
        LIMITS
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        self.track.step(tolerance, |problem, x| {
            let (form, gradient) = (problem.form, &self.gradient);
            let (movement, decay) = match self.rule {
                StepRule::Geometric { decay, .. } => (form.descend(x, self.rate, gradient), decay),
                StepRule::Scaled { decay, .. } => {
                    (form.descend(x, self.rate, &form.scaled(x, gradient, 0.0)?), decay)
                }
                StepRule::Polyak { optimum } => {
                    let rate = ratio((self.value - optimum).max(0.0), form.dot(gradient, gradient));
                    (form.descend(x, rate, gradient), 1.0)
                }
            };
            self.rate *= decay;
            (self.value, self.gradient) = problem.subgradient(x);
            Ok(Move { objective: self.value, movement })
        })
    }
}

impl Factors for Subgradient<'_> {
    fn factors(&self) -> &Factored {
        &self.track.x
    }
}
