//! The proximal gradient step (Beck and Teboulle 2009), with the gradient restart of O'Donoghue
//! and Candès (2015).

use lr_core::{Error, LowRankPlus, Problem};
use lr_linalg::{Svd, vector};

use crate::point::Point;
use crate::scale::{relative, typical_gain};
use crate::{ROUNDING, Thresholding};

/// A searched `L` shrinks by this after a step, so that a high guess does not last.
const RELAXATION: f64 = 0.95;

/// The state of the iteration. The data and `λ` come with each step, as continuation changes them.
pub(crate) struct Descent {
    pub thresholding: Thresholding,
    /// The triplets of `X`.
    pub svd: Svd,
    /// `X`
    pub current: Point,
    /// `W`, from where the next step starts, if that is not `X`.
    ahead: Option<Point>,
    /// `‖W − X‖`
    lead: f64,
    /// Nesterov's `t`, or `None` without acceleration.
    momentum: Option<f64>,
    /// `L`, the inverse of the step size.
    lipschitz: f64,
    /// `‖X⁺ − W‖` in the last step.
    moved: f64,
}

impl Descent {
    /// Starts at `X = 0`.
    pub fn new(problem: &Problem, accelerated: bool) -> Result<Self, Error> {
        problem.check()?;
        let (rows, cols) = problem.shape();
        let guess = || typical_gain(problem) * problem.loss.max_curvature().unwrap_or(1.0);
        Ok(Self {
            thresholding: Thresholding::default(),
            svd: Svd::empty(rows, cols),
            current: Point::zero(problem),
            ahead: None,
            lead: 0.0,
            momentum: accelerated.then_some(1.0),
            lipschitz: problem.lipschitz().unwrap_or_else(guess),
            moved: f64::INFINITY,
        })
    }

    pub fn is_accelerated(&self) -> bool {
        self.momentum.is_some()
    }

    /// `‖X‖*`
    pub fn nuclear_norm(&self) -> f64 {
        self.svd.s.iter().sum()
    }

    /// The last move over `‖X‖`.
    pub fn relative_move(&self) -> f64 {
        relative(self.moved, self.current.norm)
    }

    /// `L‖X⁺ − W‖ / (λ√rank)`: a bound on the distance from `−∇f(X)` to `λ∂‖X‖*`, over the least
    /// size of what is in that set. Only a whole thresholding gives the bound.
    pub fn stationarity(&self, lambda: f64) -> f64 {
        if self.thresholding.was_cut_short() {
            return f64::INFINITY;
        }
        self.lipschitz * self.moved / (lambda * (self.svd.s.len().max(1) as f64).sqrt())
    }

    /// Drops the momentum.
    pub fn restart(&mut self) {
        (self.ahead, self.lead, self.momentum) = (None, 0.0, self.momentum.map(|_| 1.0));
    }

    /// `X⁺ = SVT(W − ∇f(W)/L)` at the threshold `λ/L`, found to `accuracy` or better.
    pub fn advance(&mut self, problem: &Problem, lambda: f64, accuracy: f64) -> Result<(), Error> {
        let from = self.ahead.as_ref().unwrap_or(&self.current);
        let (value, slopes) = problem.value_and_slopes(from.measured.clone());
        let gradient = problem.operator.adjoint(&slopes);
        let next = loop {
            let (factor, threshold) = (-1.0 / self.lipschitz, lambda / self.lipschitz);
            let target = LowRankPlus { low_rank: &from.matrix, factor, rest: &*gradient };
            let accuracy = accuracy.min(self.thresholding.accuracy_for(self.moved.min(threshold)));
            let svd = if self.is_accelerated() {
                self.thresholding.apply_gradually(&target, threshold, accuracy)?
            } else {
                self.thresholding.apply(&target, threshold, accuracy)?
            };
            let next = Point::new(problem, &svd);
            (self.moved, self.svd) = (next.distance(from), svd);
            if problem.lipschitz().is_some() || self.moved <= ROUNDING * next.norm {
                break next;
            }
            // Accept L if f(X⁺) ≤ f(W) + ⟨∇f(W), X⁺ − W⟩ + (L/2)‖X⁺ − W‖².
            let mut change = next.measured.clone();
            vector::combine(&mut change, 1.0, -1.0, &from.measured);
            let bound =
                value + vector::dot(&slopes, &change) + 0.5 * self.lipschitz * self.moved.powi(2);
            let (reached, noise) =
                (problem.loss.total(&next.measured, problem.data), ROUNDING * value.abs());
            if reached <= bound + noise {
                self.lipschitz *= if reached < bound - noise { RELAXATION } else { 1.0 };
                break next;
            }
            self.lipschitz = crate::positive("the curvature of the loss", 2.0 * self.lipschitz)?;
        };
        self.look_ahead(&next);
        self.current = next;
        Ok(())
    }

    /// `W = X⁺ + ((t − 1)/t⁺)(X⁺ − X)`, unless the last momentum pointed uphill.
    fn look_ahead(&mut self, next: &Point) {
        let Some(t) = self.momentum else { return };
        let stride = if self.ahead.is_some() { next.distance(&self.current) } else { self.moved };
        // 2⟨W − X⁺, X⁺ − X⟩ = ‖W − X‖² − ‖W − X⁺‖² − ‖X⁺ − X‖²
        let t = if self.lead > self.moved.hypot(stride) { 1.0 } else { t };
        let next_t = 0.5 + (0.25 + t * t).sqrt();
        let weight = (t - 1.0) / next_t;
        self.ahead = (weight > 0.0).then(|| next.extrapolated(weight, &self.current, stride));
        (self.lead, self.momentum) = (weight * stride, Some(next_t));
    }
}
