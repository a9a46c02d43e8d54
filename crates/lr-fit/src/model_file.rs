//! The model file: an `.npz` archive that NumPy opens without pickle.

use std::path::Path;

use lr_core::Factored;
use lr_io::{ArchiveReader, ArchiveWriter, Output};
use lr_linalg::Panel;
use lr_nonconvex::BinaryLink;
use serde::{Deserialize, Serialize};

use crate::link::Link;
use crate::model::Fallback;
use crate::row_model::RowModel;
use crate::rpca::Screen;
use crate::uncertainty::Uncertainty;
use crate::{Bounds, Error, Model};

/// The version that this release writes, and the latest that it reads.
const FORMAT_VERSION: u64 = 1;

/// The entry `meta`.
#[derive(Serialize, Deserialize)]
struct Meta {
    format_version: u64,
    fallback: f64,
    /// `None` for an infinite end, which JSON cannot spell.
    bounds: [Option<f64>; 2],
    ridge: f64,
    center_rows: bool,
    #[serde(default)]
    cleans_rows: bool,
    #[serde(default)]
    missing: Vec<String>,
}

impl Model {
    /// Writes the model to `path`, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let mut output = Output::create(path)?;
        output.check_archive()?;
        self.write(&mut output)?;
        Ok(output.commit()?)
    }

    /// Writes the model to an output that the caller opened early, and will commit.
    pub fn write(&self, output: &mut Output) -> Result<(), Error> {
        let meta = Meta {
            format_version: FORMAT_VERSION,
            fallback: self.fallback.overall,
            bounds: self.bounds.ends().map(|end| end.is_finite().then_some(end)),
            ridge: self.row_model.ridge,
            center_rows: self.row_model.center_rows,
            cleans_rows: self.cleans_rows(),
            missing: self.missing_markers.clone(),
        };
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
        let (kinds, shifts): (Vec<f64>, Vec<f64>) = self.links.iter().map(encode_link).unzip();
        archive.vector("links", &kinds)?;
        archive.vector("link_shifts", &shifts)?;
        archive.vector("offsets", &self.row_model.offsets)?;
        archive.matrix("design", self.row_model.design.as_ref())?;
        archive.vector("scales", &self.row_model.scales)?;
        if let Some(screen) = &self.screen {
            archive.vector("thresholds", &screen.thresholds)?;
        }
        if let Some(Uncertainty { variance, scales, quantiles }) = &self.uncertainty {
            archive.matrix("variance_u", variance.u.as_ref())?;
            archive.matrix("variance_v", variance.v.as_ref())?;
            archive.vector("spread_scales", scales)?;
            archive.vector("error_quantiles", quantiles)?;
        }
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
            links: file.links(n)?,
            uncertainty: file.uncertainty((m, n))?,
            row_model: file.row_model(&meta, n)?,
            bounds: file.bounds(&meta)?,
            screen: file.screen(&meta, n)?,
            missing_markers: meta.missing,
            rows,
            columns,
        })
    }
}

/// A link's kind, and its shift.
fn encode_link(link: &Link) -> (f64, f64) {
    match *link {
        Link::Identity => (0.0, 0.0),
        Link::Log { shift } => (1.0, shift),
        Link::Binary(BinaryLink::Logistic) => (2.0, 0.0),
        Link::Binary(BinaryLink::Probit) => (3.0, 0.0),
    }
}

/// Reads entries, and checks each against the shape that the model needs.
struct ModelReader {
    name: String,
    archive: ArchiveReader,
}

impl ModelReader {
    fn fault(&self, cause: impl Into<String>) -> Error {
        Error::Model { file: self.name.clone(), cause: cause.into() }
    }

    fn require(&self, holds: bool, cause: impl FnOnce() -> String) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(self.fault(cause())) }
    }

    fn meta(&mut self) -> Result<Meta, Error> {
        self.require(self.archive.contains("meta"), || {
            "this is not an lr model: it has no entry `meta`".into()
        })?;
        let text = self.archive.text("meta")?;
        let damaged = |error| self.fault(format!("entry `meta` is damaged: {error}"));
        let json: serde_json::Value = serde_json::from_str(&text).map_err(damaged)?;
        let version = json["format_version"].as_u64().unwrap_or_default();
        self.require(version <= FORMAT_VERSION, || {
            format!("the model has format version {version}, but this lr reads only up to version {FORMAT_VERSION}; upgrade lr")
        })?;
        serde_json::from_value(json).map_err(damaged)
    }

    fn bounds(&self, meta: &Meta) -> Result<Bounds, Error> {
        let [low, high] = meta.bounds;
        Bounds::new(low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY))
            .map_err(|_| self.fault("the bounds in entry `meta` are out of order"))
    }

    fn links(&mut self, cols: usize) -> Result<Vec<Link>, Error> {
        let (kinds, shifts) = (self.vector("links", cols)?, self.vector("link_shifts", cols)?);
        let is_shared =
            kinds.iter().all(|&kind| kind < 2.0) || kinds.iter().all(|&k| k == kinds[0]);
        self.require(is_shared, || "entry `links` mixes a link for labels with others".into())?;
        let decode = |(kind, shift)| match kind {
            0.0 => Ok(Link::Identity),
            1.0 => Ok(Link::Log { shift }),
            2.0 => Ok(Link::Binary(BinaryLink::Logistic)),
            3.0 => Ok(Link::Binary(BinaryLink::Probit)),
            _ => {
                Err(self.fault(format!("entry `links` holds {kind}, where 0, 1, 2 or 3 is needed")))
            }
        };
        kinds.into_iter().zip(shifts).map(decode).collect()
    }

    fn row_model(&mut self, meta: &Meta, cols: usize) -> Result<RowModel, Error> {
        let scales = self.sizes("scales", cols)?;
        self.require(meta.ridge >= 0.0, || "the ridge in entry `meta` is negative".into())?;
        Ok(RowModel {
            offsets: self.vector("offsets", cols)?,
            design: self.panel("design", cols)?,
            scales,
            ridge: meta.ridge,
            center_rows: meta.center_rows,
        })
    }

    fn screen(&mut self, meta: &Meta, cols: usize) -> Result<Option<Screen>, Error> {
        if !self.archive.contains("thresholds") {
            return Ok(None);
        }
        Ok(Some(Screen { thresholds: self.sizes("thresholds", cols)?, cleans: meta.cleans_rows }))
    }

    fn uncertainty(&mut self, (rows, cols): (usize, usize)) -> Result<Option<Uncertainty>, Error> {
        if !self.archive.contains("error_quantiles") {
            return Ok(None);
        }
        let quantiles = self.archive.vector("error_quantiles")?;
        let usable = |value: &f64| (0.0..f64::INFINITY).contains(value);
        let valid = !quantiles.is_empty() && quantiles.is_sorted() && quantiles.iter().all(usable);
        self.require(valid, || "entry `error_quantiles` is not a rising list of sizes".into())?;
        let scales = self.vector("spread_scales", cols + 1)?;
        self.require(scales.iter().all(usable), || {
            "entry `spread_scales` holds a negative value".into()
        })?;
        let variance = self.factored(["variance_u", "variance_v"], (rows + 1, cols + 1))?;
        Ok(Some(Uncertainty { variance, scales, quantiles }))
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

    fn sizes(&mut self, name: &str, length: usize) -> Result<Vec<f64>, Error> {
        let sizes = self.vector(name, length)?;
        self.require(sizes.iter().all(|&size| size > 0.0), || {
            format!("entry `{name}` holds a value that is not above 0")
        })?;
        Ok(sizes)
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
