//! A sensing problem in an .npz.

use std::path::Path;

use lr_core::Sensing;

use super::archive::Members;
use crate::error::{blame, file_name};
use crate::{Error, Problem, source::Source};

/// Reads the measurement matrices `a` (count × m × n) and their values `y` from an archive.
pub fn read_sensing(path: impl AsRef<Path>) -> Result<(Sensing, Vec<f64>), Error> {
    let file = file_name(path.as_ref(), "standard input");
    blame(&file, || {
        let mut members = Members::new(Source::open(path.as_ref())?)?;
        let y = members.array("y")?;
        if y.shape().iter().filter(|&&len| len != 1).count() > 1 {
            return Err(Problem::content(format!(
                "\"y\", of shape {:?}, is not a vector",
                y.shape()
            )));
        }
        let data = y.numbers()?;
        if let Some(at) = data.iter().position(|value| !value.is_finite()) {
            return Err(Problem::content(format!("y[{at}] is {}, not a finite number", data[at])));
        }
        let ([count, nrows, ncols], values) = members.array("a")?.stack()?;
        if count != data.len() {
            return Err(Problem::content(format!(
                "\"a\" holds {count} measurement matrices, but \"y\" holds {} values",
                data.len()
            )));
        }
        if values.is_empty() {
            return Err(Problem::content(format!("\"a\" is empty: {count} × {nrows} × {ncols}")));
        }
        let operator = Sensing::new((nrows, ncols), values);
        Ok((operator.map_err(|error| Problem::content(error.to_string()))?, data))
    })
}
