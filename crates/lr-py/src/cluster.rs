//! The two ends of a fit on several machines. `lrkit.dask` carries the messages between them.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use lr_fit::cluster::{self, Block, Cluster};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyCFunction};

use crate::arrays::Array;
use crate::cells::labels;
use crate::fits::plain_cells;
use crate::model::handle;
use crate::options::Options;
use crate::pool::{lock, run};
use crate::report::report;
use crate::{Arguments, Reply};

/// From `(cells, options)`, a function that answers `(message, options)`: with `None` if the block is
/// behind, an array to add up, or bytes.
pub fn block(arguments: &Arguments) -> Reply {
    let (py, (cells, options)) = (arguments.py(), plain_cells(arguments)?);
    let duplicates = options.duplicates()?;
    let block = Mutex::new(Block::new(run(&options, move |_| cells.entries(duplicates))?));
    let answer = move |given: &Arguments| -> Reply {
        let (py, (message, options)): (_, (Bound<PyBytes>, _)) = (given.py(), given.extract()?);
        let message = message.as_bytes();
        match run(&Options(options), |_| lock(&block).answer(message))? {
            cluster::Reply::Behind => Ok(py.None()),
            cluster::Reply::Sum(values) => Array::vector(values).into_numpy(py),
            cluster::Reply::Part(bytes) => PyBytes::new(py, &bytes).into_py_any(py),
        }
    };
    PyCFunction::new_closure(py, Some(c"answer"), None, move |given, _| answer(given))?
        .into_py_any(py)
}

/// A Python function of `(messages, sums)`. It returns another, which waits a moment for the replies,
/// and returns `None` if they have not come.
struct Carrier<'a> {
    send: &'a Py<PyAny>,
    cancel: Option<&'a AtomicBool>,
    /// The exception that ended the fit.
    failure: &'a Mutex<Option<PyErr>>,
}

fn reply(given: Bound<PyAny>) -> PyResult<cluster::Reply> {
    Ok(match given.cast::<PyBytes>() {
        Ok(bytes) => cluster::Reply::Part(bytes.as_bytes().to_vec()),
        Err(_) if given.is_none() => cluster::Reply::Behind,
        Err(_) => cluster::Reply::Sum(Array::read(&given)?.values),
    })
}

impl Carrier<'_> {
    /// `None` if the fit is cancelled first.
    fn carry(
        &self,
        py: Python,
        messages: Vec<Vec<u8>>,
        sums: bool,
    ) -> PyResult<Option<Vec<cluster::Reply>>> {
        let messages: Vec<_> = messages.into_iter().map(|bytes| PyBytes::new(py, &bytes)).collect();
        let wait = self.send.bind(py).call1((messages, sums))?;
        while !self.cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed)) {
            if let Some(replies) = wait.call0()?.extract::<Option<Vec<Bound<PyAny>>>>()? {
                return replies.into_iter().map(reply).collect::<PyResult<_>>().map(Some);
            }
        }
        Ok(None)
    }
}

impl Cluster for Carrier<'_> {
    fn ask(&self, messages: Vec<Vec<u8>>, sums: bool) -> Result<Vec<cluster::Reply>, String> {
        let replies = Python::attach(|py| self.carry(py, messages, sums)).unwrap_or_else(|error| {
            *lock(self.failure) = Some(error);
            None
        });
        replies.ok_or_else(|| "the blocks did not answer".into())
    }
}

/// The arguments are `(send, row ids, column ids, options)`.
pub fn complete(arguments: &Arguments) -> Reply {
    let (send, rows, columns, options): (Py<PyAny>, Bound<PyAny>, Bound<PyAny>, _) =
        arguments.extract()?;
    let (py, options, failure) = (arguments.py(), Options(options), Mutex::new(None));
    let (rows, columns, settings) = (labels(&rows)?, labels(&columns)?, options.settings()?);
    let fit = run(&options, |control| {
        let carrier = Carrier { send: &send, cancel: control.cancel, failure: &failure };
        cluster::complete(&carrier, &rows, &columns, &settings, control)
    });
    let fit = fit.map_err(|error| lock(&failure).take().unwrap_or(error))?;
    (handle(py, fit.model)?, report(py, &fit.summary)?).into_py_any(py)
}
