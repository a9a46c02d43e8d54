//! The factored subgradient method for robust PCA.

use lr_core::faer::Mat;
use lr_core::{Control, Factored, Solver, Status, median_size, run};
use lr_nonconvex::robust::{CellSteps, FactoredSgm, Factors, clipped_start};
use lr_sim::{Corruption, RobustPca};

fn recipe(share: f64) -> RobustPca {
    RobustPca::new(50, 50, 5, Corruption::gaussian(share, 10.0))
}

/// With this many outliers in so small a matrix, the ℓ1 minimum is not always the truth, and a fast
/// decay often freezes a row.
#[test]
fn a_converged_run_is_at_the_truth_or_a_lower_misfit() {
    let plain = |decay| CellSteps::Plain { decay };
    for (steps, least) in [(plain(0.95), 1), (plain(0.98), 4), (CellSteps::default(), 4)] {
        let mut exact = 0;
        for seed in 0..5 {
            let drawn = recipe(0.2).seed(seed).draw().unwrap();
            let misfit = |x: &Factored| -> f64 {
                drawn.entries.iter().map(|(i, j, value)| (x.at(i, j) - value).abs()).sum()
            };
            let start = clipped_start(&drawn.entries, 5, 0).unwrap();
            let mut solver = FactoredSgm::new(&drawn.entries, start, steps).unwrap();
            let status = run(&mut solver, &Control::default()).unwrap().status;
            let (error, excess) =
                (drawn.error(solver.factors()), misfit(solver.factors()) - misfit(&drawn.truth));
            assert!(
                status != Status::Converged || error < 1e-6 || excess < 0.0,
                "{steps:?}, {seed}: {error:e}, {excess:e}"
            );
            exact += usize::from(status == Status::Converged && error < 1e-6);
        }
        assert!(exact >= least, "{steps:?}: {exact}");
    }
}

#[test]
fn the_first_step_is_that_of_the_definition() {
    let drawn = recipe(0.1).missing(0.2).draw().unwrap();
    let start = clipped_start(&drawn.entries, 5, 0).unwrap();
    let misfits = drawn.entries.map(|i, j, value| start.at(i, j) - value);
    let mut signs = Mat::zeros(50, 50);
    misfits.iter().for_each(|(i, j, misfit)| signs[(i, j)] = misfit.signum());
    let pull = signs * start.v.as_ref() * (median_size(misfits.values()) / 0.8);
    // The start is balanced, so `VᵀV` holds the singular values.
    let values = start.svd().unwrap().s;
    for steps in [CellSteps::Plain { decay: 0.9 }, CellSteps::Scaled { decay: 0.9 }] {
        let mut solver = FactoredSgm::new(&drawn.entries, start.clone(), steps).unwrap();
        solver.step(1e-9).unwrap();
        let divisor =
            |a: usize| values[if matches!(steps, CellSteps::Plain { .. }) { 0 } else { a }];
        let expected = Mat::from_fn(50, 5, |i, a| start.u.row(i)[a] - pull[(i, a)] / divisor(a));
        assert!((solver.factors().u.as_ref() - expected).norm_max() < 1e-7, "{steps:?}");
    }
}
