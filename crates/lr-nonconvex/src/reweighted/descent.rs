//! Preconditioned nonlinear conjugate gradients on the factors, under a Cauchy or squared loss.

use faer::{Accum, Mat};
use lr_core::{Error, Factored, Operator};
use lr_linalg::{
    LinearMap, Panel, gaussian, multiply_into, product, stream, symmetric_eigen, vector,
};

use super::line::Line;
use super::misfit::{Misfit, Pace, rise, weight};
use super::structure::{Structure, mirrored, signs};
use crate::symmetrised::Symmetrised;

/// The preconditioner is damped by this share of the error that the residuals suggest. Spare
/// components then fade at a linear rate (Zhang, Fattahi and Zhang 2021).
const DAMPING: f64 = 0.3;
/// A step's second-order term goes unmeasured below this share of its first-order term. The next
/// gradient's pass measures the new point anyway.
const NEGLIGIBLE_BEND: f64 = 0.03;

/// What every fit to one set of measurements shares.
#[derive(Clone, Copy)]
pub(super) struct Measurements<'a> {
    pub operator: &'a dyn Operator,
    pub data: &'a [f64],
    pub lambda: f64,
    pub seed: u64,
    /// The mean square of an entry of an `Aᵢ`.
    gain: f64,
}

impl<'a> Measurements<'a> {
    pub fn new(operator: &'a dyn Operator, data: &'a [f64], lambda: f64, seed: u64) -> Self {
        let ((rows, cols), mut rng) = (operator.shape(), stream(seed, 1));
        let [u, v] = [rows, cols].map(|count| gaussian(count, 1, &mut rng));
        let probe = Factored::new(u.as_ref(), v.as_ref());
        let mut all = Self { operator, data, lambda, seed, gain: 1.0 };
        all.gain =
            (vector::rms(&all.measure(&probe)) / probe.norm()).powi(2).max(f64::MIN_POSITIVE);
        all
    }

    pub fn measure(&self, x: &Factored) -> Vec<f64> {
        let mut measured = vec![0.0; self.data.len()];
        self.operator.measure(&x.u, &x.v, &mut measured);
        measured
    }
}

/// The last step's vectors, from which the next direction is made conjugate.
#[derive(Clone)]
struct Memory {
    gradient: Factored,
    steepness: f64,
    direction: Factored,
}

/// One fit of a fixed structure. A step reads the operator twice, or three times if it is long.
#[derive(Clone)]
pub(super) struct Descent<'a> {
    pub given: Measurements<'a>,
    pub structure: Structure,
    pub pace: Pace,
    pub x: Factored,
    pub misfit: Misfit,
    pub scale: f64,
    measured: Vec<f64>,
    memory: Option<Memory>,
}

impl<'a> Descent<'a> {
    /// Starts at zero, with no components.
    pub fn new(given: Measurements<'a>, structure: Structure, pace: Pace) -> Self {
        let (x, measured) = (Factored::zero(given.operator.shape()), vec![0.0; given.data.len()]);
        let misfit = Misfit::new(&measured, given.data, 0);
        let scale = pace.next(f64::INFINITY, &misfit);
        Self { given, structure, pace, x, misfit, scale, measured, memory: None }
    }

    /// The same fit, going on at another pace from that pace's first scale.
    pub fn paced(&self, pace: Pace) -> Self {
        Self { pace, scale: pace.next(f64::INFINITY, &self.misfit), memory: None, ..self.clone() }
    }

    /// Goes on from `x`, which must have this fit's structure.
    pub fn restart(&mut self, x: Factored) {
        (self.measured, self.x, self.memory) = (self.given.measure(&x), x, None);
        self.update_misfit();
    }

