//! `lr rpca`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use lr_fit::{Method, Observed, Settings};
use lr_io::Output;

use crate::input::Reading;
use crate::parts::Parts;
use crate::report::Report;
use crate::session::Session;

/// Split a matrix into a low-rank part and sparse outliers
#[derive(Args)]
#[command(mut_arg("low_rank", |low_rank| low_rank.short('o').alias("output")))]
#[command(after_help = "\
With no --method, the fit finds the rank, the noise and the columns' units itself.
Cells may be missing.

Examples:
  lr rpca spikes.csv --low-rank clean.csv --outliers outliers.csv
  lr rpca spikes.csv --low-rank l.npy --sparse s.npy --model m.npz
  lr rpca spikes.csv --method alm --low-rank l.npy")]
pub struct Arguments {
    /// A table, triplets, .xlsx, .parquet, .mtx, .npy, .npz or .mat; - is standard input
    input: PathBuf,
    /// Use at most this many components; for sgm, exactly this many
    #[arg(long, value_name = "R")]
    rank: Option<usize>,
    /// auto, alm, apg or sgm
    #[arg(long, value_name = "NAME", default_value = "auto")]
    method: Method,
    /// Divide each column by its typical cell [default: auto decides; others do not]
    #[arg(long)]
    scale: bool,
    /// Write the model here, for `lr transform` to clean new rows
    #[arg(long, value_name = "M.npz", help_heading = "Results")]
    model: Option<PathBuf>,
    #[command(flatten)]
    parts: Parts,
    #[command(flatten)]
    reading: Reading,
}

impl Arguments {
    pub fn run(self, session: &mut Session) -> Result<Report> {
        let Self { rank, method, scale, .. } = self;
        let settings =
            Settings { rank, method, scale, seed: session.seed(), ..Settings::default() };
        let dataset = lr_io::read(&self.input, &self.reading.options())?;
        let data = Observed::of(&dataset)?;
        let mut parts = self.parts.open(session, &[&self.input], &dataset)?;
        let mut stored = session.create_if(self.model.as_deref(), &[&self.input])?;
        stored.iter().try_for_each(Output::check_archive)?;
        let mut fit = session.solve(|control| lr_fit::rpca(data.clone(), &settings, control))?;
        fit.model.set_missing_markers(self.reading.options().missing);

        let model = &fit.model;
        parts.write_low_rank(&dataset, |row, out| model.predict_row(row, out))?;
        parts.write_sparse(&dataset, model.sparse(&data)?)?;
        stored.iter_mut().try_for_each(|output| model.write(output))?;
        Output::commit_all(parts.into_outputs().chain(stored))?;

        let mut report = Report { summary: Some(fit.summary), ..Report::of_reading(&dataset) };
        if self.parts.is_empty() && self.model.is_none() {
            report.after.push("Nothing was written: give --low-rank L, --sparse S or --model M.npz to keep the result.".into());
        }
        Ok(report)
    }
}
