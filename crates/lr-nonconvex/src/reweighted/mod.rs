//! Sensing by reweighted conjugate gradients, on any operator.

mod descent;
mod determined;
mod least_squares;
mod line;
mod misfit;
mod search;
mod stage;
mod structure;

use lr_core::{Error, Limits, Operator, Problem, Squared, check_rank};

pub use determined::is_determined;
pub use least_squares::LeastSquares;
pub use misfit::Misfit;
pub use search::Reweighted;
pub use structure::Structure;

/// The tolerance leaves three digits for the operator's conditioning below an error of 1e-6.
const LIMITS: Limits = Limits { tolerance: 1e-9, max_iterations: 20_000 };

fn check(
    operator: &dyn Operator,
    data: &[f64],
    rank: Option<usize>,
    structure: Structure,
) -> Result<(), Error> {
    Problem { operator, data, loss: &Squared }.check()?;
    let (rows, cols) = operator.shape();
    if structure != Structure::General && rows != cols {
        return Err(Error::Count {
            what: "columns of a symmetric matrix",
            expected: rows,
            given: cols,
        });
    }
    check_rank(rank.unwrap_or(1), (rows, cols))
}
