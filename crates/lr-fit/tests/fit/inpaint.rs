//! Images with holes, as arrays.

use std::time::Duration;

use lr_fit::{Control, Pixels, Settings, Status, Summary, inpaint};

const SIDE: usize = 80;

/// Slanted stripes with hard edges, which a smooth fill blurs.
fn stripes(y: usize, x: usize, channel: usize) -> f64 {
    if (x + 2 * y) % 11 < 5 { 200.0 - 70.0 * channel as f64 } else { 40.0 + 30.0 * channel as f64 }
}

fn scattered(y: usize, x: usize) -> bool {
    ((y * 1009 + x) as u64).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56 < 100
}

/// The samples after filling, the RMSE in the holes, and the summary. Holes start as NaN.
fn mend(
    (height, width, channels): (usize, usize, usize),
    truth: impl Fn(usize, usize, usize) -> f64,
    is_hole: impl Fn(usize, usize) -> bool,
    control: &Control,
) -> (Vec<f64>, f64, Summary) {
    let missing: Vec<_> = (0..height * width).map(|at| is_hole(at / width, at % width)).collect();
    let indices = || 0..missing.len() * channels;
    let truth = |i: usize| truth(i / channels / width, i / channels % width, i % channels);
    let mut samples: Vec<_> =
        indices().map(|i| if missing[i / channels] { f64::NAN } else { truth(i) }).collect();
    let pixels = Pixels { width, height, channels, samples: &mut samples, missing: &missing };
    let summary = inpaint(pixels, &Settings::default(), control).unwrap();
    let (holes, known): (Vec<_>, Vec<_>) = indices().partition(|i| missing[i / channels]);
    assert!(known.into_iter().all(|i| samples[i] == truth(i)));
    let errors: Vec<_> = holes.into_iter().map(|i| samples[i] - truth(i)).collect();
    (samples, lr_linalg::vector::rms(&errors), summary)
}

#[test]
fn a_regular_texture_is_restored() {
    let masks: [fn(usize, usize) -> bool; 4] = [
        scattered,
        |y, _| y == 0 || y == 30 || y == 31,
        |y, x| y.abs_diff(x) < 2,
        |y, x| (4..36).contains(&y) && (4..36).contains(&x),
    ];
    for (index, mask) in masks.into_iter().enumerate() {
        let (_, rmse, summary) = mend((SIDE, SIDE, 3), stripes, mask, &Control::default());
        assert!(rmse < 12.0, "mask {index}: RMSE {rmse}");
        assert_eq!((summary.status, summary.warnings.len()), (Status::Converged, 0));
    }
}

#[test]
fn a_wide_hole_continues_a_slope_and_a_vast_one_is_reported() {
    let slope = |y, x, _| (2 * y + x) as f64;
    let square = |y, x| (16..48).contains(&y) && (16..48).contains(&x);
    let (_, rmse, summary) = mend((SIDE, SIDE, 1), slope, square, &Control::default());
    assert!(rmse < 0.5 && summary.warnings.is_empty(), "RMSE {rmse}");
    let (.., summary) = mend((20, 100, 1), slope, |_, x| x > 10, &Control::default());
    assert!(summary.warnings[0].contains("far from any known pixel"));
}

#[test]
fn a_flat_image_of_any_shape_stays_flat() {
    for (height, width) in [(1, 2), (1, 40), (40, 2), (13, 13), (14, 14), (14, 90), (75, 17)] {
        let is_hole = |y, x| x == 1 || (y > 0 && scattered(y, x));
        let (_, rmse, _) =
            mend((height, width, 2), |_, _, c| c as f64 - 7.0, is_hole, &Control::default());
        assert_eq!(rmse, 0.0, "{height} × {width}");
    }
}

#[test]
fn neither_threads_nor_units_change_the_fill() {
    let fill = |threads, unit: f64| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let truth = |y, x, channel| unit * stripes(y, x, channel);
        let (samples, ..) =
            pool.install(|| mend((30, 150, 1), truth, scattered, &Control::default()));
        samples.into_iter().map(|sample| sample / unit).collect::<Vec<_>>()
    };
    assert!(fill(1, 1.0) == fill(3, 2.0_f64.powi(-200)));
}

#[test]
fn a_time_limit_is_reported_and_leaves_a_fill() {
    let control = Control { time_limit: Some(Duration::ZERO), ..Control::default() };
    let (_, rmse, summary) = mend((SIDE, SIDE, 1), stripes, scattered, &control);
    assert!(summary.status == Status::TimeLimit && rmse < 80.0);
}

#[test]
fn bad_arrays_are_refused() {
    let refusal = |samples: &mut [f32], missing: &[bool]| {
        let pixels = Pixels { width: 2, height: 1, channels: 1, samples, missing };
        inpaint(pixels, &Settings::default(), &Control::default()).unwrap_err().to_string()
    };
    assert!(refusal(&mut [1.0, f32::NAN], &[true, false]).contains("row 1, column 2"));
    assert!(refusal(&mut [1.0, 2.0], &[true, true]).contains("every pixel"));
    assert!(refusal(&mut [1.0, 2.0], &[true]).contains("mask of 1"));
}
