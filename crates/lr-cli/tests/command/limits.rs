//! The report, and fits that end early.

use crate::support::*;

#[test]
fn the_report_has_every_field() {
    let report = fill(A, "--lambda 0.5").1;
    assert_eq!(
        (report["status"].as_str(), report["method"].as_str()),
        (Some("converged"), Some("auto"))
    );
    assert_eq!((report["rank"].as_u64(), report["lambda"].as_f64()), (Some(1), Some(0.5)));
    for field in [
        "/iterations",
        "/objective",
        "/train_rmse",
        "/gap",
        "/seconds/read",
        "/seconds/solve",
        "/seconds/write",
    ] {
        assert!(report.pointer(field).unwrap().as_f64().unwrap() >= 0.0, "{field}");
    }
    assert!(report.get("estimated_rmse").is_some());
    assert!(fill(A, RANK_ONE).1.get("gap").unwrap().is_null());
}

#[test]
fn a_quiet_run_prints_nothing() {
    let printed = Folder::with(A).run(&format!("complete in.csv {RANK_ONE} -o out.csv --quiet"), 0);
    assert_eq!(printed.out + &printed.err, "");
}

fn assert_kept(folder: &Folder, report: &serde_json::Value, status: &str) {
    assert_eq!(report["status"], status);
    assert_mentions(&report["warnings"].to_string(), &["not converged", status]);
    let filled = numbers(&folder.read("out.csv")).concat();
    assert!(!filled.is_empty() && filled.iter().all(|value| value.is_finite()));
}

#[test]
fn a_limit_keeps_the_fit_so_far() {
    for (limit, status) in [("--max-iter 1", "iteration limit"), ("--time-limit 0", "time limit")] {
        for method in [
            "--rank 2 --lambda 0",
            "--rank 2 --lambda 0 --method gd",
            "--rank 2 --lambda 0 --method altmin",
            "--lambda 1",
            "--method mm",
            "--method svt",
        ] {
            let folder = Folder::with(&grid(20, checkered_cell));
            let report =
                folder.json(&format!("complete in.csv {method} {limit} --tol 1e-12 -o out.csv"), 3);
            assert_kept(&folder, &report, status);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_keeps_the_fit_so_far() {
    use std::process::{Command, Stdio};

    // At so small a penalty, plain MM needs billions of steps.
    let folder = Folder::with(&grid(20, checkered_cell));
    let endless = "--method plain-mm --lambda 1e-7 --max-iter 1000000000 --time-limit 60";
    let mut command =
        folder.command(&format!("complete in.csv {endless} -o out.csv --json --quiet"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let id = child.id();
    let catches_interrupts = || {
        let status = std::fs::read_to_string(format!("/proc/{id}/status")).unwrap();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
        u64::from_str_radix(mask.trim(), 16).unwrap() & 2 != 0
    };
    // A second look, after a pause, lets the handlers be installed in full.
    let mut looks = 0;
    while looks < 2 && child.try_wait().unwrap().is_none() {
        looks += u8::from(catches_interrupts());
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {id}")]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert_kept(&folder, &serde_json::from_slice(&output.stdout).unwrap(), "cancelled");
}
