//! Every method finds the truth.

use lr_core::{Control, Sensing, Status};
use lr_linalg::stream;
use lr_nonconvex::robust::{Form, RobustProblem, StepRule, Subgradient};
use lr_nonconvex::robust::{distances_along, truncated_spectral_start};
use lr_sim::{Completion, Corruption, Ensemble};

use crate::{FORMS, RANK, methods, outcome, recipe};

#[test]
fn every_method_converges_at_a_linear_rate() {
    for form in FORMS {
        let drawn = recipe(form).draw().unwrap();
        for (name, mut solver) in methods(&drawn.operator, &drawn.data, form, RANK) {
            let (report, distances) =
                distances_along(&mut *solver, &Control::default(), form, &drawn.truth).unwrap();
            assert_eq!(report.status, Status::Converged, "{form:?} {name}");
            assert!(drawn.error(solver.factors()) < 1e-6, "{form:?} {name}");
            // At a rate of 1/k, the later two digits would take a hundred times as long.
            let [a, b, c] =
                [1e-2, 1e-4, 1e-6].map(|d| distances.iter().position(|&x| x < d).unwrap());
            assert!(c - b <= 2 * (b - a), "{form:?} {name}: {a}, {b}, {c}");
        }
    }
}

#[test]
fn polyak_steps_converge_on_sign_matrices() {
    for form in FORMS {
        let drawn = recipe(form).ensemble(Ensemble::Signs).draw().unwrap();
        let problem = RobustProblem::new(&drawn.operator, &drawn.data, form).unwrap();
        let optimum = problem.with_balance(0.0).unwrap().value(&drawn.truth);
        let start = truncated_spectral_start(&problem, RANK, 0).unwrap();
        let mut solver = Subgradient::new(problem, start, StepRule::Polyak { optimum }).unwrap();
        let (status, error) = outcome(&mut solver, &drawn.truth);
        assert!(status == Status::Converged && error < 1e-6, "{form:?} {status:?} {error}");
    }
}

#[test]
fn defaults_suit_any_scale_of_data_matrices_and_outliers() {
    let form = Form::Rectangular;
    let mut drawn = recipe(form).corruption(Corruption::uniform(0.15, 1e12)).draw().unwrap();
    let values = drawn.operator.values().iter().map(|a| a * 1e-9).collect();
    let operator = Sensing::new(drawn.truth.shape(), values).unwrap();
    drawn.data.iter_mut().for_each(|y| *y *= 1e11);
    drawn.truth.u.scale(1e20);
    for (name, mut solver) in methods(&operator, &drawn.data, form, RANK).into_iter().step_by(2) {
        let (status, error) = outcome(&mut *solver, &drawn.truth);
        assert!(status == Status::Converged && error < 1e-6, "{name} {status:?} {error}");
    }
}

#[test]
fn corrupted_cells_of_a_mask_are_ignored() {
    let drawn = Completion::new(40, 30, RANK, 1000).draw().unwrap();
    let mut data = drawn.entries.problem().data.to_vec();
    Corruption::gaussian(0.05, 10.0).apply(&mut data, &mut stream(0, 0)).unwrap();
    let all = methods(drawn.entries.mask(), &data, Form::Rectangular, RANK);
    for (name, mut solver) in all.into_iter().filter(|(name, _)| !name.ends_with("Random")) {
        let (status, error) = outcome(&mut *solver, &drawn.truth);
        assert_eq!(status == Status::Converged, error < 1e-6, "{name} {status:?} {error}");
        // Truncation can drop a whole row for good.
        assert!(error < 1e-6 || name == "median", "{name} {error}");
    }
}
