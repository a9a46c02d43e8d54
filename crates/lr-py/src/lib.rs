//! `lrkit._native`: `lr-fit` and the command, for the Python package in `python/lrkit`.
//!
//! That package turns what users bring into plain arrays. This crate copies them, and works
//! without the interpreter lock. `python/lrkit/_native.pyi` gives each function's signature.

mod arrays;
mod cells;
mod cluster;
mod error;
mod fits;
mod model;
mod options;
mod pictures;
mod pool;
mod report;

use std::ffi::{CStr, OsString};
use std::io::Write;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyTuple};

/// As in the command: glibc would hand the solvers' buffers back to the kernel at every step.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The positional arguments of a call from Python.
type Arguments<'py> = Bound<'py, PyTuple>;
type Reply = PyResult<Py<PyAny>>;
type Function = fn(&Arguments) -> Reply;

const FUNCTIONS: &[(&CStr, Function)] = &[
    (c"background", pictures::background),
    (c"block", cluster::block),
    (c"command", command),
    (c"complete", fits::complete),
    (c"complete_blocks", cluster::complete),
    (c"inpaint", pictures::inpaint),
    (c"lambda_path", fits::lambda_path),
    (c"load", model::load),
    (c"rpca", fits::rpca),
    (c"sense", fits::sense),
    (c"svd", fits::svd),
];

fn command(arguments: &Arguments) -> Reply {
    let (words,): (Vec<OsString>,) = arguments.extract()?;
    let status = arguments.py().detach(|| lr_cli::run(words));
    // Only a Rust `main` flushes this on its way out.
    std::io::stdout().flush().ok();
    status.into_py_any(arguments.py())
}

/// Makes `function` the attribute `name` of `owner`.
fn define(
    owner: &Bound<PyAny>,
    name: &'static CStr,
    function: impl Fn(&Arguments) -> Reply + Send + Sync + 'static,
) -> PyResult<()> {
    let callable =
        PyCFunction::new_closure(owner.py(), Some(name), None, move |given, _| function(given))?;
    owner.setattr(name.to_string_lossy(), callable)
}

/// The compiled half of lrkit.
#[pymodule(name = "_native")]
fn native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.setattr("__version__", env!("CARGO_PKG_VERSION"))?;
    FUNCTIONS.iter().try_for_each(|&(name, function)| define(module.as_any(), name, function))
}
