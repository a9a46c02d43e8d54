//! A fitted model as a Python object, whose attributes are functions that share it.

use std::ffi::CStr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use lr_fit::{Duplicates, End, Model, Recommendation};
use lr_io::Labels;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyRange;
use rayon::prelude::*;

use crate::arrays::{Array, numbers, positions};
use crate::fits::plain_cells;
use crate::options::Options;
use crate::pool::run;
use crate::report::warnings;
use crate::{Arguments, Reply, define};

type Method = fn(&Model, &Arguments) -> Reply;

const METHODS: [(&CStr, Method); 8] = [
    (c"estimates", estimates),
    (c"factors", factors),
    (c"find", find),
    (c"labels", labels),
    (c"predict", predict),
    (c"recommend", recommend),
    (c"save", save),
    (c"transform", transform),
];

pub fn handle(py: Python, model: Model) -> Reply {
    let object = py.import("types")?.call_method0("SimpleNamespace")?;
    object.setattr("cleans_rows", model.cleans_rows())?;
    object.setattr("is_binary", model.is_binary())?;
    let model = Arc::new(model);
    for (name, method) in METHODS {
        let model = Arc::clone(&model);
        define(&object, name, move |arguments| method(&model, arguments))?;
    }
    Ok(object.unbind())
}

pub fn load(arguments: &Arguments) -> Reply {
    let (path, options): (PathBuf, _) = arguments.extract()?;
    handle(arguments.py(), run(&Options(options), |_| Model::load(path))?)
}

fn save(model: &Model, arguments: &Arguments) -> Reply {
    let (path, options): (PathBuf, _) = arguments.extract()?;
    run(&Options(options), |_| model.save(path))?;
    Ok(arguments.py().None())
}

fn side(model: &Model, axis: usize) -> &Labels {
    if axis == 0 { model.rows() } else { model.columns() }
}

fn labels(model: &Model, arguments: &Arguments) -> Reply {
    let (py, (axis,)) = (arguments.py(), arguments.extract()?);
    let labels = side(model, axis);
    if labels.is_named() {
        return labels.iter().collect::<Vec<_>>().into_py_any(py);
    }
    let first = labels.iter().next().and_then(|id| id.parse().ok()).unwrap_or(0);
    PyRange::new(py, first, first + labels.len() as isize)?.into_py_any(py)
}

/// The position of each id, or −1.
fn find(model: &Model, arguments: &Arguments) -> Reply {
    let (axis, ids): (usize, Vec<String>) = arguments.extract()?;
    let position = |id: &String| side(model, axis).position(id).map_or(-1, |found| found as i64);
    Array::vector(ids.iter().map(position).collect()).into_numpy(arguments.py())
}

fn factors(model: &Model, arguments: &Arguments) -> Reply {
    let (py, x) = (arguments.py(), model.factors());
    let [u, v] = [&x.u, &x.v].map(|side| Array::of_matrix(side.as_ref()).into_numpy(py));
    (u?, v?).into_py_any(py)
}

/// Every cell's estimate, followed under `interval` by the lower and the upper ends.
fn estimates(model: &Model, arguments: &Arguments) -> Reply {
    let (py, (options,)) = (arguments.py(), arguments.extract()?);
    let (options, shape) = (Options(options), model.factors().shape());
    let probability = options.get("interval", "a probability")?;
    let grids = run(&options, |_| {
        let mut grids = vec![Array::by_rows(shape, |i, out| model.predict_row(i, out))];
        if let Some(probability) = probability {
            let intervals = model.intervals(probability)?;
            let grid = |end| Array::by_rows(shape, |i, out| intervals.row(i, end, out));
            grids.extend(End::BOTH.map(grid));
        }
        Ok(grids)
    })?;
    grids.into_iter().map(|grid| grid.into_numpy(py)).collect::<PyResult<Vec<_>>>()?.into_py_any(py)
}

type Cell = (Option<usize>, Option<usize>);

