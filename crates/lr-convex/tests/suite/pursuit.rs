//! Principal component pursuit.

use lr_convex::{Alm, AlmSchedule, Apg, ApgSchedule, Pursuit};
use lr_core::faer::Mat;
use lr_core::{Control, Status, run};
use lr_sim::{Corrupted, Corruption, RobustPca};

use crate::{converge, dense_threshold};

fn recipe(side: usize, rank: usize, share: f64) -> RobustPca {
    RobustPca::new(side, side, rank, Corruption::gaussian(share, 10.0))
}

fn pursuit(drawn: &Corrupted) -> Pursuit {
    Pursuit::new(drawn.dense().as_ref()).unwrap()
}

fn support(sparse: &Mat<f64>) -> Vec<(usize, usize)> {
    let cells = (0..sparse.nrows()).flat_map(|i| (0..sparse.ncols()).map(move |j| (i, j)));
    cells.filter(|&cell| sparse[cell].abs() > 1e-4).collect()
}

/// Lin, Chen and Ma report 20 SVDs and an error of 5.2e-7.
#[test]
fn alm_reproduces_the_published_row() {
    let drawn = RobustPca::new(500, 500, 25, Corruption::uniform(0.05, 500.0)).draw().unwrap();
    let mut solver = Alm::scheduled(pursuit(&drawn), AlmSchedule::default()).unwrap();
    let steps = converge(&mut solver, None);
    let error = drawn.error(&solver.estimate());
    assert!((18..=25).contains(&steps) && error < 1e-6, "{steps} steps, error {error:e}");
    assert_eq!(solver.estimate().width(), 25);
}

#[test]
fn scheduled_alm_takes_the_steps_of_its_definition() {
    let drawn = recipe(20, 2, 0.1).draw().unwrap();
    let (d, lambda) = (drawn.dense(), 20f64.sqrt().recip());
    let norm = lr_linalg::thin_svd(d.as_ref()).unwrap().s[0];
    let (mut l, mut mu) = (Mat::zeros(20, 20), 1.25 / norm);
    let mut y = &d / norm.max(d.norm_max() / lambda);
    for _ in 0..8 {
        let rest = &d - &l + &y / mu;
        let soft = |x: f64| x.signum() * (x.abs() - lambda / mu).max(0.0);
        let s = Mat::from_fn(20, 20, |i, j| soft(rest[(i, j)]));
        l = dense_threshold(&(&d - &s + &y / mu), 1.0 / mu);
        y += (&d - &l - &s) * mu;
        mu *= 1.5;
    }
    let mut solver = Alm::scheduled(pursuit(&drawn), AlmSchedule::default()).unwrap();
    let report = run(&mut solver, &Control { max_iterations: Some(8), ..Control::default() });
    assert_eq!(report.unwrap().status, Status::IterationLimit);
    crate::assert_near(&solver.estimate(), &l, 1e-9);
}

#[test]
fn both_recover_the_two_parts_with_missing_cells_or_huge_outliers() {
    let huge = RobustPca::new(40, 90, 2, Corruption::uniform(0.05, 1e9));
    for recipe in [recipe(80, 2, 0.05).missing(0.3), huge] {
        let drawn = recipe.draw().unwrap();
        let mut alm = Alm::new(pursuit(&drawn)).unwrap();
        let mut apg = Apg::new(pursuit(&drawn)).unwrap();
        converge(&mut alm, None);
        converge(&mut apg, None);
        for (l, s) in [(alm.estimate(), alm.sparse()), (apg.estimate(), apg.sparse())] {
            assert!(drawn.error(&l) < 1e-6, "{:e} on {recipe:?}", drawn.error(&l));
            assert_eq!(support(&s), drawn.outliers);
        }
    }
}

#[test]
fn a_frozen_schedule_stalls_where_the_defaults_recover() {
    let mut frozen = 0;
    for seed in 0..4 {
        let drawn = recipe(50, 5, 0.1).seed(seed).draw().unwrap();
        let mut guarded = Alm::new(pursuit(&drawn)).unwrap();
        converge(&mut guarded, None);
        let minimum = guarded.estimate();
        let mut alm = Alm::scheduled(pursuit(&drawn), AlmSchedule::default()).unwrap();
        let mut apg = Apg::scheduled(pursuit(&drawn), ApgSchedule::default()).unwrap();
        let statuses = [run(&mut alm, &Control::default()), run(&mut apg, &Control::default())];
        for (report, l) in statuses.into_iter().zip([alm.estimate(), apg.estimate()]) {
            if l.distance(&minimum) > 1e-5 * minimum.norm() {
                assert_eq!(report.unwrap().status, Status::Stalled);
                frozen += usize::from(drawn.error(&minimum) < 1e-6);
            }
        }
    }
    assert!(frozen >= 3, "{frozen}");
}

#[test]
fn scheduled_apg_recovers_in_about_two_hundred_steps() {
    let drawn = recipe(100, 5, 0.05).draw().unwrap();
    let mut solver = Apg::scheduled(pursuit(&drawn), ApgSchedule::default()).unwrap();
    assert!((140..220).contains(&converge(&mut solver, None)));
    assert!(drawn.error(&solver.estimate()) < 1e-6);
}

#[test]
fn both_reach_one_minimum_on_noisy_data() {
    let drawn = recipe(16, 2, 0.1).noise(0.1).draw().unwrap();
    let mut alm = Alm::new(pursuit(&drawn)).unwrap();
    let mut apg = Apg::new(pursuit(&drawn)).unwrap();
    converge(&mut alm, None);
    converge(&mut apg, Some(1e-5));
    assert!(alm.estimate().distance(&apg.estimate()) < 2e-3 * drawn.truth.norm());
}

#[test]
fn bad_input_is_refused() {
    let cell = |value| Pursuit::new(Mat::full(2, 2, value).as_ref());
    assert!(cell(f64::NAN).is_err() && cell(f64::INFINITY).is_err());
    assert!(cell(1.0).unwrap().with_lambda(0.0).is_err());
    let shrinking = AlmSchedule { growth: 0.5, ..AlmSchedule::default() };
    assert!(Alm::scheduled(cell(1.0).unwrap(), shrinking).is_err());
}
