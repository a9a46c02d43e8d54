//! The cells to fit, and their weights.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use lr_fit::{Entries, Table};
use lr_io::{Dataset, ReadOptions};

use crate::input::Reading;

const PICTURES: [&str; 7] = ["png", "jpg", "jpeg", "tif", "tiff", "pgm", "ppm"];

#[derive(Args)]
#[command(next_help_heading = None::<&str>)]
pub struct Data {
    /// A table with holes, triplets, .xlsx, .parquet, .mtx, .npy, .npz or .mat; - is standard input
    input: PathBuf,
    /// A weight for each known cell, in a file laid out like the input; 0 drops the cell
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Take the weights from this column of the input's triplets, by name or position
    #[arg(long, value_name = "NAME", conflicts_with = "weights")]
    weight_column: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

/// What [`Data`] names, read.
pub struct Loaded {
    pub dataset: Dataset,
    weighted: Option<Entries>,
}

impl Data {
    /// The files that no output may replace.
    pub fn paths(&self) -> Vec<&Path> {
        [&*self.input].into_iter().chain(self.weights.as_deref()).collect()
    }

    pub fn missing_markers(&self) -> Vec<String> {
        self.reading.options().missing
    }

    pub fn read(&self) -> Result<Loaded> {
        self.read_with(false)
    }

    /// With `label_words`, yes and no are values.
    pub fn read_with(&self, label_words: bool) -> Result<Loaded> {
        let weights = self.weight_source()?;
        let options = ReadOptions { label_words, ..self.reading.options() };
        let dataset = lr_io::read(&self.input, &options).map_err(|error| self.explain(error))?;
        ensure!(
            !dataset.entries()?.is_empty(),
            "{}: no cell is known, so there is nothing to fit",
            self.input.display()
        );
        let Some((path, options)) = weights else { return Ok(Loaded { dataset, weighted: None }) };
        let weighted = Table::of(&dataset)?.weighted(&Table::of(&lr_io::read(path, &options)?)?)?;
        Ok(Loaded { dataset, weighted: Some(weighted) })
    }

    /// A picture fails as bad text, which would send its owner the wrong way.
    fn explain(&self, error: lr_io::Error) -> anyhow::Error {
        let extension = self.input.extension().unwrap_or_default();
        if self.input.is_file() && PICTURES.iter().any(|name| extension.eq_ignore_ascii_case(name))
        {
            return anyhow!(
                "{}: this is a picture; fill it with `lr inpaint`",
                self.input.display()
            );
        }
        error.into()
    }

    fn weight_source(&self) -> Result<Option<(&Path, ReadOptions)>> {
        // A marker such as 0 stands for a hole in the data, but is a weight like any other.
        let options = ReadOptions { missing: Vec::new(), ..self.reading.options() };
        let Some(name) = self.weight_column.clone() else {
            return Ok(self.weights.as_deref().map(|path| (path, options)));
        };
        ensure!(
            options.triplets || options.columns.is_some(),
            "--weight-column needs --triplets; for a grid, give --weights FILE"
        );
        ensure!(
            self.input != Path::new("-"),
            "--weight-column reads the input twice, so that must be a file"
        );
        let [row, column, _] = options.columns.clone().unwrap_or(["1", "2", "3"].map(String::from));
        Ok(Some((&self.input, ReadOptions { columns: Some([row, column, name]), ..options })))
    }
}

impl Loaded {
    /// The cells that the fit sees.
    pub fn table(&self) -> Result<Table<'_>, lr_fit::Error> {
        let entries = self.weighted.as_ref().map_or_else(|| self.dataset.entries(), Ok)?;
        Table::new(entries, self.dataset.rows(), self.dataset.columns())
    }
}
