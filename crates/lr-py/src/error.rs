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

pub fn reworded(message: &str) -> String {
    TERMS.iter().fold(message.into(), |text, (option, parameter)| text.replace(option, parameter))
}

/// An `OSError` if the system refused a file, and otherwise a `ValueError`.
pub fn exception(error: Error) -> PyErr {
    match &error {
        Error::File(file) => match &*file.problem {
            Problem::Io(cause) => std::io::Error::new(cause.kind(), error.to_string()).into(),
            _ => PyValueError::new_err(error.to_string()),
        },
        _ => PyValueError::new_err(reworded(&error.to_string())),
    }
}
