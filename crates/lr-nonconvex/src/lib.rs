//! Factored methods, which minimise `g(U, V) = f(UVᵀ) + λ/2·(‖U‖² + ‖V‖²)`.
//!
//! - [`RankGrowth`] is the fast default for completion. It finds the best fit of a given rank,
//!   or grows the rank until the fit is provably the minimiser of `f(X) + λ‖X‖*`.
//! - [`Multistart`] is the default for a given rank with no penalty. Where [`RankGrowth`] leaves
//!   doubt, it turns to [`Wiberg`], a second-order method for banded and barely sampled patterns.
//! - [`Separation`] is the default under outliers: robust PCA and robust completion.
//! - [`Reweighted`] is the default for sensing, robust to outliers. [`LeastSquares`] is its penalised
//!   form, on any operator.
//! - [`Sampler`] draws from the posterior of a factorisation whose penalties and noise are learned.
//! - [`GradientDescent`] and [`AlternatingMinimization`] are the textbook methods, from a
//!   [`random_start`] or a [`spectral_start`]. [`PerturbedDescent`], [`NegativeCurvature`],
//!   [`TrustRegion`] and [`CubicRegularization`] also escape saddles. All take any smooth loss, and
//!   an [`Objective`] gives its derivatives and a [`Verdict`] on any point.
//! - [`robust`] holds the subgradient and incremental methods for measurements with outliers.
//! - [`procrustes_distance`] compares factors up to rotation.
//!
//! ```
//! use lr_core::{Control, Entries, Status, faer::mat, run};
//! use lr_nonconvex::RankGrowth;
//!
//! let table = mat![[1.0, 2.0, 3.0], [2.0, 4.0, f64::NAN], [3.0, 6.0, 9.0]];
//! let entries = Entries::from_dense(table.as_ref())?;
//! let mut solver = RankGrowth::new(&entries, Some(1), 0.0, 0)?;
//! assert_eq!(run(&mut solver, &Control::default())?.status, Status::Converged);
//! assert!((solver.estimate().at(1, 2) - 6.0).abs() < 1e-6);
//! # Ok::<(), lr_core::Error>(())
//! ```

mod balance;
mod bayes;
mod components;
mod growth;
mod multistart;
mod penalty;
mod procrustes;
mod projection;
mod propagation;
mod reduced_hessian;
mod reweighted;
pub mod robust;
mod row_blocks;
mod sampling;
mod separation;
mod smooth;
mod sweep;
mod symmetrised;
mod wiberg;

pub use bayes::{
    BinaryLink, ChainBlocks, ChainStart, ChainUpdate, LINE_SUMS, LocalChain, Posterior, RowSums,
    Sampler, Sampling, damped_product, features,
};
pub use growth::RankGrowth;
pub use multistart::Multistart;
pub use procrustes::procrustes_distance;
pub use projection::Projection;
pub use reweighted::{LeastSquares, Misfit, Reweighted, Structure, is_determined};
pub use row_blocks::{LocalBlocks, Outline, RowBlocks};
pub use sampling::is_well_sampled;
pub use separation::{Separation, quantile};
pub use smooth::{
    AlternatingMinimization, CubicRegularization, DerivativeErrors, GradientDescent,
    NegativeCurvature, Objective, PerturbedDescent, RestrictedCondition, SmoothProblem,
    TrustRegion, Verdict, psd_spectral_start, random_start, spectral_start,
};
pub use wiberg::Wiberg;
