//! The cells of a matrix with their ids, as `lrkit._cells.Cells` holds them.

use lr_core::faer::MatRef;
use lr_fit::{Duplicates, Entries, Error, Observed, Table, Triplets};
use lr_io::Labels;
use lr_io::limits::{MAX_DIMENSION, MAX_UNBACKED_DIMENSION};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyRange;

use crate::arrays::Array;

/// A grid, or a list of cells. In both, NaN is a missing cell.
pub struct Cells {
    values: Vec<f64>,
    /// The row and column of each value, unless the values are a grid.
    places: Option<[Vec<u32>; 2]>,
    rows: Labels,
    columns: Labels,
}

/// Labels from a `range`, or from distinct texts.
pub fn labels(ids: &Bound<PyAny>) -> PyResult<Labels> {
    if ids.is_instance_of::<PyRange>() {
        return Ok(Labels::numbered(ids.getattr("start")?.extract()?, ids.len()?));
    }
    Labels::named(ids.extract::<Vec<String>>()?).ok_or_else(|| {
        PyValueError::new_err("two different ids read the same as text, as 7 and '7' do")
    })
}

impl Cells {
    pub fn read(cells: &Bound<PyAny>) -> PyResult<Self> {
        let values = Array::read(&cells.getattr("values")?)?.values;
        let places: Option<(Bound<PyAny>, Bound<PyAny>)> = cells.getattr("places")?.extract()?;
        let places = match places {
            Some((rows, columns)) => {
                Some([Array::read(&rows)?.values, Array::read(&columns)?.values])
            }
            None => None,
        };
        let rows = labels(&cells.getattr("row_labels")?)?;
        let columns = labels(&cells.getattr("column_labels")?)?;
        // Even an empty row takes memory, and running out of that would end the interpreter.
        let limit = (values.len() as u64).clamp(MAX_UNBACKED_DIMENSION, MAX_DIMENSION);
        let (m, n, count) = (rows.len(), columns.len(), values.len());
        if m.max(n) as u64 > limit {
            return Err(PyValueError::new_err(format!(
                "a {m} × {n} matrix with {count} cells is past the limit of {limit} rows or columns"
            )));
        }
        Ok(Self { values, places, rows, columns })
    }

    /// Like [`read`](Self::read), after which Python lets go of its own list of cells.
    pub fn take(cells: &Bound<PyAny>) -> PyResult<Self> {
        let read = Self::read(cells)?;
        cells.call_method0("release")?;
        Ok(read)
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.columns.len())
    }

    pub fn grid(&self) -> Option<MatRef<'_, f64>> {
        let (rows, cols) = self.shape();
        self.places.is_none().then(|| MatRef::from_row_major_slice(&self.values, rows, cols))
    }

    /// The row and column of the value at `index`.
    fn place(&self, index: usize) -> (usize, usize) {
        match &self.places {
            Some([rows, columns]) => (rows[index] as usize, columns[index] as usize),
            None => (index / self.columns.len(), index % self.columns.len()),
        }
    }

    fn name(&self, (i, j): (usize, usize)) -> String {
        format!("row {}, column {}", self.rows.id(i), self.columns.id(j))
    }

    /// Refuses the first value that `is_unusable`.
    pub fn refuse(&self, is_unusable: impl Fn(f64) -> bool) -> Result<(), Error> {
        let Some(index) = self.values.iter().position(|&value| is_unusable(value)) else {
            return Ok(());
        };
        let (place, value) = (self.name(self.place(index)), self.values[index]);
        Err(Error::Mismatch(format!("{place} holds {value}, which is not a finite number")))
    }

    /// The known cells.
    pub fn entries(&self, duplicates: Duplicates) -> Result<Entries, Error> {
        self.refuse(f64::is_infinite)?;
        match self.places.clone() {
            Some([rows, cols]) => {
                self.sorted(Triplets { rows, cols, values: self.values.clone() }, duplicates)
            }
            None => self.grid_entries(),
        }
    }

    /// The same, leaving only the ids here, so that no cell is held twice during a fit.
    pub fn take_entries(&mut self, duplicates: Duplicates) -> Result<Entries, Error> {
        self.refuse(f64::is_infinite)?;
        let grid = self.places.is_none().then(|| self.grid_entries());
        let [rows, cols] = self.places.replace(Default::default()).unwrap_or_default();
        let values = std::mem::take(&mut self.values);
        grid.unwrap_or_else(|| self.sorted(Triplets { rows, cols, values }, duplicates))
    }

    fn grid_entries(&self) -> Result<Entries, Error> {
        let (rows, cols) = self.shape();
        Ok(Entries::from_dense(MatRef::from_row_major_slice(&self.values, rows, cols))?)
    }

    fn sorted(&self, mut list: Triplets, duplicates: Duplicates) -> Result<Entries, Error> {
        let holes: Vec<usize> = (0..list.len()).filter(|&at| list.values[at].is_nan()).collect();
        list.drop_holes(0);
        let (rows, cols) = self.shape();
        Entries::from_triplets(rows, cols, list, duplicates).map_err(|error| match error {
            lr_core::Error::Duplicate { row, col, first, second } => {
                let among_all =
                    |nth| holes.iter().fold(nth, |at, &hole| at + usize::from(hole <= at));
                Error::Mismatch(format!(
                    "{} is given twice, at positions {} and {}; \
                     choose duplicates='mean' or duplicates='last'",
                    self.name((row, col)),
                    among_all(first),
                    among_all(second),
                ))
            }
            error => error.into(),
        })
    }

    /// `entries` under these ids.
    pub fn table<'a>(&'a self, entries: &'a Entries) -> Result<Table<'a>, Error> {
        Table::new(entries, &self.rows, &self.columns)
    }

    /// [Takes](Self::take_entries) the known cells, with any `weights`.
    pub fn weighted(
        &mut self,
        weights: Option<Self>,
        duplicates: Duplicates,
    ) -> Result<Entries, Error> {
        let entries = self.take_entries(duplicates)?;
        let Some(mut weights) = weights else { return Ok(entries) };
        let given = weights.take_entries(duplicates)?;
        self.table(&entries)?.weighted(&weights.table(&given)?)
    }

    /// A grid as a robust fit takes it, with no copy.
    pub fn observed(&self) -> Result<Observed<'_>, Error> {
        self.refuse(f64::is_infinite)?;
        let grid = self.grid().ok_or_else(|| Error::Mismatch("a dense matrix is needed".into()))?;
        Observed::new(grid, &self.rows, &self.columns)
    }
}
