//! The table of named methods. A row points to the [`Recipe`] that builds and runs its solver.

mod check;
mod recipe;

pub use recipe::Task;
pub(crate) use recipe::{Family, Job, Recipe, Source};

crate::choice::registry! {
    /// A solver. Each suits some problems, and is refused for the others.
    Method {
        /// The fastest that suits the problem.
        #[default]
        Auto = "auto",
    }
    majorisation {
        /// Majorisation-minimisation with acceleration, and with continuation if there is no penalty.
        Mm = "mm" => ACCELERATED,
        /// Ang's majorisation-minimisation as published: a fixed penalty and no acceleration.
        PlainMm = "plain-mm" => PLAIN,
    }
    svt { /** Cai, Candès and Shen's singular value thresholding, for noiseless data. */ Svt = "svt" => SVT }
    smooth {
        /// Gradient descent on the factors.
        Gd = "gd" => GRADIENT,
        /// Gradient descent with a random kick wherever it comes to rest.
        PerturbedGd = "perturbed-gd" => PERTURBED,
        /// Gradient descent that leaves saddles along negative curvature.
        NegativeCurvature = "negative-curvature" => NEGATIVE_CURVATURE,
        /// Newton's method within a trust region.
        TrustRegion = "trust-region" => TRUST_REGION,
        /// Newton's method with cubic regularisation.
        Cubic = "cubic" => CUBIC,
        /// Alternating minimisation.
        Altmin = "altmin" => ALTERNATING,
    }
    subgradient {
        /// The subgradient method on the ℓ1 loss, with geometrically falling steps.
        Sgm = "sgm" => GEOMETRIC,
        /// Median-truncated gradient descent.
        Mtgd = "mtgd" => MEDIAN_TRUNCATED,
        /// The subgradient method, one measurement at a time.
        IncrementalSubgradient = "incremental-subgradient" => INCREMENTAL,
        /// The proximal point method, one measurement at a time.
        ProximalPoint = "proximal-point" => PROXIMAL_POINT,
        /// The prox-linear method, one measurement at a time.
        ProxLinear = "prox-linear" => PROX_LINEAR,
    }
    pursuit {
        /// Principal component pursuit by the inexact augmented Lagrangian method.
        Alm = "alm" => PURSUIT,
        /// Principal component pursuit by accelerated proximal gradient.
        Apg = "apg" => PURSUIT,
    }
}
