//! `lr rpca`, `lr complete --loss robust`, and new rows under their models.

use crate::support::*;

const METHODS: [&str; 4] = ["", "--method alm", "--method apg", "--method sgm --rank 1"];

/// A table of `size`, by positions from 1.
fn table((rows, cols): (usize, usize), cell: impl Fn(usize, usize) -> f64) -> String {
    let line = |i| (1..=cols).map(|j| format!("{:e}", cell(i, j))).collect::<Vec<_>>().join(",");
    (1..=rows).map(|i| line(i) + "\n").collect()
}

fn ones_but(place: (usize, usize)) -> impl Fn(usize, usize) -> f64 {
    move |i, j| if (i, j) == place { 2.0 } else { 1.0 }
}

/// Checks that the low-rank part is `unit` everywhere, and the sparse part only at `place`.
#[track_caller]
fn assert_splits(
    input: &str,
    options: &str,
    unit: f64,
    place: (usize, usize),
) -> serde_json::Value {
    let folder = Folder::with(input);
    let report = folder.json(&format!("rpca in.csv --low-rank l.csv --sparse s.csv {options}"), 0);
    numbers(&folder.read("l.csv")).concat().into_iter().for_each(|cell| assert_close(cell, unit));
    let mut sparse = numbers(&folder.read("s.csv"));
    assert_close(std::mem::take(&mut sparse[place.0 - 1][place.1 - 1]), unit);
    assert!(sparse.concat().iter().all(|&cell| cell == 0.0), "{options}: {sparse:?}");
    assert_eq!((&report["rank"], &report["outliers"]), (&1.into(), &1.into()), "{options}");
    report
}

#[test]
fn c30_one_outlier_among_ones_in_either_shape_and_any_unit() {
    for (shape, place) in [((5, 10), (3, 6)), ((10, 5), (6, 3))] {
        for unit in [1.0, 255.0, 1e-6, 1e-150, 1e150] {
            let input = table(shape, |i, j| unit * ones_but(place)(i, j));
            for method in METHODS {
                let report = assert_splits(&input, method, unit, place);
                report["lambda"].as_f64().inspect(|&weight| assert_close(weight, 0.1f64.sqrt()));
            }
        }
    }
}

#[test]
fn c31_a_missing_cell_is_filled_and_is_no_outlier() {
    let input = table((5, 10), ones_but((3, 6))).replacen("1e0", "", 1);
    for method in METHODS {
        assert_splits(&input, &format!("--no-header {method}"), 1.0, (3, 6));
        let zeros = table((5, 10), |_, _| 0.0);
        let folder = Folder::with(&zeros);
        folder.run(&format!("rpca in.csv --low-rank l.csv --sparse s.csv {method}"), 0);
        assert_eq!(
            [folder.read("l.csv"), folder.read("s.csv")].map(|part| numbers(&part)),
            [numbers(&zeros), numbers(&zeros)]
        );
    }
}

#[test]
fn c32_a_stored_model_cleans_a_new_row() {
    let folder = Folder::with(&table((5, 10), ones_but((3, 6))));
    folder.write("new.csv", "1,1,1,1,1,1,1,1,1,9\n");
    for method in METHODS {
        folder.run(&format!("rpca in.csv --model m.npz {method}"), 0);
        assert_eq!(
            folder.json("transform m.npz new.csv -o l.csv --sparse s.csv", 0)["outliers"],
            1
        );
        numbers(&folder.read("l.csv"))[0].iter().for_each(|&cell| assert_close(cell, 1.0));
        let sparse = &numbers(&folder.read("s.csv"))[0];
        assert_eq!(sparse[..9], [0.0; 9]);
        assert_close(sparse[9], 8.0);
    }
}

/// A square factor would take 80 GB.
#[test]
fn c26_a_tall_table_needs_no_square_factor() {
    let input = table((100_000, 10), ones_but((1, 1)));
    assert_splits(&input, "", 1.0, (1, 1));
    assert_eq!(Folder::with(&input).json("rpca in.csv --method alm", 0)["outliers"], 1);
}

/// Rank 1 under a header and row names, with a hole and a misplaced decimal point.
fn labelled() -> String {
    let field = |i: usize, j: usize| match (i, j) {
        (2, 3) => String::new(),
        (4, 2) => "800.0".into(),
        _ => format!("{}.0", i * j),
    };
    let line = |i| format!("r{i},{}\n", (1..=6).map(|j| field(i, j)).collect::<Vec<_>>().join(","));
    "name,a,b,c,d,e,f\n".to_owned() + &(1..=12).map(line).collect::<String>()
}

#[track_caller]
fn assert_lists_the_typo(list: &str) {
    assert!(
        list.starts_with("row,column,value,estimate\nr4,b,800,") && list.lines().count() == 2,
        "{list}"
    );
    assert_close(numbers(list)[1][3], 8.0);
}

#[test]
fn both_parts_keep_the_header_and_the_labels() {
    let folder = Folder::with(&labelled());
    let printed = folder.run("rpca in.csv --low-rank l.csv --sparse s.csv --outliers o.csv", 0);
    assert_mentions(&printed.err, &["rank         1", "noise        none", "outliers     1"]);
    assert!(folder.read("s.csv").starts_with("name,a,b,c,d,e,f\nr1,0,0,0,0,0,0\nr2,0,0,0,0,0,0\n"));
    let low_rank = folder.read("l.csv");
    assert_mentions(&low_rank, &["name,a,b,c,d,e,f\nr1,", "\nr12,"]);
    assert_close(numbers(&low_rank)[4][2], 8.0);
    assert_lists_the_typo(&folder.read("o.csv"));
}

#[test]
fn robust_completion_fills_holes_and_keeps_the_outlier_as_typed() {
    let folder = Folder::with(&labelled());
    folder.run("complete in.csv --loss robust -o out.csv --outliers o.csv --model m.npz", 0);
    assert_lists_the_typo(&folder.read("o.csv"));
    folder.run("transform m.npz in.csv -o again.csv", 0);
    for filled in [folder.read("out.csv"), folder.read("again.csv")] {
        assert_close(numbers(&filled)[2][3], 6.0);
        assert_mentions(&filled, &["r4,4.0,800.0,12.0"]);
    }
    assert!(folder.json("complete in.csv --method alm", 0)["outliers"].is_u64());
}

#[test]
fn options_that_do_not_suit_are_refused() {
    let folder = Folder::with(&labelled());
    folder.run("complete in.csv --model plain.npz --rank 1 --lambda 0", 0);
    folder.refuses("transform plain.npz in.csv --sparse s.csv", &["lr rpca"]);
    folder.refuses("rpca in.csv --method svt --sparse s.csv", &["auto, alm, apg"]);
    folder.refuses("rpca in.csv --method sgm", &["needs --rank"]);
    folder.refuses("rpca in.csv --low-rank in.csv", &["also an input"]);
    folder.refuses("complete in.csv --outliers o.csv", &["--loss robust"]);
    folder.refuses("complete in.csv --loss squared --method alm", &["alm"]);
    for option in ["--lambda 1", "--center mean", "--interval 0.9"] {
        let flag = option.split(' ').next().unwrap();
        folder.refuses(&format!("complete in.csv --loss robust -o out.csv {option}"), &[flag]);
    }
}

#[test]
fn a_fit_that_is_cut_short_is_written_and_says_so() {
    let folder = Folder::with(&labelled());
    assert_eq!(
        folder.json("rpca in.csv --max-iter 1 --low-rank l.csv", 3)["status"],
        "iteration limit"
    );
    assert_eq!(folder.read("l.csv").lines().count(), 13);
}
