//! Solvers that minimise the nuclear norm `‖X‖*`, the convex stand-in for rank.
//!
//! | Solver | Problem | The tolerance bounds | Default |
//! |-|-|-|-|
//! | [`ProximalGradient`] | `min f(X) + λ‖X‖*` | the relative duality gap | 1e-4 |
//! | [`Continuation`] | `min ‖X‖*` with `𝒜(X) = y` | the misfit and the error in stationarity | 1e-8 |
//! | [`Svt`] | the same | the misfit and the move since the last restart | 1e-8 |
//!
//! Each is a [`Solver`](lr_core::Solver) on any [`Problem`](lr_core::Problem), and takes at most
//! 20,000 steps by default. A step is one [`Thresholding`] of a factored matrix plus `𝒜*(z)`. For
//! completion that sum is low-rank plus sparse, and is formed only when the rank nears its shorter
//! side.
//!
//! [`Alm`] and [`Apg`] solve a [`Pursuit`], which splits a dense matrix into low-rank and sparse parts.
//!
//! ```
//! use lr_convex::{Continuation, ProximalGradient};
//! use lr_core::{Control, Entries, Status, faer::mat, run};
//!
//! let entries = Entries::from_dense(mat![[1.0, 2.0], [2.0, f64::NAN]].as_ref())?;
//!
//! // A penalty shrinks the fit: the 2s become 2 − λ.
//! let mut penalised = ProximalGradient::accelerated(entries.problem(), 0.5)?;
//! assert_eq!(run(&mut penalised, &Control::default())?.status, Status::Converged);
//! assert!((penalised.estimate().at(0, 1) - 1.5).abs() < 1e-2);
//!
//! // Of all the matrices that match the data, the one with 1 in the hole has the least norm.
//! let mut exact = Continuation::new(entries.problem())?;
//! assert_eq!(run(&mut exact, &Control::default())?.status, Status::Converged);
//! assert!((exact.estimate().at(1, 1) - 1.0).abs() < 1e-6);
//! # Ok::<(), lr_core::Error>(())
//! ```

mod continuation;
mod descent;
mod point;
mod proximal;
mod pursuit;
mod scale;
mod svt;
mod threshold;

pub use continuation::Continuation;
pub use proximal::ProximalGradient;
pub use pursuit::{Alm, AlmSchedule, Apg, ApgSchedule, Pursuit};
pub use svt::Svt;
pub use threshold::Thresholding;

use lr_core::{Error, Limits};

const PENALISED_LIMITS: Limits = Limits { tolerance: 1e-4, max_iterations: 20_000 };
const NOISELESS_LIMITS: Limits = Limits { tolerance: 1e-8, ..PENALISED_LIMITS };

/// A relative change that is no more than the rounding in a thresholding.
const ROUNDING: f64 = 1e-13;

/// Passes on a setting that is finite and above 0.
fn positive(name: &'static str, value: f64) -> Result<f64, Error> {
    if value > 0.0 && value.is_finite() {
        return Ok(value);
    }
    Err(Error::Setting { name, range: "finite and above 0", value })
}

/// Passes on a setting that is finite and at least 1.
fn at_least_one(name: &'static str, value: f64) -> Result<f64, Error> {
    let error = Error::Setting { name, range: "finite and at least 1", value };
    (1.0..f64::INFINITY).contains(&value).then_some(value).ok_or(error)
}
