//! Why a fit was refused.

/// Bad data, bad settings or a bad file. A fit that merely hit a limit is no error.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The data or a number among the settings cannot be used.
    #[error(transparent)]
    Problem(#[from] lr_core::Error),
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] lr_io::Error),
    /// The settings contradict one another, or the data.
    #[error("{0}")]
    Settings(String),
    /// New rows do not suit the model, or weights do not suit the data.
    #[error("{0}")]
    Mismatch(String),
    /// A cell is neither of the two labels that a 1-bit loss takes.
    #[error(
        "{place} holds {value}, but the labels are 1 and {no}; if it marks a hole, add --missing {value}"
    )]
    Label {
        /// The cell's row and column.
        place: String,
        /// What it holds.
        value: f64,
        /// The label other than 1: 0 or −1.
        no: f64,
    },
    /// The drawing library failed.
    #[error("the plot could not be drawn: {0}")]
    Plot(String),
    /// A model file does not hold what it should.
    #[error("{file}: {cause}")]
    Model {
        /// The path as given.
        file: String,
        /// What is wrong with it.
        cause: String,
    },
}

impl From<lr_linalg::Error> for Error {
    fn from(error: lr_linalg::Error) -> Self {
        Self::Problem(error.into())
    }
}
