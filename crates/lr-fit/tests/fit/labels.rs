//! 1-bit completion against the probabilities that drew the labels.

use lr_core::{Logistic, Probit};
use lr_fit::faer::Mat;
use lr_fit::{Bounds, Control, Fit, Loss, Settings, Status, complete};
use lr_linalg::vector;
use lr_sim::Completion;

use crate::estimate;

type Link = fn(f64) -> f64;
const LOSSES: [(Loss, Link); 2] =
    [(Loss::Logistic, Logistic::probability), (Loss::Probit, Probit::probability)];

fn with(loss: Loss) -> Settings {
    Settings { loss: Some(loss), ..Settings::default() }
}

#[test]
fn probabilities_are_calibrated_and_their_error_is_known() {
    // The second offset makes about 3% of the labels 1.
    for ((loss, link), offset) in LOSSES.into_iter().zip([0.0, -3.0]) {
        let instance = Completion::new(150, 80, 2, 6000).gaussian_factors().seed(3).draw().unwrap();
        let size = instance.truth.norm() / (150.0 * 80.0_f64).sqrt();
        let chance = |value: f64| link(offset + (2.0 + offset / 4.0) * value / size);
        let labels = instance.labels(chance, 3);
        // With so few ones, the seed alone moves the top decile by 0.015. So three fits are averaged.
        let fit = |seed| complete(&labels, &Settings { seed, ..with(loss) }, &Control::default());
        let fits = [0, 1, 2].map(|seed| fit(seed).unwrap());
        let estimate = |i, j| fits.iter().map(|fit| fit.model.predict(i, j)).sum::<f64>() / 3.0;
        let cells = (0..150).flat_map(|i| (0..80).map(move |j| (i, j)));
        let mut holes: Vec<(f64, f64)> = cells
            .filter(|&(i, j)| !labels.row(i).0.contains(&(j as u32)))
            .map(|(i, j)| (estimate(i, j), chance(instance.truth.at(i, j))))
            .collect();
        holes.sort_by(|a, b| a.0.total_cmp(&b.0));
        for decile in holes.chunks(holes.len().div_ceil(10)) {
            let miss = decile.iter().map(|(p, truth)| p - truth).sum::<f64>() / decile.len() as f64;
            assert!(miss.abs() < 0.04, "{loss:?}: off by {miss} from {}", decile[0].0);
        }
        let errors =
            holes.iter().map(|(p, truth)| ((p - truth).powi(2) + truth * (1.0 - truth)).sqrt());
        let rmse = vector::rms(&errors.collect::<Vec<_>>());
        for Fit { summary, .. } in &fits {
            assert!((summary.estimated_rmse.unwrap() / rmse - 1.0).abs() < 0.08, "{loss:?}");
        }
        let rate = holes.iter().map(|hole| hole.1).sum::<f64>() / holes.len() as f64;
        assert!(rmse * rmse < 0.9 * rate * (1.0 - rate), "{loss:?} beats the base rate");
    }
}

#[test]
fn labels_with_no_noise_give_no_more_certainty_than_their_number_allows() {
    let instance = Completion::new(60, 40, 1, 1200).gaussian_factors().seed(1).draw().unwrap();
    let labels = instance.labels(|value| f64::from(value > 0.0), 0);
    let cells = || (0..60).flat_map(|i| (0..40).map(move |j| (i, j)));
    for ((loss, _), high) in LOSSES.into_iter().zip([1.0, 0.95]) {
        let settings = Settings { bounds: Bounds::new(0.0, high).unwrap(), ..with(loss) };
        let model = complete(&labels, &settings, &Control::default()).unwrap().model;
        let believable = 1.0 / 1202.0..=high.min(1.0 - 1.0 / 1202.0);
        assert!(cells().all(|(i, j)| believable.contains(&model.predict(i, j))), "{loss:?}");
        let miss = |(i, j)| model.predict(i, j) - f64::from(instance.truth.at(i, j) > 0.0);
        assert!(vector::rms(&cells().map(miss).collect::<Vec<_>>()) < 0.05, "{loss:?}");
    }
}

/// The link of a mean score would put the rate of rare labels far too low.
#[test]
fn doubt_about_rare_labels_keeps_their_rate() {
    let instance = Completion::new(200, 60, 2, 5000).gaussian_factors().seed(2).draw().unwrap();
    let size = instance.truth.norm() / (200.0 * 60.0_f64).sqrt();
    let labels = instance.labels(|value| Logistic::probability(2.0 * value / size - 4.5), 2);
    let model = complete(&labels, &with(Loss::Logistic), &Control::default()).unwrap().model;
    let rate = labels.values().iter().filter(|&&label| label > 0.0).count() as f64 / 5000.0;
    let estimates: Vec<f64> = (0..12_000).map(|cell| model.predict(cell / 60, cell % 60)).collect();
    assert!((vector::mean(&estimates) / rate - 1.0).abs() < 0.1);
}

#[test]
fn constant_columns_keep_their_label() {
    let cell = |i: usize, j: usize| match j {
        _ if (i + j).is_multiple_of(9) => f64::NAN,
        0 | 1 => j as f64,
        _ => f64::from((i * i + 3 * i * j + j) % 7 < 3),
    };
    let filled = estimate(&Mat::from_fn(80, 6, cell), &with(Loss::Logistic));
    assert!((0..80).all(|i| filled[(i, 0)] < 0.08 && filled[(i, 1)] > 0.92), "{filled:?}");
    let ones = Mat::from_fn(12, 5, |i, j| if i == j { f64::NAN } else { 1.0 });
    let filled = estimate(&ones, &with(Loss::Probit));
    assert!((0..5).all(|i| filled[(i, i)] > 0.9), "{filled:?}");
}

#[test]
fn a_penalised_fit_is_proved_and_its_rows_follow_from_its_columns() {
    let instance = Completion::new(30, 20, 2, 400).gaussian_factors().draw().unwrap();
    for (loss, link) in LOSSES {
        let labels = instance.labels(link, 0);
        let fit = |rank| {
            let settings = Settings { lambda: Some(2.5), rank, ..with(loss) };
            complete(&labels, &settings, &Control::default()).unwrap()
        };
        let (convex, factored) = (fit(None), fit(Some(20)));
        assert!(convex.summary.status == Status::Converged && convex.summary.gap.unwrap() < 1e-4);
        let again = convex.model.transform(&labels).unwrap().model;
        for (i, j) in (0..30).flat_map(|i| (0..20).map(move |j| (i, j))) {
            let expected = link(convex.model.factors().at(i, j));
            for model in [&convex.model, &factored.model, &again] {
                assert!((model.predict(i, j) - expected).abs() < 1e-4, "{loss:?} at {i}, {j}");
            }
        }
    }
}
