//! Small and awkward tables, with the choices left to `lr`.

use crate::support::*;

/// Nothing at all, and a rank alone.
const CHOICES: [&str; 2] = ["", "--rank 1"];

fn is_finite(table: &[Vec<f64>]) -> bool {
    table.concat().iter().all(|value| value.is_finite())
}

#[test]
fn an_evident_fill_is_exact() {
    for (input, (i, j), expected) in [
        (A, (1, 2), 6.0),
        ("1,2,3\n2,4,6\n0,0,\n", (2, 2), 0.0),
        ("1e-150,2e-150,3e-150\n2e-150,4e-150,\n3e-150,6e-150,9e-150\n", (1, 2), 6e-150),
        ("1e150,2e150,3e150\n2e150,4e150,\n3e150,6e150,9e150\n", (1, 2), 6e150),
        ("1,2e6,3e-6\n2,4e6,\n3,6e6,9e-6\n", (1, 2), 6e-6),
        ("1,2\n2,4\n3,\n", (2, 1), 6.0),
        ("5,5\n5,\n", (1, 1), 5.0),
        ("0,0\n0,\n", (1, 1), 0.0),
    ] {
        for options in CHOICES {
            let (filled, report) = fill(input, options);
            assert_close(filled[i][j], expected);
            assert_eq!(report["warnings"].to_string(), "[]", "{input}");
        }
    }
}

#[test]
fn a_constant_column_keeps_its_value() {
    for options in ["", "--rank 1", "--center columns --scale"] {
        assert_close(fill("1,2,7\n2,4,7\n3,6,\n", options).0[2][2], 7.0);
    }
}

#[test]
fn an_absent_triplet_is_not_a_zero() {
    let cells = "a,x,1\na,y,2\na,z,3\nb,x,2\nb,y,4\nc,x,3\nc,y,6\nc,z,9\n";
    assert_close(fill(cells, "--triplets").0[2][3], 6.0);
}

#[test]
fn what_the_cells_leave_open_is_a_warning() {
    for (input, warning) in [
        ("1,2,\n2,4,\n3,6,\n", "column 3 has no known cell"),
        ("1,2,3\n2,4,6\nNA,NA,NA\n", "row 3 has no known cell"),
        ("1,2,,\n2,4,,\n,,1,3\n,,2,6\n", "2 unlinked groups"),
        ("0,1\n1,\n", "few cells"),
    ] {
        for options in CHOICES {
            let (filled, report) = fill(input, options);
            assert_mentions(&report["warnings"].to_string(), &[warning]);
            assert!(filled.concat().iter().all(|value| value.abs() < 10.0), "{filled:?}");
        }
    }
}

#[test]
fn a_full_table_comes_back_and_an_empty_one_is_refused() {
    assert_eq!(Folder::with("1,2\n3,4\n").run("complete in.csv -o -", 0).out, "1,2\n3,4\n");
    for input in ["NA,NA\nNA,NA\n", ""] {
        Folder::with(input).refuses("complete in.csv -o out.csv", &[]);
    }
}

#[test]
fn new_rows_are_filled_as_fitted_ones_are() {
    let folder = Folder::with(A);
    folder.run("complete in.csv --model m.npz", 0);
    assert_close(numbers(&folder.run("transform m.npz in.csv", 0).out)[1][2], 6.0);
    folder.write("new.csv", "4,,12\n");
    assert_close(numbers(&folder.run("transform m.npz new.csv", 0).out)[0][1], 8.0);
    folder.write("new.csv", "4,\n");
    folder.refuses("transform m.npz new.csv -o out.csv", &["3 columns expected, 2 given"]);
}

#[test]
fn bounds_clip_the_fill() {
    assert_eq!(fill("1,2\n2,4\n3,\n", "--bounds 1 5").0[2][1], 5.0);
    let report = fill("1,2\n2,4\n3,\n", "--bounds 0 1").1;
    assert_mentions(&report["warnings"].to_string(), &["bounds"]);
}

#[test]
fn a_fit_with_no_cell_to_spare_needs_its_rank_and_claims_no_error() {
    let cells = "7,x,1\n007,x,2\n9007199254740992,x,3\n9007199254740993,x,4\n7,y,2\n";
    let (filled, report) = fill(cells, "--triplets --rank 1");
    (1..=4).for_each(|i| assert_close(filled[i][2], 2.0 * i as f64));
    assert!(report["estimated_rmse"].is_null());
    let (filled, report) = fill(cells, "--triplets");
    assert!(filled.len() == 5 && is_finite(&filled[1..]));
    assert_mentions(&report["warnings"].to_string(), &["few cells"]);
}

#[test]
fn a_rank_that_is_too_high_is_refused_or_warned_of() {
    for rank in [0, 4] {
        Folder::with(A).refuses(&format!("complete in.csv --rank {rank} -o out.csv"), &["1 to 3"]);
    }
    for options in ["--rank 2", "--rank 3"] {
        let (filled, report) = fill(A, options);
        assert!(is_finite(&filled));
        assert_mentions(&report["warnings"].to_string(), &["too high"]);
    }
}

#[test]
fn the_rank_is_found_and_reported() {
    for options in ["", "--rank 2"] {
        let (filled, report) = fill(&grid(20, checkered_cell), options);
        for (i, j) in (0..400).map(|cell| (cell / 20, cell % 20)) {
            assert!((filled[i][j] - checkered(i + 1, j + 1)).abs() < 1e-5);
        }
        assert_eq!((report["rank"].as_u64(), report["lambda"].as_f64()), (Some(2), Some(0.0)));
        assert!(report["estimated_rmse"].as_f64().unwrap() < 1e-5);
    }
}

/// The checkered table, with a pattern of errors that has no low rank.
fn noisy() -> String {
    grid(20, |i, j| Some(checkered_cell(i, j)? + ((i * i * j + j * j) as f64).sin()))
}

#[test]
fn a_limit_keeps_the_fit_so_far_at_any_stage() {
    let folder = Folder::with(&noisy());
    let steps = folder.json("complete in.csv -o out.csv", 0)["iterations"].as_u64().unwrap();
    for limit in [1, steps / 32, steps / 8, steps / 2, steps - 1] {
        let arguments = format!("complete in.csv -o out.csv --max-iter {limit} --plot p.png");
        assert_eq!(folder.json(&arguments, 3)["status"], "iteration limit");
        assert!(is_finite(&numbers(&folder.read("out.csv"))));
    }
}

#[test]
fn a_huge_sparse_matrix_fits() {
    let cross: String = (2..=200_000).map(|k| format!("1,{k},2\n{k},1,2\n")).collect();
    let folder = Folder::with(&format!("1,1,2\n{cross}"));
    folder.run("complete in.csv --triplets --model m.npz", 0);
    folder.write("pairs.csv", "5,9\n");
    assert_close(numbers(&folder.run("predict m.npz pairs.csv", 0).out)[0][2], 2.0);
}

#[test]
fn runs_repeat_to_the_byte_on_any_number_of_threads() {
    for input in [grid(20, checkered_cell), noisy()] {
        let [one, three] = [1, 3].map(|threads| {
            let folder = Folder::with(&input);
            folder.run(&format!("complete in.csv -o out.csv --model m.npz --threads {threads}"), 0);
            folder.contents()
        });
        assert!(one == three);
    }
}
