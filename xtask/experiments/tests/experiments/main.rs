//! The engine, on an experiment of its own, and then the whole catalogue.

mod catalogue;
mod engine;

use std::path::Path;

use anyhow::Result;
use experiments::{Experiment, Finished, Options, plan};

/// Runs the quick form of one experiment into `folder`.
fn execute(
    catalogue: &[Experiment],
    name: &str,
    overrides: &[&str],
    folder: &Path,
    threads: usize,
) -> Result<Finished> {
    let overrides: Vec<String> = overrides.iter().map(|&text| text.into()).collect();
    let options = Options { folder: folder.into(), threads: threads.try_into()?, fresh: false };
    plan(catalogue, name, true, &overrides)?[0].execute(&options)
}

fn csv(folder: &Path, name: &str) -> String {
    std::fs::read_to_string(folder.join(name).with_extension("csv")).unwrap()
}
