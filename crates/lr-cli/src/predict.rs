//! `lr predict`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use lr_fit::End;
use lr_linalg::vector::rms;
use rayon::prelude::*;

use crate::input::{Listing, load_model};
use crate::report::{Report, short};
use crate::session::Session;

/// Estimate listed cells from a stored model
#[derive(Args)]
#[command(after_help = "\
Examples:
  lr complete ratings.csv --triplets --duplicates last --model m.npz
  lr predict m.npz pairs.csv -o predictions.csv
  lr predict m.npz pairs.csv --interval 0.9 -o predictions.csv")]
pub struct Arguments {
    /// A model from `lr complete --model`
    model: PathBuf,
    /// A table whose first two columns are row and column ids; - is standard input
    pairs: PathBuf,
    /// Write that table here, with the columns `prediction` and `fallback` added
    #[arg(short, long, value_name = "OUT.csv", default_value = "-")]
    output: PathBuf,
    /// Add `lower` and `upper`, between which the true value lies with this probability, such as 0.9
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    interval: Option<f64>,
    #[command(flatten)]
    listing: Listing,
}

impl Arguments {
    pub fn run(self, session: &mut Session) -> Result<Report> {
        let model = load_model(&self.model)?;
        let intervals =
            self.interval.map(|probability| model.intervals(probability)).transpose()?;
        let pairs = self.listing.read(&self.pairs, &model)?;
        let mut output = session.create(&self.output, &[&self.model, &self.pairs])?;
        output.check_rows(pairs.cells.len())?;
        let (predictions, fallbacks): (Vec<f64>, Vec<f64>) = session.solve(|_| {
            let estimate = |&(i, j)| (model.predict(i, j), f64::from(model.is_fallback(i, j)));
            Ok(pairs.cells.par_iter().map(estimate).unzip())
        })?;
        let ends = intervals.map(|intervals| {
            let ends = pairs.cells.par_iter().map(|&(i, j)| <(f64, f64)>::from(intervals.at(i, j)));
            <[Vec<f64>; 2]>::from(ends.unzip::<_, _, Vec<_>, Vec<_>>())
        });
        let mut columns = vec![("prediction", &predictions[..])];
        let named_ends = End::BOTH.iter().zip(ends.iter().flatten());
        columns.extend(named_ends.map(|(end, values)| (end.name(), &values[..])));
        columns.push(("fallback", &fallbacks));
        pairs.write(&mut output, &columns)?;
        output.commit()?;

        let mut report = Report { before: vec![pairs.description.clone()], ..Report::default() };
        report.warnings.extend(pairs.warning.clone());
        let unknown = fallbacks.iter().filter(|&&flag| flag > 0.0).count();
        if unknown > 0 {
            report.warnings.push(format!(
                "an id is unknown in {unknown} of {} pairs, which get only the known offsets, and a 1 in the column `fallback`",
                fallbacks.len()
            ));
        }
        let errors: Vec<f64> = predictions
            .iter()
            .zip(&pairs.values)
            // The label −1 is scored as 0.
            .map(|(a, &b)| a - if model.is_binary() && b == -1.0 { 0.0 } else { b })
            .filter(|e| e.is_finite())
            .collect();
        let rmse = (!errors.is_empty()).then(|| rms(&errors));
        report.after.extend(
            rmse.map(|rmse| format!("Against the listed values, the RMSE is {}.", short(rmse))),
        );
        report.fields = vec![("unknown", unknown.into()), ("rmse", rmse.into())];
        Ok(report)
    }
}
