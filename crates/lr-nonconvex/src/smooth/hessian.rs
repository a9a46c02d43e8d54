//! Products with the Hessian of `g`.

use lr_core::{Axis, Factored};
use lr_linalg::{LinearMap, Panel};

use super::objective::{Objective, Point};
use super::space::Stacked;

/// `H[D] = (KV + G·D_V + λD_U, KᵀU + Gᵀ·D_U + λD_V)`, with `K = ∇²f[D_U·Vᵀ + U·D_Vᵀ]`.
pub(super) struct Hessian<'a> {
    objective: &'a Objective<'a>,
    x: &'a Factored,
    /// `G`
    full: Box<dyn LinearMap + 'a>,
    curvatures: Vec<f64>,
    /// `([D_U, U], [V, D_V])`, so that one pass measures both terms of `K`.
    pair: Factored,
    measured: Vec<f64>,
    scratch: Vec<f64>,
}

impl<'a> Hessian<'a> {
    pub fn new(objective: &'a Objective<'a>, point: &'a Point) -> Self {
        let (problem, x) = (&objective.problem, &point.x);
        let mut curvatures = point.measured.clone();
        problem.loss.curvatures(&mut curvatures, problem.data);
        let [u, v] = [&x.u, &x.v].map(|side| Panel::beside(&[side.as_ref(), side.as_ref()]));
        let (full, measured) =
            (problem.operator.adjoint(&point.slopes), vec![0.0; curvatures.len()]);
        Self {
            objective,
            x,
            full,
            curvatures,
            pair: Factored { u, v },
            measured,
            scratch: Vec::new(),
        }
    }

    pub fn apply(&mut self, direction: &Factored) -> Factored {
        let mut image = self.bend(direction, None);
        image.mix(1.0, 1.0, &self.objective.couple(&*self.full, direction));
        self.objective.project(image)
    }

    /// The product without the terms in `G`, which is positive semidefinite. If only one `side`
    /// moves, it is that side's block of the Hessian.
    pub fn apply_convex(&mut self, direction: &Factored, side: Option<Axis>) -> Factored {
        let mut image = self.bend(direction, side);
        image.mix(1.0, self.objective.lambda, direction);
        self.objective.project(image)
    }

    /// `(KV, KᵀU)`, or its part on one side.
    fn bend(&mut self, direction: &Factored, side: Option<Axis>) -> Factored {
        let Self { objective, x, curvatures, pair, measured, scratch, .. } = self;
        let width = x.width();
        let factors = match side {
            Some(Axis::Rows) => (&direction.u, &x.v),
            Some(Axis::Columns) => (&x.u, &direction.v),
            None => {
                let place = |pair: &mut Panel, at: usize, side: &Panel| {
                    (0..side.nrows())
                        .for_each(|i| pair.row_mut(i)[at..][..width].copy_from_slice(side.row(i)));
                };
                rayon::join(
                    || place(&mut pair.u, 0, &direction.u),
                    || place(&mut pair.v, width, &direction.v),
                );
                (&pair.u, &pair.v)
            }
        };
        let weigh = |index: usize, change: f64| curvatures[index] * change;
        let k = objective.problem.operator.measure_and_adjoint(factors, &weigh, measured, scratch);
        let still = |own: &Panel| Panel::zeros(own.nrows(), width);
        Factored {
            u: if side == Some(Axis::Columns) { still(&x.u) } else { k.apply(&x.v) },
            v: if side == Some(Axis::Rows) { still(&x.v) } else { k.apply_transpose(&x.u) },
        }
    }
}
