//! A matrix read from a file, whatever the format.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use faer::MatRef;
use lr_core::{Duplicates, Entries, Triplets};

use crate::error::{blame, file_name};
use crate::text::{self, grid::GridText, layout::listing};
use crate::{Error, Labels, Problem, ReadOptions};
use crate::{format::Format, listed, matlab, matrix_market, numpy, source::Source, typed};

/// Reads the matrix at `path`, or on standard input if that is `-`.
pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Dataset, Error> {
    let file = file_name(path.as_ref(), "standard input");
    let dataset = blame(&file, || {
        let source = Source::open(path.as_ref())?;
        let dataset = match source.format {
            Format::Text(_) | Format::Xlsx | Format::Parquet => read_table(source, options),
            Format::Matlab => matlab::read(source, options),
            Format::MatrixMarket => matrix_market::read(source, options),
            Format::Npy => numpy::read_npy(source, options),
            Format::Npz => numpy::read_npz(source, options),
        }?;
        let is_empty = dataset.rows.is_empty() || dataset.columns.is_empty();
        if is_empty { Err(Problem::Empty) } else { Ok(dataset) }
    })?;
    Ok(Dataset { file, ..dataset })
}

fn read_table(source: Source, options: &ReadOptions) -> Result<Dataset, Problem> {
    let (source, options, origin) = typed::as_text(source, options)?;
    if options.triplets || options.columns.is_some() {
        return text::triplets::read(source, &options, origin);
    }
    let origin = Arc::new(origin);
    let dataset = text::grid::read(source, &options, &origin)?;
    Ok(Dataset { description: origin.describe(&dataset.description), ..dataset })
}

/// A matrix with holes, its labels, and what is needed to write it back filled.
pub struct Dataset {
    file: String,
    pub(crate) cells: Cells,
    rows: Labels,
    columns: Labels,
    pub(crate) description: String,
    pub(crate) warnings: Vec<String>,
    pub(crate) is_pattern: bool,
    pub(crate) grid_text: Option<GridText>,
}

/// A matrix with no holes, as its file stored it.
#[derive(Clone, Copy)]
pub enum Matrix<'a> {
    /// Every cell, in row-major or column-major order.
    Dense(MatRef<'a, f64>),
    /// The listed cells; the others are zero.
    Sparse(&'a Entries),
}

pub(crate) enum Cells {
    Dense(Dense, OnceLock<Entries>),
    /// With the first cell that was listed as missing.
    Listed(Entries, Option<(usize, usize)>),
}

/// Every cell in the file's own order, with NaN for a hole.
pub(crate) struct Dense {
    pub values: Vec<f64>,
    pub nrows: usize,
    pub ncols: usize,
    pub column_major: bool,
}

impl Dense {
    pub fn view(&self) -> MatRef<'_, f64> {
        if self.column_major {
            MatRef::from_column_major_slice(&self.values, self.nrows, self.ncols)
        } else {
            MatRef::from_row_major_slice(&self.values, self.nrows, self.ncols)
        }
    }

    /// The row and column of the first value that passes `test`.
    pub fn find(&self, test: impl Fn(f64) -> bool) -> Option<(usize, usize)> {
        let at = self.values.iter().position(|&value| test(value))?;
        Some(if self.column_major {
            (at % self.nrows, at / self.nrows)
        } else {
            (at / self.ncols, at % self.ncols)
        })
    }
}

impl From<Dense> for Cells {
    fn from(dense: Dense) -> Self {
        Self::Dense(dense, OnceLock::new())
    }
}

impl Dataset {
    /// A matrix that came from no file, to be written with [`write_filled`](Self::write_filled).
    pub fn blank((nrows, ncols): (usize, usize)) -> Self {
        let dense =
            Dense { values: vec![f64::NAN; nrows * ncols], nrows, ncols, column_major: false };
        Self::new(dense.into(), [nrows, ncols].map(|len| Labels::numbered(0, len)), "nothing")
    }

    /// `reading` completes the sentence "Read a 2 × 3 matrix from …".
    pub(crate) fn new(cells: Cells, [rows, columns]: [Labels; 2], reading: &str) -> Self {
        Self {
            description: format!(
                "Read a {} × {} matrix from {reading}.",
                rows.len(),
                columns.len()
            ),
            file: String::new(),
            cells,
            rows,
            columns,
            warnings: Vec::new(),
            is_pattern: false,
            grid_text: None,
        }
    }

