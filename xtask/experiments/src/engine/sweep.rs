//! Running a plan, and writing what it found.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fs, thread};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lr_io::{ImageOutput, Output};

use super::journal::Journal;
use super::{Claim, Outcome, Plan, Point, Table};

/// Where and how to run.
pub struct Options {
    /// Takes `NAME.csv`, `NAME.png`, and the finished runs in `NAME.runs`.
    pub folder: PathBuf,
    /// Runs at a time. Each has one thread, so that its digits do not depend on this.
    pub threads: NonZeroUsize,
    /// Whether to forget the runs that finished earlier.
    pub fresh: bool,
}

/// How an experiment went.
pub struct Finished {
    /// The runs made now.
    pub computed: usize,
    /// The runs that had finished earlier, with the same parameters.
    pub reused: usize,
    /// Each claim, with its verdict.
    pub claims: Vec<Claim>,
}

impl Plan<'_> {
    /// Makes the runs that are still missing, then replaces the table and the picture.
    pub fn execute(&self, options: &Options) -> Result<Finished> {
        let (experiment, folder) = (self.experiment, &options.folder);
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        let path = |extension| folder.join(experiment.name).with_extension(extension);
        let (journal, mut earlier) = Journal::open(&path("runs"), options.fresh)
            .with_context(|| format!("cannot open {}", path("runs").display()))?;
        let slot = |point| earlier.remove(&self.key(point)).map_or_else(OnceLock::new, Into::into);
        let slots: Vec<OnceLock<Outcome>> = self.points.iter().map(slot).collect();
        let reused = slots.iter().filter_map(OnceLock::get).count();
        self.fill(&slots, &journal, if experiment.timed { 1 } else { options.threads.get() })?;

        let outcomes: Vec<Outcome> = slots.into_iter().filter_map(OnceLock::into_inner).collect();
        let table = Table::new(&self.points, &outcomes);
        let mut csv = Output::create(path("csv"))?;
        table.write(&mut csv)?;
        csv.commit()?;
        ImageOutput::create(path("png"))?.write(&(experiment.figure)(&table).draw()?)?;
        let claims = (experiment.claims)(&table);
        Ok(Finished { computed: outcomes.len() - reused, reused, claims })
    }

    /// All that a run depends on, but for the code.
    fn key(&self, point: &Point) -> String {
        format!("{} {}", point.describe(), self.inputs)
    }

    /// Runs the points whose slots are empty. After a failure no further run begins.
    fn fill(&self, slots: &[OnceLock<Outcome>], journal: &Journal, threads: usize) -> Result<()> {
        let missing: Vec<_> =
            self.points.iter().zip(slots).filter(|(_, slot)| slot.get().is_none()).collect();
        let (name, next) = (self.experiment.name, AtomicUsize::new(0));
        let bar = ProgressBar::new(missing.len() as u64)
            .with_style(ProgressStyle::with_template(
                "{msg} {wide_bar} {pos}/{len} runs, {elapsed}",
            )?)
            .with_message(name)
            .with_finish(ProgressFinish::AndClear);
        bar.tick();
        let work = || -> Result<()> {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
            while let Some((point, slot)) = missing.get(next.fetch_add(1, Relaxed)) {
                let outcome = pool
                    .install(|| (self.experiment.run)(point))
                    .with_context(|| format!("{name} with {}", point.describe()))?;
                journal.record(&self.key(point), slot.get_or_init(|| outcome))?;
                bar.inc(1);
            }
            Ok(())
        };
        thread::scope(|scope| {
            let spawn =
                |_| scope.spawn(|| work().inspect_err(|_| next.store(missing.len(), Relaxed)));
            let workers: Vec<_> = (0..threads.min(missing.len())).map(spawn).collect();
            let mut ends = workers.into_iter().map(thread::ScopedJoinHandle::join);
            ends.try_for_each(|end| end.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }
}
