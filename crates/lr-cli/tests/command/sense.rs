//! `lr sense`

use lr_io::{ArchiveWriter, Output};
use lr_sim::{Corruption, SensingRecipe};

use crate::support::{Folder, assert_close, assert_mentions, numbers};

/// X₁₁, X₁₂, X₂₁ and X₁₁ + X₂₂.
const CORNERS: [f64; 16] = [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 1., 0., 0., 1.];

pub fn folder(shape: [usize; 3], a: &[f64], y: &[f64]) -> Folder {
    let folder = Folder::with("");
    let mut output = Output::create(folder.path("p.npz")).unwrap();
    let mut archive = ArchiveWriter::new(&mut output);
    archive.stack("a", shape, a).unwrap();
    archive.vector("y", y).unwrap();
    archive.finish().unwrap();
    output.commit().unwrap();
    folder
}

#[test]
fn every_smooth_method_recovers_a_matrix_with_or_without_psd() {
    // [1 2; 2 4]
    let folder = folder([4, 2, 2], &CORNERS, &[1., 2., 2., 5.]);
    for method in crate::smooth::METHODS {
        for psd in ["", "--psd"] {
            let report =
                folder.json(&format!("sense p.npz -o x.csv --rank 1 --method {method} {psd}"), 0);
            assert_close(numbers(&folder.read("x.csv"))[1][1], 4.0);
            assert_eq!(report["verdict"], "global minimum", "{method} {psd}");
        }
    }
}

#[test]
fn four_measurements_give_the_matrix_and_not_its_transpose() {
    let folder = folder([4, 2, 2], &CORNERS, &[1., 2., 3., 7.]);
    for options in ["", "--rank 1", "--rank 2", "--loss squared", "--lambda 0", "--method mm"] {
        folder.run(&format!("sense p.npz -o x.csv {options}"), 0);
        let found = numbers(&folder.read("x.csv")).concat();
        assert_eq!(found.len(), 4);
        found.into_iter().zip([1., 2., 3., 6.]).for_each(|(x, truth)| assert_close(x, truth));
    }
}

#[test]
fn bad_problems_and_options_are_refused() {
    let command = "sense p.npz -o x.npy";
    folder([4, 2, 2], &CORNERS, &[1., 2., 3.])
        .refuses(command, &["4 measurement matrices", "3 values"]);
    folder([4, 2, 2], &CORNERS, &[1., f64::NAN, 3., 7.]).refuses(command, &["p.npz", "y[1]"]);
    folder([1, 1, 2], &[1., f64::INFINITY], &[1.]).refuses(command, &["p.npz", "inf"]);
    folder([1, 1, 2], &[0., 0.], &[1.]).refuses(command, &["zero"]);
    let wide = folder([2, 2, 4], &CORNERS, &[1., 2.]);
    for (options, cause) in [
        ("--psd", "square"),
        ("--rank 3", "rank 3"),
        ("--method alm", "auto"),
        ("--method sgm", "--rank"),
        ("--lambda 1 --loss robust", "least-squares"),
    ] {
        wide.refuses(&format!("{command} {options}"), &[cause]);
    }
}

#[test]
fn the_report_gives_the_outliers_and_an_honest_status() {
    let problem = |count| {
        let recipe =
            SensingRecipe::new(10, 8, 2, count).corruption(Corruption::gaussian(0.2, 50.0));
        let drawn = recipe.draw().unwrap();
        folder([count, 10, 8], drawn.operator.values(), &drawn.data)
    };
    let report = problem(200).json("sense p.npz -o x.npy", 0);
    assert_eq!((&report["rank"], &report["outlier_share"]), (&2.into(), &0.2.into()));
    let thin = problem(25);
    assert_mentions(&thin.run("sense p.npz -o x.mtx", 3).err, &["too few"]);
    assert!(thin.read("x.mtx").starts_with("%%MatrixMarket"));
}
