//! Derivatives, curvature estimates and refusals.

use lr_core::{Error, Factored, Identity, Loss, Problem, Sensing, Squared};
use lr_nonconvex::{Objective, SmoothProblem, TrustRegion, random_start};

use super::{for_each_model, truth};

/// `eˣ − y·x`, with its slope and curvature multiplied by the two factors.
struct Poisson(f64, f64);

impl Loss for Poisson {
    fn value(&self, x: f64, y: f64) -> f64 {
        x.exp() - y * x
    }

    fn slope(&self, x: f64, y: f64) -> f64 {
        self.0 * (x.exp() - y)
    }

    fn curvature(&self, x: f64, _: f64) -> f64 {
        self.1 * x.exp()
    }
}

fn counts(loss: &Poisson) -> Problem<'_> {
    Problem { operator: &Identity { shape: (3, 2) }, data: &[1.0, 4.0, 0.0, 2.0, 3.0, 1.0], loss }
}

#[test]
fn derivatives_match_differences_in_every_model() {
    for_each_model(&truth(16, 16), |model, problem, lambda| {
        for psd in [false, true] {
            let objective = Objective::new(SmoothProblem { problem, psd }, lambda).unwrap();
            let errors = objective.check_derivatives(&truth(16, 16).transposed(), 0).unwrap();
            assert!(errors.gradient < 1e-6 && errors.hessian < 1e-6, "{model}: {errors:?}");
        }
    });
}

#[test]
fn the_check_finds_a_wrong_slope_or_curvature() {
    let check = |loss| Objective::new(counts(&loss), 0.0)?.check_derivatives(&truth(3, 2), 0);
    assert!(check(Poisson(1.1, 1.1)).unwrap().gradient > 1e-3);
    let errors = check(Poisson(1.0, 1.1)).unwrap();
    assert!(errors.gradient < 1e-6 && errors.hessian > 1e-3, "{errors:?}");
}

#[test]
fn a_loss_that_overflows_at_the_start_and_an_oblong_psd_matrix_are_refused() {
    let (problem, mut start) = (counts(&Poisson(1.0, 1.0)), truth(3, 2));
    let refusal = TrustRegion::new(SmoothProblem::psd(problem), 0.0, start.clone()).err();
    assert_eq!(refusal, Some(Error::NotSquare { shape: (3, 2) }));
    start.u.scale(1e6);
    let message = TrustRegion::new(problem, 0.0, start).err().unwrap().to_string();
    assert!(message.starts_with("the loss is inf at the start, for measurement"), "{message}");
}

/// Measuring cell `k` times `wₖ` has the curvatures `wₖ²`, each along a matrix of rank 1.
#[test]
fn the_restricted_condition_of_weighted_cells_is_their_ratio() {
    let weight = |k| {
        if k == 7 {
            2.0
        } else if k == 11 {
            0.5
        } else {
            1.0
        }
    };
    let values = (0..400).map(|at| if at / 20 == at % 20 { weight(at / 20) } else { 0.0 });
    let operator = Sensing::new((5, 4), values.collect()).unwrap();
    let problem = Problem { operator: &operator, data: &[1.0; 20], loss: &Squared };
    let x: Factored = random_start(&problem, 1, 0).unwrap();
    let found = Objective::new(problem, 0.0).unwrap().restricted_condition(&x, 0).unwrap();
    assert!((found.beta - 4.0).abs() < 1e-3 && (found.ratio() - 16.0).abs() < 1e-2, "{found:?}");
}
