//! The default for robust PCA, against the matrices that its data was made from.

use lr_core::faer::{Mat, MatRef};
use lr_core::{Control, Entries, Status, run};
use lr_linalg::{normal, stream};
use lr_nonconvex::Separation;
use lr_sim::{Corruption, gaussian_product, geometric_spectrum, with_spectrum};
use rand::RngExt;

use crate::converge;

/// A matrix whose cells have a mean square of 1.
fn truth(shape: (usize, usize), rank: usize, kappa: f64) -> Mat<f64> {
    let spectrum = geometric_spectrum(rank, kappa).unwrap();
    let matrix = with_spectrum(shape, &spectrum, &mut stream(1, 0)).unwrap().to_dense();
    &matrix / rms(matrix.as_ref())
}

fn rms(matrix: MatRef<'_, f64>) -> f64 {
    matrix.norm_l2() / ((matrix.nrows() * matrix.ncols()) as f64).sqrt()
}

/// `truth` with outliers, of which only the share `known` is kept.
fn observed(truth: &Mat<f64>, corruption: Corruption, known: f64) -> Mat<f64> {
    let (mut data, mut rng) = (truth.clone(), stream(2, 0));
    let mut outliers = vec![0.0; truth.nrows() * truth.ncols()];
    corruption.apply(&mut outliers, &mut rng).unwrap();
    for (cell, outlier) in data.col_iter_mut().flat_map(|column| column.iter_mut()).zip(outliers) {
        *cell = if rng.random_bool(known) { *cell + outlier } else { f64::NAN };
    }
    data
}

