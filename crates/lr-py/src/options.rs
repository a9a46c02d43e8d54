//! The parameters of a call, checked and named in any error.

use std::num::NonZeroUsize;
use std::str::FromStr;
use std::time::Duration;

use lr_fit::{Bounds, Control, Duplicates, Settings};
use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::exception;

/// As in the command.
const MOST_THREADS: usize = 1024;
const COUNT: &str = "a whole number of at least 1";

/// A dictionary in which an absent key, or `None`, means the default.
pub struct Options<'py>(pub Bound<'py, PyDict>);

impl<'py> Options<'py> {
    pub fn py(&self) -> Python<'py> {
        self.0.py()
    }

    /// The parameter `name`, which `convert` accepts if it is what is `wanted`.
    fn checked<T: FromPyObjectOwned<'py>, U>(
        &self,
        name: &str,
        wanted: &str,
        convert: impl FnOnce(T) -> Option<U>,
    ) -> PyResult<Option<U>> {
        let Some(given) = self.0.get_item(name)?.filter(|given| !given.is_none()) else {
            return Ok(None);
        };
        let refusal = || PyValueError::new_err(format!("{name} must be {wanted}, not {given:?}"));
        given.extract().ok().and_then(convert).map(Some).ok_or_else(refusal)
    }

    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str, wanted: &str) -> PyResult<Option<T>> {
        self.checked(name, wanted, Some)
    }

    pub fn flag(&self, name: &str) -> PyResult<bool> {
        Ok(self.get(name, "True or False")?.unwrap_or(false))
    }

    fn choice<T: FromStr<Err = String>>(&self, name: &str) -> PyResult<Option<T>> {
        let parse = |text: String| {
            text.parse().map_err(|cause| PyValueError::new_err(format!("{name}={text:?}: {cause}")))
        };
        self.get(name, "a name")?.map(parse).transpose()
    }

    pub fn settings(&self) -> PyResult<Settings> {
        let bounds =
            self.get("bounds", "a pair (low, high)")?.map(|[low, high]: [Option<f64>; 2]| {
                Bounds::new(low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY))
            });
        Ok(Settings {
            rank: self.get("rank", COUNT)?,
            lambda: self.get("lam", "a number")?,
            method: self.choice("method")?.unwrap_or_default(),
            loss: self.choice("loss")?,
            psd: self.flag("psd")?,
            order: self.choice("order")?.unwrap_or_default(),
            center: self.choice("center")?.unwrap_or_default(),
            scale: self.flag("scale")?,
            start: self.choice("start")?.unwrap_or_default(),
            bounds: bounds.transpose().map_err(exception)?.unwrap_or_default(),
            seed: self.get("random_state", "a whole number of at least 0")?.unwrap_or(0),
        })
    }

    pub fn limits(&self) -> PyResult<Control<'static>> {
        let duration = |seconds| Duration::try_from_secs_f64(seconds).ok();
        Ok(Control {
            tolerance: self.get("tol", "a number")?,
            max_iterations: self.get("max_iter", COUNT)?,
            time_limit: self.checked("time_limit", "a number of seconds, at least 0", duration)?,
            ..Control::default()
        })
    }

    pub fn duplicates(&self) -> PyResult<Duplicates> {
        let parse = |name: String| match name.as_str() {
            "refuse" => Some(Duplicates::Refuse),
            "mean" => Some(Duplicates::Mean),
            "last" => Some(Duplicates::Last),
            _ => None,
        };
        Ok(self.checked("duplicates", "'refuse', 'mean' or 'last'", parse)?.unwrap_or_default())
    }

    /// The number of threads, or 0 for one per core.
    pub fn threads(&self) -> PyResult<usize> {
        let within = |count: NonZeroUsize| Some(count.get()).filter(|&count| count <= MOST_THREADS);
        Ok(self.checked("threads", &format!("from 1 to {MOST_THREADS}"), within)?.unwrap_or(0))
    }
}
