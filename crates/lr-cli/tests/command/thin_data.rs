//! Tables that hold too little, or hold it in awkward units.

use crate::support::*;

#[test]
fn an_empty_line_is_kept_named_and_marked() {
    for (input, name) in [("1,2,\n2,4,\n3,6,\n", "column 3"), ("1,2,3\n2,4,6\nNA,NA,NA\n", "row 3")]
    {
        let folder = Folder::with(input);
        let report =
            folder.json(&format!("complete in.csv -o out.csv --cells cells.csv {RANK_ONE}"), 0);
        assert_mentions(&report["warnings"].to_string(), &[name, "no known cell"]);
        assert_eq!(numbers(&folder.read("out.csv")).concat().len(), 9);
        let cells = numbers(&folder.read("cells.csv"));
        assert_eq!(cells.len(), 4);
        assert!(cells[1..].iter().all(|cell| cell[2] > 0.0 && cell[3] == 1.0));
    }
}

#[test]
fn unlinked_groups_are_counted() {
    let (filled, report) = fill("1,2,,\n2,4,,\n,,1,3\n,,2,6\n", RANK_ONE);
    assert_mentions(&report["warnings"].to_string(), &["2 unlinked groups"]);
    assert!(filled.concat().iter().all(|value| value.is_finite()));
}

#[test]
fn columns_may_differ_in_their_units() {
    for options in ["", "--scale"] {
        let (filled, _) =
            fill("1,2e6,3e-6\n2,4e6,\n3,6e6,9e-6\n", &format!("{RANK_ONE} {options}"));
        assert_close(filled[1][2], 6e-6);
    }
}

#[test]
fn a_constant_column_survives_scaling() {
    let (filled, _) = fill("1,2,7\n2,4,7\n3,6,\n", &format!("{RANK_ONE} --center columns --scale"));
    assert_close(filled[2][2], 7.0);
}

#[test]
fn a_table_with_no_best_fit_is_not_passed_off() {
    let folder = Folder::with("0,1\n1,\n");
    let report = folder.json(&format!("complete in.csv -o out.csv {RANK_ONE}"), 3);
    assert!(numbers(&folder.read("out.csv"))[1][1].is_finite());
    assert!(report["train_rmse"].as_f64().unwrap() > 0.0);
    assert!(!report["warnings"].as_array().unwrap().is_empty());
}
