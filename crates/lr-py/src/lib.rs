//! `lrkit._native`: `lr-fit` and the command, for the Python package in `python/lrkit`.
//!
//! That package turns what users bring into plain arrays. This crate copies them, and works
//! without the interpreter lock. `python/lrkit/_native.pyi` gives each function's signature.

mod arrays;
mod cells;
mod error;
mod fits;
mod model;
mod options;
mod pictures;
mod pool;
mod report;

use std::ffi::{CStr, OsString};
use std::io::Write;
use std::ptr::null_mut;

use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyTuple};
use pyo3::{IntoPyObjectExt, ffi};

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
    (c"command", command),
    (c"complete", fits::complete),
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

fn populate(module: Bound<PyAny>) -> PyResult<Bound<PyAny>> {
    module.setattr("__version__", env!("CARGO_PKG_VERSION"))?;
    FUNCTIONS.iter().try_for_each(|&(name, function)| define(&module, name, function))?;
    Ok(module)
}

/// What `import lrkit._native` calls.
#[expect(unsafe_code, reason = "Python finds a module by a C symbol, and makes it by a C call")]
#[unsafe(no_mangle)]
extern "C" fn PyInit__native() -> *mut ffi::PyObject {
    let definition = Box::leak(Box::new(ffi::PyModuleDef {
        m_base: ffi::PyModuleDef_HEAD_INIT,
        m_name: c"_native".as_ptr(),
        m_doc: c"The compiled half of lrkit.".as_ptr(),
        m_size: -1,
        m_methods: null_mut(),
        m_slots: null_mut(),
        m_traverse: None,
        m_clear: None,
        m_free: None,
    }));
    Python::attach(|py| {
        // SAFETY: the definition lives for ever, and the call gives a new reference or an error.
        let module = unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyModule_Create(definition)) };
        module.and_then(populate).map(Bound::into_ptr).unwrap_or_else(|error| {
            error.restore(py);
            null_mut()
        })
    })
}
