//! `lr transform`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use lr_fit::{Observed, Table};
use lr_io::{Output, ReadOptions};

use crate::input::{Reading, load_model};
use crate::parts::Parts;
use crate::report::Report;
use crate::session::Session;

/// Fill or clean new rows from a stored model, without refitting
#[derive(Args)]
#[command(after_help = "\
With no --missing, the markers given to the fit still apply.

Examples:
  lr complete table.csv --model m.npz
  lr transform m.npz new_rows.csv -o filled.csv
  lr rpca spikes.csv --model robust.npz
  lr transform robust.npz new_rows.csv -o clean.csv --sparse s.csv")]
pub struct Arguments {
    /// A model from `lr complete --model` or `lr rpca --model`
    model: PathBuf,
    /// Rows with the model's columns, matched by name or else by position; - is standard input
    new_rows: PathBuf,
    /// Write the filled rows here; a model from `lr rpca` replaces known cells too [default: -]
    #[arg(short, long, value_name = "FILLED")]
    output: Option<PathBuf>,
    #[command(flatten)]
    parts: Parts,
    #[command(flatten)]
    reading: Reading,
}

impl Arguments {
    pub fn run(self, session: &mut Session) -> Result<Report> {
        let model = load_model(&self.model)?;
        let given = self.reading.options();
        let missing =
            if given.missing.is_empty() { model.missing_markers() } else { &given.missing };
        let options = ReadOptions {
            missing: missing.to_vec(),
            label_words: model.is_binary(),
            model_columns: Some(model.columns().clone()),
            ..given
        };
        let dataset = lr_io::read(&self.new_rows, &options)?;
        let dataset = dataset.with_columns(model.columns())?;
        ensure!(
            model.is_robust() || !self.parts.needs_outliers(),
            "--sparse and --outliers need a model from `lr rpca` or `lr complete --loss robust`"
        );
        let inputs = [&*self.model, &*self.new_rows];
        let path = self.output.as_deref().or(self.parts.is_empty().then_some(Path::new("-")));
        let mut filled = session.create_if(path, &inputs)?;
        filled.iter().try_for_each(|output| dataset.check_filled(output))?;
        let mut parts = self.parts.open(session, &inputs, &dataset)?;
        let new = session.solve(|_| model.transform(Table::of(&dataset)?))?;

        let mut report = Report::of_reading(&dataset);
        let clean = |row, out: &mut [f64]| new.clean_row(row, out);
        filled.iter_mut().try_for_each(|output| match model.cleans_rows() {
            true => dataset.write_replaced(output, clean),
            false => dataset.write_filled(output, |row, out| new.predict_row(row, out)),
        })?;
        parts.write_low_rank(&dataset, clean)?;
        if model.is_robust() {
            let data = Observed::of(&dataset)?;
            let sparse = new.sparse(&data)?;
            parts.write_sparse(&dataset, sparse)?;
            let count = sparse.count();
            report.after.push(format!("Outliers among the known cells: {count}."));
            report.fields.push(("outliers", count.into()));
        }
        Output::commit_all(parts.into_outputs().chain(filled))?;
        report.warnings.extend(new.warnings);
        let (rows, cols) = dataset.shape();
        if !model.is_robust() && dataset.known() == rows * cols {
            report.warnings.push("the new rows have no hole to fill; if a value such as -999 marks one, name it with --missing".into());
        }
        Ok(report)
    }
}
