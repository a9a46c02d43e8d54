//! What kind of point a pair of factors is.

use lr_core::{Error, Factored};
use lr_linalg::{Rng, stream};

use super::hessian::Hessian;
use super::lanczos::least_eigenpair;
use super::objective::{Objective, Point};
use super::space::Stacked;

/// A point is critical up to this optimality, which rounding in `g` lets gradient descent reach.
pub(super) const CRITICAL: f64 = 1e-5;
/// No point is taken to be nearer to critical than rounding in `∇g` can show.
const EXACT: f64 = 1e-12;
/// The residual, beside the eigenvalue, at which a direction of escape is good. The eigenvalue's
/// error is about the square of this.
const ESCAPE_ACCURACY: f64 = 1e-3;

/// What [`Objective::verdict`] finds.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// `UVᵀ` minimises `f(X) + λ‖X‖*` among matrices of any rank, or among PSD ones.
    GlobalMinimum,
    /// The gradient vanishes, but `g` curves down.
    StrictSaddle {
        /// The Hessian's least eigenvalue, which is negative.
        eigenvalue: f64,
        /// Its eigenvector, of length 1 and not uphill.
        direction: Factored,
    },
    /// No way down was found at this rank, but one more column would lower `g`. Outside the
    /// theorem's condition, a spurious local minimum gets this verdict too.
    RankTooSmall {
        /// `‖∇f‖₂ − λ`, or for a PSD problem the most that `−∇f − λI` has as an eigenvalue.
        excess: f64,
    },
    /// The gradient does not vanish.
    NotCritical {
        /// `‖∇g‖` in the units of a smooth solver's tolerance.
        optimality: f64,
    },
}

impl Verdict {
    /// The verdict in two or three words.
    pub fn name(&self) -> &'static str {
        match self {
            Self::GlobalMinimum => "global minimum",
            Self::StrictSaddle { .. } => "strict saddle",
            Self::RankTooSmall { .. } => "rank too small",
            Self::NotCritical { .. } => "not critical",
        }
    }
}

impl Objective<'_> {
    /// Says what kind of point `x` is. For a convex `f`, a critical point is the global minimum
    /// exactly if `‖∇f‖₂ ≤ λ` (Li, Zhu and Tang 2018). Eigenvalues come from a random Lanczos start.
    pub fn verdict(&self, x: &Factored, seed: u64) -> Result<Verdict, Error> {
        let point = self.admit(x.clone())?;
        if point.optimality > CRITICAL {
            return Ok(Verdict::NotCritical { optimality: point.optimality });
        }
        self.classify(&point, &mut stream(seed, 0))
    }

    /// The verdict on a point that is taken to be critical.
    pub(super) fn classify(&self, point: &Point, rng: &mut Rng) -> Result<Verdict, Error> {
        // A spare column of length δ leaves a gradient of δ³ and a curvature of δ², which is no saddle.
        let slack = 10.0 * point.optimality.max(EXACT).powf(2.0 / 3.0) * self.scale.curvature;
        let accuracy = |eigenvalue: f64| slack.max(-ESCAPE_ACCURACY * eigenvalue);
        // The curvature along a new column is λ − ‖∇f‖₂, and none of the Hessian's is lower.
        let full = self.problem.operator.adjoint(&point.slopes);
        let along_column = |column: &Factored| self.project(self.couple(&*full, column));
        let (least, _) = least_eigenpair(along_column, self.random_direction(1, rng), accuracy)?;
        if least >= -slack {
            return Ok(Verdict::GlobalMinimum);
        }
        if point.x.width() > 0 {
            let (mut hessian, start) =
                (Hessian::new(self, point), self.random_direction(point.x.width(), rng));
            let (eigenvalue, direction) = least_eigenpair(|z| hessian.apply(z), start, accuracy)?;
            if eigenvalue < -slack {
                let sign = -direction.inner(&point.gradient).signum();
                return Ok(Verdict::StrictSaddle { eigenvalue, direction: direction.times(sign) });
            }
        }
        Ok(Verdict::RankTooSmall { excess: -least })
    }
}
