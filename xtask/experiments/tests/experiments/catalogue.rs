//! The real experiments.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use experiments::CATALOGUE;
use tempfile::tempdir;

use crate::{csv, execute};

fn run(arguments: &str, folder: &Path) -> (Output, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_experiments"));
    let output = command.args(arguments.split(' ')).arg("--out").arg(folder).output().unwrap();
    let text = String::from_utf8_lossy(&[&*output.stdout, &*output.stderr].concat()).into_owned();
    (output, text)
}

#[test]
fn every_claim_that_should_hold_does() {
    let folder = tempdir().unwrap();
    let (output, text) = run("run all --quick", folder.path());
    assert!(output.status.success() && !text.contains("not tested"), "{text}");
    for experiment in CATALOGUE {
        assert!(csv(folder.path(), experiment.name).lines().count() > 1);
        let picture = fs::read(folder.path().join(experiment.name).with_extension("png")).unwrap();
        assert!(picture.starts_with(b"\x89PNG"));
    }
}

#[test]
fn a_broken_claim_fails_the_command() {
    let folder = tempdir().unwrap();
    for (extra, counts) in [("", "0 reused"), ("", "0 runs computed"), (" --fresh", "0 reused")] {
        let (output, text) = run(&format!("run mm-toy --quick steps=3{extra}"), folder.path());
        assert!(
            !output.status.success() && text.contains("FAILS") && text.contains(counts),
            "{text}"
        );
    }
}

#[test]
fn rows_do_not_depend_on_the_thread_count() {
    let [one, four] = [1, 4].map(|threads| {
        let folder = tempdir().unwrap();
        let small = ["n=20", "rank=2", "ratio=3", "kappa=1,10", "seeds=2", "steps=50"];
        execute(CATALOGUE, "completion-phase", &small, folder.path(), threads).unwrap();
        csv(folder.path(), "completion-phase")
    });
    assert_eq!(one, four);
}

#[test]
fn background_reads_a_folder_of_frames() {
    let [frames, folder] = [(); 2].map(|()| tempdir().unwrap());
    let setting = format!("frames={}", frames.path().display());
    let attempt = || execute(CATALOGUE, "background", &[&setting], folder.path(), 1);
    let refusal = || format!("{:#}", attempt().err().unwrap());
    assert!(refusal().contains("at least 3"));
    for frame in 0..9 {
        let pixel = |at: u8| if at == frame { 255 } else { 40 + 5 * at };
        let file = [b"P5 4 3 255\n".to_vec(), (0..12).map(pixel).collect()].concat();
        fs::write(frames.path().join(format!("{frame}.pgm")), file).unwrap();
    }
    fs::write(frames.path().join("notes.txt"), "not a frame").unwrap();
    assert!(attempt().unwrap().claims.iter().all(|claim| !claim.is_broken()));
    fs::write(frames.path().join("odd.pgm"), b"P5 1 1 255\n\0").unwrap();
    assert!(refusal().contains("odd.pgm"));
}

#[test]
fn the_manual_shows_every_experiment() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
    let manual = fs::read_to_string(docs.join("experiments.md")).unwrap();
    for picture in CATALOGUE.iter().map(|experiment| format!("pictures/{}.png", experiment.name)) {
        assert!(manual.contains(&picture) && docs.join(&picture).exists(), "{picture}");
    }
}
