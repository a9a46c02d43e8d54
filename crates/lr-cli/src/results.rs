//! The files that `lr complete` writes.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use lr_fit::{End, Fit, Observed, Settings};
use lr_io::{Dataset, Output};

use crate::session::Session;

#[derive(Args)]
#[command(next_help_heading = "Results")]
pub struct Results {
    /// Write the filled matrix here; - is standard output
    #[arg(short, long, value_name = "FILLED")]
    output: Option<PathBuf>,
    /// Write the model here
    #[arg(long, value_name = "M.npz")]
    model: Option<PathBuf>,
    /// List each filled cell here: row, column, prediction and fallback
    #[arg(long, value_name = "FILE")]
    cells: Option<PathBuf>,
    /// List each cell that --loss robust took for an outlier here: row, column, value and estimate
    #[arg(long, value_name = "FILE.csv")]
    outliers: Option<PathBuf>,
    /// Add ranges of this probability, such as 0.9, to --cells, and beside FILLED as NAME.lower.csv and NAME.upper.csv
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    interval: Option<f64>,
    /// Draw the spectrum, the convergence and the errors here
    #[arg(long, value_name = "FILE.png")]
    plot: Option<PathBuf>,
}

/// [`Results`], open and waiting for the fit.
pub struct Opened {
    filled: Option<Output>,
    ends: Vec<(End, Output)>,
    model: Option<Output>,
    cells: Option<Output>,
    outliers: Option<Output>,
    plot: Option<Output>,
    interval: Option<f64>,
}

impl Results {
    pub fn is_empty(&self) -> bool {
        [&self.output, &self.model, &self.cells, &self.outliers, &self.plot]
            .iter()
            .all(|path| path.is_none())
    }

    /// Opens every file, and refuses now what could not be written after the fit.
    pub fn open(
        &self,
        session: &mut Session,
        inputs: &[&Path],
        dataset: &Dataset,
        settings: &Settings,
    ) -> Result<Opened> {
        let mut ends = Vec::new();
        if let Some(probability) = self.interval {
            settings.check_interval(probability)?;
            let filled = self.output.as_deref().filter(|path| *path != Path::new("-"));
            ensure!(
                filled.is_some() || self.cells.is_some(),
                "--interval needs a file to write to: give -o FILLED or --cells FILE"
            );
            for (path, end) in filled.into_iter().flat_map(|path| End::BOTH.map(|end| (path, end)))
            {
                ends.push((end, session.create(&lr_io::tagged(path, end.name()), inputs)?));
            }
        }
        if let Some(path) = &self.plot {
            let is_png = path.extension().is_none_or(|given| given.eq_ignore_ascii_case("png"));
            ensure!(is_png, "{}: the plot is a PNG picture; name it .png", path.display());
        }
        ensure!(
            self.outliers.is_none() || settings.completes_robustly(),
            "--outliers needs --loss robust"
        );
        let mut create = |path: &Option<PathBuf>| session.create_if(path.as_deref(), inputs);
        let outliers = create(&self.outliers)?;
        let (filled, cells) = (create(&self.output)?, create(&self.cells)?);
        cells.iter().chain(&outliers).try_for_each(Output::check_table)?;
        filled.iter().chain(&cells).try_for_each(|output| dataset.check_filled(output))?;
        let (rows, columns) = dataset.shape();
        cells.iter().try_for_each(|output| output.check_rows(rows * columns - dataset.known()))?;
        let (model, plot) = (create(&self.model)?, create(&self.plot)?);
        model.iter().try_for_each(Output::check_archive)?;
        Ok(Opened { filled, ends, model, cells, outliers, plot, interval: self.interval })
    }
}

impl Opened {
    /// Writes every file, and only then puts them in place.
    pub fn write(self, dataset: &Dataset, fit: &Fit) -> Result<()> {
        let Self {
            mut filled,
            mut ends,
            model: mut stored,
            mut cells,
            mut outliers,
            mut plot,
            interval,
        } = self;
        let (model, known) = (&fit.model, dataset.entries()?);
        let intervals = interval.map(|probability| model.intervals(probability)).transpose()?;
        if let Some(output) = &mut filled {
            dataset.write_filled(output, |row, out| model.predict_row(row, out))?;
        }
        if let Some(intervals) = intervals {
            for (end, output) in &mut ends {
                dataset.write_filled(output, |row, out| intervals.row(row, *end, out))?;
            }
        }
        if let Some(output) = &mut cells {
            model.write_holes(output, known, intervals)?;
        }
        if let Some(output) = &mut outliers {
            model.sparse(&Observed::of(dataset)?)?.write(output)?;
        }
        if let Some(output) = &mut stored {
            model.write(output)?;
        }
        if let Some(output) = &mut plot {
            output.write_bytes(&fit.plot(known)?)?;
        }
        let ends = ends.into_iter().map(|(_, output)| output);
        let outputs = [filled, stored, cells, outliers, plot].into_iter().flatten().chain(ends);
        Ok(Output::commit_all(outputs)?)
    }
}
