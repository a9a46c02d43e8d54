//! Linear measurements of a matrix.

use lr_linalg::{LinearMap, Panel};

/// A linear map `𝒜` from `m × n` matrices to lists of measurements, `𝒜(X)ᵢ = ⟨Aᵢ, X⟩`.
///
/// The matrix comes as its factors, and the adjoint goes back as a map, so an operator with
/// structure never has to form either.
pub trait Operator: Sync {
    /// `(m, n)`
    fn shape(&self) -> (usize, usize);

    /// The number of measurements.
    fn count(&self) -> usize;

    /// Writes `𝒜(u·vᵀ)` to `out`.
    fn measure(&self, u: &Panel, v: &Panel, out: &mut [f64]);

    /// The matrix `𝒜*(z) = Σ zᵢAᵢ`.
    fn adjoint<'a>(&'a self, z: &'a [f64]) -> Box<dyn LinearMap + 'a>;

    /// A bound on `‖𝒜(X)‖² / ‖X‖²`, if one is known. Without it, solvers search for their step.
    fn squared_norm(&self) -> Option<f64> {
        None
    }
}
