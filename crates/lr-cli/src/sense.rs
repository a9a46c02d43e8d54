//! `lr sense`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use lr_fit::{Loss, Method, Order, Settings, Start, Task};
use lr_io::Dataset;

use crate::report::{Report, significant};
use crate::session::Session;

/// Recover a low-rank matrix from linear measurements, some of which may be wrong
#[derive(Args)]
#[command(after_help = "\
With no options, the fit finds the rank, the noise and the outliers itself.

Examples:
  lr sense problem.npz -o x.npy
  lr sense problem.npz -o x.csv --rank 2 --psd
  lr sense problem.npz -o x.npy --lambda 2.5")]
pub struct Arguments {
    /// An archive with the arrays a (count × m × n) and y, where y[i] measures Σ a[i]·X
    #[arg(value_name = "PROBLEM.npz")]
    input: PathBuf,
    /// Write the matrix here, as text, .npy or .mtx; - is standard output
    #[arg(short, long, value_name = "X")]
    output: Option<PathBuf>,
    /// The most components
    #[arg(long, value_name = "R")]
    rank: Option<usize>,
    /// The penalty in ½‖A(X) − y‖² + λ‖X‖*; 0 is plain least squares
    #[arg(long, value_name = "L", allow_negative_numbers = true)]
    lambda: Option<f64>,
    /// The matrix is symmetric and positive semidefinite
    #[arg(long)]
    psd: bool,
    /// robust or squared [default: robust, unless --lambda or --method says otherwise]
    #[arg(long, value_name = "NAME")]
    loss: Option<Loss>,
    #[arg(long, value_name = "NAME", default_value = "auto", help = Method::names_for(Task::Sense))]
    method: Method,
    /// How an incremental method takes the measurements: cyclic, shuffled or random
    #[arg(long, value_name = "HOW", default_value = "shuffled")]
    order: Order,
    /// Where a named factored method begins: spectral or random
    #[arg(long, value_name = "HOW", default_value = "spectral")]
    start: Start,
}

impl Arguments {
    pub fn run(self, session: &mut Session) -> Result<Report> {
        let Self { rank, lambda, psd, loss, method, order, start, .. } = self;
        let seed = session.seed();
        let settings =
            Settings { rank, lambda, psd, loss, method, order, start, seed, ..Settings::default() };
        let (operator, data) = lr_io::read_sensing(&self.input)?;
        let (rows, cols) = operator.matrix(0).shape();
        let (blank, count) = (Dataset::blank((rows, cols)), data.len());
        let output = self.output.map(|path| session.create(&path, &[&self.input])).transpose()?;
        output.iter().try_for_each(|output| blank.check_filled(output))?;
        let found = session.solve(|control| lr_fit::sense(&operator, &data, &settings, control))?;

        let outliers = found.outliers.as_ref().map(Vec::len);
        let share = outliers.map(|outliers| outliers as f64 / count as f64);
        let mut after = Vec::from_iter(outliers.zip(share).map(|(outliers, share)| {
            format!(
                "Measurements taken for outliers: {outliers} ({}%).",
                significant(100.0 * share, 3)
            )
        }));
        match output {
            Some(mut output) => {
                // Adding 0 turns the −0 of an empty sum into 0.
                blank.write_filled(&mut output, |i, row| {
                    row.iter_mut().enumerate().for_each(|(j, cell)| *cell = found.x.at(i, j) + 0.0);
                })?;
                output.commit()?;
            }
            None => after.push("Nothing was written: give -o X to keep the result.".into()),
        }
        Ok(Report {
            before: vec![format!("Read {count} measurements of a {rows} × {cols} matrix.")],
            summary: Some(found.summary),
            after,
            warnings: Vec::new(),
            fields: vec![
                ("shape", [rows, cols].into()),
                ("measurements", count.into()),
                ("outliers", outliers.into()),
                ("outlier_share", share.into()),
                ("relative_error", found.relative_error.into()),
            ],
        })
    }
}
