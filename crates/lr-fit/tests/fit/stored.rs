//! What a model does after its fit: new rows, recommendations and the model file.

use lr_fit::{Bounds, Center, Model};
use lr_io::{ArchiveReader, ArchiveWriter, Output};

use super::*;

/// Positive and skewed, of rank 2 but for noise, with an empty last row and column.
fn skewed(rows: usize, cols: usize) -> Mat<f64> {
    Mat::from_fn(rows, cols, |i, j| {
        let (a, b) = (i as f64, j as f64);
        let noise = 0.1 * (a * a * 131.0 + b * b * 71.0 + a * b * 17.0).sin();
        let is_hole = (i + 2 * j).is_multiple_of(7) || i + 1 == rows || j + 1 == cols;
        let linked =
            3.0 * a.sin() * (1.5 + b.cos()) / 2.0 + (2.0 * a).cos() * (3.0 * b).sin() + noise;
        if is_hole { f64::NAN } else { linked.exp() }
    })
}

fn all_cells(model: &Model) -> Mat<f64> {
    Mat::from_fn(model.rows().len(), model.columns().len(), |i, j| model.predict(i, j))
}

fn transformed(model: &Model, table: &Mat<f64>) -> Mat<f64> {
    all_cells(&model.transform(&Entries::from_dense(table.as_ref()).unwrap()).unwrap().model)
}

#[test]
fn transforming_the_fitted_rows_reproduces_the_fit() {
    let control = Control { tolerance: Some(1e-10), ..Control::default() };
    for size in [1.0, 1e-150, 1e150] {
        let table = skewed(24, 12) * lr_fit::faer::Scale(size);
        let entries = Entries::from_dense(table.as_ref()).unwrap();
        for (&center, scale) in
            Center::ALL.iter().flat_map(|center| [(center, false), (center, true)])
        {
            for (rank, lambda) in [(Some(1), 0.0), (Some(2), 1.0), (None, 2.0), (None, 1e4)] {
                let lambda = if scale { lambda } else { lambda * size };
                let settings = Settings { center, scale, ..settings(rank, lambda) };
                let model = complete(&entries, &settings, &control).unwrap().model;
                assert_near(&transformed(&model, &table), &all_cells(&model), &settings);
            }
        }
    }
}

#[test]
fn a_reloaded_model_gives_the_same_bits() {
    let (table, folder) = (skewed(60, 12), tempfile::tempdir().unwrap());
    let path = folder.path().join("m.npz");
    let bounds = Bounds::new(0.3, f64::INFINITY).unwrap();
    for settings in [Settings::default(), Settings { center: Center::Both, ..settings(None, 2.0) }]
    {
        let model = fit(&table, &Settings { bounds, ..settings }).model;
        model.save(&path).unwrap();
        let loaded = Model::load(&path).unwrap();
        assert_eq!(all_cells(&loaded), all_cells(&model));
        assert_eq!(transformed(&loaded, &table), transformed(&model, &table));
        for (row, column) in [(Some(3), Some(2)), (None, Some(2)), (Some(3), None)] {
            let [saved, read] =
                [&model, &loaded].map(|model| model.interval(row, column, 0.99).ok());
            assert_eq!((read, read.is_some()), (saved, settings.lambda.is_none()));
            assert!(read.is_none_or(|[lower, upper]| 0.3 <= lower && lower <= upper));
        }
    }
}

#[test]
fn a_value_outside_a_link_gives_no_nan() {
    let model = fit(&skewed(200, 12), &Settings::default()).model;
    let rows = Mat::from_fn(2, 12, |i, j| if j < 6 { [-1e9, 1e300][i] } else { f64::NAN });
    assert!(transformed(&model, &rows).is_all_finite());
}

#[test]
fn recommendations_are_the_head_of_a_full_sort() {
    let (rows, cols) = (3000, 900);
    let cell = |i: usize, j: usize| match (i + j).is_multiple_of(50) && j % 100 != 7 {
        true => ((i * j) as f64).sin(),
        false => f64::NAN,
    };
    let model = fit(&Mat::from_fn(rows, cols, cell), &settings(Some(2), 3.0)).model;
    let is_seen = |i: usize, j: usize| (i + 3 * j).is_multiple_of(5);
    let cells = (0..cols).flat_map(|j| (0..rows).map(move |i| (i, j)));
    let found: Vec<_> =
        model.recommend(7, cells.filter(|&(i, j)| is_seen(i, j)).collect()).collect();
    assert_eq!(found.len(), 7 * rows);
    for (i, best) in found.chunks(7).enumerate() {
        let unseen = (0..cols).filter(|&j| !is_seen(i, j));
        let mut estimates: Vec<f64> = unseen.map(|j| model.predict(i, j)).collect();
        estimates.sort_by(|a, b| b.total_cmp(a));
        for (k, one) in best.iter().enumerate() {
            assert_eq!((one.row, one.rank, is_seen(i, one.column)), (i, k + 1, false));
            assert!((model.predict(i, one.column) - estimates[k]).abs() < 1e-12);
        }
        let tie_in_order = |pair: &[lr_fit::Recommendation]| {
            pair[0].prediction > pair[1].prediction || pair[0].column < pair[1].column
        };
        assert!(best.windows(2).all(tie_in_order));
    }
}

#[test]
fn every_entry_of_a_model_file_is_checked_for_its_length() {
    let folder = tempfile::tempdir().unwrap();
    let [whole, damaged] = ["whole.npz", "damaged.npz"].map(|name| folder.path().join(name));
    fit(&skewed(30, 8), &Settings::default()).model.save(&whole).unwrap();
    let mut source = ArchiveReader::open(&whole).unwrap();
    let names = "u v design variance_u variance_v row_counts column_counts row_fallback \
                 column_fallback links link_shifts offsets scales spread_scales error_quantiles";
    for emptied in names.split(' ') {
        let mut output = Output::create(&damaged).unwrap();
        let mut copy = ArchiveWriter::new(&mut output);
        copy.text("meta", &source.text("meta").unwrap()).unwrap();
        for name in ["rows", "columns"] {
            copy.labels(name, &source.labels(name).unwrap()).unwrap();
        }
        for name in names.split(' ') {
            let kept = |length: usize| if name == emptied { 0 } else { length };
            if let Ok(values) = source.vector(name) {
                copy.vector(name, &values[..kept(values.len())]).unwrap();
            } else {
                let matrix = source.matrix(name).unwrap();
                copy.matrix(name, matrix.subrows(0, kept(matrix.nrows()))).unwrap();
            }
        }
        copy.finish().unwrap();
        output.commit().unwrap();
        let message = Model::load(&damaged).unwrap_err().to_string();
        assert!(message.contains(&format!("`{emptied}`")), "{message}");
    }
}
