//! The README's sample, and MovieLens ratings where they are at hand.

use crate::support::*;

#[test]
fn the_readme_command_fills_the_sample() {
    let read = |name: &str| std::fs::read_to_string(repository().join(name)).unwrap();
    let readme = read("README.md");
    let arguments =
        readme.lines().find_map(|line| line.strip_prefix("cargo run --release -- ")).unwrap();
    let (sample, folder) = ("samples/wdbc/holes.csv", Folder::with(""));
    std::fs::create_dir_all(folder.path("samples/wdbc")).unwrap();
    folder.write(sample, read(sample));
    folder.run(arguments, 0);

    // Errors are in units of each column's spread, where filling in its mean scores about 1.
    let [holes, full, filled] =
        [read(sample), read("samples/wdbc/full.csv"), folder.read("filled.csv")]
            .map(|text| numbers(&text).split_off(1));
    let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
    let errors = (0..30).map(|j| {
        let centre = mean(full.iter().map(|row| row[j]).collect());
        let variance = mean(full.iter().map(|row| (row[j] - centre).powi(2)).collect());
        let hidden = (0..full.len()).filter(|&i| holes[i][j].is_nan());
        mean(hidden.map(|i| (filled[i][j] - full[i][j]).powi(2)).collect()) / variance
    });
    let error = mean(errors.collect()).sqrt();
    assert!(error < 0.5, "{error}");
}

#[test]
fn movielens_reaches_the_convex_minimum() {
    let data = repository().join("../shared/data/ratings/ml-latest-small");
    let Ok(train) = std::fs::read_to_string(data.join("train.csv")) else {
        return println!("skipped: no MovieLens ratings at {}", data.display());
    };
    let folder = Folder::with(&train);
    folder.write("test.csv", std::fs::read(data.join("test.csv")).unwrap());
    let fit = folder.json("complete in.csv --triplets --center mean --lambda 15 --model m.npz", 0);
    let [objective, gap] = ["objective", "gap"].map(|field| fit[field].as_f64().unwrap());
    // An independent solver brackets the minimum between these two.
    assert!(gap <= 1e-4 && objective >= 36987.468 && objective * (1.0 - gap) <= 36987.480, "{fit}");

    let report = folder.json("predict m.npz test.csv -o predictions.csv", 0);
    let predictions = folder.read("predictions.csv");
    assert!(predictions.starts_with("user,item,rating,prediction,fallback"));
    assert_eq!((predictions.lines().count(), report["unknown"].as_u64()), (10_085, Some(363)));
    assert!(report["rmse"].as_f64().unwrap() < 0.95, "{report}");
}
