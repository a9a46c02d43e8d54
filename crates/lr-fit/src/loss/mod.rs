//! The table of named losses.
//!
//! The squared and the robust loss have fits of their own. Any other is smooth and convex, and its
//! row points to a [`Recipe`], from which [`fit`] gives it every method that takes such a loss.

mod fit;

pub(crate) use self::fit::fit;
use crate::link::Link;
use crate::{Method, Settings};

crate::choice::registry! {
    /// How a misfit is charged.
    Loss {
        /// Half its square.
        #[default]
        Squared = "squared",
        /// So that outliers have little or no effect.
        Robust = "robust",
    }
    labels {
        /// For labels: minus the log of the probability `1/(1 + exp(−x))` of the label 1.
        Logistic = "logistic" => LOGISTIC,
        /// For labels: the same with the normal distribution function.
        Probit = "probit" => PROBIT,
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Recipe {
    /// The charge for a score of the low-rank matrix, given the cell.
    pub function: &'static dyn lr_core::Loss,
    /// How a score becomes an estimate of the cell.
    pub link: Link,
}

impl Settings {
    /// `None` for the squared and the robust loss.
    pub(crate) fn loss_recipe(&self) -> Option<Recipe> {
        self.loss?.recipe()
    }

    /// The method that will run. The solvers behind `Auto` are for the squared loss, so a stated
    /// problem under another takes the fastest of the general ones.
    pub(crate) fn method_for_loss(&self) -> Method {
        if self.method != Method::Auto || self.loss_recipe().is_none() || self.is_automatic() {
            return self.method;
        }
        if self.rank.is_some() { Method::TrustRegion } else { Method::Mm }
    }
}
