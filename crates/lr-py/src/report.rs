//! A summary as the fields of `lrkit.Report`.

use lr_fit::{Summary, Verdict};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{Array, numbers};
use crate::error::reworded;

pub fn report<'py>(py: Python<'py>, summary: &Summary) -> PyResult<Bound<'py, PyDict>> {
    let fields = PyDict::new(py);
    let texts = [
        ("status", Some(summary.status.name())),
        ("method", Some(summary.method)),
        ("problem", Some(summary.problem.as_str())),
        ("verdict", summary.verdict.as_ref().map(Verdict::name)),
    ];
    let counts = [
        ("rank", Some(summary.rank)),
        ("iterations", Some(summary.trace.len())),
        ("outliers", summary.outliers),
    ];
    let figures = [
        ("lam", summary.lambda),
        ("objective", summary.objective),
        ("train_rmse", summary.train_rmse),
        ("estimated_rmse", summary.estimated_rmse),
        ("noise", summary.noise),
        ("gap", summary.gap),
    ];
    texts.into_iter().try_for_each(|(name, text)| fields.set_item(name, text))?;
    counts.into_iter().try_for_each(|(name, count)| fields.set_item(name, count))?;
    figures.into_iter().try_for_each(|(name, figure)| fields.set_item(name, figure))?;
    fields.set_item("warnings", warnings(&summary.warnings))?;
    fields.set_item("spectrum", numbers(py, summary.spectrum.iter().copied())?)?;
    let objectives = summary.trace.iter().map(|record| record.step.objective);
    fields.set_item("objectives", numbers(py, objectives)?)?;
    let values = summary.held_out.iter().flat_map(|&(known, estimate)| [known, estimate]).collect();
    let held_out = Array { shape: vec![summary.held_out.len(), 2], values };
    fields.set_item("held_out", held_out.into_numpy(py)?)?;
    Ok(fields)
}

pub fn warnings(warnings: &[String]) -> Vec<String> {
    warnings.iter().map(|warning| reworded(warning)).collect()
}
