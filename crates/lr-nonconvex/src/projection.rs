//! Variable projection by L-BFGS, preconditioned with alternating least squares.
//!
//! `U` is solved exactly for each `V`, which leaves `φ(V) = min_U g(U, V)`. A sweep of alternating
//! least squares is a gradient step on `φ`, scaled by each column's curvature. L-BFGS takes that
//! scaling as its initial Hessian, and gets it for past gradients from the differences of past
//! sweeps, so no factorisation is stored (De Sterck and Howse 2018).

use std::collections::VecDeque;

use lr_core::Error;
use lr_linalg::{Panel, vector};

use crate::RowBlocks;
use crate::sweep::Sweep;

/// Past steps that shape the next one.
const MEMORY: usize = 4;
/// `φ` is trusted to this relative accuracy.
pub(crate) const ROUNDING: f64 = 1e-14;

/// One past step, and how it changed the gradient and the scaled gradient.
struct Secant {
    step: Panel,
    gradient: Panel,
    scaled: Panel,
    curvature: f64,
}

/// Minimises `g` at one rank and penalty. It holds nothing as long as `U`.
pub struct Projection {
    lambda: f64,
    ridges: Vec<f64>,
    v: Panel,
    objective: f64,
    misfit: f64,
    gradient: Panel,
    scaled: Panel,
    direction: Panel,
    decrement: f64,
    history: VecDeque<Secant>,
    sweep: Sweep,
}

impl Projection {
    /// Starts from the column factor `v`. The ridge on `U` is `lambda`; each column of `V` has its own.
    pub fn new(
        blocks: &mut dyn RowBlocks,
        v: Panel,
        lambda: f64,
        ridges: Vec<f64>,
    ) -> Result<Self, Error> {
        let unset = || Panel::zeros(0, 0);
        let mut this = Self {
            lambda,
            ridges,
            v,
            objective: 0.0,
            misfit: 0.0,
            gradient: unset(),
            scaled: unset(),
            direction: unset(),
            decrement: 0.0,
            history: VecDeque::new(),
            sweep: Sweep::default(),
        };
        this.objective = this.evaluate(blocks)?;
        (this.gradient, this.scaled) = this.differentiate(blocks)?;
        this.choose_direction();
        Ok(this)
    }

    /// The penalty.
    pub fn lambda(&self) -> f64 {
        self.lambda
    }

    /// The column factor. The blocks hold the matching `U`.
    pub fn v(&self) -> &Panel {
        &self.v
    }

    /// `g`
    pub fn objective(&self) -> f64 {
        self.objective
    }

    /// `Σ w·residual²`
    pub fn misfit(&self) -> f64 {
        self.misfit
    }

    /// The part of the gradient that comes of the misfit: `GᵀU`.
    pub(crate) fn misfit_gradient(&self) -> Panel {
        let mut gradient = self.v.clone();
        gradient.scale_columns(&self.ridges);
        gradient.combine(-1.0, 1.0, &self.gradient);
        gradient
    }

    /// How far `g` lies above its minimum, by the quadratic model: `½⟨∇φ, H⁻¹∇φ⟩`.
    pub fn decrement(&self) -> f64 {
        self.decrement
    }

    /// Whether what is left to gain is lost in the rounding of `g`.
    pub fn is_at_rounding(&self) -> bool {
        self.decrement <= ROUNDING * self.objective
    }

