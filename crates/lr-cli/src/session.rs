//! What every command shares: limits, threads, Ctrl-C, progress and the clock.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use lr_fit::{Control, Record};
use lr_io::Output;
use signal_hook::consts::SIGINT;
use signal_hook::flag;

use crate::report::{Report, Seconds};

#[derive(Args)]
#[command(next_help_heading = "Everywhere")]
pub struct Common {
    /// Print one JSON object with the result to standard output
    #[arg(long, global = true)]
    json: bool,
    /// Print no progress and no summary; warnings and errors still show
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Seeds every random choice
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Threads to use [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Bound on the method's own measure of optimality [default: per method]
    #[arg(long, global = true, value_name = "T", allow_negative_numbers = true)]
    tol: Option<f64>,
    /// Most iterations [default: per method]
    #[arg(long, global = true, value_name = "N")]
    max_iter: Option<usize>,
    /// Stop fitting after this long, and keep the fit so far
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    time_limit: Option<Duration>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("expected a number of seconds, at least 0")
}

/// One run of a command, in three timed phases: read, solve and write.
pub struct Session {
    common: Common,
    started: Instant,
    read: Duration,
    solved: Duration,
    outputs: Vec<PathBuf>,
}

impl Session {
    pub fn start(common: Common) -> Result<Self> {
        let started = Instant::now();
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(common.threads.map_or(0, usize::from));
        // A program that calls `run` may have a pool already, which then serves.
        pool.use_current_thread().build_global().ok();
        // Past `ulimit -f` a write then fails with a message, where the signal would kill.
        #[cfg(unix)]
        flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
        let session = Self {
            common,
            started,
            read: Duration::ZERO,
            solved: Duration::ZERO,
            outputs: Vec::new(),
        };
        session.limits().check()?;
        Ok(session)
    }

    pub fn seed(&self) -> u64 {
        self.common.seed
    }

    fn limits(&self) -> Control<'static> {
        let Common { tol, max_iter, time_limit, .. } = self.common;
        Control { tolerance: tol, max_iterations: max_iter, time_limit, ..Control::default() }
    }

    /// Opens an output before the fit, so that a bad path costs no time. It must not be one of
    /// `inputs`, nor another output.
    pub fn create(&mut self, path: &Path, inputs: &[&Path]) -> Result<Output> {
        self.claim(path, inputs)?;
        Ok(Output::create(path)?)
    }

    /// The checks of [`create`](Self::create), for an output that is opened another way.
    pub fn claim(&mut self, path: &Path, inputs: &[&Path]) -> Result<()> {
        let (shown, stream) = (path.display(), path == Path::new("-"));
        ensure!(
            !(stream && self.common.json),
            "--json and the output `-` both need standard output"
        );
        let resolved = resolve(path);
        // The shell may have pointed standard input at a file.
        let source = |input: &Path| {
            resolve(if input == Path::new("-") { "/dev/stdin".as_ref() } else { input })
        };
        ensure!(
            stream || !resolved.is_file() || inputs.iter().all(|input| source(input) != resolved),
            "{shown}: this is also an input, which writing would destroy"
        );
        ensure!(!self.outputs.contains(&resolved), "{shown}: this is named for two outputs");
        self.outputs.push(resolved);
        Ok(())
    }

    /// Like [`create`](Self::create), for an output that may not be wanted.
    pub fn create_if(&mut self, path: Option<&Path>, inputs: &[&Path]) -> Result<Option<Output>> {
        path.map(|path| self.create(path, inputs)).transpose()
    }

    /// Ends the reading phase, and runs `work` with the limits, Ctrl-C and a progress bar.
    pub fn solve<T>(
        &mut self,
        work: impl FnOnce(&Control) -> Result<T, lr_fit::Error>,
    ) -> Result<T> {
        self.read = self.started.elapsed();
        // The first Ctrl-C ends the fit and keeps it. A second ends the program.
        let cancel = Arc::new(AtomicBool::new(false));
        flag::register_conditional_default(SIGINT, Arc::clone(&cancel))?;
        flag::register(SIGINT, Arc::clone(&cancel))?;
        let bar = (!self.common.quiet && std::io::stderr().is_terminal())
            .then(progress_bar)
            .transpose()?;
        let progress = |record: &Record| bar.iter().for_each(|bar| show(bar, record));
        let result =
            work(&Control { cancel: Some(&cancel), progress: Some(&progress), ..self.limits() });
        bar.iter().for_each(ProgressBar::finish_and_clear);
        self.solved = self.started.elapsed();
        Ok(result?)
    }

    /// Counts time that [`solve`](Self::solve) spent on files as reading and writing.
    pub fn set_apart(&mut self, reading: Duration, writing: Duration) {
        self.read += reading;
        self.solved -= writing;
    }

    /// Prints the report, and returns the exit status.
    pub fn finish(self, report: &Report) -> Result<u8> {
        let (read, solve, write) =
            (self.read, self.solved - self.read, self.started.elapsed() - self.solved);
        let seconds = Seconds {
            read: read.as_secs_f64(),
            solve: solve.as_secs_f64(),
            write: write.as_secs_f64(),
        };
        let summary = if self.common.quiet { String::new() } else { report.text(seconds) };
        // The results are already in place, so a closed pipe here is no failure.
        write!(std::io::stderr(), "{summary}{}", report.warning_lines()).ok();
        if self.common.json {
            writeln!(std::io::stdout(), "{}", report.json(seconds)).ok();
        }
        Ok(report.exit_status())
    }
}

/// The file that `path` names, whether or not it exists yet.
pub fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.into())
}

const BAR_STEPS: u64 = 1000;

fn progress_bar() -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{bar:24} {elapsed}  {wide_msg}")?;
    Ok(ProgressBar::new(BAR_STEPS).with_style(style))
}

/// The bar shows how many of the digits that the tolerance asks for are reached.
fn show(bar: &ProgressBar, record: &Record) {
    if let Some(optimality) = record.step.optimality {
        let share = (optimality.ln() / record.tolerance.ln()).clamp(0.0, 1.0);
        bar.set_position(bar.position().max((share * BAR_STEPS as f64) as u64));
    }
    bar.set_message(format!(
        "iteration {}, rank {}; Ctrl-C keeps the fit so far",
        record.iteration, record.step.rank
    ));
}
