//! The solvers by name, and the problems that each suits.

use crate::settings::named_choice;
use crate::{Error, Loss, Settings};

named_choice! {
    /// A solver. Each suits some problems, and is refused for the others.
    Method {
        /// The fastest that suits the problem.
        #[default]
        Auto = "auto",
        /// Majorisation-minimisation with acceleration, and with continuation if there is no penalty.
        Mm = "mm",
        /// Ang's majorisation-minimisation as published: a fixed penalty and no acceleration.
        PlainMm = "plain-mm",
        /// Cai, Candès and Shen's singular value thresholding, for noiseless data.
        Svt = "svt",
        /// Gradient descent on the factors.
        Gd = "gd",
        /// Gradient descent with a random kick wherever it comes to rest.
        PerturbedGd = "perturbed-gd",
        /// Gradient descent that leaves saddles along negative curvature.
        NegativeCurvature = "negative-curvature",
        /// Newton's method within a trust region.
        TrustRegion = "trust-region",
        /// Newton's method with cubic regularisation.
        Cubic = "cubic",
        /// Alternating minimisation.
        Altmin = "altmin",
        /// The subgradient method on the ℓ1 loss, with geometrically falling steps.
        Sgm = "sgm",
        /// Median-truncated gradient descent.
        Mtgd = "mtgd",
        /// The subgradient method, one measurement at a time.
        IncrementalSubgradient = "incremental-subgradient",
        /// The proximal point method, one measurement at a time.
        ProximalPoint = "proximal-point",
        /// The prox-linear method, one measurement at a time.
        ProxLinear = "prox-linear",
        /// Principal component pursuit by the inexact augmented Lagrangian method.
        Alm = "alm",
        /// Principal component pursuit by accelerated proximal gradient.
        Apg = "apg",
    }
}

/// What is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Task {
    Complete,
    Sense,
    Rpca,
}

impl Method {
    /// Whether the method minimises a robust loss. `Auto` takes any loss.
    pub(crate) fn is_robust(self) -> bool {
        !self.is_smooth() && !matches!(self, Self::Auto | Self::Mm | Self::PlainMm | Self::Svt)
    }

    /// Whether the method descends a smooth objective of the factors, and so ends with a verdict.
    pub(crate) fn is_smooth(self) -> bool {
        matches!(
            self,
            Self::Gd
                | Self::PerturbedGd
                | Self::NegativeCurvature
                | Self::TrustRegion
                | Self::Cubic
                | Self::Altmin
        )
    }

    fn serves(self, task: Task) -> bool {
        match self {
            Self::Auto => true,
            Self::Sgm => task != Task::Complete,
            Self::Alm | Self::Apg => task == Task::Rpca,
            _ if self.is_robust() => task == Task::Sense,
            _ => task != Task::Rpca,
        }
    }

    /// Why the method cannot solve the problem that `task` and `settings` pose.
    fn objection(self, task: Task, settings: &Settings) -> Option<&'static str> {
        let penalized = settings.lambda.is_some_and(|lambda| lambda > 0.0);
        let is_convex =
            matches!(self, Self::Mm | Self::PlainMm | Self::Svt | Self::Alm | Self::Apg);
        let other_loss =
            settings.loss.is_some_and(|loss| (loss == Loss::Robust) != self.is_robust());
        Some(match self {
            Self::Auto => return None,
            _ if !self.serves(task) => "does not solve this kind of problem",
            _ if other_loss => "minimises another loss than --loss names",
            Self::Svt if settings.is_binary() => "is only for the squared loss",
            _ if is_convex && settings.rank.is_some() => {
                "finds the rank itself, and takes no --rank"
            }
            _ if is_convex && settings.psd => "takes no --psd",
            _ if !is_convex && settings.rank.is_none() => "needs --rank",
            _ if self.is_robust() && penalized => "takes no --lambda",
            Self::Svt if penalized => "is for noiseless data, and takes no --lambda",
            Self::PlainMm if !penalized => "needs a --lambda above 0",
            _ => return None,
        })
    }
}

impl Settings {
    /// Whether [`complete`](crate::complete) makes a robust fit. A method implies its loss.
    pub fn completes_robustly(&self) -> bool {
        let is_implied = self.method.is_robust() && self.method.serves(Task::Rpca);
        self.loss.map_or(is_implied, |loss| loss == Loss::Robust)
    }

    /// Refuses a method that does not suit the problem, and names those that do.
    pub(crate) fn check_method(&self, task: Task) -> Result<(), Error> {
        if self.is_binary() && task != Task::Complete {
            let loss = self.loss.unwrap_or_default().name();
            return Err(Error::Settings(format!("--loss {loss} is only for completion")));
        }
        let Some(objection) = self.method.objection(task, self) else { return Ok(()) };
        let others = Method::ALL.iter().filter(|other| other.objection(task, self).is_none());
        let others = others.map(|other| other.name()).collect::<Vec<_>>().join(", ");
        let name = self.method.name();
        Err(Error::Settings(format!(
            "--method {name} {objection}; methods for this problem: {others}"
        )))
    }
}
