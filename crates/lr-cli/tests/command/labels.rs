//! Tables of labels, under the logistic and probit losses.

use crate::support::{Folder, assert_close, assert_mentions, numbers, repository};

/// Two camps of rows that vote against each other, with a hole in every seventh cell.
fn vote(i: usize, j: usize) -> Option<bool> {
    (!(i + 2 * j).is_multiple_of(7)).then_some(i.is_multiple_of(2) == j.is_multiple_of(3))
}

fn spelt(vote: bool, [yes, no]: [&'static str; 2]) -> &'static str {
    if vote { yes } else { no }
}

/// 24 rows under a header that holds the letters of labels.
fn votes(spelling: [&'static str; 2]) -> String {
    let field = |i, j| vote(i, j).map_or("", |vote| spelt(vote, spelling));
    let line = |i| (0..8).map(|j| field(i, j)).collect::<Vec<_>>().join(",") + "\n";
    "a,b,c,d,e,f,x,y\n".to_owned() + &(0..24).map(line).collect::<String>()
}

#[test]
fn every_spelling_gets_the_same_probabilities_and_keeps_its_cells() {
    let holes = |spelling| {
        let (input, options) = (votes(spelling), "complete in.csv --loss logistic -o -");
        let is_letter = spelling[0].len() == 1 && spelling[0] != "1";
        let options = format!("{options} {}", if is_letter { "--header" } else { "" });
        let filled = Folder::with(&input).run(&options, 0).out;
        let fields = input.split([',', '\n']).zip(filled.split([',', '\n']));
        assert!(fields.clone().all(|(given, filled)| given.is_empty() || given == filled));
        fields.filter(|(given, _)| given.is_empty()).map(|(_, p)| p.to_owned()).collect::<Vec<_>>()
    };
    let expected = holes(["1", "0"]);
    for spelling in [["+1", "-1"], ["Yes", "no"], ["TRUE", "False"], ["y", "N"], ["t", "f"]] {
        assert_eq!(holes(spelling), expected, "{spelling:?}");
    }
    let cells = (0..24).flat_map(|i| (0..8).map(move |j| (i, j)));
    for ((i, j), p) in cells.filter(|&(i, j)| vote(i, j).is_none()).zip(expected) {
        let truth = f64::from(i.is_multiple_of(2) == j.is_multiple_of(3));
        assert!((p.parse::<f64>().unwrap() - truth).abs() < 0.1, "{p} at {i}, {j}");
    }
}

#[test]
fn a_stored_model_predicts_transforms_and_recommends() {
    let line = |(i, j)| Some(format!("u{i},m{j},{}\n", spelt(vote(i, j)?, ["y", "n"])));
    let cells = (0..24).flat_map(|i| (0..8).map(move |j| (i, j)));
    let folder =
        Folder::with(&("user,item,y\n".to_owned() + &cells.filter_map(line).collect::<String>()));
    folder.write("pairs.csv", "u0,m0,yes\nu1,m3,no\n");
    folder.write("new.csv", "new,m0,true\nnew,m1,false\nnew,m2,false\n");
    for loss in ["logistic", "probit"] {
        let fit =
            folder.json(&format!("complete in.csv --triplets --loss {loss} --model m.npz"), 0);
        assert_eq!(fit["shape"], serde_json::json!([24, 8]));
        let scored = folder.json("predict m.npz pairs.csv -o out.csv", 0);
        assert!(scored["rmse"].as_f64().unwrap() < 0.1, "{scored}");
        let top = folder.run("recommend m.npz --top 1 --exclude in.csv", 0).out;
        assert_mentions(&top, &["u1,m3,1,"]);
        let chance = top.lines().find_map(|line| line.strip_prefix("u0,m0,1,")).unwrap();
        assert!(chance.parse::<f64>().unwrap() > 0.9, "{top}");
        folder.run("transform m.npz new.csv --triplets -o out.npy", 0);
        let new = lr_io::read(folder.path("out.npy"), &Default::default()).unwrap();
        let yes = new.entries().unwrap().values().iter().filter(|&&p| p > 0.8).count();
        let no = new.entries().unwrap().values().iter().filter(|&&p| p < 0.2).count();
        assert_eq!((yes, no), (3, 5));
        folder.refuses("predict m.npz pairs.csv --interval 0.9", &["--interval", "labels"]);
    }
}

#[test]
fn a_third_value_is_named_with_its_place() {
    for (input, parts) in [
        ("a,b\n1,0\n0,2\n", ["row 2, column b", "holds 2"]),
        ("a,b\n1,-1\n0,-1\n", ["row 2, column a", "holds 0"]),
        (
            "a,b\nyes,no\nno,maybe\nno,yes\n",
            ["line 3: row 2, column 2", "\"maybe\" is not a label"],
        ),
    ] {
        Folder::with(input).refuses("complete in.csv --loss logistic -o out.csv", &parts);
    }
}

#[test]
fn words_without_the_loss_point_to_it() {
    Folder::with(&votes(["yes", "no"])).refuses("complete in.csv", &["--loss logistic"]);
    for list in ["a,x,yes\nb,x,no\n", "user,item,liked\na,x,yes\n"] {
        Folder::with(list).refuses("complete in.csv --triplets", &["--loss logistic"]);
    }
}

#[test]
fn a_stated_penalty_is_solved_and_none_has_no_minimum() {
    // All four scores are x, where the slope 4/(1 + exp(x)) meets the penalty's 2λ.
    let folder = Folder::with("1,1\n1,1\n");
    folder.write("pairs.csv", "1,1\n");
    for options in ["", "--rank 1", "--method plain-mm", "--rank 1 --method altmin"] {
        folder.run(
            &format!("complete in.csv --loss logistic --lambda 0.5 --model m.npz {options}"),
            0,
        );
        assert_close(numbers(&folder.run("predict m.npz pairs.csv", 0).out)[0][2], 0.75);
    }
    let report = folder.json("complete in.csv --loss logistic --lambda 0 --rank 1", 3);
    assert_eq!(report["status"], "ran away");
    folder.refuses("complete in.csv --loss probit --lambda 0", &["no minimum"]);
    folder.refuses("complete in.csv --loss probit --method svt", &["svt", "squared loss"]);
    folder.refuses("complete in.csv --loss probit --center mean", &["--center"]);
}

#[test]
fn house_votes_are_filled_well_and_their_error_is_known() {
    let read = |name| {
        std::fs::read_to_string(repository().join("../shared/data/binary/house-votes").join(name))
    };
    let (Ok(holes), Ok(full)) = (read("holes.csv"), read("full.csv")) else {
        return println!("SKIPPED: ../shared/data/binary/house-votes is absent");
    };
    let (filled, report) = crate::support::fill(&holes, "--loss logistic");
    let [holes, full, filled] =
        [numbers(&holes), numbers(&full), filled].map(|table| table.concat());
    let blanked = (0..full.len()).filter(|&k| holes[k].is_nan() && !full[k].is_nan());
    let rmse = lr_linalg::vector::rms(&blanked.map(|k| filled[k] - full[k]).collect::<Vec<_>>());
    assert!(rmse * rmse <= 0.132, "Brier score {}", rmse * rmse);
    assert!((report["estimated_rmse"].as_f64().unwrap() / rmse - 1.0).abs() < 0.1);
}