/// The arguments `(rows, columns, options)`, where a position outside the model is unknown.
fn pairs<'py>(model: &Model, arguments: &Arguments<'py>) -> PyResult<(Vec<Cell>, Options<'py>)> {
    let (rows, columns, options): (Bound<PyAny>, Bound<PyAny>, _) = arguments.extract()?;
    let (rows, columns) = (Array::<i64>::read(&rows)?.values, Array::<i64>::read(&columns)?.values);
    let within = |axis, at| usize::try_from(at).ok().filter(|&at| at < side(model, axis).len());
    let cells = rows.into_iter().zip(columns).map(|(i, j)| (within(0, i), within(1, j)));
    Ok((cells.collect(), Options(options)))
}

/// Whether each cell is a fallback; then the estimates, with their ends as in [`estimates`].
fn predict(model: &Model, arguments: &Arguments) -> Reply {
    let (py, (cells, options)) = (arguments.py(), pairs(model, arguments)?);
    let probability = options.get("interval", "a probability")?;
    let (fallbacks, lists) = run(&options, |_| {
        let estimate = |&(i, j): &Cell| (u8::from(model.is_fallback(i, j)), model.predict(i, j));
        let (fallbacks, predictions): (Vec<_>, Vec<_>) = cells.par_iter().map(estimate).unzip();
        let mut lists = vec![predictions];
        if let Some(probability) = probability {
            let intervals = model.intervals(probability)?;
            let ends = cells.par_iter().map(|&(i, j)| <(f64, f64)>::from(intervals.at(i, j)));
            lists.extend(<[Vec<f64>; 2]>::from(ends.unzip::<_, _, Vec<_>, Vec<_>>()));
        }
        Ok((fallbacks, lists))
    })?;
    let lists = lists.into_iter().map(|list| numbers(py, list)).collect::<PyResult<Vec<_>>>()?;
    (Array::vector(fallbacks).into_numpy(py)?, lists).into_py_any(py)
}

fn recommend(model: &Model, arguments: &Arguments) -> Reply {
    let (py, (seen, options)) = (arguments.py(), pairs(model, arguments)?);
    let seen = seen.into_iter().filter_map(|(i, j)| i.zip(j)).collect();
    let top = options.get("top", "a whole number of at least 1")?;
    let (rows, cols) = model.factors().shape();
    let top = top.map_or(cols, NonZeroUsize::get).min(cols);
    // Each is held twice: as found, and in NumPy's arrays.
    let bytes = rows as f64 * (2 * top * size_of::<Recommendation>()) as f64;
    lr_io::memory::check(bytes, || format!("listing {top} columns for each of {rows} rows"))
        .map_err(|problem| PyValueError::new_err(problem.to_string()))?;
    let found: Vec<_> = run(&options, |control| {
        let is_wanted = || !control.cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed));
        Ok(model.recommend(top, seen).take_while(|_| is_wanted()).collect())
    })?;
    (
        positions(py, found.iter().map(|cell| cell.row))?,
        positions(py, found.iter().map(|cell| cell.column))?,
        positions(py, found.iter().map(|cell| cell.rank))?,
        numbers(py, found.iter().map(|cell| cell.prediction))?,
    )
        .into_py_any(py)
}

/// The estimates of new rows, their sparse part under `split`, and warnings.
fn transform(model: &Model, arguments: &Arguments) -> Reply {
    let (py, (cells, options)) = (arguments.py(), plain_cells(arguments)?);
    let (clean, split) = (options.flag("clean")?, options.flag("split")?);
    let (estimates, sparse, notes) = run(&options, move |_| {
        let entries = cells.entries(Duplicates::Refuse)?;
        let new = model.transform(cells.table(&entries)?)?;
        let estimates = Array::by_rows(cells.shape(), |i, out| match clean {
            true => new.clean_row(i, out),
            false => new.predict_row(i, out),
        });
        let mut sparse = None;
        if split {
            let data = cells.observed()?;
            let part = new.sparse(&data)?;
            sparse = Some(Array::by_rows(cells.shape(), |i, out| part.row(i, out)));
        }
        Ok((estimates, sparse, new.warnings))
    })?;
    let sparse = sparse.map(|sparse| sparse.into_numpy(py)).transpose()?;
    (estimates.into_numpy(py)?, sparse, warnings(&notes)).into_py_any(py)
}
