//! The natural units of a problem. Every constant of the smooth methods is a multiple of them.

use lr_core::{Error, Factored, Problem};
use lr_linalg::{SvdOptions, partial_svd, vector};

/// A unit need only be about right.
const ACCURACY: f64 = 0.05;

#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    /// About `λ_max = ‖∇f(0)‖₂`, which is the curvature of `g` near a solution. 1 if that is 0.
    pub curvature: f64,
    /// The length of the factors' leading column, by a Newton step on `f` from 0.
    pub length: f64,
    /// The norm of the loss's slopes at 0.
    pub slopes: f64,
}

impl Scale {
    pub fn of(problem: &Problem) -> Result<Self, Error> {
        problem.check()?;
        let mut origin = vec![0.0; problem.data.len()];
        problem.check_start(&origin)?;
        let (_, slopes) = problem.value_and_slopes(origin.clone());
        let options = SvdOptions { tolerance: ACCURACY, start: None, seed: 0 };
        let top = partial_svd(&*problem.operator.adjoint(&slopes), 1, &options)?;
        if top.s[0] == 0.0 {
            return Ok(Self { curvature: 1.0, length: 1.0, slopes: 0.0 });
        }
        let measured = problem.measure(&Factored::new(top.u.as_ref(), top.v.as_ref()));
        problem.loss.curvatures(&mut origin, problem.data);
        let bend: f64 = measured.iter().zip(&origin).map(|(x, weight)| weight * x * x).sum();
        // A loss that is straight at 0 offers no unit of its own.
        let bend =
            if bend > 0.0 && bend.is_finite() { bend } else { vector::dot(&measured, &measured) };
        Ok(Self {
            curvature: top.s[0],
            length: (top.s[0] / bend).sqrt(),
            slopes: vector::norm(&slopes),
        })
    }

    /// The unit of `‖∇g‖`.
    pub fn gradient(&self) -> f64 {
        self.curvature * self.length
    }
}
