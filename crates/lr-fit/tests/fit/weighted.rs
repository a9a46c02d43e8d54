//! Weights, and paths of penalties.

use lr_fit::{Center, Penalties, lambda_path};

use super::*;

fn noisy() -> Entries {
    let cell = |i: usize, j: usize| match (i + 2 * j).is_multiple_of(7) {
        true => f64::NAN,
        false => (i * j) as f64 / 40.0 + ((i * i * 131 + j * j * 71 + i * j * 17) as f64).sin(),
    };
    Entries::from_dense(Mat::from_fn(40, 25, cell).as_ref()).unwrap()
}

#[test]
fn equal_weights_only_rescale_the_penalty() {
    let (plain, control) = (noisy(), Control::default());
    let weighted = plain.clone().with_weights(vec![4.0; plain.len()]).unwrap();
    let [plain, weighted] = [(plain, 5.0), (weighted, 20.0)]
        .map(|(entries, lambda)| complete(&entries, &settings(Some(2), lambda), &control).unwrap());
    assert!((plain.model.predict(7, 7) - weighted.model.predict(7, 7)).abs() < 1e-6);
    assert!(
        (plain.summary.train_rmse.unwrap() - weighted.summary.train_rmse.unwrap()).abs() < 1e-6
    );
}

#[test]
fn means_are_weighted() {
    let table = lr_fit::faer::mat![[1.0, 0.0], [5.0, 0.0], [f64::NAN, 0.0]];
    let entries = Entries::from_dense(table.as_ref()).unwrap();
    let entries = entries.with_weights(vec![3.0, 1.0, 1.0, 1.0, 2.0]).unwrap();
    for (center, expected) in [(Center::Columns, 2.0), (Center::Mean, 1.0)] {
        let settings = Settings { center, ..settings(None, 1e3) };
        let model = complete(&entries, &settings, &Control::default()).unwrap().model;
        assert_eq!(model.predict(2, 0), expected);
    }
}

#[test]
fn a_warm_path_reaches_the_optima_of_cold_starts() {
    let (entries, settings) = (noisy(), Settings { center: Center::Mean, ..Settings::default() });
    let path =
        |penalties| lambda_path(&entries, &penalties, &settings, &Control::default()).unwrap();
    let warm = path(Penalties::Search);
    assert_eq!((warm.best.status, warm.steps[0].rank), (Status::Converged, 0));
    assert_eq!(warm.best.lambda, warm.steps[warm.steps.len() - 3].lambda);
    assert!(warm.best.estimated_rmse.unwrap() < 1.0);
    for step in &warm.steps {
        let cold = path(Penalties::Given(vec![step.lambda.unwrap()])).best;
        assert!(step.gap.unwrap() <= 1e-4);
        assert!((cold.objective.unwrap() / step.objective.unwrap() - 1.0).abs() <= 1e-4);
    }
}
