//! What can go wrong with a file.

use std::path::Path;

use crate::memory::gigabytes;

/// A [`Problem`] and the file that has it.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {problem}")]
pub struct Error {
    /// The path as given, or the name of the standard stream.
    pub file: String,
    /// The cause, and its place in the file.
    pub problem: Box<Problem>,
}

/// The cause of an [`Error`]. Lines count from 1.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// The system, or a decompressor, refused.
    #[error("{0}")]
    Io(std::io::Error),
    /// There is no table or matrix in the file.
    #[error("the file is empty: it holds no data")]
    Empty,
    /// A line breaks the rules of its format.
    #[error("line {line}: {cause}")]
    Line {
        /// Where.
        line: u64,
        /// What is wrong there.
        cause: String,
    },
    /// A cell that should hold a finite number does not.
    #[error("{place}: \"{text}\" is not a finite number")]
    Value {
        /// The line, row and column, as far as the format has them.
        place: String,
        /// The cell as typed.
        text: String,
    },
    /// The file can be read in two ways.
    #[error("{subject} can be read in two ways: {first}, or {second}")]
    Ambiguous {
        /// The part of the file in doubt.
        subject: String,
        /// One reading, and the option that picks it.
        first: String,
        /// The other.
        second: String,
    },
    /// A cell is listed twice.
    #[error(
        "{places} both give row {row}, column {column}; \
         choose --duplicates mean or --duplicates last"
    )]
    Duplicate {
        /// The two lines or positions.
        places: String,
        /// The row's id.
        row: String,
        /// The column's id.
        column: String,
    },
    /// Something exceeds one of the [`limits`](crate::limits).
    #[error("{what} is over the limit of {limit}")]
    TooLarge {
        /// What, with its size.
        what: String,
        /// The limit, with its unit.
        limit: String,
    },
    /// The job is too large for the [`memory`](crate::memory) at hand.
    #[error(
        "{what} needs at least {} of memory, and this process may use {} in all",
        gigabytes(*needed),
        gigabytes(*capacity)
    )]
    Memory {
        /// The job.
        what: String,
        /// In bytes.
        needed: u64,
        /// In bytes.
        capacity: u64,
    },
    /// The file as a whole is damaged, or is not what the job needs.
    #[error("{0}")]
    Content(String),
}

impl From<std::io::Error> for Problem {
    fn from(error: std::io::Error) -> Self {
        // A reader of ours may have wrapped a problem to pass it through `Read`.
        error.downcast().unwrap_or_else(Self::Io)
    }
}

impl From<zip::result::ZipError> for Problem {
    fn from(error: zip::result::ZipError) -> Self {
        match error {
            zip::result::ZipError::Io(error) => Self::Io(error),
            other => Self::Content(format!("not a usable .npz archive ({other})")),
        }
    }
}

impl Problem {
    pub(crate) fn line(line: u64, cause: impl Into<String>) -> Self {
        Self::Line { line, cause: cause.into() }
    }

    pub(crate) fn content(cause: impl Into<String>) -> Self {
        Self::Content(cause.into())
    }

    pub(crate) fn value(place: String, text: &str) -> Self {
        Self::Value { place, text: excerpt(text) }
    }

    pub(crate) fn header_or_data(line: u64, evidence: &str) -> Self {
        Self::Ambiguous {
            subject: format!("line {line} ({evidence})"),
            first: "as a header (--header)".into(),
            second: "as data (--no-header)".into(),
        }
    }

    pub(crate) fn header_only(line: u64) -> Self {
        Self::line(line, "there is a header, but no data below it")
    }

    pub(crate) fn in_file(self, file: &str) -> Error {
        Error { file: file.into(), problem: Box::new(self) }
    }
}

/// Runs `work`, and blames `file` for its failure.
pub(crate) fn blame<T>(file: &str, work: impl FnOnce() -> Result<T, Problem>) -> Result<T, Error> {
    work().map_err(|problem| problem.in_file(file))
}

/// The name of `path` in messages, where `-` stands for `stream`.
pub(crate) fn file_name(path: &Path, stream: &str) -> String {
    if path == Path::new("-") { stream.into() } else { path.display().to_string() }
}

/// The start of `text`, short and printable enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { '\u{fffd}' } else { c });
    let start: String = characters.by_ref().take(60).collect();
    if characters.next().is_some() { start + "…" } else { start }
}
