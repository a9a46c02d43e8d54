//! Matrices from NumPy and SciPy.

pub(crate) mod archive;
pub(crate) mod array;
pub(crate) mod sensing;
mod sparse;

use std::io::Read;

use crate::text::{layout::listing, values::ValueParser};
use crate::{Dataset, Problem, ReadOptions, source::Source};
use archive::Members;
use array::Array;

pub(crate) fn read_npy(source: Source, options: &ReadOptions) -> Result<Dataset, Problem> {
    read_dense(Array::open(source.reader, source.size)?, "a NumPy array", options)
}

pub(crate) fn read_npz(source: Source, options: &ReadOptions) -> Result<Dataset, Problem> {
    let mut members = Members::new(source)?;
    let name = match &options.variable {
        Some(name) => name.clone(),
        None if members.contains("format") && members.contains("shape") => {
            return sparse::read(&mut members, options);
        }
        None => only_matrix(&mut members)?,
    };
    read_dense(members.array(&name)?, &format!("the NumPy array \"{name}\""), options)
}

fn only_matrix(members: &mut Members) -> Result<String, Problem> {
    let mut names = members.names();
    // With a single array, its own fault is the better message.
    if names.len() > 1 {
        names.retain(|name| members.array(name).is_ok_and(|array| array.shape().len() == 2));
    }
    match &names[..] {
        [] => Err(Problem::content("the archive holds no NumPy matrix")),
        [name] => Ok(name.clone()),
        _ => Err(Problem::content(format!(
            "the archive holds several matrices ({}); pick one with --variable",
            listing(&names)
        ))),
    }
}

fn read_dense(
    array: Array<impl Read>,
    origin: &str,
    options: &ReadOptions,
) -> Result<Dataset, Problem> {
    let reading = format!("{origin} of type {}", array.element);
    Dataset::of_array(array.dense()?, 0, &reading, options)
}

/// Turns the numbers that the user declared as missing markers into NaN.
pub(crate) fn blank_declared(values: &mut [f64], options: &ReadOptions) {
    if !options.missing.is_empty() {
        let parser = ValueParser::new(options);
        values
            .iter_mut()
            .for_each(|value| *value = parser.classify(*value).value().unwrap_or(*value));
    }
}
