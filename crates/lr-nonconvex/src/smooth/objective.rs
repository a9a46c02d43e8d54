//! The factored objective `g(U, V) = f(UVᵀ) + λ/2·(‖U‖² + ‖V‖²)` of any smooth problem.

use lr_core::{Error, Factored, Problem, check_lambda};
use lr_linalg::{LinearMap, Rng};

use super::hessian::Hessian;
use super::scale::Scale;
use super::space::Stacked;

/// A problem, and the matrices among which to solve it. A plain [`Problem`] converts into one.
#[derive(Clone, Copy)]
pub struct SmoothProblem<'a> {
    /// `f`
    pub problem: Problem<'a>,
    /// Whether `X = UUᵀ`. A solver then reads only the `U` of its start, and keeps `V = U`.
    pub psd: bool,
}

impl<'a> SmoothProblem<'a> {
    /// The problem among symmetric positive semidefinite matrices, where `‖X‖*` is the trace.
    pub fn psd(problem: Problem<'a>) -> Self {
        Self { problem, psd: true }
    }
}

impl<'a> From<Problem<'a>> for SmoothProblem<'a> {
    fn from(problem: Problem<'a>) -> Self {
        Self { problem, psd: false }
    }
}

/// `g`, with its derivatives in `Z = [U; V]`, and a [`verdict`](Self::verdict) on any point.
///
/// A PSD problem is `g` on the subspace `U = V`, so its derivatives are projected on that subspace.
///
/// A loss of your own needs only its value and slope, and must be finite at 0. Here counts have
/// the mean `exp(X)`, and a convex and a factored solver agree:
///
/// ```
/// use lr_convex::ProximalGradient;
/// use lr_core::{Control, Identity, Loss, Problem, run};
/// use lr_nonconvex::{Objective, TrustRegion, Verdict, random_start};
///
/// struct Poisson;
///
/// impl Loss for Poisson {
///     fn value(&self, x: f64, y: f64) -> f64 {
///         // Less its least value, so that it is never negative.
///         x.exp() - y * x - if y > 0.0 { y - y * y.ln() } else { 0.0 }
///     }
///     fn slope(&self, x: f64, y: f64) -> f64 {
///         x.exp() - y
///     }
/// }
///
/// let counts = [9.0, 4.0, 0.0, 7.0, 5.0, 1.0, 2.0, 1.0, 1.0, 12.0, 6.0, 0.0];
/// let operator = Identity { shape: (4, 3) };
/// let (problem, lambda) = (Problem { operator: &operator, data: &counts, loss: &Poisson }, 1.5);
///
/// let (objective, start) = (Objective::new(problem, lambda)?, random_start(&problem, 2, 0)?);
/// let errors = objective.check_derivatives(&start, 0)?;
/// assert!(errors.gradient < 1e-6 && errors.hessian < 1e-6);
///
/// let mut convex = ProximalGradient::accelerated(problem, lambda)?;
/// let mut factored = TrustRegion::new(problem, lambda, start)?;
/// let _ = (run(&mut convex, &Control::default())?, run(&mut factored, &Control::default())?);
/// assert!(factored.estimate().distance(&convex.estimate()) < 1e-3);
/// assert_eq!(objective.verdict(&factored.estimate(), 0)?, Verdict::GlobalMinimum);
/// # Ok::<(), lr_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Objective<'a> {
    pub(super) problem: Problem<'a>,
    pub(super) psd: bool,
    pub(super) lambda: f64,
    pub(super) scale: Scale,
}

/// Factors at which `g` is known.
pub(super) struct Trial {
    x: Factored,
    measured: Vec<f64>,
    pub value: f64,
}

/// Factors at which `g` and its gradient are known.
pub(super) struct Point {
    pub x: Factored,
    /// `𝒜(X)`
    pub measured: Vec<f64>,
    pub value: f64,
    /// The slopes of the loss, of which `G = ∇f(X)` is the adjoint.
    pub slopes: Vec<f64>,
    pub gradient: Factored,
    /// `‖∇g‖` in the problem's own units.
    pub optimality: f64,
}

