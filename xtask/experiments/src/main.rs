//! The command behind `cargo xtask list` and `cargo xtask run`.

use std::io::{Write, stdout};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Args, Parser};
use experiments::{CATALOGUE, Options, plan};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Show the experiments and their parameters
    List,
    /// Run experiments, write NAME.csv and NAME.png, and check the claims
    Run(Run),
}

#[derive(Args)]
struct Run {
    /// An experiment, or `all`
    name: String,
    /// Such as `n=40` or `beta=0.9,0.95`. With `all`, each goes to the experiments that have it
    #[arg(value_name = "PARAMETER=VALUE")]
    overrides: Vec<String>,
    /// Start from the small sizes that CI runs
    #[arg(long)]
    quick: bool,
    /// The folder to write to [default: target/experiments]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Runs at a time [default: one for each core]
    #[arg(long)]
    threads: Option<NonZeroUsize>,
    /// Forget earlier runs, as is needed after a change to a solver
    #[arg(long)]
    fresh: bool,
}

fn list() -> Result<()> {
    for experiment in CATALOGUE {
        writeln!(stdout(), "{}: {}", experiment.name, experiment.shows)?;
        for parameter in experiment.parameters {
            writeln!(stdout(), "    {parameter}")?;
        }
    }
    Ok(())
}

fn run(Run { name, overrides, quick, out, threads, fresh }: Run) -> Result<()> {
    let plans = plan(CATALOGUE, &name, quick, &overrides)?;
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap_or(".".as_ref());
    let folder = out.unwrap_or_else(|| root.join("target").join("experiments"));
    let threads = threads.map_or_else(std::thread::available_parallelism, Ok)?;
    let options = Options { folder, threads, fresh };
    let mut broken = Vec::new();
    for plan in plans {
        let (name, finished) = (plan.experiment.name, plan.execute(&options)?);
        let (computed, reused) = (finished.computed, finished.reused);
        writeln!(stdout(), "{name}: {computed} runs computed, {reused} reused")?;
        for claim in &finished.claims {
            writeln!(stdout(), "{claim}")?;
        }
        writeln!(stdout(), "  wrote {}.csv and .png\n", options.folder.join(name).display())?;
        if finished.claims.iter().any(|claim| claim.is_broken()) {
            broken.push(name);
        }
    }
    ensure!(broken.is_empty(), "a claim that should hold does not, in {}", broken.join(", "));
    Ok(())
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::List => list(),
        Command::Run(arguments) => run(arguments),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
