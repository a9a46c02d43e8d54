//! `f = ½‖X − diag(5, 3, 1)‖²` at `λ = 0.5`, whose critical points are known.

use lr_core::{Factored, Identity, Problem, Squared};
use lr_linalg::Panel;
use lr_nonconvex::{Objective, SmoothProblem, Verdict};

use super::METHODS;

const PROBLEM: Problem = Problem {
    operator: &Identity { shape: (3, 3) },
    data: &[5.0, 0.0, 0.0, 0.0, 3.0, 0.0, 0.0, 0.0, 1.0],
    loss: &Squared,
};

/// The critical point that keeps the given components.
fn critical(kept: &[usize]) -> Factored {
    let entry =
        |i: usize, a: usize| if i == kept[a] { (PROBLEM.data[4 * i] - 0.5).sqrt() } else { 0.0 };
    let u = Panel::from_fn(3, kept.len(), entry);
    Factored { v: u.clone(), u }
}

#[test]
fn four_methods_escape_a_saddle_on_which_gradient_descent_stays() {
    for problem in [PROBLEM.into(), SmoothProblem::psd(PROBLEM)] {
        let objective = Objective::new(problem, 0.5).unwrap();
        let value = |x| objective.value_and_gradient(&x).unwrap().0;
        let origin = Factored { u: Panel::zeros(3, 1), v: Panel::zeros(3, 1) };
        for (name, solve) in &METHODS[..4] {
            for start in [critical(&[1]), origin.clone()] {
                assert!((value(solve(problem, 0.5, start).0) - 7.375).abs() < 1e-10, "{name}");
            }
        }
        assert!((value(METHODS[4].1(problem, 0.5, critical(&[1])).0) - 14.375).abs() < 1e-10);
    }
}

#[test]
fn each_kind_of_point_gets_its_verdict() {
    for problem in [PROBLEM.into(), SmoothProblem::psd(PROBLEM)] {
        let verdict = |x| Objective::new(problem, 0.5).unwrap().verdict(&x, 0).unwrap();
        let Verdict::StrictSaddle { eigenvalue, direction } = verdict(critical(&[1])) else {
            panic!()
        };
        assert!((eigenvalue + 2.0).abs() < 1e-9 && (direction.at(0, 0) - 0.5).abs() < 1e-9);
        let Verdict::RankTooSmall { excess } = verdict(critical(&[0])) else { panic!() };
        assert!((excess - 2.5).abs() < 1e-9);
        assert_eq!(verdict(critical(&[2, 0, 1])), Verdict::GlobalMinimum);
        assert_eq!(verdict(critical(&[0, 0])).name(), "not critical");
        assert_eq!(verdict(Factored::zero((3, 3))).name(), "rank too small");
    }
}

#[test]
fn negative_eigenvalues_are_no_reason_to_grow_a_psd_fit() {
    let problem = Problem { data: &[5.0, 0.0, 0.0, 0.0, -9.0, 0.0, 0.0, 0.0, 0.0], ..PROBLEM };
    let verdict =
        |psd| Objective::new(SmoothProblem { problem, psd }, 0.5)?.verdict(&critical(&[0]), 0);
    assert_eq!(verdict(true), Ok(Verdict::GlobalMinimum));
    assert_eq!(verdict(false).unwrap().name(), "strict saddle");
}
