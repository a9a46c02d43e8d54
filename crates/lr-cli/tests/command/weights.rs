//! Per-cell weights.

use crate::support::*;

#[test]
fn a_cell_of_no_weight_is_ignored_but_kept() {
    let folder = Folder::with("p,q,r\n1,2,3\n2,4,\n3,99,9\n");
    for weights in ["r,q,p\n1,1,1\n,2,1\n1,0,3\n", "1,1,1\n1,2,5\n3,0,1\n"] {
        folder.write("w.csv", weights);
        let out = folder.run(&format!("complete in.csv --weights w.csv -o - {RANK_ONE}"), 0).out;
        assert_close(numbers(&out)[2][2], 6.0);
        assert!(out.ends_with("3,99,9\n"));
    }
}

#[test]
fn triplets_may_hold_their_own_weights() {
    let folder = Folder::with("u,i,r,w\na,x,1,1\na,y,2,4\nb,x,2,1\nb,y,4,1\nc,x,3,2\nc,y,-50,0\n");
    folder
        .run(&format!("complete in.csv --triplets --weight-column w --model m.npz {RANK_ONE}"), 0);
    assert_close(numbers(&folder.run("predict m.npz in.csv", 0).out)[6][4], 6.0);
    folder.refuses("complete in.csv --triplets --weight-column v", &["no column \"v\""]);
    folder.refuses("complete in.csv --weight-column w", &["--triplets"]);
}

#[test]
fn bad_weights_are_refused_by_place() {
    let folder = Folder::with(A);
    for (weights, parts) in [
        ("1,1,1\n1,,1\n1,1,1\n", ["row 2, column 2", "no weight"]),
        ("1,1,1\n1,1,1\n-2,1,1\n", ["row 3, column 1", "negative"]),
        ("1,1,1\n1,1,1\n", ["weights", "3 rows expected, 2 given"]),
        ("0,0,0\n0,0,0\n0,0,0\n", ["weights", "the largest is 0"]),
    ] {
        folder.write("w.csv", weights);
        folder.refuses(&format!("complete in.csv --weights w.csv -o out.csv {RANK_ONE}"), &parts);
    }
}
