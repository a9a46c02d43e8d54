//! The methods of Zhu (2019) for any smooth loss, and what can be said about a point.

/// The methods that every solver with a `walk` has.
macro_rules! walk_methods {
    () => {
        /// The current factors.
        pub fn estimate(&self) -> lr_core::Factored {
            self.walk.point.x.clone()
        }
    };
    (seeded) => {
        walk_methods!();

        /// Seeds the search for a way out of a saddle.
        #[must_use]
        pub fn seed(mut self, seed: u64) -> Self {
            self.walk.rng = lr_linalg::stream(seed, 0);
            self
        }
    };
}

mod alternating;
mod check;
mod condition;
mod cubic;
mod descent;
mod hessian;
mod lanczos;
mod model;
mod objective;
mod perturbed;
mod scale;
mod space;
mod start;
mod trust_region;
mod verdict;
mod walk;

pub use alternating::AlternatingMinimization;
pub(crate) use alternating::solve_side;
pub use check::DerivativeErrors;
pub use condition::RestrictedCondition;
pub use cubic::CubicRegularization;
pub use descent::{GradientDescent, NegativeCurvature};
pub use objective::{Objective, SmoothProblem};
pub use perturbed::PerturbedDescent;
pub use start::{psd_spectral_start, random_start, spectral_start};
pub use trust_region::TrustRegion;
pub use verdict::Verdict;
