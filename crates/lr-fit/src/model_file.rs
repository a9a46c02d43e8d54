//! The model file: an `.npz` archive that NumPy opens without pickle.

use std::path::Path;

use lr_core::Factored;
use lr_io::{ArchiveReader, ArchiveWriter, Output};
use lr_linalg::Panel;
use serde::{Deserialize, Serialize};

use crate::model::Fallback;
use crate::{Error, Model};

/// The version that this release writes, and the latest that it reads.
const FORMAT_VERSION: u64 = 1;

/// The entry `meta`.
#[derive(Serialize, Deserialize)]
struct Meta {
    format_version: u64,
    fallback: f64,
}

impl Model {
    /// Writes the model to `path`, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let mut output = Output::create(path)?;
        self.write(&mut output)?;
        Ok(output.commit()?)
    }

    /// Writes the model to an output that the caller opened early, and will commit.
    pub fn write(&self, output: &mut Output) -> Result<(), Error> {
        let meta = Meta { format_version: FORMAT_VERSION, fallback: self.fallback.overall };
        let mut archive = ArchiveWriter::new(output);
        archive.text("meta", &serde_json::json!(meta).to_string())?;
        archive.matrix("u", self.factors.u.as_ref())?;
        archive.matrix("v", self.factors.v.as_ref())?;
        archive.labels("rows", &self.rows)?;
        archive.labels("columns", &self.columns)?;
        archive.vector("row_counts", &self.counts[0])?;
        archive.vector("column_counts", &self.counts[1])?;
        archive.vector("row_fallback", &self.fallback.by_row)?;
        archive.vector("column_fallback", &self.fallback.by_column)?;
        Ok(archive.finish()?)
    }

    /// Reads a model that this release or an earlier one wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut file = ModelReader {
            name: path.as_ref().display().to_string(),
            archive: ArchiveReader::open(path)?,
        };
        let meta = file.meta()?;
        let (rows, columns) = (file.archive.labels("rows")?, file.archive.labels("columns")?);
        let (m, n) = (rows.len(), columns.len());
        Ok(Self {
            factors: file.factored(["u", "v"], (m, n))?,
            counts: [file.vector("row_counts", m)?, file.vector("column_counts", n)?],
            fallback: Fallback {
                by_row: file.vector("row_fallback", m)?,
                by_column: file.vector("column_fallback", n)?,
                overall: meta.fallback,
            },
            rows,
            columns,
        })
    }
}

/// Reads entries, and checks each against the shape that the model needs.
struct ModelReader {
    name: String,
    archive: ArchiveReader,
}

impl ModelReader {
    fn require(&self, holds: bool, cause: impl FnOnce() -> String) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(Error::Model { file: self.name.clone(), cause: cause() }) }
    }

    fn meta(&mut self) -> Result<Meta, Error> {
        self.require(self.archive.contains("meta"), || {
            "this is not an lr model: it has no entry `meta`".into()
        })?;
        let text = self.archive.text("meta")?;
        let damaged = |error| Error::Model {
            file: self.name.clone(),
            cause: format!("entry `meta` is damaged: {error}"),
        };
        let json: serde_json::Value = serde_json::from_str(&text).map_err(damaged)?;
        let version = json["format_version"].as_u64().unwrap_or_default();
        self.require(version <= FORMAT_VERSION, || {
            format!("the model has format version {version}, but this lr reads only up to version {FORMAT_VERSION}; upgrade lr")
        })?;
        serde_json::from_value(json).map_err(damaged)
    }

    fn check(&self, name: &str, expected: usize, given: usize, finite: bool) -> Result<(), Error> {
        self.require(expected == given, || {
            format!("entry `{name}` has length {given}, where {expected} is needed")
        })?;
        self.require(finite, || format!("entry `{name}` holds a value that is not finite"))
    }

    fn vector(&mut self, name: &str, length: usize) -> Result<Vec<f64>, Error> {
        let values = self.archive.vector(name)?;
        self.check(name, length, values.len(), values.iter().all(|value| value.is_finite()))?;
        Ok(values)
    }

    fn panel(&mut self, name: &str, rows: usize) -> Result<Panel, Error> {
        let matrix = self.archive.matrix(name)?;
        self.check(name, rows, matrix.nrows(), matrix.is_all_finite())?;
        Ok(matrix.as_ref().into())
    }

    fn factored(
        &mut self,
        [left, right]: [&str; 2],
        (rows, cols): (usize, usize),
    ) -> Result<Factored, Error> {
        let (u, v) = (self.panel(left, rows)?, self.panel(right, cols)?);
        self.require(u.ncols() == v.ncols(), || {
            format!("entries `{left}` and `{right}` differ in their number of columns")
        })?;
        Ok(Factored { u, v })
    }
}
