//! What a fit has to say for itself.

use lr_core::{Record, Report, Status};
use lr_nonconvex::Verdict;

/// What was solved, how it went, and what to beware of. What does not apply is `None`.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// Why the solver stopped. Only [`Status::Converged`] means that it finished.
    pub status: Status,
    /// The method's name.
    pub method: &'static str,
    /// The problem that was solved, in plain words.
    pub problem: String,
    /// The number of components, beside any offsets.
    pub rank: usize,
    /// The penalty.
    pub lambda: Option<f64>,
    /// The value of what was minimised, on the data after centring and scaling.
    pub objective: Option<f64>,
    /// The root mean square misfit on the known cells that are not outliers, in the data's units.
    pub train_rmse: Option<f64>,
    /// The error to expect on an unknown cell, in the data's units.
    pub estimated_rmse: Option<f64>,
    /// The standard deviation of the noise that a robust fit found, in the data's units.
    pub noise: Option<f64>,
    /// The number of known cells that a robust fit took for outliers.
    pub outliers: Option<usize>,
    /// The relative duality gap: the objective is within this share of the convex minimum.
    pub gap: Option<f64>,
    /// What kind of point a named smooth method ended at, with figures in the solver's own units.
    pub verdict: Option<Verdict>,
    /// The singular values of the low-rank part, on the data after centring and scaling.
    pub spectrum: Vec<f64>,
    /// `(known value, estimate)` for a sample of cells that were held out of a trial fit.
    pub held_out: Vec<(f64, f64)>,
    /// Everything that deserves a look.
    pub warnings: Vec<String>,
    /// One record per iteration, in the solver's own units.
    pub trace: Vec<Record>,
}

impl Summary {
    /// A summary with no figures yet, and a warning unless the run converged.
    pub(crate) fn new(method: &'static str, problem: String, rank: usize, report: Report) -> Self {
        let after = counted(report.iterations(), "iteration");
        let warning = match report.status {
            Status::Converged => None,
            Status::IterationLimit => Some(format!("not converged: stopped at the iteration limit, after {after}; raise --max-iter")),
            Status::TimeLimit => Some(format!("not converged: stopped at the time limit, after {after}; raise --time-limit")),
            Status::Cancelled => Some(format!("not converged: cancelled after {after}; this is the fit so far")),
            Status::Stalled => Some(format!("not converged: progress stalled short of the tolerance, after {after}")),
            Status::Diverged => Some(
                "the fit ran away: it matches the known cells only by growing without bound on the \
                 others, so do not trust it; lower --rank or raise --lambda"
                    .into(),
            ),
        };
        Self {
            status: report.status,
            method,
            problem,
            rank,
            lambda: None,
            objective: None,
            train_rmse: None,
            estimated_rmse: None,
            noise: None,
            outliers: None,
            gap: None,
            verdict: None,
            spectrum: Vec::new(),
            held_out: Vec::new(),
            warnings: warning.into_iter().collect(),
            trace: report.trace,
        }
    }
}

/// "1 row", "2 rows".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
