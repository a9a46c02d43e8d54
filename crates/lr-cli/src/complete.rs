//! `lr complete`

use anyhow::Result;
use clap::Args;
use lr_fit::{Loss, Method, Settings, Start, Task};

use crate::data::Data;
use crate::report::Report;
use crate::results::Results;
use crate::session::Session;
use crate::shaping::Shaping;

/// Fit a low-rank model to the known cells, and fill the others
#[derive(Args)]
#[command(after_help = "\
With neither --lambda nor --method, the fit learns offsets, scales, noise, rank and
penalty from the data, and estimates its own error.

Examples:
  lr complete table.csv -o filled.csv
  lr complete table.csv -o filled.csv --interval 0.9 --plot fit.png
  lr complete ratings.csv --triplets --duplicates last --bounds 1 5 --model m.npz
  lr complete spikes.csv --loss robust -o filled.csv --outliers outliers.csv
  lr complete votes.csv --loss logistic -o probabilities.csv
  lr complete matrix.mtx --rank 3 --lambda 0 -o filled.mtx")]
pub struct Arguments {
    /// The penalty in ½Σ(X − M)² + λ‖X‖*; 0 is plain least squares
    #[arg(long, value_name = "L", allow_negative_numbers = true)]
    lambda: Option<f64>,
    /// squared; robust for data with outliers; logistic or probit for labels such as 0/1 or yes/no [default: squared, or the method's own]
    #[arg(long, value_name = "NAME")]
    loss: Option<Loss>,
    #[arg(long, value_name = "NAME", default_value = "auto")]
    #[arg(help = format!("{}; for the robust loss {}", Method::names_for(Task::Complete), Method::names_for(Task::Rpca)))]
    method: Method,
    /// The matrix is symmetric and positive semidefinite
    #[arg(long)]
    psd: bool,
    /// Where a named factored method begins: spectral or random
    #[arg(long, value_name = "HOW", default_value = "spectral")]
    start: Start,
    #[command(flatten)]
    shaping: Shaping,
    #[command(flatten)]
    results: Results,
    #[command(flatten)]
    data: Data,
}

impl Arguments {
    pub fn run(self, session: &mut Session) -> Result<Report> {
        let Self { lambda, loss, method, psd, start, .. } = self;
        let settings =
            Settings { lambda, loss, method, psd, start, ..self.shaping.settings(session.seed())? };
        let data = self.data.read_with(settings.is_binary())?;
        let dataset = &data.dataset;
        let results = self.results.open(session, &self.data.paths(), dataset, &settings)?;
        let mut fit =
            session.solve(|control| lr_fit::complete(data.table()?, &settings, control))?;
        fit.model.set_missing_markers(self.data.missing_markers());
        results.write(dataset, &fit)?;

        let mut report = Report { summary: Some(fit.summary), ..Report::of_reading(dataset) };
        let ((rows, cols), known) = (dataset.shape(), dataset.entries()?.len());
        if dataset.is_text_grid() && known == rows * cols {
            report.warnings.push("the table has no hole to fill; if its lines are row id, column id and value, add --triplets".into());
        }
        if self.results.is_empty() {
            report.after.push(
                "Nothing was written: give -o FILLED or --model M.npz to keep the result.".into(),
            );
        }
        Ok(report)
    }
}
