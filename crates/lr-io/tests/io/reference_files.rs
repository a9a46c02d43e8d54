//! Files written by other programs, which are kept beside the checkout and not in it.

use std::path::Path;

use lr_io::Matrix;
use serde_json::Value;

use crate::*;

#[test]
fn reference_files_read_as_expected() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/formats");
    if !root.is_dir() {
        return eprintln!("skipped: there is no folder {}", root.display());
    }
    for folder in ["mat", "mtx", "npy"].map(|name| root.join(name)) {
        let files: Value =
            serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
        for (name, expected) in files.as_object().unwrap() {
            let path = folder.join(name);
            match expected["variables"].as_object() {
                Some(all) => {
                    all.iter().for_each(|(name, one)| check(&path, Some(name.clone()), one))
                }
                None => check(&path, None, expected),
            }
        }
    }
}

fn check(path: &Path, variable: Option<String>, expected: &Value) {
    let result = lr_io::read(path, &ReadOptions { variable, ..plain() });
    if let Some(cause) = expected["refuse"].as_str() {
        let problem = result.err().unwrap().problem.to_string();
        return assert!(problem.contains(cause.split(' ').next().unwrap()), "{problem}");
    }
    if path.extension().unwrap() == "mat" && expected["sparse"] == true {
        return assert_refused(result, &["is sparse", "full(A)"]);
    }
    let dataset = result.unwrap();
    let (nrows, ncols) = dataset.shape();
    assert_eq!(expected["shape"], serde_json::json!([nrows, ncols]), "{path:?}");
    let matrix = dataset.matrix().unwrap();
    assert_eq!(expected["sparse"], matches!(matrix, Matrix::Sparse(_)), "{path:?}");
    let cells: Vec<_> = match matrix {
        Matrix::Sparse(entries) => entries.iter().collect(),
        Matrix::Dense(_) => dataset.entries().unwrap().iter().collect(),
    };
    assert_eq!(expected["entries"], cells.len(), "{path:?}");
    for (key, power) in [("sum", 0), ("weighted_sum", 1)] {
        let weight = |i: usize, j: usize| (((i + 1) * (j + 1) * (j + 1)) as f64).powi(power);
        let terms = cells.iter().map(|&(i, j, value)| value * weight(i, j));
        let error = terms.clone().sum::<f64>() - expected[key].as_f64().unwrap();
        assert!(error.abs() <= 1e-12 * terms.map(f64::abs).sum::<f64>(), "{key} of {path:?}");
    }
}
