//! A run says truly how it ended.

use lr_core::{Control, Error, Factored, Status, run};
use lr_nonconvex::robust::{CellSteps, FactoredSgm, clipped_start, truncated_spectral_start};
use lr_nonconvex::robust::{Factors, Form, RobustProblem, StepRule, Subgradient};
use lr_sim::{Completion, Corruption, RobustPca};

use crate::{FORMS, RANK, methods, outcome, recipe};

#[test]
fn a_run_is_converged_only_at_the_answer() {
    for form in FORMS {
        let drawn = recipe(form).draw().unwrap();
        let problem = RobustProblem::new(&drawn.operator, &drawn.data, form).unwrap();
        let start = truncated_spectral_start(&problem, RANK, 0).unwrap();
        let statuses = [0.3, 0.6, 0.7, 0.8, 0.85, 0.9, 0.97].map(|decay| {
            let rule = StepRule::Geometric { first: None, decay };
            let mut solver = Subgradient::new(problem, start.clone(), rule).unwrap();
            let (status, error) = outcome(&mut solver, &drawn.truth);
            assert!(status == Status::Stalled || error < 1e-6, "{decay} {status:?} {error}");
            status
        });
        assert_eq!((statuses[0], statuses[6]), (Status::Stalled, Status::Converged));
    }
}

#[test]
fn one_frozen_row_of_a_mask_is_a_stall() {
    let drawn = Completion::new(1500, 20, 1, 30_000).draw().unwrap();
    let (mask, data) = (drawn.entries.mask(), drawn.entries.problem().data);
    let problem = RobustProblem::new(mask, data, Form::Rectangular).unwrap();
    let mut start = drawn.truth.clone();
    start.u.row_mut(7)[0] += 1.0;
    let rule = StepRule::Scaled { first: Some(1e-12), decay: 0.5 };
    let mut solver = Subgradient::new(problem, start, rule).unwrap();
    assert_eq!(outcome(&mut solver, &drawn.truth).0, Status::Stalled);
}

/// A row that rests at a corner of its own misfit comes back there when it is shaken.
#[test]
fn a_row_frozen_among_outliers_is_a_stall() {
    let drawn = RobustPca::new(50, 50, 5, Corruption::gaussian(0.2, 10.0)).seed(1).draw().unwrap();
    let start = clipped_start(&drawn.entries, 5, 0).unwrap();
    let mut hasty =
        FactoredSgm::new(&drawn.entries, start, CellSteps::Plain { decay: 0.95 }).unwrap();
    assert!(outcome(&mut hasty, &drawn.truth).1 > 1e-3);

    let (mask, data) = (drawn.entries.mask(), drawn.entries.values());
    let problem = RobustProblem::new(mask, data, Form::Rectangular).unwrap();
    let rule = StepRule::Geometric { first: Some(1e-12), decay: 0.5 };
    for (start, status) in [(hasty.factors(), Status::Stalled), (&drawn.truth, Status::Converged)] {
        let mut solver = Subgradient::new(problem, start.clone(), rule).unwrap();
        assert_eq!(outcome(&mut solver, &drawn.truth).0, status);
    }
}

#[test]
fn a_noisy_minimum_is_converged() {
    for form in FORMS {
        let drawn = recipe(form).noise(0.01).draw().unwrap();
        for (name, mut solver) in
            methods(&drawn.operator, &drawn.data, form, RANK).into_iter().take(4)
        {
            let (status, error) = outcome(&mut *solver, &drawn.truth);
            assert!(status == Status::Converged && error < 2e-3, "{name} {status:?} {error}");
        }
    }
}

#[test]
fn huge_steps_run_away_and_zero_data_give_zero() {
    let drawn = recipe(Form::Psd).draw().unwrap();
    let problem = RobustProblem::new(&drawn.operator, &drawn.data, Form::Psd).unwrap();
    let rule = StepRule::Geometric { first: Some(100.0), decay: 0.98 };
    let mut solver = Subgradient::new(problem, drawn.truth.clone(), rule).unwrap();
    assert_eq!(run(&mut solver, &Control::default()).unwrap().status, Status::Diverged);

    let zeros = vec![0.0; drawn.data.len()];
    for (name, mut solver) in
        FORMS.into_iter().flat_map(|f| methods(&drawn.operator, &zeros, f, RANK))
    {
        assert_eq!(run(&mut *solver, &Control::default()).unwrap().status, Status::Converged);
        assert_eq!(solver.factors().penalty(), 0.0, "{name}");
    }
}

#[test]
fn bad_input_is_refused() {
    let mut drawn = recipe(Form::Rectangular).draw().unwrap();
    assert!(RobustProblem::new(&drawn.operator, &drawn.data, Form::Psd).is_err());
    let problem = RobustProblem::new(&drawn.operator, &drawn.data, Form::Rectangular).unwrap();
    for start in [Factored::zero((10, 7)), drawn.truth.clone().transposed()] {
        assert!(Subgradient::new(problem, start, StepRule::SCALED).is_err());
    }
    let growing = StepRule::Geometric { first: None, decay: 1.5 };
    assert!(Subgradient::new(problem, drawn.truth.clone(), growing).is_err());
    drawn.data[3] = f64::INFINITY;
    let refusal = RobustProblem::new(&drawn.operator, &drawn.data, Form::Rectangular).err();
    assert!(matches!(refusal, Some(Error::MeasurementNotFinite { index: 3, .. })));
}
