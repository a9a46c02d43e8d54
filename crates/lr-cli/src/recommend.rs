//! `lr recommend`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use lr_fit::{Model, Recommendation};
use lr_io::{TableWriter, Value};

use crate::input::{Listing, load_model};
use crate::report::Report;
use crate::session::Session;

/// List the columns with the highest estimates in each row of a stored model
#[derive(Args)]
#[command(after_help = "\
Example:
  lr complete ratings.csv --triplets --duplicates last --model m.npz
  lr recommend m.npz --top 10 --exclude ratings.csv -o top.csv")]
pub struct Arguments {
    /// A model from `lr complete --model`
    model: PathBuf,
    /// How many columns to list for each row
    #[arg(long, value_name = "K")]
    top: NonZeroUsize,
    /// Leave out the cells in this table, whose first two columns are row and column ids
    #[arg(long, value_name = "SEEN")]
    exclude: Option<PathBuf>,
    /// Write row, column, rank and prediction here
    #[arg(short, long, value_name = "OUT.csv", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    listing: Listing,
}

impl Arguments {
    pub fn run(self, session: &mut Session) -> Result<Report> {
        let (model, mut report) = (load_model(&self.model)?, Report::default());
        let seen = match &self.exclude {
            Some(path) => self.read_seen(path, &model, &mut report)?,
            None => Vec::new(),
        };
        let inputs: Vec<&Path> =
            [&*self.model].into_iter().chain(self.exclude.as_deref()).collect();
        let mut output = session.create(&self.output, &inputs)?;
        let mut table = TableWriter::new(&mut output, &["row", "column", "rank", "prediction"])?;
        let mut count = 0_usize;
        session.solve(|_| {
            for Recommendation { row, column, rank, prediction } in
                model.recommend(self.top.get(), seen)
            {
                let (row, column) = (model.rows().id(row), model.columns().id(column));
                let [rank, prediction] = [rank as f64, prediction].map(Value::Number);
                table.row([Value::Text(&row), Value::Text(&column), rank, prediction])?;
                count += 1;
            }
            Ok(())
        })?;
        table.finish()?;
        output.commit()?;
        report.after.push(format!("Listed {count} cells, at most {} to a row.", self.top));
        report.fields = vec![("recommendations", count.into())];
        Ok(report)
    }

    fn read_seen(
        &self,
        path: &Path,
        model: &Model,
        report: &mut Report,
    ) -> Result<Vec<(usize, usize)>> {
        let pairs = self.listing.read(path, model)?;
        let seen: Vec<_> =
            pairs.cells.iter().filter_map(|&(row, column)| row.zip(column)).collect();
        let (unknown, total) = (pairs.cells.len() - seen.len(), pairs.cells.len());
        ensure!(
            unknown < total,
            "{}: no line starts with a row id and a column id of the model",
            path.display()
        );
        if unknown > 0 {
            report
                .warnings
                .push(format!("an id is unknown in {unknown} of the {total} pairs to exclude"));
        }
        report.warnings.extend(pairs.warning);
        report.before.push(pairs.description);
        Ok(seen)
    }
}
