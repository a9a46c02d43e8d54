//! Linear measurements of a matrix.

use faer::MatRef;
use lr_linalg::{LinearMap, Panel};
use rayon::prelude::*;

/// Enough to outweigh handing them to another thread.
const TASK_MEASUREMENTS: usize = 1 << 14;

/// A linear map `𝒜` from `m × n` matrices to lists of measurements, `𝒜(X)ᵢ = ⟨Aᵢ, X⟩`.
///
/// The matrix comes as its factors, and the adjoint goes back as a map, so an operator with
/// structure never has to form either.
///
/// This one stores no matrices. It measures each entry less its left neighbour:
///
/// ```
/// use lr_core::{Control, Factored, Operator, Problem, Squared, faer::Mat, run};
/// use lr_linalg::{LinearMap, Panel};
/// use lr_nonconvex::{GradientDescent, spectral_start};
///
/// struct Differences(usize, usize);
///
/// impl Operator for Differences {
///     fn shape(&self) -> (usize, usize) {
///         (self.0, self.1)
///     }
///     fn count(&self) -> usize {
///         self.0 * self.1
///     }
///     fn measure(&self, u: &Panel, v: &Panel, out: &mut [f64]) {
///         let x = |i, j| lr_linalg::vector::dot(u.row(i), v.row(j));
///         for (k, out) in out.iter_mut().enumerate() {
///             let (i, j) = (k / self.1, k % self.1);
///             *out = x(i, j) - if j > 0 { x(i, j - 1) } else { 0.0 };
///         }
///     }
///     // Any `LinearMap` will do, and a `Mat` is the simplest.
///     fn adjoint<'a>(&'a self, z: &'a [f64]) -> Box<dyn LinearMap + 'a> {
///         let at = |i, j| if j < self.1 { z[i * self.1 + j] } else { 0.0 };
///         Box::new(Mat::from_fn(self.0, self.1, |i, j| at(i, j) - at(i, j + 1)))
///     }
/// }
///
/// let ramp = |rows| Panel::from_fn(rows, 1, |i, _| 1.0 + i as f64);
/// let (operator, truth) = (Differences(6, 4), Factored { u: ramp(6), v: ramp(4) });
/// let mut data = vec![0.0; operator.count()];
/// operator.measure(&truth.u, &truth.v, &mut data);
///
/// let problem = Problem { operator: &operator, data: &data, loss: &Squared };
/// let mut solver = GradientDescent::new(problem, 0.0, spectral_start(&problem, 1, 0)?)?;
/// let report = run(&mut solver, &Control::default())?;
/// assert_eq!(report.status, lr_core::Status::Converged);
/// assert!(solver.estimate().distance(&truth) < 1e-4 * truth.norm());
/// # Ok::<(), lr_core::Error>(())
/// ```
pub trait Operator: Sync {
    /// `(m, n)`
    fn shape(&self) -> (usize, usize);

    /// The number of measurements.
    fn count(&self) -> usize;

    /// Writes `𝒜(u·vᵀ)` to `out`.
    fn measure(&self, u: &Panel, v: &Panel, out: &mut [f64]);

    /// The matrix `𝒜*(z) = Σ zᵢAᵢ`.
    fn adjoint<'a>(&'a self, z: &'a [f64]) -> Box<dyn LinearMap + 'a>;

    /// Writes `𝒜(u·vᵀ)` to `measured`, and returns `𝒜*(z)` for `zᵢ = slope(i, measuredᵢ)`, which
    /// may borrow `scratch`. Override it where one pass over the operator's data can do both.
    fn measure_and_adjoint<'a>(
        &'a self,
        (u, v): (&Panel, &Panel),
        slope: &(dyn Fn(usize, f64) -> f64 + Sync),
        measured: &mut [f64],
        scratch: &'a mut Vec<f64>,
    ) -> Box<dyn LinearMap + 'a> {
        self.measure(u, v, measured);
        write_slopes(measured, slope, scratch);
        self.adjoint(scratch)
    }

    /// A bound on `‖𝒜(X)‖² / ‖X‖²`, if one is known. Without it, solvers search for their step.
    fn squared_norm(&self) -> Option<f64> {
        None
    }
}

pub(crate) fn write_slopes(
    measured: &[f64],
    slope: &(dyn Fn(usize, f64) -> f64 + Sync),
    slopes: &mut Vec<f64>,
) {
    let each = measured.par_iter().enumerate().with_min_len(TASK_MEASUREMENTS);
    each.map(|(index, &x)| slope(index, x)).collect_into_vec(slopes);
}

/// An operator that can show one measurement at a time, as incremental methods need.
pub trait Itemized: Operator {
    /// `Aᵢ`
    fn patch(&self, index: usize) -> Patch<'_>;
}

/// A matrix that is zero outside one dense block.
#[derive(Clone, Copy, Debug)]
pub struct Patch<'a> {
    /// The block's first row and column.
    pub corner: (usize, usize),
    /// The block.
    pub values: MatRef<'a, f64>,
}