    /// A bare array, whose rows and columns count from `base`.
    pub(crate) fn of_array(
        mut dense: Dense,
        base: u32,
        reading: &str,
        options: &ReadOptions,
    ) -> Result<Self, Problem> {
        numpy::blank_declared(&mut dense.values, options);
        let labels = [dense.nrows, dense.ncols].map(|len| Labels::numbered(base, len));
        if let Some((row, column)) = dense.find(f64::is_infinite) {
            let (row_id, column_id) = (labels[0].id(row), labels[1].id(column));
            let place = format!("row {row_id}, column {column_id} (counted from {base})");
            return Err(Problem::value(place, &dense.view()[(row, column)].to_string()));
        }
        Ok(Self::new(dense.into(), labels, reading))
    }

    /// The numbers of rows and columns. Columns that are only carried through do not count.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.columns.len())
    }

    /// The ids of the rows.
    pub fn rows(&self) -> &Labels {
        &self.rows
    }

    /// The ids of the columns.
    pub fn columns(&self) -> &Labels {
        &self.columns
    }

    /// One sentence on how the file was understood.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// What was accepted but deserves a look.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether the file was a grid in a table, which with no holes may be triplets read the wrong way.
    pub fn is_text_grid(&self) -> bool {
        self.grid_text.is_some()
    }

    /// Every cell, uncopied and with NaN for a hole, if the file stored them all.
    pub fn dense(&self) -> Option<MatRef<'_, f64>> {
        match &self.cells {
            Cells::Dense(dense, _) => Some(dense.view()),
            Cells::Listed(..) => None,
        }
    }

    /// The number of known cells.
    pub fn known(&self) -> usize {
        match &self.cells {
            Cells::Dense(dense, _) => dense.values.iter().filter(|value| !value.is_nan()).count(),
            Cells::Listed(entries, _) => entries.len(),
        }
    }

    /// The known cells, for completion. A pattern file has no values, and is refused.
    pub fn entries(&self) -> Result<&Entries, Error> {
        blame(&self.file, || match &self.cells {
            _ if self.is_pattern => Err(Problem::line(
                1,
                "a pattern matrix has no values to fit; only `lr svd` takes one",
            )),
            Cells::Listed(entries, _) => Ok(entries),
            Cells::Dense(dense, cache) => match cache.get() {
                Some(entries) => Ok(entries),
                None => {
                    listed::check_memory(self.known() as u64)?;
                    Entries::from_dense(dense.view())
                        .map(|entries| cache.get_or_init(|| entries))
                        .map_err(|error| Problem::content(error.to_string()))
                }
            },
        })
    }

    /// For triplets, which name only the columns that they have cells in, the same cells with the
    /// `wanted` columns first and any others after. Every other kind of file stays as it is.
    pub fn with_columns(self, wanted: &Labels) -> Result<Self, Error> {
        let (Cells::Listed(entries, hole), true) = (&self.cells, self.columns.is_named()) else {
            return Ok(self);
        };
        let (mut ids, mut places): (Vec<_>, _) = (wanted.iter().collect(), Vec::new());
        for id in self.columns.iter() {
            let place = wanted.position(&id).filter(|&place| ids[place] == id);
            places.push(place.unwrap_or(ids.len()));
            ids.extend(place.is_none().then_some(id));
        }
        let refuse = |cause: String| Problem::Content(cause).in_file(&self.file);
        if places.iter().all(|&place| place >= wanted.len()) {
            let (expected, given) = ids.split_at(wanted.len());
            let (expected, given) = (listing(expected), listing(given));
            return Err(refuse(format!(
                "no column id matches: expected some of {expected}; found {given}"
            )));
        }
        let mut cells = Triplets::default();
        entries.iter().for_each(|(i, j, value)| cells.push(i as u32, places[j] as u32, value));
        let entries = Entries::from_triplets(self.rows.len(), ids.len(), cells, Duplicates::Refuse)
            .map_err(|error| refuse(error.to_string()))?;
        let columns = Labels::named(&ids).expect("an id is added only if it is new");
        let hole = hole.map(|(i, j)| (i, places[j]));
        Ok(Self { cells: Cells::Listed(entries, hole), columns, ..self })
    }

    /// The whole matrix, uncopied, for a decomposition. A cell marked as missing is refused.
    pub fn matrix(&self) -> Result<Matrix<'_>, Error> {
        let (matrix, hole) = match &self.cells {
            Cells::Dense(dense, _) => (Matrix::Dense(dense.view()), dense.find(f64::is_nan)),
            Cells::Listed(entries, hole) => (Matrix::Sparse(entries), *hole),
        };
        let Some((row, column)) = hole else { return Ok(matrix) };
        let (row, column) = (self.rows.id(row), self.columns.id(column));
        let cause =
            format!("row {row}, column {column} is missing (NaN); fill it with `lr complete`");
        Err(Problem::Content(cause).in_file(&self.file))
    }
}
