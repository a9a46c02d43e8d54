//! Full disks, closed pipes, kills and jobs too large for the memory lose nothing.
#![cfg(target_os = "linux")]

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use crate::support::*;

/// A table whose filled text is larger than a pipe's buffer.
fn with_earlier_result() -> Folder {
    let folder = Folder::with(&grid(200, |i, j| (i != j).then_some((i * j) as f64)));
    folder.write("out.csv", "earlier");
    folder
}

/// Checks that a shell `script`, in which `lr` is the program, is refused and changes no file.
#[track_caller]
fn refuses(folder: &Folder, script: &str, parts: &[&str]) {
    let before = folder.contents();
    let script = format!("lr() {{ \"$0\" --threads 2 \"$@\"; }}; {script}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_lr")]).current_dir(folder.path(""));
    let output = shell.output().unwrap();
    assert_mentions(&String::from_utf8_lossy(&output.stderr), parts);
    assert!(output.status.code() == Some(2) && folder.contents() == before, "{script}");
}

#[test]
fn a_full_disk_changes_no_file() {
    let (folder, run) = (with_earlier_result(), format!("lr complete in.csv {RANK_ONE}"));
    refuses(&folder, &format!("ulimit -f 8; {run} -o out.csv"), &["out.csv", "too large"]);
    refuses(&folder, &format!("ulimit -f 8; {run} -o out.csv.gz"), &["too large"]);
    refuses(&folder, &format!("{run} -o out.csv --cells /dev/full"), &["/dev/full", "No space"]);
}

#[test]
fn a_closed_pipe_leaves_the_other_results_whole() {
    let folder = with_earlier_result();
    let mut command =
        folder.command(&format!("complete in.csv {RANK_ONE} -o - --cells out.csv -q"));
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
    assert_eq!(folder.read("out.csv").lines().count(), 1 + 200);
}

#[test]
fn a_kill_in_mid_write_changes_no_file() {
    let folder = with_earlier_result();
    folder.write("in.csv", grid(200, |i, j| (i < 9 || j < 9).then_some((i * j) as f64)));
    let before = folder.contents();
    let mut command = folder.command(&format!("complete in.csv {RANK_ONE} -o out.csv --cells -"));
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    // The cells follow the filled table, and stall in the pipe.
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(folder.contents() == before);
}

#[test]
fn an_input_is_not_replaced_under_another_name() {
    let folder = Folder::with(A);
    refuses(&folder, "lr complete - --model in.csv < in.csv", &["also an input"]);
    std::os::unix::fs::symlink("in.csv", folder.path("link.csv")).unwrap();
    refuses(&folder, "lr complete in.csv -o link.csv", &["also an input"]);
}

#[test]
fn standard_output_by_name_is_added_to() {
    let folder = Folder::with("1,2\n2,4\n");
    folder.write("log", "earlier\n");
    let log = std::fs::File::options().append(true).open(folder.path("log")).unwrap();
    folder.command("complete in.csv -o /dev/stdout").stdout(log).output().unwrap();
    assert_eq!(folder.read("log"), "earlier\n1,2\n2,4\n");
}

#[test]
fn an_unwritable_output_is_reported_before_the_fit() {
    // The fit would refuse this rank.
    for name in ["absent/out.csv", ".", "in.csv/out.csv", &"n".repeat(300)] {
        Folder::with(A).refuses(&format!("complete in.csv --rank 9 -o {name}"), &["os error"]);
    }
}

#[test]
fn a_job_beyond_the_memory_is_refused_with_its_size() {
    let folder = Folder::with(A);
    for (name, side) in [("vast.mtx", 20_000_000), ("large.mtx", 14_000)] {
        let banner = "%%MatrixMarket matrix coordinate real general";
        folder.write(name, format!("{banner}\n{side} {side} 2\n1 1 1\n2 2 1\n"));
    }
    let mut member = lr_io::Output::create(folder.path("bomb.csv.gz")).unwrap();
    member.write_all("1,1\n".repeat(1 << 20).as_bytes()).unwrap();
    member.commit().unwrap();
    folder.write("bomb.csv.gz", std::fs::read(folder.path("bomb.csv.gz")).unwrap().repeat(400));
    for (job, size) in [
        ("complete vast.mtx", "12.0 GB"),
        ("rpca vast.mtx", "12.0 GB"),
        ("complete large.mtx --rank 10000 --lambda 0", "13.4 GB"),
        ("svd large.mtx --rank 10000", "13.5 GB"),
        ("rpca large.mtx --method alm", "7.8 GB"),
        ("complete bomb.csv.gz", "limit of 0.9 GB"),
    ] {
        refuses(&folder, &format!("ulimit -v 4194304; lr {job}"), &[size, "memory"]);
    }
}

/// The factors alone would fit in the limit. With the operator and a step's matrices, they do not.
#[test]
fn a_sensing_problem_beyond_the_memory_is_refused() {
    let folder = crate::sense::folder([1, 2000, 2000], &vec![1.0; 2000 * 2000], &[1.0]);
    let script = "ulimit -d 450000; lr sense p.npz --rank 2000";
    refuses(&folder, script, &["fitting this 2000 × 2000 matrix", "0.5 GB"]);
}
