//! Judges where a smooth method ends.

use lr_core::{Error, Factored, Problem, Status};
use lr_nonconvex::{Objective, SmoothProblem, Verdict};

use crate::method::Family;
use crate::{Settings, Summary};

/// The verdict on `x`, if the method of `settings` is a smooth one.
pub(crate) fn verdict(
    problem: Problem,
    settings: &Settings,
    lambda: f64,
    x: &Factored,
) -> Result<Option<Verdict>, Error> {
    let problem = SmoothProblem { problem, psd: settings.psd };
    let judge = || Objective::new(problem, lambda)?.verdict(x, settings.seed);
    (settings.method.family() == Some(Family::Smooth)).then(judge).transpose()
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
