//! The one loop that runs every solver, and says why it stopped.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::Error;

/// A method's own stopping rule, used where the caller sets none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// The bound on [`Step::optimality`].
    pub tolerance: f64,
    /// The most steps.
    pub max_iterations: usize,
}

/// Where a solver stands after a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The value of what the method minimises.
    pub objective: f64,
    /// The method's scale-free distance from optimality, if this step measured it.
    pub optimality: Option<f64>,
    /// The width of the estimate.
    pub rank: usize,
    /// Set when more steps cannot help: [`Status::Converged`] at rounding level, or else
    /// [`Status::Stalled`] or [`Status::Diverged`].
    pub end: Option<Status>,
}

impl Step {
    /// The status that this step ends a run with, whatever its limits.
    pub fn verdict(&self, tolerance: f64) -> Option<Status> {
        if !self.objective.is_finite() || self.optimality.is_some_and(f64::is_nan) {
            Some(Status::Diverged)
        } else if self.optimality.is_some_and(|optimality| optimality <= tolerance) {
            Some(Status::Converged)
        } else {
            self.end
        }
    }
}

/// A method that holds its state and can take one step.
pub trait Solver {
    /// The method's default limits.
    fn limits(&self) -> Limits;

    /// Advances once. The `tolerance` in force tells it how accurate inner work must be.
    fn step(&mut self, tolerance: f64) -> Result<Step, Error>;
}

/// Why a run ended. The solver keeps its estimate in every case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The tolerance, or rounding level, was reached.
    Converged,
    /// The steps ran out.
    IterationLimit,
    /// The time ran out.
    TimeLimit,
    /// The caller asked to stop.
    Cancelled,
    /// The method stopped making progress short of the tolerance.
    Stalled,
    /// The estimate grew without bound.
    Diverged,
}

impl Status {
    /// The status in a word or two.
    pub fn name(self) -> &'static str {
        match self {
            Self::Converged => "converged",
            Self::IterationLimit => "iteration limit",
            Self::TimeLimit => "time limit",
            Self::Cancelled => "cancelled",
            Self::Stalled => "stalled",
            Self::Diverged => "ran away",
        }
    }

    /// Whether the time ran out or the caller asked to stop, so that no later run should start.
    pub fn is_interrupted(self) -> bool {
        matches!(self, Self::TimeLimit | Self::Cancelled)
    }
}

/// One line of a run's trace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Record {
    /// Steps taken, from 1.
    pub iteration: usize,
    /// Time since the run began.
    pub elapsed: Duration,
    /// The tolerance in force.
    pub tolerance: f64,
    /// What the solver reported.
    pub step: Step,
}

/// The caller's limits, and its ways to follow or stop a run.
#[derive(Clone, Copy, Default)]
pub struct Control<'a> {
    /// Overrides the method's tolerance.
    pub tolerance: Option<f64>,
    /// Overrides the method's most steps.
    pub max_iterations: Option<usize>,
    /// No step starts later than this after the run began.
    pub time_limit: Option<Duration>,
    /// No step starts once this is true.
    pub cancel: Option<&'a AtomicBool>,
    /// Called after each step.
    pub progress: Option<&'a (dyn Fn(&Record) + Sync)>,
}

impl Control<'_> {
    /// Refuses limits that no run could meet.
    pub fn check(&self) -> Result<(), Error> {
        match (self.tolerance, self.max_iterations) {
            (Some(value), _) if !(value > 0.0 && value < 1.0) => {
                Err(Error::Setting { name: "the tolerance", range: "between 0 and 1", value })
            }
            (_, Some(0)) => {
                Err(Error::Setting { name: "the iteration limit", range: "at least 1", value: 0.0 })
            }
            _ => Ok(()),
        }
    }

    /// The same, with `spent` taken off the time limit.
    #[must_use]
    pub fn after(&self, spent: Duration) -> Self {
        Self { time_limit: self.time_limit.map(|limit| limit.saturating_sub(spent)), ..*self }
    }

    fn interruption(&self, record: &Record, max_iterations: usize) -> Option<Status> {
        if self.cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed)) {
            Some(Status::Cancelled)
        } else if record.iteration >= max_iterations {
            Some(Status::IterationLimit)
        } else {
            self.time_limit.filter(|&limit| record.elapsed >= limit).map(|_| Status::TimeLimit)
        }
    }
}

/// How a run went.
#[derive(Clone, Debug, PartialEq)]
#[must_use = "the status says whether the estimate can be trusted"]
pub struct Report {
    /// Why it ended.
    pub status: Status,
    /// One record per step.
    pub trace: Vec<Record>,
}

impl Report {
    /// The number of steps taken.
    pub fn iterations(&self) -> usize {
        self.trace.len()
    }
}

/// Steps `solver` until it converges or meets a limit. It always takes at least one step.
pub fn run<S: Solver + ?Sized>(solver: &mut S, control: &Control) -> Result<Report, Error> {
    run_watched(solver, control, |_, _| {})
}

/// Like [`run`], showing `watch` the solver after each step, for instance to measure its error.
pub fn run_watched<S: Solver + ?Sized>(
    solver: &mut S,
    control: &Control,
    mut watch: impl FnMut(&S, &Record),
) -> Result<Report, Error> {
    control.check()?;
    let defaults = solver.limits();
    let tolerance = control.tolerance.unwrap_or(defaults.tolerance);
    let max_iterations = control.max_iterations.unwrap_or(defaults.max_iterations);
    let (start, mut trace) = (Instant::now(), Vec::new());
    loop {
        let step = solver.step(tolerance)?;
        let record =
            Record { iteration: trace.len() + 1, elapsed: start.elapsed(), tolerance, step };
        trace.push(record);
        watch(solver, &record);
        control.progress.inspect(|progress| progress(&record));
        let status =
            step.verdict(tolerance).or_else(|| control.interruption(&record, max_iterations));
        if let Some(status) = status {
            return Ok(Report { status, trace });
        }
    }
}
