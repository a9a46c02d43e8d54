//! The named smooth methods, their verdicts, and `--psd`.

use crate::support::{A, Folder, assert_close, checkered, checkered_cell, fill, grid};

pub const METHODS: [&str; 6] =
    ["gd", "perturbed-gd", "negative-curvature", "trust-region", "cubic", "altmin"];

#[test]
fn every_method_fills_a_table_and_gives_its_verdict() {
    let table = grid(20, checkered_cell);
    for method in METHODS {
        for psd in ["", "--psd"] {
            let (filled, report) = fill(&table, &format!("--rank 2 --method {method} {psd}"));
            assert_close(filled[0][2], checkered(1, 3));
            assert_eq!(report["verdict"], "global minimum", "{method} {psd}");
            let (_, report) = fill(&table, &format!("--rank 1 --lambda 1 --method {method} {psd}"));
            assert_eq!(report["verdict"], "rank too small", "{method} {psd}");
        }
    }
}

#[test]
fn a_psd_matrix_is_filled_from_part_of_one_triangle() {
    let table = grid(20, |i, j| checkered_cell(i, j).filter(|_| j <= i));
    for options in ["--psd", "--psd --rank 3", "--psd --rank 2 --lambda 0"] {
        let (filled, report) = fill(&table, options);
        assert_close(filled[6][6], checkered(7, 7));
        assert_close(filled[4][19], checkered(5, 20));
        assert!(report["rank"] == 2 && report["warnings"][0].is_null(), "{report}");
    }
}

#[test]
fn a_kernel_matrix_of_no_exact_rank_is_filled_closely() {
    let kernel = |i: usize, j: usize| (-(i.abs_diff(j) as f64 / 12.0).powf(1.7)).exp();
    let table = grid(40, |i, j| (!(i * j + 3 * (i + j)).is_multiple_of(5)).then(|| kernel(i, j)));
    let (filled, _) = fill(&table, "--psd");
    let errors = (0..1600).map(|at| (filled[at / 40][at % 40] - kernel(at / 40, at % 40)).abs());
    assert!(errors.sum::<f64>() / 1600.0 < 0.01);
}

/// The nearest PSD matrix drops the negative eigenvalue, and the penalty shrinks the other.
#[test]
fn a_penalised_psd_fit_thresholds_the_eigenvalues() {
    for options in ["", "--rank 2 --method cubic"] {
        let (_, report) = fill("1,3\n3,1\n", &format!("--psd --lambda 1 {options}"));
        assert_close(report["objective"].as_f64().unwrap(), 0.5 * (1.0 + 4.0) + 3.0);
    }
}

#[test]
fn psd_is_refused_where_it_cannot_hold() {
    Folder::with("1,2,3\n2,4,\n").refuses("complete in.csv --psd", &["square", "2 x 3"]);
    Folder::with(A).refuses("complete in.csv --psd --center mean", &["--psd", "--center"]);
    Folder::with(A).refuses("complete in.csv --psd --method mm", &["takes no --psd"]);
    Folder::with(A).refuses("complete in.csv --psd --loss robust", &["squared loss"]);
    let pairs = Folder::with("a,b,1\nb,a,1\na,a,2\n");
    pairs.refuses("complete in.csv --triplets --psd", &["a is row 1 and column 2"]);
}