    /// Takes a step that lowers `g`. Returns false, leaving `V` as it was, if there is none.
    pub fn step(&mut self, blocks: &mut dyn RowBlocks) -> Result<bool, Error> {
        let mut step = self.v.clone();
        let start = std::mem::replace(&mut self.v, step.clone());
        let mut length = 1.0;
        loop {
            self.v.combine(1.0, -length, &self.direction);
            let objective = self.evaluate(blocks)?;
            // Below rounding `g` cannot judge a step, but the gradient still guides it.
            let gain = if self.is_at_rounding() {
                -ROUNDING * objective
            } else {
                1e-4 * length * self.decrement
            };
            if self.objective - objective > gain {
                self.objective = self.lengthen(blocks, length, objective)?;
                break;
            }
            self.v.clone_from(&start);
            if length > 0.1 {
                length /= 4.0;
            } else if self.history.is_empty() {
                self.evaluate(blocks)?;
                return Ok(false);
            } else {
                self.history.clear();
                self.choose_direction();
                length = 1.0;
            }
        }
        step.combine(-1.0, 1.0, &self.v);
        let (mut gradient, mut scaled) = self.differentiate(blocks)?;
        std::mem::swap(&mut gradient, &mut self.gradient);
        std::mem::swap(&mut scaled, &mut self.scaled);
        gradient.combine(-1.0, 1.0, &self.gradient);
        scaled.combine(-1.0, 1.0, &self.scaled);
        let curvature = step.dot(&gradient);
        if curvature > 0.0 {
            self.history.truncate(MEMORY - 1);
            self.history.push_front(Secant { step, gradient, scaled, curvature });
        }
        self.choose_direction();
        Ok(true)
    }

    /// Extends a step that reached `objective` for as long as `g` falls almost linearly, as it does
    /// where a few lines hold most cells and the scaling overrates the curvature. Returns the new `g`.
    fn lengthen(
        &mut self,
        blocks: &mut dyn RowBlocks,
        mut length: f64,
        mut objective: f64,
    ) -> Result<f64, Error> {
        while !self.is_at_rounding() && self.objective - objective > 1.8 * length * self.decrement {
            let reached = self.v.clone();
            self.v.combine(1.0, -7.0 * length, &self.direction);
            let further = self.evaluate(blocks)?;
            if further < objective {
                (length, objective) = (8.0 * length, further);
            } else {
                self.v = reached;
                return self.evaluate(blocks);
            }
        }
        Ok(objective)
    }

    /// The penalty on `V`.
    pub fn column_penalty(&self) -> f64 {
        0.5 * vector::dot(&self.v.column_dots(&self.v), &self.ridges)
    }

    /// Gives the blocks the best `U` for the current `V`, and returns `g`.
    pub(crate) fn evaluate(&mut self, blocks: &mut dyn RowBlocks) -> Result<f64, Error> {
        let [misfit, row_penalty] = blocks.solve_rows(&self.v, self.lambda)?;
        self.misfit = misfit;
        Ok(0.5 * (misfit + row_penalty) + self.column_penalty())
    }

    fn differentiate(&mut self, blocks: &mut dyn RowBlocks) -> Result<(Panel, Panel), Error> {
        self.sweep.run(blocks, &self.v, self.lambda, &self.ridges)
    }

    /// The two-loop recursion. The step to take is `−direction`.
    fn choose_direction(&mut self) {
        let mut rest = self.gradient.clone();
        self.direction.clone_from(&self.scaled);
        let mut shares = Vec::new();
        for secant in &self.history {
            let share = secant.step.dot(&rest) / secant.curvature;
            rest.combine(1.0, -share, &secant.gradient);
            self.direction.combine(1.0, -share, &secant.scaled);
            shares.push(share);
        }
        if let Some(last) = self.history.front() {
            let stretch = last.curvature / last.gradient.dot(&last.scaled);
            self.direction.scale(if stretch > 0.0 { stretch } else { 1.0 });
        }
        for (secant, share) in self.history.iter().zip(shares).rev() {
            let back = secant.gradient.dot(&self.direction) / secant.curvature;
            self.direction.combine(1.0, share - back, &secant.step);
        }
        self.decrement = 0.5 * self.gradient.dot(&self.direction);
        // The scaling changes from sweep to sweep, so the result need not point downhill.
        if !self.history.is_empty() && (self.decrement <= 0.0 || !self.decrement.is_finite()) {
            self.history.clear();
            self.choose_direction();
        }
    }
}
