//! The files that hold the parts of a robust fit.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use lr_fit::Sparse;
use lr_io::{Dataset, Output};

use crate::session::Session;

#[derive(Args)]
#[command(next_help_heading = "Results")]
pub struct Parts {
    /// Write the low-rank part here, laid out like the input; - is standard output
    #[arg(long, value_name = "L")]
    low_rank: Option<PathBuf>,
    /// Write the sparse part here: value less estimate at an outlier, and 0 elsewhere
    #[arg(long, value_name = "S")]
    sparse: Option<PathBuf>,
    /// List each outlier here: row, column, value and estimate
    #[arg(long, value_name = "FILE.csv")]
    outliers: Option<PathBuf>,
}

/// [`Parts`], open and waiting for the fit.
pub struct Opened {
    low_rank: Option<Output>,
    sparse: Option<Output>,
    outliers: Option<Output>,
}

impl Parts {
    pub fn is_empty(&self) -> bool {
        self.low_rank.is_none() && !self.needs_outliers()
    }

    /// Whether a file is asked for that only a robust model can give.
    pub fn needs_outliers(&self) -> bool {
        self.sparse.is_some() || self.outliers.is_some()
    }

    /// Opens every file, and refuses now what could not be written after the fit.
    pub fn open(
        &self,
        session: &mut Session,
        inputs: &[&Path],
        dataset: &Dataset,
    ) -> Result<Opened> {
        let mut create = |path: &Option<PathBuf>| session.create_if(path.as_deref(), inputs);
        let (low_rank, sparse) = (create(&self.low_rank)?, create(&self.sparse)?);
        low_rank.iter().chain(&sparse).try_for_each(|output| dataset.check_filled(output))?;
        let outliers = create(&self.outliers)?;
        outliers.iter().try_for_each(Output::check_table)?;
        Ok(Opened { low_rank, sparse, outliers })
    }
}

impl Opened {
    pub fn write_low_rank(
        &mut self,
        dataset: &Dataset,
        row: impl Fn(usize, &mut [f64]) + Sync,
    ) -> Result<()> {
        Ok(self.low_rank.iter_mut().try_for_each(|output| dataset.write_replaced(output, &row))?)
    }

    pub fn write_sparse(&mut self, dataset: &Dataset, sparse: Sparse<'_>) -> Result<()> {
        if let Some(output) = &mut self.sparse {
            dataset.write_replaced(output, |row, out| sparse.row(row, out))?;
        }
        Ok(self.outliers.iter_mut().try_for_each(|output| sparse.write(output))?)
    }

    /// The files, to be put in place once all others are written too.
    pub fn into_outputs(self) -> impl Iterator<Item = Output> {
        [self.low_rank, self.sparse, self.outliers].into_iter().flatten()
    }
}
