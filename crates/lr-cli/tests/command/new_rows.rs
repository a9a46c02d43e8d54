//! `lr transform`

use crate::support::*;

const NAMED: &str = "p,q,r\n1,2,3\n2,4,\n3,6,9\n";

/// A folder with a rank-1 model of `input` in `m.npz`.
fn fitted(input: &str, options: &str) -> Folder {
    let folder = Folder::with(input);
    folder.run(&format!("complete in.csv --model m.npz {RANK_ONE} {options}"), 0);
    folder
}

fn transform(folder: &Folder, rows: &str, options: &str) -> Printed {
    folder.write("new.csv", rows);
    folder.run(&format!("transform m.npz new.csv --quiet {options}"), 0)
}

#[test]
fn a_new_row_is_filled_alike_alone_and_in_a_batch() {
    let folder = fitted(A, "");
    let model = std::fs::read(folder.path("m.npz")).unwrap();
    let alone = transform(&folder, "4,,12\n", "").out;
    assert_close(numbers(&alone)[0][1], 8.0);
    let batch = transform(&folder, &format!("{}4,,12\n", ",7,1\n5,,\n".repeat(20)), "").out;
    assert!(batch.ends_with(&alone));
    assert_eq!(std::fs::read(folder.path("m.npz")).unwrap(), model);

    folder.write("new.csv", "4,\n");
    folder.refuses("transform m.npz new.csv -o out.csv", &["3 columns expected, 2 given"]);
}

#[test]
fn the_fits_marker_of_a_hole_applies_until_another_is_given() {
    let folder = fitted("1,2,3\n2,4,-999\n3,6,9\n", "--missing -999");
    assert_close(numbers(&transform(&folder, "4,-999,12\n5,,15\n", "").out)[0][1], 8.0);
    let other = numbers(&transform(&folder, "4,0,12\n-999,0,0\n", "--missing 0").out);
    assert_close(other[0][1], 8.0);
    assert_close(other[1][1] / -999.0, 2.0);
}

#[test]
fn columns_are_matched_by_name() {
    let folder = fitted(NAMED, "");
    let Printed { out, err } = transform(&folder, "r,extra,note,q\n12.0,NA,=x,\n", "");
    assert!(out.starts_with("r,extra,note,q\n12.0,NA,=x,"), "{out}");
    assert_close(numbers(&out)[1][3], 8.0);
    assert_mentions(&err, &["taken as unknown: p", "unfilled: extra"]);

    assert_close(numbers(&transform(&folder, "4,,12\n", "").out)[0][1], 8.0);
    folder.write("new.csv", "a,b,c\n4,,12\n");
    folder.refuses("transform m.npz new.csv -o out.csv", &["no column name matches", "p, q, r"]);
}

#[test]
fn triplets_come_back_with_every_column_of_the_model() {
    for (input, [first, second, third]) in [(NAMED, ["p", "q", "r"]), (A, ["1", "2", "3"])] {
        let folder = fitted(input, "");
        let rows = format!("ann,{third},12\nann,other,5\nbob,{first},1\n");
        let out = transform(&folder, &rows, "--triplets").out;
        assert!(out.starts_with(&format!("id,{first},{second},{third},other\nann,")), "{out}");
        assert_close(numbers(&out)[1][2], 8.0);
        assert_close(numbers(&out)[2][3], 3.0);

        folder.write("new.csv", "ann,other,5\n");
        folder.refuses("transform m.npz new.csv --triplets", &["new.csv", "no column id matches"]);
    }
}

#[test]
fn what_is_unknown_falls_back() {
    let folder = fitted("p,q,r\n1,2,\n2,4,\n3,6,\n", "--bounds 0 7");
    let Printed { out, err } = transform(&folder, "p,q,r\nNA,NA,NA\n4,,\n1,,100\n", "");
    assert_mentions(&err, &["row 1 has no known cell"]);
    let filled = numbers(&out);
    assert_eq!((&filled[1][..], &filled[2][..]), (&[2.0, 4.0, 3.0][..], &[4.0, 7.0, 4.0][..]));
    assert_close(filled[3][1], 2.0);
}

#[test]
fn a_word_in_a_column_of_the_model_is_refused() {
    let folder = fitted(NAMED, "");
    folder.write("new.csv", "p,q,r\n1,oops,3\n2,,6\n");
    folder.refuses("transform m.npz new.csv -o out.csv", &["(q)", "oops"]);
}
