//! Bad input exits with 2, names the cause and the place, and writes nothing.

use crate::support::*;

const OUTPUTS: &str = "-o out.csv --model m.npz";

#[test]
fn bad_data() {
    let cases: [(&str, &str, &[&str]); 8] = [
        ("", "", &["in.csv", "empty"]),
        (",\n,\n", "", &["in.csv", "no data"]),
        ("NA,NA\nNA,NA\n", "", &["in.csv", "no cell is known"]),
        ("1,inf,3\n2,4,\n3,6,9\n", "", &["in.csv", "row 1, column 2", "inf"]),
        ("1,1e999,3\n2,4,\n3,6,9\n", "", &["in.csv", "row 1, column 2", "1e999"]),
        ("1,red,3\n2,4,\n3,6,9\n", "", &["in.csv", "row 1, column 2", "red"]),
        ("1,2,3\n2,4\n3,6,9\n", "", &["in.csv", "line 2"]),
        ("a,x,1\na,y,2\na,x,3\n", "--triplets", &["in.csv", "lines 1 and 3", "--duplicates"]),
    ];
    for (input, options, parts) in cases {
        Folder::with(input)
            .refuses(&format!("complete in.csv {RANK_ONE} {OUTPUTS} {options}"), parts);
    }
}

#[test]
fn bad_settings_leave_an_earlier_result_alone() {
    let folder = Folder::with(A);
    folder.write("out.csv", "earlier");
    for (options, cause) in [
        ("--rank 0", "range 1 to 3"),
        ("--rank 4", "range 1 to 3"),
        ("--lambda -1", "lambda must be"),
        ("--lambda nan", "lambda must be"),
        ("--lambda 1 --tol 0", "tolerance"),
        ("--lambda 1 --max-iter 0", "iteration limit"),
        ("--lambda 1 --time-limit -1", "--time-limit"),
        ("--lambda 1 --threads 0", "--threads"),
        ("--lambda 1 --center middle", "mean, rows, columns, both"),
    ] {
        folder.refuses(&format!("complete in.csv {OUTPUTS} {options}"), &[cause]);
    }
}

#[test]
fn an_unsuitable_method_is_refused_with_those_that_suit() {
    let folder = Folder::with(A);
    for (method, problem) in
        [("mm", RANK_ONE), ("svt", "--lambda 1"), ("gd", "--lambda 1"), ("plain-mm", "--lambda 0")]
    {
        let arguments = |method| format!("complete in.csv {problem} {OUTPUTS} --method {method}");
        folder.refuses(&arguments(method), &[method]);
        let message = folder.run(&arguments(method), 2).err;
        let offered = message.split_once("methods for this problem: ").unwrap().1;
        for other in offered.trim().split(", ") {
            Folder::with(A).run(&format!("complete in.csv {problem} --method {other}"), 0);
        }
    }
}

#[test]
fn bad_paths() {
    for (paths, parts) in [
        ("absent.csv -o out.csv", &["absent.csv"][..]),
        ("in.csv -o out.csv --model absent/m.npz", &["absent/m.npz"]),
        ("in.csv -o ./in.csv", &["in.csv", "also an input"]),
        ("in.csv -o out.csv --model out.csv", &["out.csv", "two outputs"]),
        ("in.csv -o - --json", &["standard output"]),
    ] {
        Folder::with(A).refuses(&format!("complete {paths} {RANK_ONE}"), parts);
    }
}
