//! Small tables whose fill is known.

use serde_json::json;

use crate::support::*;

#[test]
fn a_stored_zero_is_a_measurement_in_every_format() {
    let cells = "1 1 1\n1 2 2\n1 3 3\n2 1 2\n2 2 4\n2 3 6\n3 1 0\n3 2 0\n";
    let folder = Folder::with("1,2,3\n2,4,6\n0,0,\n");
    folder.write("cells.csv", cells.replace(' ', ","));
    folder
        .write("in.mtx", format!("%%MatrixMarket matrix coordinate real general\n3 3 8\n{cells}"));
    for input in ["in.csv", "cells.csv --triplets", "in.mtx"] {
        let report = folder.json(&format!("complete {input} {RANK_ONE} -o out.csv"), 0);
        assert_eq!((&report["known"], &report["warnings"]), (&json!(8), &json!([])));
        assert_close(numbers(&folder.read("out.csv")).concat().pop().unwrap(), 0.0);
    }
}

#[test]
fn an_absent_triplet_is_not_a_zero() {
    let cells = "a,x,1\na,y,2\na,z,3\nb,x,2\nb,y,4\nc,x,3\nc,y,6\nc,z,9\n";
    assert_close(fill(cells, &format!("--triplets {RANK_ONE}")).0[2][3], 6.0);
}

#[test]
fn a_hole_has_many_spellings_but_a_number_is_one_only_on_request() {
    let cases = [
        ("", "", 6.0),
        ("NA", "", 6.0),
        ("NaN", "", 6.0),
        ("nan", "", 6.0),
        ("-999", "", -999.0),
        ("-999", "--missing -999", 6.0),
    ];
    for (hole, option, expected) in cases {
        let input = A.replace("4,", &format!("4,{hole}"));
        assert_close(fill(&input, &format!("{RANK_ONE} {option}")).0[1][2], expected);
    }
}

#[test]
fn a_full_table_comes_back_as_typed_with_a_hint() {
    let printed = Folder::with("1,2.0\n3,4\n").run(&format!("complete in.csv {RANK_ONE} -o -"), 0);
    assert_eq!(printed.out, "1,2.0\n3,4\n");
    assert_mentions(&printed.err, &["--triplets"]);
}

#[test]
fn the_fill_scales_with_the_input() {
    for factor in [1e-150, 1e150] {
        let input = grid(3, |i, j| ((i, j) != (2, 3)).then_some(factor * (i * j) as f64));
        for method in ["auto", "gd", "altmin"] {
            assert_close(
                fill(&input, &format!("{RANK_ONE} --method {method}")).0[1][2],
                6.0 * factor,
            );
        }
    }
}

#[test]
fn ids_are_text() {
    let folder =
        Folder::with("7,x,1\n007,x,2\n9007199254740992,x,3\n9007199254740993,x,4\n7,y,2\n");
    let out = folder.run(&format!("complete in.csv --triplets {RANK_ONE} -o -"), 0).out;
    let ids: Vec<_> = out.lines().skip(1).filter_map(|line| line.split(',').next()).collect();
    assert_eq!(ids, ["7", "007", "9007199254740992", "9007199254740993"]);
    (1..=4).for_each(|i| assert_close(numbers(&out)[i][2], 2.0 * i as f64));
}

#[test]
fn duplicates_are_merged_on_request() {
    for (how, expected) in [("mean", 2.0), ("last", 3.0)] {
        let options = format!("--triplets {RANK_ONE} --duplicates {how}");
        assert_eq!(fill("a,x,1\na,y,2\na,x,3\n", &options).0[1][1], expected);
    }
}

#[test]
fn too_high_a_rank_is_a_warning() {
    for (input, rank, warning) in [(A, 2, "too high"), (A, 3, "too high")] {
        let (table, report) = fill(input, &format!("--rank {rank} --lambda 0"));
        assert!(table.concat().iter().all(|value| value.is_finite()));
        assert_mentions(&report["warnings"].to_string(), &[warning]);
    }
}

#[test]
fn the_report_names_the_problem_that_was_solved() {
    for (options, expected, problem) in [
        (RANK_ONE, 4.0, "rank 1"),
        ("--method mm", 1.0, "nuclear norm"),
        ("--method svt", 1.0, "nuclear norm"),
    ] {
        let (table, report) = fill("1,2\n2,\n", options);
        assert_close(table[1][1], expected);
        assert_mentions(report["problem"].as_str().unwrap(), &[problem]);
    }
}

#[test]
fn runs_repeat_to_the_byte() {
    let run = || {
        let folder = Folder::with(&grid(20, checkered_cell));
        folder.run("complete in.csv --rank 2 --lambda 0 -o out.csv --model m.npz", 0);
        folder.contents()
    };
    assert_eq!(run(), run());
}

#[test]
fn thread_counts_agree() {
    let [one, three] = [1, 3].map(|threads| {
        fill(&grid(20, checkered_cell), &format!("--rank 2 --lambda 0 --threads {threads}"))
            .0
            .concat()
    });
    assert!(one.iter().zip(three).all(|(a, b)| (a - b).abs() <= 1e-9 * a.abs()));
    assert_close(one[2], 23.0);
}

#[test]
fn the_order_of_triplets_does_not_matter() {
    let cells = (0..400).map(|k| k * 173 % 400).map(|k| (k / 20 + 1, k % 20 + 1));
    let input: String =
        cells.filter_map(|(i, j)| Some(format!("{i},{j},{}\n", checkered_cell(i, j)?))).collect();
    let table = fill(&input, "--triplets --rank 2 --lambda 0").0;
    for (row, j) in table[1..].iter().flat_map(|row| (1..=20).map(move |j| (row, j))) {
        assert_close(row[j], checkered(row[0] as usize, table[0][j] as usize));
    }
}