impl<'a> Objective<'a> {
    /// The objective with the penalty `lambda ≥ 0`.
    pub fn new(problem: impl Into<SmoothProblem<'a>>, lambda: f64) -> Result<Self, Error> {
        let SmoothProblem { problem, psd } = problem.into();
        check_lambda(lambda)?;
        if psd {
            check_square(problem.shape())?;
        }
        Ok(Self { problem, psd, lambda, scale: Scale::of(&problem)? })
    }

    /// `g` and `∇g = (GV + λU, GᵀU + λV)`, where `G = ∇f(UVᵀ)`.
    pub fn value_and_gradient(&self, x: &Factored) -> Result<(f64, Factored), Error> {
        self.admit(x.clone()).map(|point| (point.value, point.gradient))
    }

    /// The Hessian of `g` at `x`, times `direction`.
    pub fn hessian_product(&self, x: &Factored, direction: &Factored) -> Result<Factored, Error> {
        let point = self.admit(x.clone())?;
        self.check_shape(direction, x.width())?;
        Ok(Hessian::new(self, &point).apply(&self.project(direction.clone())))
    }

    fn check_shape(&self, x: &Factored, width: usize) -> Result<(), Error> {
        let ((rows, cols), given) = (self.problem.shape(), x.shape());
        let sizes = [
            ("rows of U", rows, given.0),
            ("rows of V", cols, given.1),
            ("columns", width, x.width()),
        ];
        match sizes.into_iter().find(|(_, expected, given)| expected != given) {
            Some((what, expected, given)) => Err(Error::Count { what, expected, given }),
            None => Ok(()),
        }
    }

    /// Checks and evaluates a caller's factors.
    pub(super) fn admit(&self, mut x: Factored) -> Result<Point, Error> {
        self.check_shape(&x, x.width())?;
        if self.psd {
            x.v = x.u.clone();
        }
        let trial = self.trial(x);
        self.problem.check_start(&trial.measured)?;
        Ok(self.point(trial))
    }

    pub(super) fn trial(&self, x: Factored) -> Trial {
        let measured = self.problem.measure(&x);
        let value =
            self.problem.loss.total(&measured, self.problem.data) + self.lambda * x.penalty();
        Trial { x, measured, value }
    }

    pub(super) fn point(&self, Trial { x, measured, value }: Trial) -> Point {
        let mut slopes = measured.clone();
        self.problem.loss.slopes(&mut slopes, self.problem.data);
        let gradient = self.project(self.couple(&*self.problem.operator.adjoint(&slopes), &x));
        let optimality = gradient.length() / self.scale.gradient();
        Point { x, measured, value, slopes, gradient, optimality }
    }

    /// `(G·z.v + λ·z.u, Gᵀ·z.u + λ·z.v)`
    pub(super) fn couple(&self, full: &dyn LinearMap, z: &Factored) -> Factored {
        let mut image = Factored { u: full.apply(&z.v), v: full.apply_transpose(&z.u) };
        if self.lambda > 0.0 {
            image.mix(1.0, self.lambda, z);
        }
        image
    }

    /// The nearest direction in which the factors may move.
    pub(super) fn project(&self, mut z: Factored) -> Factored {
        if self.psd {
            z.u.combine(0.5, 0.5, &z.v);
            z.v.clone_from(&z.u);
        }
        z
    }

    /// A uniformly random direction of length 1.
    pub(super) fn random_direction(&self, width: usize, rng: &mut Rng) -> Factored {
        let direction = self.project(Factored::gaussian(self.problem.shape(), width, rng));
        let length = direction.length();
        direction.times(length.recip())
    }
}

pub(super) fn check_square(shape: (usize, usize)) -> Result<(), Error> {
    if shape.0 == shape.1 { Ok(()) } else { Err(Error::NotSquare { shape }) }
}
