//! What every low-rank solver shares.
//!
//! A [`Problem`] is an [`Operator`] `𝒜`, its measurements `y` and a [`Loss`] `h`, which together
//! give `f(X) = Σ h(𝒜(X)ᵢ, yᵢ)`. For completion the operator is a [`Mask`], and [`Entries`] holds
//! a mask with its values and any weights. Estimates stay [`Factored`], so no `m × n` matrix is formed.
//! For dense measurements it is a [`Sensing`]. 1-bit data takes the [`Logistic`] or [`Probit`]
//! loss, and outliers call for a [`RobustLoss`].
//!
//! A [`Solver`] holds state and takes one step. The one driver, [`run`], decides when to stop and
//! says why. [`certify`] bounds how far any point is from minimising `f(X) + λ‖X‖*`.
//!
//! Solvers square their data, so keep its size between about 1e-50 and 1e50. `lr-fit` rescales on
//! entry and has no such limit.
//!
//! ```
//! use lr_core::{Entries, Factored, certify, faer::mat};
//!
//! // At λ = 0.5 the best fit to diag(3, 1) is diag(2.5, 0.5).
//! let entries = Entries::from_dense(mat![[3.0, 0.0], [0.0, 1.0]].as_ref())?;
//! let x = Factored::new(mat![[2.5, 0.0], [0.0, 0.5]].as_ref(), mat![[1.0, 0.0], [0.0, 1.0]].as_ref());
//! let proof = certify(&entries.problem(), &x.svd()?, 0.5, 1e-9, 0)?;
//! assert!(proof.gap < 1e-8);
//! # Ok::<(), lr_core::Error>(())
//! ```

mod binary_loss;
mod certificate;
mod dense_rows;
mod driver;
mod entries;
mod error;
mod factored;
mod identity;
mod loss;
mod mask;
mod operator;
mod problem;
mod robust_loss;
mod runaway;
mod sensing;
mod spectrum;
mod triplets;
mod weights;

pub use binary_loss::{Logistic, Probit};
pub use certificate::{Certificate, certify, certify_roughly};
pub use driver::{Control, Limits, Record, Report, Solver, Status, Step, run, run_watched};
pub use entries::Entries;
pub use error::{Error, check_lambda, check_rank};
pub use factored::{Factored, LowRankPlus};
pub use identity::Identity;
pub use loss::{Loss, Squared};
pub use lr_linalg::faer;
pub use mask::{Axis, Mask, SparseMatrix};
pub use operator::{Itemized, Operator, Patch};
pub use problem::Problem;
pub use robust_loss::{Absolute, Cauchy, RobustLoss, median_size};
pub use runaway::{has_run_away, is_runaway};
pub use sensing::{Sensing, SymmetricSensing};
pub use spectrum::svd_from_gram;
pub use triplets::{Duplicates, Triplets};
