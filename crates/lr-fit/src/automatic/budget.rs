//! One set of limits, and one trace, for a fit that runs several solvers in turn.

use std::time::Instant;

use lr_core::{Control, Error, Record, Report, Solver, Status, run};

pub(super) struct Budget<'a> {
    control: Control<'a>,
    started: Instant,
    report: Report,
}

impl<'a> Budget<'a> {
    pub fn new(control: &Control<'a>) -> Self {
        let report = Report { status: Status::Converged, trace: Vec::new() };
        Self { control: *control, started: Instant::now(), report }
    }

    /// Whether a limit was met, or the caller cancelled.
    pub fn is_spent(&self) -> bool {
        self.report.status != Status::Converged
    }

    /// Runs a solver to its own tolerance.
    pub fn run(&mut self, solver: &mut dyn Solver) -> Result<(), Error> {
        self.run_with(solver, None)
    }

    /// Runs a solver to the caller's tolerance, if there is one.
    pub fn run_to_tolerance(&mut self, solver: &mut dyn Solver) -> Result<(), Error> {
        self.run_with(solver, self.control.tolerance)
    }

    fn run_with(&mut self, solver: &mut dyn Solver, tolerance: Option<f64>) -> Result<(), Error> {
        let (steps, spent) = (self.report.iterations(), self.started.elapsed());
        let left = self.control.max_iterations.map(|most| most.saturating_sub(steps));
        if left == Some(0) && !self.is_spent() {
            self.report.status = Status::IterationLimit;
        }
        if self.is_spent() {
            return Ok(());
        }
        let overall = |record: &Record| Record {
            iteration: steps + record.iteration,
            elapsed: spent + record.elapsed,
            ..*record
        };
        let progress =
            |record: &Record| self.control.progress.iter().for_each(|show| show(&overall(record)));
        let control = Control {
            tolerance,
            max_iterations: left,
            progress: Some(&progress),
            ..self.control.after(spent)
        };
        let report = run(solver, &control)?;
        self.report.trace.extend(report.trace.iter().map(overall));
        self.report.status = report.status;
        Ok(())
    }

    pub fn report(&self) -> Report {
        self.report.clone()
    }
}
