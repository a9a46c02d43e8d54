//! The default's duality gap, recomputed with dense SVDs.

use lr_fit::faer::Mat;
use lr_fit::{Fit, Status};
use lr_sim::Completion;

use crate::{fit, holes_as_zeros, settings, table};

/// `F(x)`, and how far above the dual's value it lies.
fn objective_and_gap(table: &Mat<f64>, x: &Mat<f64>, lambda: f64) -> (f64, f64) {
    let (residual, data) = (holes_as_zeros(&(x - table)), holes_as_zeros(table));
    let nuclear: f64 = x.singular_values().unwrap().iter().sum();
    let objective = 0.5 * residual.squared_norm_l2() + lambda * nuclear;
    let z = &residual * (lambda / residual.singular_values().unwrap()[0]).min(1.0);
    let pairing: f64 = (0..z.ncols()).map(|j| z.col(j).transpose() * data.col(j)).sum();
    (objective, objective + 0.5 * z.squared_norm_l2() + pairing)
}

/// Fits at these shares of `λ_max`.
fn check(table: &Mat<f64>, shares: &[f64]) {
    let lambda_max = holes_as_zeros(table).singular_values().unwrap()[0];
    for share in shares {
        let lambda = share * if lambda_max > 0.0 { lambda_max } else { 1.0 };
        let Fit { model, summary } = fit(table, &settings(None, lambda));
        let (objective, gap) = objective_and_gap(table, &model.factors().to_dense(), lambda);
        let (claimed, steps) = (summary.gap.unwrap(), summary.trace.len());
        let case = format!("{:?} at {share}: {claimed:e} after {steps} steps", table.shape());
        assert_eq!(summary.status, Status::Converged, "{case}");
        assert!(
            claimed <= 1e-4 && gap <= (claimed + 1e-8) * objective,
            "{case}: {:e}",
            gap / objective
        );
        assert!((summary.objective.unwrap() - objective).abs() <= 1e-8 * objective, "{case}");
    }
}

const SHARES: [f64; 6] = [2.0, 1.0, 0.99, 0.5, 0.1, 0.01];
const TINY_SHARES: [f64; 3] = [1e-3, 1e-4, 1e-6];

#[test]
fn noisy_wide_and_tall() {
    for (rows, cols) in [(30, 80), (80, 30)] {
        check(&table(Completion::new(rows, cols, 3, 1200).noise(0.3)), &SHARES);
    }
}

#[test]
fn noiseless_down_to_a_tiny_penalty() {
    for (rows, cols, kappa) in [(40, 80, 1.0), (80, 40, 10.0), (60, 60, 100.0)] {
        let table = table(Completion::new(rows, cols, 3, 1800).kappa(kappa));
        check(&table, &SHARES);
        check(&table, &TINY_SHARES);
    }
}

#[test]
fn a_single_row_column_or_cell() {
    for (rows, cols, cells) in [(1, 12, 8), (12, 1, 8), (1, 1, 1)] {
        let table = table(Completion::new(rows, cols, 1, cells).least_per_line(0));
        check(&table, &SHARES);
        check(&table, &TINY_SHARES);
    }
}

#[test]
fn fully_known() {
    for table in [table(Completion::new(20, 14, 3, 280).noise(0.3)), Mat::identity(9, 9)] {
        check(&table, &SHARES);
        check(&table, &TINY_SHARES);
    }
}

#[test]
fn all_zero() {
    check(&(table(Completion::new(8, 6, 1, 30)) * 0.0), &[1.0, 1e-6]);
}
