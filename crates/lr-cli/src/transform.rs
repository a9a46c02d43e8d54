//! `lr transform`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use lr_fit::{Model, Table};

use crate::input::Reading;
use crate::report::Report;
use crate::session::Session;

/// Fill the holes of new rows from a stored model, without refitting
#[derive(Args)]
#[command(after_help = "\
Examples:
  lr transform m.npz new_rows.csv -o filled.csv
  lr transform m.npz new_ratings.csv --triplets -o filled.csv")]
pub struct Arguments {
    /// A model from `lr complete --model`
    model: PathBuf,
    /// Rows with the model's columns, matched by name or else by position; - is standard input
    new_rows: PathBuf,
    /// Write the filled rows here
    #[arg(short, long, value_name = "FILLED", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

impl Arguments {
    pub fn run(self, session: &mut Session) -> Result<Report> {
        let model = Model::load(&self.model)?;
        let dataset = lr_io::read(&self.new_rows, &self.reading.options())?;
        let dataset = dataset.with_columns(model.columns())?;
        let mut output = session.create(&self.output, &[&self.model, &self.new_rows])?;
        dataset.check_filled(&output)?;
        let new = session.solve(|_| model.transform(Table::of(&dataset)?))?;
        dataset.write_filled(&mut output, |row, out| new.predict_row(row, out))?;
        output.commit()?;

        let mut report = Report::of_reading(&dataset)?;
        report.warnings.extend(new.warnings);
        Ok(report)
    }
}
