//! `cargo xtask ci`: every check and test.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Command;

use crate::workspace::{cargo, command, execute, execute_with, root};
use crate::{Result, python};

type Stage = (&'static str, fn() -> Result);

/// Quickest first, but `pytest` after `test`, whose build it reuses.
const STAGES: [Stage; 4] =
    [("python", check_python), ("lint", lint), ("test", test), ("pytest", pytest)];

/// A macro declares the modules in these folders, so rustfmt does not find them by itself.
const REGISTRIES: [&str; 3] =
    ["crates/lr-fit/src/loss", "crates/lr-fit/src/method", "xtask/experiments/src/catalogue"];

/// Runs the `chosen` stages, or all of them if none is named.
pub fn run(chosen: &[String]) -> Result {
    let names = STAGES.map(|(name, _)| name);
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        return Err(format!("there is no stage `{unknown}`; try {}", names.join(", ")).into());
    }
    let wanted = |(name, _): &&Stage| chosen.is_empty() || chosen.iter().any(|one| one == name);
    STAGES.iter().filter(wanted).try_for_each(|(_, stage)| stage())
}

fn check_python() -> Result {
    let python = python::environment("checks", "xtask/requirements.txt")?;
    ["-m ruff check", "-m ruff format --check", "-m mypy --strict"]
        .into_iter()
        .try_for_each(|check| execute(&mut command(&python, check)))
}

fn lint() -> Result {
    execute(&mut cargo("fmt --all --check"))?;
    for folder in REGISTRIES {
        let files = std::fs::read_dir(root().join(folder))?;
        let paths = files.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        execute(cargo("fmt --package xtask --check --").args(paths))?;
    }
    execute(&mut cargo("fmt --check --manifest-path fuzz/Cargo.toml"))?;
    execute(&mut cargo("clippy --workspace --all-targets -- -D warnings"))?;
    execute(cargo("doc --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings"))
}

fn test() -> Result {
    let mut skips = BTreeSet::new();
    run_tests(cargo("test --workspace --no-fail-fast"), &mut skips)?;
    // The run above used the widest kernels that the processor has.
    for level in ["avx2", "portable"] {
        // Naming the workspace, not the package, keeps the features and so reuses the build.
        let mut tests = cargo("test --workspace --test linalg");
        tests.env("LR_SIMD", level);
        run_tests(tests, &mut skips)?;
    }
    for skip in skips {
        eprintln!("warning: {skip}");
    }
    Ok(())
}

fn pytest() -> Result {
    // Naming a test brings in the features of the tests' build, so only lr-py is left to compile.
    execute(&mut cargo("build --workspace --lib --test linalg"))?;
    python::place_extension()?;
    execute(&mut command(python::environment("checks", "xtask/requirements.txt")?, "-m pytest"))
}

/// Runs tests with their output shown, and gathers the lines in which one says it was skipped.
fn run_tests(mut tests: Command, skips: &mut BTreeSet<String>) -> Result {
    execute_with(tests.args(["--", "--show-output"]), |tests| {
        let mut process = tests.stdout(std::process::Stdio::piped()).spawn()?;
        for line in BufReader::new(process.stdout.take().expect("it is piped")).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned();
            println!("{line}");
            if announces_skip(&line) {
                skips.insert(line);
            }
        }
        process.wait()
    })
}

/// Whether "skipped" stands as a word, which it does not in a test's name.
fn announces_skip(line: &str) -> bool {
    let word = |word: &str| word.trim_end_matches([':', ',', '.']).eq_ignore_ascii_case("skipped");
    line.split_whitespace().any(word)
}

#[cfg(test)]
mod tests {
    use super::announces_skip;

    #[test]
    fn a_notice_is_told_from_a_test_name() {
        assert!(announces_skip("SKIPPED: the ratings are absent"));
        assert!(!announces_skip("test blank_lines_are_skipped ... ok"));
    }
}
