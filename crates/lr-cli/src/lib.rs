//! The `lr` command as a function: arguments, progress and summaries. The numerics are in `lr-fit`.
//!
//! ```
//! let folder = tempfile::tempdir()?;
//! let path = |name: &str| folder.path().join(name).display().to_string();
//! std::fs::write(path("in.csv"), "1,2,3\n2,4,\n3,6,9\n")?;
//! let status = lr_cli::run(["lr", "complete", &path("in.csv"), "--rank=1", "--lambda=0", "-o", &path("out.csv")]);
//! assert_eq!(status, 0);
//! assert!(std::fs::read_to_string(path("out.csv"))?.starts_with("1,2,3\n2,4,"));
//! # Ok::<(), std::io::Error>(())
//! ```

mod background;
mod complete;
mod data;
mod inpaint;
mod input;
mod parts;
mod path;
mod predict;
mod recommend;
mod report;
mod results;
mod rpca;
mod sense;
mod session;
mod shaping;
mod svd;
mod transform;

use std::ffi::OsString;
use std::io::Write;

use clap::{Parser, Subcommand};

use crate::session::{Common, Session};

const BAD_INPUT: u8 = 2;

/// Low-rank recovery: fill the holes in a matrix, and say how far to trust the result.
#[derive(Parser)]
#[command(
    name = "lr",
    version,
    after_help = "\
Example:
  lr complete table.csv -o filled.csv

Exit status:
  0  converged
  2  bad input or usage; nothing was written
  3  a result was written, but the fit hit a limit, stalled or ran away"
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    Complete(Box<complete::Arguments>),
    Predict(predict::Arguments),
    Transform(transform::Arguments),
    Recommend(recommend::Arguments),
    Rpca(rpca::Arguments),
    Inpaint(inpaint::Arguments),
    Path(path::Arguments),
    Sense(sense::Arguments),
    Background(background::Arguments),
    Svd(svd::Arguments),
}

/// Runs the command, whose name comes first among `arguments`, and returns its exit status.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    // This is then done by the time that the input is read.
    std::thread::Builder::new().spawn(lr_linalg::prepare_products).ok();
    let Arguments { command, common } = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(error) => {
            error.print().ok();
            return if error.use_stderr() { BAD_INPUT } else { 0 };
        }
    };
    let outcome = Session::start(common).and_then(|mut session| {
        let report = match command {
            Command::Complete(arguments) => arguments.run(&mut session),
            Command::Predict(arguments) => arguments.run(&mut session),
            Command::Transform(arguments) => arguments.run(&mut session),
            Command::Recommend(arguments) => arguments.run(&mut session),
            Command::Rpca(arguments) => arguments.run(&mut session),
            Command::Inpaint(arguments) => arguments.run(&mut session),
            Command::Path(arguments) => arguments.run(&mut session),
            Command::Sense(arguments) => arguments.run(&mut session),
            Command::Background(arguments) => arguments.run(&mut session),
            Command::Svd(arguments) => arguments.run(&mut session),
        }?;
        session.finish(&report)
    });
    outcome.unwrap_or_else(|error| {
        writeln!(std::io::stderr(), "error: {error}").ok();
        BAD_INPUT
    })
}
