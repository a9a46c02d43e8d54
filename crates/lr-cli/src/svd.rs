//! `lr svd`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use lr_io::{ArchiveWriter, Output};

use crate::input::Reading;
use crate::report::{Report, short};
use crate::session::Session;

/// Values shown in the summary.
const SHOWN: usize = 10;

/// Find the largest singular values of a matrix, with their vectors
#[derive(Args)]
#[command(after_help = "Example:\n  lr svd matrix.mtx --rank 3 -o top.npz")]
pub struct Arguments {
    /// A matrix with no holes; the absent cells of a sparse file are zeros
    input: PathBuf,
    /// How many values to find
    #[arg(long, value_name = "K")]
    rank: usize,
    /// Write the arrays u, s and v here
    #[arg(short, long, value_name = "OUT.npz")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

impl Arguments {
    pub fn run(self, session: &mut Session) -> Result<Report> {
        let dataset = lr_io::read(&self.input, &self.reading.options())?;
        let (matrix, seed) = (dataset.matrix()?, session.seed());
        let output = session.create_if(self.output.as_deref(), &[&self.input])?;
        output.iter().try_for_each(Output::check_archive)?;
        let (svd, summary) =
            session.solve(|control| lr_fit::stored_svd(matrix, self.rank, seed, control))?;
        if let Some(mut output) = output {
            let mut archive = ArchiveWriter::new(&mut output);
            archive.matrix("u", svd.u.as_ref())?;
            archive.vector("s", &svd.s)?;
            archive.matrix("v", svd.v.as_ref())?;
            archive.labels("rows", dataset.rows())?;
            archive.labels("columns", dataset.columns())?;
            archive.finish()?;
            output.commit()?;
        }
        let shown =
            svd.s.iter().take(SHOWN).map(|&value| short(value)).collect::<Vec<_>>().join(", ");
        Ok(Report {
            before: vec![dataset.description().into()],
            summary: Some(summary),
            after: vec![format!(
                "Singular values: {shown}{}",
                if svd.s.len() > SHOWN { ", …" } else { "" }
            )],
            warnings: dataset.warnings().to_vec(),
            fields: vec![("singular_values", svd.s.into())],
        })
    }
}
