//! `lr path`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use lr_fit::{LambdaPath, Penalties, Summary};
use lr_io::{TableWriter, Value};

use crate::data::Data;
use crate::report::{Report, short};
use crate::session::Session;
use crate::shaping::Shaping;

const HEADER: [&str; 7] =
    ["lambda", "rank", "objective", "gap", "train_rmse", "held_out_rmse", "status"];

/// Fit a run of penalties, and score each on a held-out tenth of the known cells
#[derive(Args)]
#[command(after_help = "\
Examples:
  lr path table.csv --center columns --scale -o path.csv
  lr path matrix.mtx --lambdas 10,3,1 -o path.csv")]
pub struct Arguments {
    /// The penalties to try [default: falling until the held-out error has passed its least]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', allow_hyphen_values = true)]
    lambdas: Option<Vec<f64>>,
    /// Try this many, from the penalty that leaves nothing down to a thousandth of it
    #[arg(long, value_name = "N", conflicts_with = "lambdas")]
    steps: Option<usize>,
    /// Write a line for each penalty here
    #[arg(short, long, value_name = "OUT.csv", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    shaping: Shaping,
    #[command(flatten)]
    data: Data,
}

impl Arguments {
    pub fn run(self, session: &mut Session) -> Result<Report> {
        let settings = self.shaping.settings(session.seed())?;
        let penalties = self.lambdas.map(Penalties::Given).or(self.steps.map(Penalties::Steps));
        let data = self.data.read()?;
        let mut output = session.create(&self.output, &self.data.paths())?;
        output.check_table()?;
        let LambdaPath { steps, best } = session.solve(|control| {
            lr_fit::lambda_path(data.table()?, &penalties.unwrap_or_default(), &settings, control)
        })?;
        let mut table = TableWriter::new(&mut output, &HEADER)?;
        steps.iter().try_for_each(|step| table.row(line(step)))?;
        table.finish()?;
        output.commit()?;

        let mut report = Report::of_reading(&data.dataset);
        let lambda = short(best.lambda.unwrap_or_default());
        report.after.push(format!(
            "Of {} tried, --lambda {lambda} has the least held-out error.",
            steps.len()
        ));
        report.summary = Some(best);
        Ok(report)
    }
}

fn line(step: &Summary) -> impl Iterator<Item = Value<'static>> {
    let rank = Some(step.rank as f64);
    let figures =
        [step.lambda, rank, step.objective, step.gap, step.train_rmse, step.estimated_rmse];
    let figures = figures.map(|figure| figure.map_or(Value::Text(""), Value::Number));
    figures.into_iter().chain([Value::Text(step.status.name())])
}
