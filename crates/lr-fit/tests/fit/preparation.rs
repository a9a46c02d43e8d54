//! Centring and scaling equal doing the same by hand, around a plain fit.

use lr_fit::faer::Mat;
use lr_fit::faer::linalg::solvers::Solve;
use lr_fit::{Center, Settings};
use lr_sim::Completion;

use crate::{assert_near, estimate, fit, holes_as_zeros, settings, table};

const ROWS: usize = 24;
const COLS: usize = 15;

/// The offsets of every cell, by regressing the known ones on indicators.
fn offsets(table: &Mat<f64>, known: &[(usize, usize)], center: Center) -> Mat<f64> {
    let indicator = |(i, j), k: usize| {
        f64::from(match center {
            Center::None => false,
            Center::Mean => k == 0,
            Center::Rows => k == i,
            Center::Columns => k == ROWS + j,
            Center::Both => k == i || k == ROWS + j,
        })
    };
    let design = Mat::from_fn(known.len(), ROWS + COLS, |cell, k| indicator(known[cell], k));
    let values = Mat::from_fn(known.len(), 1, |cell, _| table[known[cell]]);
    let gram = design.transpose() * &design + Mat::<f64>::identity(ROWS + COLS, ROWS + COLS) * 1e-9;
    let weights = gram.partial_piv_lu().solve(design.transpose() * values);
    Mat::from_fn(ROWS, COLS, |i, j| {
        (0..ROWS + COLS).map(|k| indicator((i, j), k) * weights[(k, 0)]).sum()
    })
}

#[test]
fn every_centring_with_and_without_scaling() {
    let base = table(Completion::new(ROWS, COLS, 2, 280).noise(0.05));
    let table =
        Mat::from_fn(ROWS, COLS, |i, j| (1 + j % 3) as f64 * base[(i, j)] + 0.1 * (i + j) as f64);
    let cells = (0..ROWS).flat_map(|i| (0..COLS).map(move |j| (i, j)));
    let known: Vec<_> = cells.filter(|&cell| !table[cell].is_nan()).collect();
    let plain = settings(Some(3), 0.5);
    for (center, scale) in Center::ALL.iter().flat_map(|&center| [(center, false), (center, true)])
    {
        let offsets = offsets(&table, &known, center);
        let centred = &table - &offsets;
        let spread = |j| {
            let count = known.iter().filter(|cell| cell.1 == j).count() as f64;
            if scale { holes_as_zeros(&centred).col(j).norm_l2() / count.sqrt() } else { 1.0 }
        };
        let spreads: Vec<f64> = (0..COLS).map(spread).collect();
        let inner =
            estimate(&Mat::from_fn(ROWS, COLS, |i, j| centred[(i, j)] / spreads[j]), &plain);
        let expected = offsets + Mat::from_fn(ROWS, COLS, |i, j| inner[(i, j)] * spreads[j]);

        let settings = Settings { center, scale, ..plain.clone() };
        let fit = fit(&table, &settings);
        assert_near(&fit.model.factors().to_dense(), &expected, &settings);
        let rmse = holes_as_zeros(&(expected - &table)).norm_l2() / (known.len() as f64).sqrt();
        assert!((fit.summary.train_rmse.unwrap() / rmse - 1.0).abs() < 1e-4, "{settings:?}");
    }
}

#[test]
fn a_constant_table_is_filled_with_its_constant() {
    let table = table(Completion::new(9, 7, 1, 50)) * 0.0 + Mat::full(9, 7, 0.7);
    for (center, scale) in Center::ALL.iter().flat_map(|&center| [(center, false), (center, true)])
    {
        let settings = Settings { center, scale, ..settings(Some(1), 0.0) };
        assert_near(&estimate(&table, &settings), &Mat::full(9, 7, 0.7), &settings);
    }
}
