//! Errors and warnings, in Python's terms.

use lr_fit::Error;
use lr_io::Problem;
use pyo3::PyErr;
use pyo3::exceptions::PyValueError;

/// What `lr-fit` calls an option of the command, and what the package calls it.
const TERMS: [(&str, &str); 16] = [
    ("add --missing", "put NaN in place of"),
    ("--bounds", "bounds"),
    ("--center", "center"),
    ("--interval", "interval"),
    ("--lambdas", "lams"),
    ("--lambda", "lam"),
    ("--loss", "loss"),
    ("--max-iter", "max_iter"),
    ("--method", "method"),
    ("--psd", "psd"),
    ("--rank", "rank"),
    ("--scale", "scale"),
    ("--start", "start"),
    ("--steps", "lams"),
    ("--time-limit", "time_limit"),
    ("--tol", "tol"),
];

/// Words before a place. `lr-fit` gives ids, which in an array count from 0; `lr-core` counts from 1.
const PLACES: [&str; 3] = ["row ", "column ", "positions "];

pub fn reworded(message: &str) -> String {
    with_origin(message, "places in an array are counted from 0")
}

/// The message in the package's terms, with `origin` added if it gives a place by number alone,
/// and does not say how it counts.
fn with_origin(message: &str, origin: &str) -> String {
    let text = TERMS
        .iter()
        .fold(message.to_owned(), |text, (option, parameter)| text.replace(option, parameter));
    let is_bare_number = |rest: &str| {
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        after.len() < rest.len() && !after.starts_with(" (")
    };
    let has_place = PLACES.iter().any(|place| text.split(place).skip(1).any(is_bare_number));
    match has_place && !text.contains("counted from") {
        true => format!("{text} ({origin})"),
        false => text,
    }
}

/// An `OSError` if the system refused a file, and otherwise a `ValueError`.
pub fn exception(error: Error) -> PyErr {
    match &error {
        Error::File(file) => match &*file.problem {
            Problem::Io(cause) => std::io::Error::new(cause.kind(), error.to_string()).into(),
            _ => PyValueError::new_err(error.to_string()),
        },
        Error::Problem(problem) => {
            PyValueError::new_err(with_origin(&problem.to_string(), "counted from 1"))
        }
        _ => PyValueError::new_err(reworded(&error.to_string())),
    }
}
