//! `lr complete`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use lr_fit::{Center, Fit, Method, Settings, Start, Table};
use lr_io::Output;

use crate::input::Reading;
use crate::report::Report;
use crate::session::Session;

/// Fit a low-rank model to the known cells, and fill the others
#[derive(Args)]
#[command(after_help = "\
Examples:
  lr complete table.csv --rank 3 --lambda 0 -o filled.csv
  lr complete ratings.csv --triplets --center mean --lambda 15 --model m.npz")]
pub struct Arguments {
    /// A table with holes, triplets, .mtx, .npy or .npz; - is standard input
    input: PathBuf,
    /// Write the filled matrix here; - is standard output
    #[arg(short, long, value_name = "FILLED")]
    output: Option<PathBuf>,
    /// Write the model here
    #[arg(long, value_name = "M.npz")]
    model: Option<PathBuf>,
    /// The most components
    #[arg(long, value_name = "R")]
    rank: Option<usize>,
    /// The penalty in ½Σ(X − M)² + λ‖X‖*; 0 is plain least squares
    #[arg(long, value_name = "L", allow_negative_numbers = true)]
    lambda: Option<f64>,
    /// auto, mm, plain-mm, svt, gd or altmin
    #[arg(long, value_name = "NAME", default_value = "auto")]
    method: Method,
    /// Subtract means first: none, mean, rows, columns or both
    #[arg(long, value_name = "HOW", default_value = "none")]
    center: Center,
    /// Divide each column by its root mean square, after centring
    #[arg(long)]
    scale: bool,
    /// Where gd and altmin begin: spectral or random
    #[arg(long, value_name = "HOW", default_value = "spectral")]
    start: Start,
    #[command(flatten)]
    reading: Reading,
}

impl Arguments {
    pub fn run(self, session: &mut Session) -> Result<Report> {
        let dataset = lr_io::read(&self.input, &self.reading.options())?;
        let ((rows, cols), known) = (dataset.shape(), dataset.entries()?.len());
        ensure!(
            known > 0,
            "{}: no cell is known, so there is nothing to fit",
            self.input.display()
        );
        let mut create = |path: &Option<PathBuf>| {
            path.as_ref().map(|path| session.create(path, &[&self.input])).transpose()
        };
        let (mut filled, mut stored) = (create(&self.output)?, create(&self.model)?);
        filled.iter().try_for_each(|output| dataset.check_filled(output))?;

        let Self { rank, lambda, method, center, scale, start, .. } = self;
        let settings = Settings {
            rank,
            lambda,
            method,
            center,
            scale,
            start,
            seed: session.seed(),
            ..Settings::default()
        };
        let Fit { model, summary } =
            session.solve(|control| lr_fit::complete(Table::of(&dataset)?, &settings, control))?;

        filled.iter_mut().try_for_each(|output| {
            dataset.write_filled(output, |row, out| model.predict_row(row, out))
        })?;
        stored.iter_mut().try_for_each(|output| model.write(output))?;
        [filled, stored].into_iter().flatten().try_for_each(Output::commit)?;

        let mut report = Report {
            summary: Some(summary),
            warnings: dataset.warnings().to_vec(),
            ..Report::default()
        };
        report.before.push(format!(
            "{} {known} of its {} cells are known.",
            dataset.description(),
            rows * cols
        ));
        report.fields = vec![("shape", [rows, cols].into()), ("known", known.into())];
        if dataset.is_text_grid() && known == rows * cols {
            report.warnings.push("the table has no hole to fill; if its lines are row id, column id and value, add --triplets".into());
        }
        if self.output.is_none() && self.model.is_none() {
            report.after.push(
                "Nothing was written: give -o FILLED or --model M.npz to keep the result.".into(),
            );
        }
        Ok(report)
    }
}
