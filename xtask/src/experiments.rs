//! `cargo xtask list` and `run`: builds the package `experiments` and hands it the command line.

use std::env;

use crate::Result;
use crate::workspace::{cargo, execute};

pub fn run(arguments: &[String]) -> Result {
    let mut experiments = cargo("run --release --package experiments --");
    // Paths in the arguments are relative to where they were typed.
    execute(experiments.args(arguments).current_dir(env::current_dir()?))
}