#[track_caller]
fn solved(data: MatRef<'_, f64>) -> Separation<'_> {
    let mut solver = Separation::dense(data, None, 0).unwrap();
    converge(&mut solver);
    solver
}

fn error(solver: &Separation<'_>, truth: &Mat<f64>) -> f64 {
    rms((solver.estimate().to_dense() - truth).as_ref())
}

#[track_caller]
fn assert_exact(solver: &Separation<'_>, truth: &Mat<f64>, rank: usize) {
    let (error, found) = (error(solver, truth), solver.estimate().width());
    assert!(error < 1e-7 && found == rank, "error {error:e} at rank {found}");
}

#[test]
fn finds_the_rank_and_the_matrix() {
    for (shape, rank, kappa, share, size, known) in [
        ((200, 150), 4, 1.0, 0.0, 0.0, 1.0),
        ((200, 150), 4, 1.0, 0.1, 1e4, 1.0),
        ((200, 150), 4, 1.0, 0.1, 1e200, 1.0),
        ((200, 150), 4, 1.0, 0.3, 10.0, 1.0),
        ((200, 150), 4, 1.0, 0.1, 10.0, 0.5),
        ((200, 150), 4, 1e5, 0.1, 10.0, 1.0),
        ((200, 150), 20, 1.0, 0.1, 10.0, 1.0),
        ((300, 260), 36, 1.0, 0.1, 10.0, 0.9),
        ((50, 50), 5, 1.0, 0.2, 10.0, 1.0),
        ((50, 50), 2, 1.0, 0.4, 10.0, 1.0),
        ((60, 60), 5, 1.0, 0.45, 10.0, 1.0),
        ((20, 5000), 2, 1.0, 0.05, 10.0, 1.0),
    ] {
        let truth = truth(shape, rank, kappa);
        let data = observed(&truth, Corruption::uniform(share, size), known);
        assert_exact(&solved(data.as_ref()), &truth, rank);
    }
}

#[test]
fn every_layout_gives_the_same_answer() {
    let truth = truth((140, 130), 3, 3.0);
    let data = observed(&truth, Corruption::uniform(0.1, 10.0), 0.8);
    let by_rows = data.transpose().to_owned();
    let reversed = data.as_ref().reverse_rows().to_owned();
    for view in [data.as_ref(), by_rows.transpose(), reversed.as_ref().reverse_rows()] {
        assert_exact(&solved(view), &truth, 3);
    }
}

#[test]
fn completes_from_five_cells_per_degree_of_freedom() {
    let truth = truth((500, 400), 3, 10.0);
    let data = observed(&truth, Corruption::uniform(0.2, 10.0), 5.0 * 3.0 * 897.0 / 200_000.0);
    let entries = Entries::from_dense(data.as_ref()).unwrap();
    let mut solver = Separation::new(&entries, None, 0).unwrap();
    converge(&mut solver);
    assert_exact(&solver, &truth, 3);
}

#[test]
fn one_sided_outliers_do_not_shift_a_large_offset() {
    let truth = truth((150, 120), 3, 1.0) + Mat::full(150, 120, 1e3);
    let mut rng = stream(3, 0);
    let data = &truth + Mat::from_fn(150, 120, |_, _| 5.0 * f64::from(rng.random_bool(0.25)));
    assert_exact(&solved(data.as_ref()), &truth, 4);
}

#[test]
fn blocks_among_zeros_are_not_outliers() {
    let full = gaussian_product((150, 120), 1, &mut stream(4, 0)).unwrap().to_dense();
    let truth = Mat::from_fn(150, 120, |i, j| if i % 3 == j % 3 { full[(i, j)] } else { 0.0 });
    let data = observed(&truth, Corruption::uniform(0.05, 10.0), 1.0);
    assert_exact(&solved(data.as_ref()), &truth, 3);
}

#[test]
fn zeros_stay_zero() {
    let zeros = Mat::zeros(60, 40);
    for (share, known) in [(0.0, 1.0), (0.1, 1.0), (0.0, 0.0)] {
        let data = observed(&zeros, Corruption::uniform(share, 1.0), known);
        assert_exact(&solved(data.as_ref()), &zeros, 0);
    }
}

#[test]
fn one_odd_cell_among_ones_is_an_outlier() {
    for (rows, cols, scale) in [(5, 10, 1.0), (10, 5, 255.0), (5, 10, 1e-6), (100_000, 10, 1.0)] {
        let truth = Mat::full(rows, cols, scale);
        let mut data = truth.clone();
        data[(2, 4)] *= 2.0;
        for corner in [scale, f64::NAN] {
            data[(0, 0)] = corner;
            let solver = solved(data.as_ref());
            assert!((solver.estimate().to_dense() - &truth).norm_max() < 1e-8 * scale);
            assert!(solver.estimate().width() == 1 && solver.threshold() < 1e-3 * scale);
        }
    }
}

#[test]
fn noise_costs_little_more_than_under_least_squares_on_the_clean_cells() {
    let (truth, noise, mut rng) = (truth((200, 150), 4, 3.0), 0.05, stream(5, 0));
    let noisy = &truth + Mat::from_fn(200, 150, |_, _| noise * normal(&mut rng));
    for share in [0.1, 0.3] {
        let data = observed(&noisy, Corruption::uniform(share, 10.0), 1.0);
        let solver = solved(data.as_ref());
        // Least squares errs by the noise times the root of the degrees of freedom per cell.
        let oracle = noise * (4.0 * 346.0 / (30_000.0 * (1.0 - share))).sqrt();
        assert!(error(&solver, &truth) < 1.3 * oracle && solver.estimate().width() == 4);
        assert!((solver.noise() / noise - 1.0).abs() < 0.1);
    }
}

#[test]
fn a_spectrum_with_no_end_stops_at_a_modest_rank() {
    let spectrum: Vec<f64> = (1..=60).map(|k| 1.0 / f64::from(k)).collect();
    let data = with_spectrum((400, 60), &spectrum, &mut stream(6, 0)).unwrap().to_dense();
    assert!((1..=12).contains(&solved(data.as_ref()).estimate().width()));
}

#[test]
fn the_rank_is_an_upper_bound() {
    let data = truth((80, 60), 4, 10.0);
    for (bound, expected) in [(2, 2), (9, 4)] {
        let mut solver = Separation::dense(data.as_ref(), Some(bound), 0).unwrap();
        converge(&mut solver);
        assert_eq!(solver.estimate().width(), expected);
    }
    assert!(Separation::dense(data.as_ref(), Some(61), 0).is_err());
}

#[test]
fn at_the_edge_of_what_can_be_split_a_converged_fit_is_right() {
    for (side, rank, share, draws) in [(50, 10, 0.3, 20), (50, 5, 0.5, 3), (100, 5, 0.5, 3)] {
        for seed in 0..draws {
            let mut rng = stream(seed, 1);
            let truth = gaussian_product((side, side), rank, &mut rng).unwrap().to_dense();
            let size = 10.0 * rms(truth.as_ref());
            let outlier = |_, _| f64::from(rng.random_bool(share)) * rng.random_range(-size..size);
            let data = &truth + Mat::from_fn(side, side, outlier);
            let mut solver = Separation::dense(data.as_ref(), None, 0).unwrap();
            let control = Control { max_iterations: Some(300), ..Control::default() };
            if run(&mut solver, &control).unwrap().status == Status::Converged {
                assert_exact(&solver, &truth, rank);
            }
        }
    }
}

#[test]
fn a_column_of_nothing_but_outliers_is_not_converged() {
    let (mut data, mut rng) = (truth((100, 80), 3, 1.0), stream(7, 0));
    data.col_mut(5).iter_mut().for_each(|cell| *cell = 10.0 * normal(&mut rng));
    let mut solver = Separation::dense(data.as_ref(), None, 0).unwrap();
    assert_eq!(run(&mut solver, &Control::default()).unwrap().status, Status::Stalled);
}

#[test]
fn short_noisy_rows_that_are_mostly_outliers_are_mended() {
    let (truth, noise, mut rng) = (truth((1000, 30), 3, 1.0), 0.01, stream(8, 0));
    let noisy = &truth + Mat::from_fn(1000, 30, |_, _| noise * normal(&mut rng));
    let data = observed(&noisy, Corruption::uniform(0.3, 10.0), 1.0);
    assert!(error(&solved(data.as_ref()), &truth) < noise);
}

#[test]
fn a_signal_taken_for_noise_is_not_converged() {
    for seed in 0..8 {
        let mut rng = stream(seed, 2);
        let truth = gaussian_product((50, 50), 10, &mut rng).unwrap().to_dense();
        let size = 10.0 * rms(truth.as_ref());
        let outlier = |_, _| f64::from(rng.random_bool(0.4)) * rng.random_range(-size..size);
        let data = &truth + Mat::from_fn(50, 50, outlier);
        let mut solver = Separation::dense(data.as_ref(), None, 0).unwrap();
        if run(&mut solver, &Control::default()).unwrap().status == Status::Converged {
            assert_exact(&solver, &truth, 10);
        }
    }
}

#[test]
fn outliers_that_two_rows_share_are_not_a_component() {
    let (truth, mut rng) = (truth((60, 60), 3, 1.0), stream(9, 0));
    let mut data = observed(&truth, Corruption::uniform(0.05, 10.0), 1.0);
    for j in 0..30 {
        let outlier = 3.0 * normal(&mut rng);
        (data[(4, j)], data[(9, j)]) = (truth[(4, j)] + outlier, truth[(9, j)] - outlier);
    }
    assert_exact(&solved(data.as_ref()), &truth, 3);
}

#[test]
fn short_crowded_rows_are_exact_unless_they_have_no_clean_cell_to_spare() {
    for (rank, share, seed) in [(1, 0.4, 0), (2, 0.3, 1), (2, 0.4, 2), (3, 0.3, 3), (3, 0.4, 4)] {
        let truth = gaussian_product((200, 12), rank, &mut stream(seed, 3)).unwrap().to_dense();
        let data = observed(&truth, Corruption::uniform(share, 10.0 * rms(truth.as_ref())), 1.0);
        let clean = |i: usize| (0..12).filter(|&j| data[(i, j)] == truth[(i, j)]).count();
        let hopeless: Vec<usize> = (0..200).filter(|&i| clean(i) <= rank).collect();
        let mut solver = Separation::dense(data.as_ref(), None, 0).unwrap();
        let status = run(&mut solver, &Control::default()).unwrap().status;
        assert_eq!(status == Status::Converged, hopeless.is_empty());
        let errors = solver.estimate().to_dense() - &truth;
        assert!((0..200).all(|i| hopeless.contains(&i) || errors.row(i).norm_max() < 1e-6));
        assert_eq!(solver.lost_lines(), &[hopeless, Vec::new()]);
    }
}

#[test]
fn short_noisy_rows_are_right_or_named() {
    let (truth, noise, mut rng) = (truth((400, 12), 2, 1.0), 0.02, stream(10, 0));
    let noisy = &truth + Mat::from_fn(400, 12, |_, _| noise * normal(&mut rng));
    for share in [0.1, 0.3] {
        let data = observed(&noisy, Corruption::uniform(share, 10.0), 1.0);
        let solver = solved(data.as_ref());
        let (errors, lost) = (solver.estimate().to_dense() - &truth, &solver.lost_lines()[0]);
        let is_right = |i: usize| rms(errors.subrows(i, 1)) < 5.0 * noise;
        assert!(lost.len() < 20 && (0..400).all(|i| is_right(i) || lost.contains(&i)), "{lost:?}");
        assert!((solver.noise() / noise - 1.0).abs() < 0.1, "{}", solver.noise());
    }
}

#[test]
fn a_true_component_of_a_few_columns_is_kept() {
    let local = gaussian_product((300, 12), 1, &mut stream(11, 0)).unwrap().to_dense();
    let part = Mat::from_fn(300, 12, |i, j| f64::from(j < 4) * local[(i, 0)] * (2 + j) as f64);
    let truth = truth((300, 12), 1, 1.0) + &part / rms(part.as_ref());
    let mut data = truth.clone();
    (0..300).for_each(|i| data[(i, 4 + i % 8)] += 5.0 + (i as f64).sin());
    assert_exact(&solved(data.as_ref()), &truth, 2);
}
