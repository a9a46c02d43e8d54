//! Bounds, intervals, lists of cells and the plot.

use crate::support::*;

/// [`checkered_cell`], with noise.
fn noisy() -> String {
    let noise = |i: usize, j: usize| 5.0 * ((i * i * 131 + j * j * 71 + i * j * 17) as f64).sin();
    grid(20, |i, j| Some(checkered_cell(i, j)? + noise(i, j)))
}

#[test]
fn bounds_clip_estimates_and_nothing_else() {
    let input = "1,2\n2,4\n3,\n";
    for (bounds, expected) in
        [("", 6.0), ("--bounds 1 5", 5.0), ("--bounds -inf 4.5", 4.5), ("--bounds -1 inf", 6.0)]
    {
        let (filled, report) = fill(input, &format!("{bounds} {RANK_ONE}"));
        assert_close(filled[2][1], expected);
        assert_eq!(report["warnings"].to_string(), "[]");
    }
    let (filled, report) = fill(input, &format!("--bounds 0 1 {RANK_ONE}"));
    assert_eq!(filled.concat(), [1.0, 2.0, 2.0, 4.0, 3.0, 1.0]);
    assert_mentions(&report["warnings"].to_string(), &["bounds 0 to 1", "4 known cells"]);
    for bounds in ["5 1", "1 1", "nan 1"] {
        Folder::with(input)
            .refuses(&format!("complete in.csv --bounds {bounds}"), &["--bounds", "below"]);
    }
}

#[test]
fn intervals_surround_the_fills_in_every_output() {
    let folder = Folder::with(&noisy());
    folder.run("complete in.csv -o out.csv --cells cells.csv --model m.npz --interval 0.9", 0);
    let [known, filled, lower, upper] = ["in.csv", "out.csv", "out.lower.csv", "out.upper.csv"]
        .map(|name| numbers(&folder.read(name)));
    let cells = folder.read("cells.csv");
    assert!(cells.starts_with("row,column,prediction,lower,upper,fallback\n"));
    assert_eq!(cells.lines().count(), 1 + 58);
    for cell in &numbers(&cells)[1..] {
        let (i, j) = (cell[0] as usize - 1, cell[1] as usize - 1);
        assert!(known[i][j].is_nan() && lower[i][j] < filled[i][j] && filled[i][j] < upper[i][j]);
        assert_eq!(cell[2..], [filled[i][j], lower[i][j], upper[i][j], 0.0]);
    }
    assert_eq!((lower[0][0], upper[0][0]), (known[0][0], known[0][0]));

    folder.write("pairs.csv", "row,column\n1,3\n99,3\n1,99\n99,99\n");
    let predict = |p: f64| folder.run(&format!("predict m.npz pairs.csv --interval {p}"), 0).out;
    assert!(predict(0.9).starts_with("row,column,prediction,lower,upper,fallback\n"));
    let (narrow, wide) = (numbers(&predict(0.5)), numbers(&predict(0.9)));
    assert_eq!(wide[1][3..5], [lower[0][2], upper[0][2]]);
    for (narrow, wide) in narrow.iter().zip(&wide).skip(1) {
        assert!([wide[3], narrow[3], narrow[2], narrow[4], wide[4]].is_sorted_by(|a, b| a < b));
    }
}

#[test]
fn an_interval_that_cannot_be_given_is_refused() {
    let folder = Folder::with(A);
    folder.refuses("complete in.csv -o out.csv --lambda 1 --interval 0.9", &["neither --lambda"]);
    folder.refuses("complete in.csv -o out.csv --interval 90", &["between 0 and 1"]);
    folder.refuses("complete in.csv -o - --interval 0.9", &["--cells FILE"]);
    folder.run("complete in.csv --model m.npz --lambda 1", 0);
    folder.refuses("predict m.npz in.csv -o out.csv --interval 0.9", &["neither --lambda"]);
}

#[test]
fn any_fit_can_be_plotted() {
    let tiny = "1e-300,2e-300\n2e-300,\n";
    for (input, options) in
        [(&*noisy(), ""), (A, "--lambda 100"), ("0,0\n0,\n", RANK_ONE), (tiny, RANK_ONE)]
    {
        let folder = Folder::with(input);
        folder.run(&format!("complete in.csv --plot fit.png {options}"), 0);
        assert!(std::fs::read(folder.path("fit.png")).unwrap().starts_with(b"\x89PNG"));
    }
    Folder::with(A).refuses("complete in.csv --plot fit.pdf", &["fit.pdf", ".png"]);
}

#[test]
fn recommendations_leave_out_what_was_seen() {
    let folder = Folder::with("user,item,rating\na,x,1\na,y,3\na,=z,2\nb,x,2\n");
    folder.run(&format!("complete in.csv --triplets --model m.npz --bounds 1 3 {RANK_ONE}"), 0);
    let out = folder.run("recommend m.npz --top 5 --exclude in.csv", 0).out;
    assert_eq!(out, "row,column,rank,prediction\nb,y,1,3\nb,'=z,2,3\n");
    assert_eq!(folder.run("recommend m.npz --top 2", 0).out.lines().count(), 5);
    folder.refuses("recommend m.npz --top 0", &["--top"]);
    folder.write("swapped.csv", "item,user\nx,a\n");
    folder.refuses("recommend m.npz --top 1 --exclude swapped.csv -o out.csv", &["swapped.csv"]);
}

#[test]
fn a_path_names_its_best_penalty() {
    let folder = Folder::with(&noisy());
    let report = folder.json("path in.csv --lambdas 5,500,50 -o path.csv", 0);
    let table = folder.read("path.csv");
    assert!(table.starts_with("lambda,rank,objective,gap,train_rmse,held_out_rmse,status\n"));
    let steps = &numbers(&table)[1..];
    assert_eq!(steps.iter().map(|step| step[0]).collect::<Vec<_>>(), [500.0, 50.0, 5.0]);
    let best = steps.iter().min_by(|a, b| a[5].total_cmp(&b[5])).unwrap();
    assert_eq!(
        (report["lambda"].as_f64(), report["estimated_rmse"].as_f64()),
        (Some(best[0]), Some(best[5]))
    );
    assert_eq!(folder.run("path in.csv --steps 4 --rank 2", 0).out.lines().count(), 5);
    folder.refuses("path in.csv --lambdas 1,-1 -o bad.csv", &["lambda"]);
    Folder::with(A).refuses("path in.csv -o path.csv", &["at least 10"]);
}
