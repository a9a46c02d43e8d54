//! Grids, overrides, refusals and resumption.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use experiments::{Chart, Claim, Experiment, Figure, Finished, Outcome, Parameter, Point, Scale};
use serde_json::json;
use tempfile::tempdir;

use crate::{csv, execute};

const TOY: Experiment = Experiment {
    name: "toy",
    shows: "a ratio",
    parameters: &[
        Parameter::count("n", "1,2,3,4", "").quick("1,2,3"),
        Parameter::number("over", "3", ""),
        Parameter::choice("side", "left,right", "").quick("left"),
        Parameter::path("file", ""),
        Parameter::seeds("2"),
    ],
    timed: false,
    run: ratio,
    figure: |table| {
        let chart = Chart::new("", ("n", Scale::Linear), ("ratio", Scale::Log));
        Figure::new("", 1, [chart.means("mean", table, ["n", "ratio"])])
    },
    claims: |table| vec![Claim::that("small").at_most("", table.only("n", 3).max("ratio"), 2.0)],
};

fn ratio(point: &Point) -> Result<Outcome> {
    let ratio = (point.number("n") + point.seed() as f64) / point.number("over");
    Ok([json!({ "ratio": ratio })].into_iter().collect())
}

fn toy(overrides: &[&str], folder: &Path) -> Finished {
    execute(&[TOY], "toy", overrides, folder, 2).unwrap()
}

fn counts(finished: Finished) -> (usize, usize) {
    (finished.computed, finished.reused)
}

#[test]
fn overrides_set_the_grid() {
    let folder = tempdir().unwrap();
    toy(&["n=5,1e1", "over=2", "side=right", "seeds=1"], folder.path());
    let expected = "n,over,side,file,seed,ratio\n5,2,right,,0,2.5\n10,2,right,,0,5\n";
    assert_eq!(csv(folder.path(), "toy").replace(".0", "").replace("\"\"", ""), expected);
}

#[test]
fn a_claim_holds_fails_or_goes_untested() {
    let folder = tempdir().unwrap();
    for (setting, held) in
        [("over=3", Some(true)), ("over=1", Some(false)), ("over=0", Some(false)), ("n=1", None)]
    {
        let claim = &toy(&[setting], folder.path()).claims[0];
        assert_eq!((claim.held(), claim.is_broken()), (held, held == Some(false)), "{setting}");
    }
}

#[test]
fn mistakes_are_refused_with_what_is_valid() {
    let folder = tempdir().unwrap();
    for (name, overrides, expected) in [
        ("tot", &[][..], "no experiment `tot`; try all, toy"),
        ("toy", &["m=1"], "no parameter `m`; try file, n, over, seeds, side"),
        ("all", &["m=1"], "no parameter `m`; try file, n, over, seeds, side"),
        ("toy", &["n"], "expected PARAMETER=VALUE"),
        ("toy", &["n=1", "n=2"], "`n` is given twice"),
        ("toy", &["n=1,2.5"], "`n` must be a whole number"),
        ("toy", &["seeds=0"], "`seeds` must be a whole number"),
        ("toy", &["seeds=4e9"], "more than 1000000 runs"),
        ("toy", &["over=nan"], "`over` must be a number"),
        ("toy", &["over=1,2"], "`over` takes one value"),
        ("toy", &["side=up"], "one of left, right, not `up`"),
        ("toy", &["file=absent.png"], "cannot read absent.png"),
    ] {
        let error = execute(&[TOY], name, overrides, folder.path(), 1).err().unwrap();
        assert!(format!("{error:#}").contains(expected), "{error:#}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn an_interrupted_sweep_resumes() {
    let [whole, broken] = [(); 2].map(|()| tempdir().unwrap());
    toy(&[], whole.path());
    let run = |point: &Point| {
        ensure!(point.count("n") < 3, "interrupted");
        ratio(point)
    };
    let error = execute(&[Experiment { run, ..TOY }], "toy", &[], broken.path(), 1).err().unwrap();
    assert!(format!("{error:#}").starts_with("toy with n=3 "), "{error:#}");
    assert_eq!(fs::read_dir(&broken).unwrap().count(), 1, "only the finished runs are kept");
    // The fourth run is cut off in the middle of its line.
    let journal = broken.path().join("toy.runs");
    let bytes = fs::read(&journal).unwrap();
    fs::write(&journal, &bytes[..bytes.len() - 9]).unwrap();
    assert_eq!(counts(toy(&[], broken.path())), (3, 3));
    assert_eq!(csv(broken.path(), "toy"), csv(whole.path(), "toy"));
    assert_eq!(counts(toy(&[], broken.path())), (0, 6));
}

#[test]
fn replotting_computes_nothing() {
    let folder = tempdir().unwrap();
    toy(&[], folder.path());
    let path = folder.path().join("toy.png");
    let picture = fs::read(&path).unwrap();
    fs::remove_file(&path).unwrap();
    assert_eq!(counts(toy(&[], folder.path())), (0, 6));
    assert_eq!(fs::read(&path).unwrap(), picture);
}

#[test]
fn only_runs_with_the_same_parameters_and_files_are_reused() {
    let folder = tempdir().unwrap();
    toy(&[], folder.path());
    assert_eq!(counts(toy(&["over=7"], folder.path())), (6, 0));
    assert_eq!(counts(toy(&["n=3,4", "seeds=3"], folder.path())), (4, 2));
    assert_eq!(csv(folder.path(), "toy").lines().count(), 1 + 6);
    let file = folder.path().join("input");
    for content in ["one", "another"] {
        fs::write(&file, content).unwrap();
        let setting = format!("file={}", file.display());
        assert_eq!(counts(toy(&[&setting], folder.path())), (6, 0));
        assert_eq!(counts(toy(&[&setting], folder.path())), (0, 6));
    }
}
