//! The fits of matrices.

use lr_fit::{Duplicates, Observed, Penalties, Sensing};
use lr_io::Matrix;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Array, numbers, positions};
use crate::cells::Cells;
use crate::model::handle;
use crate::options::Options;
use crate::pool::run;
use crate::report::report;
use crate::{Arguments, Reply};

/// The arguments `(cells, weights, options)`.
fn weighted_cells<'py>(
    arguments: &Arguments<'py>,
) -> PyResult<(Cells, Option<Cells>, Options<'py>)> {
    let (cells, weights, options): (Bound<PyAny>, Option<Bound<PyAny>>, _) = arguments.extract()?;
    Ok((Cells::take(&cells)?, weights.as_ref().map(Cells::take).transpose()?, Options(options)))
}

/// The arguments `(cells, options)`.
pub fn plain_cells<'py>(arguments: &Arguments<'py>) -> PyResult<(Cells, Options<'py>)> {
    let (cells, options): (Bound<PyAny>, _) = arguments.extract()?;
    Ok((Cells::read(&cells)?, Options(options)))
}

pub fn complete(arguments: &Arguments) -> Reply {
    let (py, (mut cells, weights, options)) = (arguments.py(), weighted_cells(arguments)?);
    let (settings, duplicates) = (options.settings()?, options.duplicates()?);
    let interval = options.get("interval", "a probability")?;
    let (fit, outliers) = run(&options, move |control| {
        interval.map_or(Ok(()), |probability| settings.check_interval(probability))?;
        let entries = cells.weighted(weights, duplicates)?;
        let fit = lr_fit::complete(cells.table(&entries)?, &settings, control)?;
        let mut outliers = Vec::new();
        if fit.model.is_robust() {
            let data = Observed::from(&entries);
            let sparse = fit.model.sparse(&data)?;
            for i in 0..entries.shape().0 {
                sparse.outliers(i, |j, value, estimate| outliers.push((i, j, value, estimate)));
            }
        }
        Ok((fit, outliers))
    })?;
    let outliers = (
        positions(py, outliers.iter().map(|cell| cell.0))?,
        positions(py, outliers.iter().map(|cell| cell.1))?,
        numbers(py, outliers.iter().map(|cell| cell.2))?,
        numbers(py, outliers.iter().map(|cell| cell.3))?,
    );
    (handle(py, fit.model)?, report(py, &fit.summary)?, outliers).into_py_any(py)
}

pub fn lambda_path(arguments: &Arguments) -> Reply {
    let (py, (mut cells, weights, options)) = (arguments.py(), weighted_cells(arguments)?);
    let (settings, duplicates) = (options.settings()?, options.duplicates()?);
    let wanted = "a count or a list of penalties";
    let penalties = match options.get("lams", wanted) {
        Ok(steps) => steps.map_or(Penalties::Search, Penalties::Steps),
        Err(_) => Penalties::Given(options.get("lams", wanted)?.unwrap_or_default()),
    };
    let path = run(&options, move |control| {
        let entries = cells.weighted(weights, duplicates)?;
        lr_fit::lambda_path(cells.table(&entries)?, &penalties, &settings, control)
    })?;
    let steps = path.steps.iter().map(|step| report(py, step)).collect::<PyResult<Vec<_>>>()?;
    (report(py, &path.best)?, steps).into_py_any(py)
}

pub fn rpca(arguments: &Arguments) -> Reply {
    let (py, (cells, options)) = (arguments.py(), plain_cells(arguments)?);
    let settings = options.settings()?;
    let (fit, sparse) = run(&options, move |control| {
        let data = cells.observed()?;
        let fit = lr_fit::rpca(data.clone(), &settings, control)?;
        let sparse = fit.model.sparse(&data)?;
        let sparse = Array::by_rows(cells.shape(), |i, out| sparse.row(i, out));
        Ok((fit, sparse))
    })?;
    (handle(py, fit.model)?, report(py, &fit.summary)?, sparse.into_numpy(py)?).into_py_any(py)
}

pub fn svd(arguments: &Arguments) -> Reply {
    let (py, (mut cells, options)) = (arguments.py(), plain_cells(arguments)?);
    let settings = options.settings()?;
    let rank = settings.rank.ok_or_else(|| PyValueError::new_err("svd needs a rank"))?;
    let (svd, summary) = run(&options, move |control| {
        cells.refuse(|value| !value.is_finite())?;
        if let Some(grid) = cells.grid() {
            return lr_fit::stored_svd(Matrix::Dense(grid), rank, settings.seed, control);
        }
        let entries = cells.take_entries(Duplicates::Refuse)?;
        lr_fit::stored_svd(Matrix::Sparse(&entries), rank, settings.seed, control)
    })?;
    let [u, v] = [&svd.u, &svd.v].map(|side| Array::of_matrix(side.as_ref()).into_numpy(py));
    (u?, numbers(py, svd.s)?, v?, report(py, &summary)?).into_py_any(py)
}

pub fn sense(arguments: &Arguments) -> Reply {
    let (a, y, options): (Bound<PyAny>, Bound<PyAny>, _) = arguments.extract()?;
    let (py, options) = (arguments.py(), Options(options));
    let (a, y, settings) = (Array::read(&a)?, Array::read(&y)?, options.settings()?);
    let (found, x) = run(&options, move |control| {
        let operator = Sensing::new((a.shape[1], a.shape[2]), a.values)?;
        let found = lr_fit::sense(&operator, &y.values, &settings, control)?;
        let x = Array::of_matrix(found.x.to_dense().as_ref());
        Ok((found, x))
    })?;
    let fields = report(py, &found.summary)?;
    fields.set_item("relative_error", found.relative_error)?;
    if let Some(outliers) = found.outliers {
        fields.set_item("outliers", outliers.len())?;
        fields.set_item("outlier_positions", positions(py, outliers)?)?;
    }
    (x.into_numpy(py)?, fields).into_py_any(py)
}