    /// Adds up to `count` components along the steepest descent. False if none lowers the loss.
    pub fn grow(&mut self, count: usize) -> Result<bool, Error> {
        let Measurements { operator, lambda, seed, .. } = self.given;
        let mut descent = self.slopes();
        vector::scale(&mut descent, -1.0);
        let mut new = self.structure.leading(&*operator.adjoint(&descent), count, lambda, seed)?;
        let (linear, none) = (self.given.measure(&new), vec![0.0; descent.len()]);
        let (length, _) = self.line(&linear, &none, lambda * new.penalty(), 0.0).minimum();
        if length <= 0.0 {
            return Ok(false);
        }
        new.u.scale(length.sqrt());
        new.v.scale(length.sqrt());
        vector::combine(&mut self.measured, 1.0, length, &linear);
        (self.x, self.memory) = (self.x.combined(1.0, 1.0, &new), None);
        self.update_misfit();
        Ok(true)
    }

    /// Moves the scale of the loss as the pace says, then descends.
    pub fn advance(&mut self) -> Result<f64, Error> {
        self.scale = self.pace.next(self.scale, &self.misfit);
        self.descend()
    }

    /// Takes one step, and returns the fall of the objective.
    pub fn descend(&mut self) -> Result<f64, Error> {
        if self.x.width() == 0 {
            return Ok(0.0);
        }
        let direction = self.direction()?;
        let (x, Factored { u: du, v: dv }) = (&self.x, &direction);
        let tangent = Factored {
            u: Panel::beside(&[du.as_ref(), x.u.as_ref()]),
            v: Panel::beside(&[x.v.as_ref(), dv.as_ref()]),
        };
        let (linear, lambda) = (self.given.measure(&tangent), self.given.lambda);
        // Against a gradient as large as a component, the second-order term always counts.
        let (first, second) = (tangent.dot(&tangent), direction.dot(&direction));
        let bends = lambda > 0.0
            || second > NEGLIGIBLE_BEND.powi(2) * first
            || 2.0 * self.error() * direction.penalty() > first;
        let quadratic =
            if bends { self.given.measure(&direction) } else { vec![0.0; linear.len()] };
        let (slope, curvature) = (inner(x, &direction), inner(&direction, &direction));
        let (t, fall) =
            self.line(&linear, &quadratic, lambda * slope, lambda * curvature).minimum();
        if fall == 0.0 {
            self.memory = None;
            return Ok(0.0);
        }
        combine(&mut self.x, 1.0, t, &direction);
        vector::combine(&mut self.measured, 1.0, t, &linear);
        vector::combine(&mut self.measured, 1.0, t * t, &quadratic);
        self.update_misfit();
        Ok(fall)
    }

    pub fn objective(&self) -> f64 {
        let loss: f64 = self.misfit.residuals.iter().map(|&e| rise(0.0, e, self.scale)).sum();
        loss + self.given.lambda * self.x.penalty()
    }

    /// The change in the fitted values that a `fall` of the objective stands for, relative to them.
    pub fn relative_step(&self, fall: f64) -> f64 {
        let size = self.misfit.signal * self.misfit.moments(self.scale).weight.sqrt();
        if fall == 0.0 { 0.0 } else { (2.0 * fall).sqrt() / size }
    }

    fn update_misfit(&mut self) {
        let unknowns = self.structure.unknowns(self.x.shape(), self.x.width());
        self.misfit = Misfit::new(&self.measured, self.given.data, unknowns);
    }

    /// The norm of a matrix whose measurements are as large as the weighted residuals.
    fn error(&self) -> f64 {
        let sums = self.misfit.moments(self.scale);
        (sums.squared_slope / (self.given.gain * sums.weight)).sqrt()
    }

    fn slopes(&self) -> Vec<f64> {
        self.misfit.residuals.iter().map(|&e| weight(e, self.scale) * e).collect()
    }

