//! Subgradient and incremental methods, which minimise `‖𝒜(X) − y‖₁ / N` over the factors of `X`.
//!
//! - A [`RobustProblem`] holds any operator, its measurements and the [`Form`] of `X`.
//! - [`Subgradient`], [`MedianTruncated`] and [`Incremental`] solve it from any start, such as
//!   the [`truncated_spectral_start`].
//! - [`FactoredSgm`] is the factored method for robust PCA, from the [`clipped_start`].
//! - [`Rip`], [`sharpness`], [`weak_convexity`] and [`distances_along`] measure what the theory
//!   assumes and promises.
//!
//! ```
//! use lr_core::{Control, Status, run};
//! use lr_nonconvex::robust::{Factors, Form, RobustProblem, StepRule, Subgradient};
//! use lr_sim::{Corruption, SensingRecipe};
//!
//! let drawn = SensingRecipe::psd(12, 2, 200).corruption(Corruption::gaussian(0.2, 10.0)).draw()?;
//! let operator = drawn.operator.symmetric()?;
//! let problem = RobustProblem::new(&operator, &drawn.data, Form::Psd)?;
//! let start = lr_nonconvex::robust::truncated_spectral_start(&problem, 2, 0)?;
//! let mut solver = Subgradient::new(problem, start, StepRule::GEOMETRIC)?;
//! assert_eq!(run(&mut solver, &Control::default())?.status, Status::Converged);
//! assert!(drawn.error(solver.factors()) < 1e-6);
//! # Ok::<(), lr_core::Error>(())
//! ```

mod cells;
mod diagnostics;
mod form;
mod freeze;
mod frozen_line;
mod incremental;
mod local;
mod median;
mod problem;
mod start;
mod subgradient;
mod track;

pub use cells::{CellSteps, FactoredSgm, clipped_start};
pub use diagnostics::{Rip, distances_along, factor_distance, sharpness, weak_convexity};
pub use form::Form;
pub use incremental::{Incremental, Order, Schedule};
pub use local::Update;
pub use median::MedianTruncated;
pub use problem::RobustProblem;
pub use start::truncated_spectral_start;
pub use subgradient::{StepRule, Subgradient};
pub use track::Factors;
