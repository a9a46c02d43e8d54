//! The project's tasks, run as `cargo xtask TASK`.

mod bench;
mod ci;
mod experiments;
mod python;
mod workspace;

use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
Usage: cargo xtask TASK

  ci [STAGE...]    every check and test, or only these stages: python, lint, test, pytest
  bench [CASE...]  time `lr` beside its peers (`bench --help` lists the cases and options)
  list             the papers' experiments, with their parameters
  run NAME|all     run experiments and check their claims (`run --help` lists the options)";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("ci", stages)) => ci::run(stages),
        Some(("bench", options)) => bench::run(options),
        Some(("list" | "run", _)) => experiments::run(&arguments),
        Some(("help" | "--help" | "-h", _)) | None => {
            println!("{USAGE}");
            Ok(())
        }
        Some((task, _)) => Err(format!("there is no task `{task}`\n\n{USAGE}").into()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
