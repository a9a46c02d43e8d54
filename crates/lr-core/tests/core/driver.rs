use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use lr_core::{Control, Error, Limits, Record, Solver, Status, Step, run, run_watched};

/// Halves its distance from the optimum at each step. `third` rewrites its third report.
struct Halving {
    steps: i32,
    third: fn(Step) -> Result<Step, Error>,
}

impl Solver for Halving {
    fn limits(&self) -> Limits {
        Limits { tolerance: 1e-3, max_iterations: 20 }
    }

    fn step(&mut self, _tolerance: f64) -> Result<Step, Error> {
        self.steps += 1;
        let distance = 0.5f64.powi(self.steps);
        let step = Step { objective: distance, optimality: Some(distance), rank: 1, end: None };
        if self.steps == 3 { (self.third)(step) } else { Ok(step) }
    }
}

fn outcome(control: Control, third: fn(Step) -> Result<Step, Error>) -> (Status, usize) {
    let report = run(&mut Halving { steps: 0, third }, &control).unwrap();
    (report.status, report.iterations())
}

#[test]
fn the_callers_limits_override_the_methods() {
    let under = |tolerance, max_iterations| {
        outcome(Control { tolerance, max_iterations, ..Control::default() }, Ok)
    };
    assert_eq!(under(None, None), (Status::Converged, 10));
    assert_eq!(under(Some(0.25), None), (Status::Converged, 2));
    assert_eq!(under(Some(1e-9), None), (Status::IterationLimit, 20));
    assert_eq!(under(None, Some(9)), (Status::IterationLimit, 9));
    assert_eq!(under(None, Some(10)), (Status::Converged, 10));
}

#[test]
fn a_spent_time_limit_still_allows_one_step() {
    let control = Control { time_limit: Some(Duration::ZERO), ..Control::default() };
    assert_eq!(outcome(control, Ok), (Status::TimeLimit, 1));
}

#[test]
fn cancelling_stops_after_the_step_in_progress() {
    let cancel = AtomicBool::new(false);
    let progress = |record: &Record| cancel.store(record.iteration == 4, Ordering::Relaxed);
    let control =
        Control { cancel: Some(&cancel), progress: Some(&progress), ..Control::default() };
    assert_eq!(outcome(control, Ok), (Status::Cancelled, 4));
}

#[test]
fn a_solver_can_end_the_run() {
    let stall = |step| Ok(Step { end: Some(Status::Stalled), ..step });
    assert_eq!(outcome(Control::default(), stall), (Status::Stalled, 3));
    let at_rounding = |step| Ok(Step { end: Some(Status::Converged), ..step });
    assert_eq!(outcome(Control::default(), at_rounding), (Status::Converged, 3));
    let failure = run(&mut Halving { steps: 0, third: |_| Err(Error::Empty) }, &Control::default());
    assert_eq!(failure, Err(Error::Empty));
}

#[test]
fn numbers_that_are_not_finite_never_count_as_converged() {
    let overflow = |step| Ok(Step { objective: f64::INFINITY, optimality: Some(0.0), ..step });
    assert_eq!(outcome(Control::default(), overflow), (Status::Diverged, 3));
    let undefined = |step| Ok(Step { optimality: Some(f64::NAN), ..step });
    assert_eq!(outcome(Control::default(), undefined), (Status::Diverged, 3));
}

#[test]
fn the_watcher_sees_each_record_of_the_trace() {
    let (mut solver, mut seen) = (Halving { steps: 0, third: Ok }, Vec::new());
    let report = run_watched(&mut solver, &Control::default(), |solver, record| {
        assert_eq!(solver.steps as usize, record.iteration);
        seen.push(*record);
    });
    assert_eq!(report.unwrap().trace, seen);
}

#[test]
fn impossible_limits_are_refused_before_any_step() {
    let tolerances = [0.0, -1.0, 1.0, f64::NAN].map(|tolerance| (Some(tolerance), None));
    for (tolerance, max_iterations) in tolerances.into_iter().chain([(None, Some(0))]) {
        let mut solver = Halving { steps: 0, third: Ok };
        let refusal =
            run(&mut solver, &Control { tolerance, max_iterations, ..Control::default() });
        assert!(matches!(refusal, Err(Error::Setting { .. })) && solver.steps == 0);
    }
}
