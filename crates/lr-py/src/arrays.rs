//! NumPy arrays: in by the buffer protocol, and out by the array interface.

use lr_core::faer::MatRef;
use pyo3::buffer::{Element, PyBuffer};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use rayon::prelude::*;

use crate::Reply;

/// Elements in C order. It is a copy, which Python cannot change under a running fit.
pub struct Array<T> {
    pub shape: Vec<usize>,
    pub values: Vec<T>,
}

/// Elements that are lent to NumPy, which holds this as the base of its array.
#[pyclass(frozen)]
struct Memory {
    #[pyo3(get, name = "__array_interface__")]
    interface: Py<PyDict>,
    _values: Box<dyn Send + Sync>,
}

/// An element, with the name that NumPy gives its type.
pub trait Item: Element + Send + Sync + 'static {
    const DTYPE: &'static str;
}

impl Item for f64 {
    const DTYPE: &'static str = "float64";
}

impl Item for i64 {
    const DTYPE: &'static str = "int64";
}

impl Item for u8 {
    const DTYPE: &'static str = "uint8";
}

impl<T: Element> Array<T> {
    pub fn read(array: &Bound<PyAny>) -> PyResult<Self> {
        // An array from the network, or from a packed record, may start at any byte. NumPy calls an
        // empty one aligned wherever it starts.
        let is_aligned = array.getattr("flags")?.getattr("aligned")?.is_truthy()?
            && array.getattr("size")?.is_truthy()?;
        let aligned = if is_aligned { array.clone() } else { array.call_method0("copy")? };
        let buffer = PyBuffer::get(&aligned)?;
        Ok(Self { shape: buffer.shape().to_vec(), values: buffer.to_vec(array.py())? })
    }
}

impl<T: Item> Array<T> {
    pub fn vector(values: Vec<T>) -> Self {
        Self { shape: vec![values.len()], values }
    }

    /// An array over the same memory, which it keeps alive.
    pub fn into_numpy(mut self, py: Python) -> Reply {
        assert_eq!(self.shape.iter().product::<usize>(), self.values.len());
        let numpy = py.import("numpy")?;
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("shape", PyTuple::new(py, self.shape)?)?;
        interface.set_item("typestr", numpy.call_method1("dtype", (T::DTYPE,))?.getattr("str")?)?;
        interface.set_item("data", (self.values.as_mut_ptr().expose_provenance(), false))?;
        let memory = Memory { interface: interface.unbind(), _values: Box::new(self.values) };
        Ok(numpy.call_method1("asarray", (memory,))?.unbind())
    }
}

impl Array<f64> {
    /// The matrix whose rows `row` writes, on all threads.
    pub fn by_rows((rows, cols): (usize, usize), row: impl Fn(usize, &mut [f64]) + Sync) -> Self {
        let mut values = vec![0.0; rows * cols];
        values.par_chunks_mut(cols.max(1)).enumerate().for_each(|(i, out)| row(i, out));
        Self { shape: vec![rows, cols], values }
    }

    pub fn of_matrix(matrix: MatRef<f64>) -> Self {
        let values = matrix.row_iter().flat_map(|row| row.iter().copied()).collect();
        Self { shape: vec![matrix.nrows(), matrix.ncols()], values }
    }
}

/// Positions as an array of `int64`.
pub fn positions(py: Python, positions: impl IntoIterator<Item = usize>) -> Reply {
    Array::vector(positions.into_iter().map(|position| position as i64).collect()).into_numpy(py)
}

/// Numbers as an array of `float64`.
pub fn numbers(py: Python, numbers: impl IntoIterator<Item = f64>) -> Reply {
    Array::vector(numbers.into_iter().collect()).into_numpy(py)
}
