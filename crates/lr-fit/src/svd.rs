//! The partial SVD, under the driver's limits.

use lr_core::{Control, Limits, Solver, Step, run};
use lr_linalg::{LinearMap, PartialSvd, Svd, SvdOptions};

use crate::{Error, Summary, footprint};

const LIMITS: Limits = Limits { tolerance: 1e-8, max_iterations: 2000 };

struct Search<'a>(PartialSvd<'a>, usize);

impl Solver for Search<'_> {
    fn limits(&self) -> Limits {
        LIMITS
    }

    fn step(&mut self, _tolerance: f64) -> Result<Step, lr_core::Error> {
        let residual = self.0.step()?;
        Ok(Step { objective: residual, optimality: Some(residual), rank: self.1, end: None })
    }
}

/// The `rank` largest singular triplets of a dense matrix, of [`Entries::matrix`](crate::Entries::matrix)
/// or of any other map. The tolerance bounds `‖Aᵀu − σv‖ / σ₁`, and is 1e-8 by default.
pub fn svd(
    matrix: &dyn LinearMap,
    rank: usize,
    seed: u64,
    control: &Control,
) -> Result<(Svd, Summary), Error> {
    let options =
        SvdOptions { tolerance: control.tolerance.unwrap_or(LIMITS.tolerance), start: None, seed };
    lr_core::check_rank(rank, matrix.shape())?;
    footprint::check(matrix.shape(), Some(rank), footprint::KRYLOV_LINE, 0.0)?;
    rayon::scope(|_| {
        let mut search = Search(PartialSvd::new(matrix, rank, &options)?, rank);
        let report = run(&mut search, control)?;
        let problem = format!("the top {}", crate::summary::counted(rank, "singular triplet"));
        Ok((search.0.finish()?, Summary::new("block-lanczos", problem, rank, report)))
    })
}