    fn line<'b>(&'b self, a: &'b [f64], b: &'b [f64], slope: f64, curvature: f64) -> Line<'b> {
        Line {
            residuals: &self.misfit.residuals,
            linear: a,
            quadratic: b,
            scale: self.scale,
            penalty_slope: slope,
            penalty_curvature: curvature,
        }
    }

    /// Polak and Ribière's direction, or the preconditioned gradient's if that one is not downhill.
    fn direction(&mut self) -> Result<Factored, Error> {
        let (gradient, mut direction) = self.gradients()?;
        let steepness = inner(&gradient, &direction);
        match self.memory.take() {
            Some(last) => {
                let keep = (steepness - inner(&last.gradient, &direction)) / last.steepness;
                let downhill = keep > 0.0 && keep * inner(&gradient, &last.direction) < steepness;
                combine(&mut direction, -1.0, if downhill { keep } else { 0.0 }, &last.direction);
            }
            None => combine(&mut direction, -1.0, 0.0, &gradient),
        }
        self.memory = Some(Memory { gradient, steepness, direction: direction.clone() });
        Ok(direction)
    }

    /// The gradient, plain and preconditioned.
    fn gradients(&mut self) -> Result<(Factored, Factored), Error> {
        let (Measurements { operator, data, lambda, gain, .. }, scale) = (self.given, self.scale);
        let slope =
            |i: usize, measured: f64| weight(measured - data[i], scale) * (measured - data[i]);
        let (factors, mut scratch) = ((&self.x.u, &self.x.v), Vec::new());
        let map = operator.measure_and_adjoint(factors, &slope, &mut self.measured, &mut scratch);
        self.update_misfit();
        let Factored { u, v } = &self.x;
        let curvature = gain * self.misfit.moments(self.scale).weight;
        let damping = DAMPING * self.error() + lambda / curvature;
        let symmetric = Symmetrised { map: &*map, shift: 0.0 };
        let map: &dyn LinearMap =
            if self.structure == Structure::General { &*map } else { &symmetric };
        let (u_inverse, v_inverse) = (inverse_gram(u, damping)?, inverse_gram(v, damping)?);
        let side = |mut gradient: Panel, own: &Panel, own_inverse, other_inverse| {
            gradient.combine(1.0, lambda, own);
            let mut scaled = precondition(&gradient, own, own_inverse, other_inverse);
            scaled.scale(1.0 / curvature);
            (gradient, scaled)
        };
        let left = side(map.apply(v), u, &u_inverse, &v_inverse);
        let right = if self.structure == Structure::General {
            side(map.apply_transpose(u), v, &v_inverse, &u_inverse)
        } else {
            let signs = signs(&self.x);
            (mirrored(&left.0, &signs), mirrored(&left.1, &signs))
        };
        Ok((Factored { u: left.0, v: right.0 }, Factored { u: left.1, v: right.1 }))
    }
}

/// `(I − ½·U(UᵀU)⁻¹Uᵀ)·G·(VᵀV)⁻¹`. With its mirror image for `V`, it moves `X` along the
/// projection of the gradient on the tangent space, whatever the spread of the singular values.
fn precondition(gradient: &Panel, u: &Panel, u_inverse: &Mat<f64>, v_inverse: &Mat<f64>) -> Panel {
    let mut scaled = Panel::product(gradient.as_ref(), v_inverse.as_ref());
    let overlap = product(u.as_ref().transpose(), scaled.as_ref());
    let coordinates = product(u_inverse.as_ref(), overlap.as_ref());
    multiply_into(scaled.as_mut(), Accum::Add, -0.5, u.as_ref(), coordinates.as_ref());
    scaled
}

/// `(UᵀU + damping·I)⁻¹`
fn inverse_gram(u: &Panel, damping: f64) -> Result<Mat<f64>, Error> {
    let eigen = symmetric_eigen(u.gram().as_ref())?;
    let floor = f64::EPSILON * eigen.values[0];
    let scaled = Mat::from_fn(u.ncols(), u.ncols(), |i, j| {
        eigen.vectors[(i, j)] / (eigen.values[j].max(floor) + damping)
    });
    Ok(product(scaled.as_ref(), eigen.vectors.transpose()))
}

/// The inner product of two pairs of factors, as vectors.
fn inner(a: &Factored, b: &Factored) -> f64 {
    a.u.dot(&b.u) + a.v.dot(&b.v)
}

fn combine(x: &mut Factored, keep: f64, add: f64, other: &Factored) {
    x.u.combine(keep, add, &other.u);
    x.v.combine(keep, add, &other.v);
}
