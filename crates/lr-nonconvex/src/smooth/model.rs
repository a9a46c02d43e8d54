//! The quadratic model of `g` at a point, in coordinates that make it well conditioned.

use faer::Mat;
use lr_core::{Axis, Error, Factored};
use lr_linalg::{Eigen, Panel, product, symmetric_eigen, vector};

use super::hessian::Hessian;
use super::objective::{Objective, Point};
use super::space::Stacked;

/// The most conjugate gradient steps on one model. A fresh model then serves better.
const MOST_STEPS: usize = 100;
/// A model is minimised until its gradient is at most this share of the first.
const LOOSEST: f64 = 0.3;
/// Keeps the change of coordinates finite when the fit is exact and a column is spare.
const LEAST_DAMPING: f64 = 1e-12;

/// `m(E) = ⟨gradient, E⟩ + ½⟨E, WHW[E]⟩`, for the step `D = W(E)`.
///
/// `W` multiplies `E_U` by `(VᵀV + μI)^(−½)` and `E_V` by `(UᵀU + μI)^(−½)`, in the problem's units,
/// so small components move as fast as large ones. `μ` follows the penalty and the misfit (Zhang,
/// Fattahi and Zhang 2021).
pub(super) struct Model<'a> {
    hessian: Hessian<'a>,
    /// Whether the Hessian's terms in `G` are below the accuracy to which the model is minimised.
    is_convex: bool,
    whiteners: [Mat<f64>; 2],
    pub gradient: Factored,
    /// The residual at which the model counts as minimised.
    pub accuracy: f64,
}

/// An approximate minimiser of a model.
pub(super) struct Proposal {
    /// `D`
    pub step: Factored,
    /// The length of `E`.
    pub length: f64,
    /// The fall in `g` that the model predicts.
    pub decrease: f64,
}

impl<'a> Model<'a> {
    pub fn new(
        objective: &'a Objective<'a>,
        point: &'a Point,
        tolerance: f64,
    ) -> Result<Self, Error> {
        let scale = objective.scale;
        let misfit = (vector::norm(&point.slopes) / scale.slopes).min(1.0);
        let damping = (objective.lambda / scale.curvature + misfit).max(LEAST_DAMPING);
        let mut weakest = 1.0;
        let mut whitener = |other: &Panel| {
            let Eigen { values, vectors } = symmetric_eigen(other.gram().as_ref())?;
            let root = |a: usize| (values[a].max(0.0) / scale.length.powi(2) + damping).sqrt();
            let scaled = Mat::from_fn(values.len(), values.len(), |i, a| vectors[(i, a)] / root(a));
            weakest = (0..values.len()).map(|a| root(a).powi(2)).fold(weakest, f64::min);
            Ok::<_, Error>(product(scaled.as_ref(), vectors.transpose()))
        };
        let whiteners = [whitener(&point.x.v)?, whitener(&point.x.u)?];
        let gradient = whiten(&whiteners, &point.gradient);
        // Superlinear convergence (Nocedal and Wright, section 7.1), but no work past the tolerance.
        let share = point.optimality.sqrt().max(0.3 * tolerance / point.optimality).min(LOOSEST);
        let accuracy = share * gradient.length();
        let is_convex = misfit <= share * weakest;
        Ok(Self {
            hessian: Hessian::new(objective, point),
            is_convex,
            whiteners,
            gradient,
            accuracy,
        })
    }

    /// `W(E)`
    pub fn step(&self, coordinates: &Factored) -> Factored {
        whiten(&self.whiteners, coordinates)
    }

    /// `WHW[E]`
    pub fn curve(&mut self, coordinates: &Factored) -> Factored {
        let step = self.step(coordinates);
        let image = match self.is_convex {
            true => self.hessian.apply_convex(&step, None),
            false => self.hessian.apply(&step),
        };
        self.step(&image)
    }

    /// Minimises the model within `‖E‖ ≤ radius`.
    pub fn minimize_within(mut self, radius: f64) -> Proposal {
        self.conjugate_gradients(Self::curve, radius)
    }

    /// Minimises the model's convex part over one side, or over both.
    pub fn minimize_convex(mut self, side: Option<Axis>, radius: f64) -> Proposal {
        if let Some(side) = side {
            let before = self.gradient.length();
            side.first((&mut self.gradient.u, &mut self.gradient.v)).1.scale(0.0);
            self.accuracy *= self.gradient.length() / before;
        }
        let curve = |model: &mut Self, coordinates: &Factored| {
            let image = model.hessian.apply_convex(&model.step(coordinates), side);
            model.step(&image)
        };
        self.conjugate_gradients(curve, radius)
    }

    /// Steihaug's (1983) method, which ends on the boundary if it gets there or meets negative curvature.
    fn conjugate_gradients(
        &mut self,
        curve: impl Fn(&mut Self, &Factored) -> Factored,
        radius: f64,
    ) -> Proposal {
        let (mut sum, mut residual) =
            (self.gradient.zeros_like(), self.gradient.clone().times(-1.0));
        let (mut direction, mut squares) = (residual.clone(), residual.inner(&residual));
        let mut decrease = 0.0;
        for _ in 0..MOST_STEPS {
            if squares == 0.0 || squares.sqrt() <= self.accuracy {
                break;
            }
            let image = curve(self, &direction);
            let (bend, size) = (direction.inner(&image), direction.inner(&direction));
            let (along, room) = (sum.inner(&direction) / size, radius * radius - sum.inner(&sum));
            let boundary = (along * along + room.max(0.0) / size).sqrt() - along;
            let length = if bend > 0.0 { boundary.min(squares / bend) } else { boundary };
            sum.mix(1.0, length, &direction);
            decrease += length * (squares - 0.5 * length * bend);
            if length == boundary {
                break;
            }
            residual.mix(1.0, -length, &image);
            let earlier = std::mem::replace(&mut squares, residual.inner(&residual));
            direction.mix(squares / earlier, 1.0, &residual);
        }
        Proposal { step: self.step(&sum), length: sum.length(), decrease }
    }
}

fn whiten([left, right]: &[Mat<f64>; 2], z: &Factored) -> Factored {
    Factored {
        u: Panel::product(z.u.as_ref(), left.as_ref()),
        v: Panel::product(z.v.as_ref(), right.as_ref()),
    }
}
