//! Why a problem or a setting was refused.

/// An input that cannot be solved. Reaching a limit is no error, but a [`Status`](crate::Status).
///
/// Fields count from 0, and messages from 1.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// A cell was given twice.
    #[error("row {}, column {} is given twice, as entries {} and {}", row + 1, col + 1, first + 1, second + 1)]
    Duplicate {
        /// The cell's row.
        row: usize,
        /// The cell's column.
        col: usize,
        /// Where it first stands among the triplets.
        first: usize,
        /// Where it stands again.
        second: usize,
    },
    /// A value is infinite, or NaN where that cannot mean missing.
    #[error("row {}, column {} holds {value}, which is not a finite number", row + 1, col + 1)]
    NotFinite {
        /// The cell's row.
        row: usize,
        /// The cell's column.
        col: usize,
        /// What it holds.
        value: f64,
    },
    /// A measurement matrix holds NaN or an infinity.
    #[error("row {}, column {} of measurement matrix {} holds {value}, which is not a finite number", row + 1, col + 1, index + 1)]
    MatrixNotFinite {
        /// Which matrix.
        index: usize,
        /// The entry's row.
        row: usize,
        /// The entry's column.
        col: usize,
        /// What it holds.
        value: f64,
    },
    /// A measured value is NaN or an infinity.
    #[error("measurement {} is {value}, which is not a finite number", index + 1)]
    MeasurementNotFinite {
        /// Which measurement.
        index: usize,
        /// What it is.
        value: f64,
    },
    /// The loss or its slope is NaN or an infinity where a solver starts.
    #[error("the {what} is {value} at the start, for measurement {}, which is recorded as {recorded} and predicted as {predicted}", index + 1)]
    LossNotFinite {
        /// The loss, or its slope.
        what: &'static str,
        /// Which measurement.
        index: usize,
        /// `x`
        predicted: f64,
        /// `y`
        recorded: f64,
        /// What the loss gave.
        value: f64,
    },
    /// A positive semidefinite matrix was asked for in a shape that cannot be symmetric.
    #[error("a positive semidefinite matrix must be square, but this one is {} x {}", shape.0, shape.1)]
    NotSquare {
        /// The matrix's rows and columns.
        shape: (usize, usize),
    },
    /// A weight is not a finite number above 0.
    #[error("row {}, column {} has the weight {weight}, which must be finite and above 0", row + 1, col + 1)]
    Weight {
        /// The cell's row.
        row: usize,
        /// The cell's column.
        col: usize,
        /// Its weight.
        weight: f64,
    },
    /// A cell lies outside the matrix.
    #[error("row {}, column {} is outside the {} x {} matrix", row + 1, col + 1, shape.0, shape.1)]
    Outside {
        /// The cell's row.
        row: usize,
        /// The cell's column.
        col: usize,
        /// The matrix's rows and columns.
        shape: (usize, usize),
    },
    /// Two things that must match in size do not.
    #[error("{expected} {what} expected, {given} given")]
    Count {
        /// What was counted, in the plural.
        what: &'static str,
        /// The number that fits.
        expected: usize,
        /// The number found.
        given: usize,
    },
    /// More rows, columns or cells than 32 bits can number.
    #[error("{count} {what} is past the limit of {}", u32::MAX)]
    TooLarge {
        /// What was counted, in the plural.
        what: &'static str,
        /// The number found.
        count: usize,
    },
    /// There is nothing to fit.
    #[error("no cell is known, so there is nothing to fit")]
    Empty,
    /// A setting is out of range.
    #[error("{name} must be {range}, but is {value}")]
    Setting {
        /// The setting.
        name: &'static str,
        /// What it may be.
        range: &'static str,
        /// What it is.
        value: f64,
    },
    /// Blocks of rows on other machines could not be reached.
    #[error("{0}")]
    Blocks(String),
    /// A decomposition failed, or a rank is out of range.
    #[error(transparent)]
    Linalg(#[from] lr_linalg::Error),
}

/// Refuses a rank that a matrix of this shape cannot have.
pub fn check_rank(rank: usize, (rows, cols): (usize, usize)) -> Result<(), Error> {
    let most = rows.min(cols);
    if (1..=most).contains(&rank) {
        Ok(())
    } else {
        Err(lr_linalg::Error::Rank { rank, most }.into())
    }
}

/// Refuses a penalty that is negative or not finite.
pub fn check_lambda(lambda: f64) -> Result<(), Error> {
    if lambda >= 0.0 && lambda.is_finite() {
        return Ok(());
    }
    Err(Error::Setting { name: "lambda", range: "finite and at least 0", value: lambda })
}
