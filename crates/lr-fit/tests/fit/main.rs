//! Whole fits against dense references.

mod automatic;
mod cluster;
mod convex;
mod inpaint;
mod invariance;
mod labels;
mod preparation;
mod psd;
mod rpca;
mod sensing;
mod small;
mod status;
mod stored;
mod svd;
mod weighted;

use lr_fit::faer::Mat;
use lr_fit::{Control, Entries, Fit, Settings, Status, complete};
use lr_sim::Completion;

fn settings(rank: Option<usize>, lambda: f64) -> Settings {
    Settings { rank, lambda: Some(lambda), ..Settings::default() }
}

/// Fits a table whose holes are NaN.
fn fit(table: &Mat<f64>, settings: &Settings) -> Fit {
    complete(&Entries::from_dense(table.as_ref()).unwrap(), settings, &Control::default()).unwrap()
}

/// The estimate of every cell, from a fit that must converge.
#[track_caller]
fn estimate(table: &Mat<f64>, settings: &Settings) -> Mat<f64> {
    let Fit { model, summary } = fit(table, settings);
    assert_eq!(summary.status, Status::Converged, "{settings:?}");
    Mat::from_fn(table.nrows(), table.ncols(), |i, j| model.predict(i, j))
}

/// A draw as a table with NaN for its holes.
fn table(recipe: Completion) -> Mat<f64> {
    let entries = recipe.draw().unwrap().entries;
    let mut table = Mat::full(entries.shape().0, entries.shape().1, f64::NAN);
    entries.iter().for_each(|(i, j, value)| table[(i, j)] = value);
    table
}

fn holes_as_zeros(table: &Mat<f64>) -> Mat<f64> {
    let cell = |i, j| Some(table[(i, j)]).filter(|value: &f64| !value.is_nan()).unwrap_or(0.0);
    Mat::from_fn(table.nrows(), table.ncols(), cell)
}

#[track_caller]
fn assert_near(found: &Mat<f64>, expected: &Mat<f64>, settings: &Settings) {
    let error = (found - expected).norm_max() / expected.norm_max();
    assert!(error < 1e-5, "off by {error:e} with {settings:?}");
}
