//! Runs the named smooth methods on any problem, and judges where they end.

use lr_core::{Control, Error, Factored, Problem, Status};
use lr_nonconvex::{
    AlternatingMinimization, CubicRegularization, GradientDescent, NegativeCurvature, Objective,
    PerturbedDescent, SmoothProblem, TrustRegion, Verdict, psd_spectral_start, random_start,
    spectral_start,
};

use crate::methods::{Solved, solved};
use crate::{Method, Settings, Start, Summary};

/// Runs the method of `settings`, which must be a smooth one.
pub(crate) fn solve(
    problem: Problem,
    settings: &Settings,
    lambda: f64,
    control: &Control,
) -> Result<Solved, Error> {
    let (x, seed) = (start(&problem, settings)?, settings.seed);
    let problem = SmoothProblem { problem, psd: settings.psd };
    Ok(match settings.method {
        Method::PerturbedGd => {
            solved!(PerturbedDescent::new(problem, lambda, x)?.seed(seed), control)
        }
        Method::NegativeCurvature => {
            solved!(NegativeCurvature::new(problem, lambda, x)?.seed(seed), control)
        }
        Method::TrustRegion => solved!(TrustRegion::new(problem, lambda, x)?.seed(seed), control),
        Method::Cubic => solved!(CubicRegularization::new(problem, lambda, x)?.seed(seed), control),
        Method::Altmin => solved!(AlternatingMinimization::general(problem, lambda, x)?, control),
        _ => solved!(GradientDescent::new(problem, lambda, x)?, control),
    })
}

pub(crate) fn start(problem: &Problem, settings: &Settings) -> Result<Factored, Error> {
    let start = match settings.start {
        Start::Random => random_start,
        Start::Spectral if settings.psd => psd_spectral_start,
        Start::Spectral => spectral_start,
    };
    start(problem, settings.rank.unwrap_or_default(), settings.seed)
}

/// The verdict on `x`, if the method of `settings` is a smooth one.
pub(crate) fn verdict(
    problem: Problem,
    settings: &Settings,
    lambda: f64,
    x: &Factored,
) -> Result<Option<Verdict>, Error> {
    let problem = SmoothProblem { problem, psd: settings.psd };
    let judge = || Objective::new(problem, lambda)?.verdict(x, settings.seed);
    settings.method.is_smooth().then(judge).transpose()
}

impl Summary {
    /// A fit that ends on a saddle has not converged.
    pub(crate) fn add_verdict(&mut self, verdict: Option<Verdict>) {
        if self.status == Status::Converged && matches!(verdict, Some(Verdict::StrictSaddle { .. }))
        {
            self.status = Status::Stalled;
            let warning = "not converged: the fit stopped at a saddle; try --method trust-region \
                           or --start random";
            self.warnings.push(warning.into());
        }
        self.verdict = verdict;
    }
}
