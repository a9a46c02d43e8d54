//! Every method reaches the convex minimum, whatever the model, the rank and the units.

use lr_convex::ProximalGradient;
use lr_core::{Control, Factored, Operator, Problem, Sensing, Squared, run};
use lr_linalg::symmetric_eigen;
use lr_nonconvex::{
    Objective, SmoothProblem, Verdict, psd_spectral_start, random_start, spectral_start,
};
use lr_sim::{Completion, SensingRecipe};

use super::{METHODS, for_each_model, truth};

#[test]
fn every_method_matches_the_convex_solver_at_exact_and_doubled_rank() {
    for_each_model(&truth(20, 16), |model, problem, lambda| {
        let mut convex = ProximalGradient::accelerated(problem, lambda).unwrap();
        let _ =
            run(&mut convex, &Control { tolerance: Some(1e-10), ..Control::default() }).unwrap();
        let (minimum, objective) = (convex.estimate(), Objective::new(problem, lambda).unwrap());
        for rank in [minimum.width(), 2 * minimum.width()] {
            for (name, solve) in METHODS {
                let (x, _) =
                    solve(problem.into(), lambda, random_start(&problem, rank, 1).unwrap());
                let error = x.distance(&minimum) / minimum.norm();
                assert!(error < 1e-5, "{name} on {model} at rank {rank} is off by {error:e}");
                assert_eq!(
                    objective.verdict(&x, 0),
                    Ok(Verdict::GlobalMinimum),
                    "{name} on {model}"
                );
            }
        }
    });
}

/// A PSD `X` is optimal exactly if `S = (∇f + ∇fᵀ)/2 + λI` is PSD and `SX = 0`.
#[test]
fn psd_answers_meet_the_optimality_conditions() {
    let u = truth(16, 16).u;
    for_each_model(&Factored { v: u.clone(), u }, |model, problem, lambda| {
        let starts = [psd_spectral_start(&problem, 4, 0), random_start(&problem, 6, 0)];
        for (start, (name, solve)) in starts.iter().flat_map(|start| METHODS.map(|m| (start, m))) {
            let (x, _) = solve(SmoothProblem::psd(problem), lambda, start.clone().unwrap());
            assert_eq!(x.u, x.v);
            let (_, slopes) = problem.value_and_slopes(problem.measure(&x));
            let identity = lr_linalg::Panel::from_fn(16, 16, |i, j| f64::from(i == j));
            let g = problem.operator.adjoint(&slopes).apply(&identity);
            let s = (g.as_ref() + g.as_ref().transpose()) * (0.5 / lambda) + identity.as_ref();
            assert!(symmetric_eigen(s.as_ref()).unwrap().values[15] > -1e-5, "{name} on {model}");
            assert!((s * x.to_dense()).norm_l2() < 1e-5 * x.norm(), "{name} on {model}");
        }
    });
}

#[test]
fn steps_do_not_depend_on_the_size_of_the_operator_or_the_data() {
    let instance = SensingRecipe::new(10, 8, 2, 120).draw().unwrap();
    let scaled =
        |values: &[f64], factor: f64| values.iter().map(|x| x * factor).collect::<Vec<_>>();
    for (name, solve) in METHODS {
        let steps = [(1.0, 1.0), (1e9, 1e-12), (1e-9, 1e12)].map(|(a, y)| {
            let operator =
                Sensing::new(instance.operator.shape(), scaled(instance.operator.values(), a))
                    .unwrap();
            let problem =
                Problem { operator: &operator, data: &scaled(&instance.data, y), loss: &Squared };
            let (mut x, steps) = solve(problem.into(), 0.0, random_start(&problem, 2, 0).unwrap());
            x.u.scale(a / y);
            assert!(instance.error(&x) < 1e-6, "{name} at {a:e}, {y:e}");
            steps
        });
        assert!(
            steps.iter().all(|count| count.abs_diff(steps[0]) <= steps[0] / 4),
            "{name}: {steps:?}"
        );
    }
}

#[test]
fn second_order_methods_take_few_steps_on_the_reference_problem() {
    for seed in 0..4 {
        let instance =
            Completion::new(100, 100, 5, 3000).gaussian_factors().seed(seed).draw().unwrap();
        let problem = instance.entries.problem();
        for start in [random_start, spectral_start] {
            for (name, solve) in &METHODS[..2] {
                let (x, steps) = solve(problem.into(), 0.0, start(&problem, 5, seed).unwrap());
                assert!(steps <= 25 && instance.error(&x) < 1e-6, "{name} took {steps} steps");
            }
        }
    }
}
