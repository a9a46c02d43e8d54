//! A fitted model, and its predictions.

use std::ops::Range;

use lr_core::faer::{Accum, MatMut};
use lr_core::{Axis, Factored};
use lr_io::Labels;
use lr_linalg::multiply_into;

use crate::Bounds;
use crate::link::Link;
use crate::pattern::Pattern;
use crate::row_model::RowModel;
use crate::rpca::Screen;
use crate::table::Ids;
use crate::uncertainty::Uncertainty;

/// A low-rank estimate of a matrix, with the ids of its rows and columns.
///
/// Positions count from 0; [`Labels::position`] finds one from an id. Methods that take a position
/// panic if it is out of range.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) factors: Factored,
    pub(crate) rows: Labels,
    pub(crate) columns: Labels,
    /// The number of known cells in each row, and in each column.
    pub(crate) counts: [Vec<f64>; 2],
    pub(crate) fallback: Fallback,
    pub(crate) links: Vec<Link>,
    pub(crate) uncertainty: Option<Uncertainty>,
    pub(crate) row_model: RowModel,
    pub(crate) bounds: Bounds,
    /// Present after a robust fit.
    pub(crate) screen: Option<Screen>,
    pub(crate) missing_markers: Vec<String>,
}

/// Estimates for a cell of whose row or column, or both, nothing is known.
#[derive(Clone, Debug)]
pub(crate) struct Fallback {
    /// For each row, at an unknown column.
    pub by_row: Vec<f64>,
    /// For each column, at an unknown row.
    pub by_column: Vec<f64>,
    pub overall: f64,
}

/// What a fit hands over to make a [`Model`].
pub(crate) struct Estimate {
    /// On the scale of the links, in the data's units.
    pub factors: Factored,
    /// In the data's units, with no link.
    pub fallback: Fallback,
    /// One per column.
    pub links: Vec<Link>,
    pub uncertainty: Option<Uncertainty>,
    pub row_model: RowModel,
}

impl Model {
    pub(crate) fn new<'a>(ids: impl Into<Ids<'a>>, pattern: &Pattern, estimate: Estimate) -> Self {
        let Ids { rows, columns } = ids.into();
        Self::with_ids(rows, columns, pattern, estimate)
    }

    pub(crate) fn with_ids(
        rows: &Labels,
        columns: &Labels,
        pattern: &Pattern,
        estimate: Estimate,
    ) -> Self {
        let Estimate { factors, fallback, links, uncertainty, row_model } = estimate;
        let counts = [Axis::Rows, Axis::Columns]
            .map(|axis| pattern.counts(axis).iter().map(|&count| count as f64).collect());
        Self {
            factors,
            rows: rows.clone(),
            columns: columns.clone(),
            counts,
            fallback,
            links,
            uncertainty,
            row_model,
            bounds: Bounds::default(),
            screen: None,
            missing_markers: Vec::new(),
        }
    }

    /// The estimate as `u·vᵀ`, before any column's link is undone and before the bounds. Offsets
    /// are extra columns.
    pub fn factors(&self) -> &Factored {
        &self.factors
    }

    /// The range to which estimates are clipped.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The extra markers of a hole, such as `-999`, with which the fitted file was read.
    pub fn missing_markers(&self) -> &[String] {
        &self.missing_markers
    }

    /// Keeps such markers with the model, for reading new rows.
    pub fn set_missing_markers(&mut self, markers: Vec<String>) {
        self.missing_markers = markers;
    }

    /// The ids of the rows.
    pub fn rows(&self) -> &Labels {
        &self.rows
    }

    /// The ids of the columns.
    pub fn columns(&self) -> &Labels {
        &self.columns
    }

    /// The row and the column, each `None` if the fit saw no cell of it.
    pub(crate) fn seen(
        &self,
        row: Option<usize>,
        column: Option<usize>,
    ) -> (Option<usize>, Option<usize>) {
        (row.filter(|&i| self.counts[0][i] > 0.0), column.filter(|&j| self.counts[1][j] > 0.0))
    }

    /// Whether the estimate of this cell rests on offsets alone, as its row or column is `None`
    /// or held no known cell.
    pub fn is_fallback(
        &self,
        row: impl Into<Option<usize>>,
        column: impl Into<Option<usize>>,
    ) -> bool {
        !matches!(self.seen(row.into(), column.into()), (Some(_), Some(_)))
    }

    /// The estimate of one cell. `None` stands for a row or column that the model does not have.
    pub fn predict(&self, row: impl Into<Option<usize>>, column: impl Into<Option<usize>>) -> f64 {
        self.bounds.clip(self.unclipped(row.into(), column.into()))
    }

    pub(crate) fn unclipped(&self, row: Option<usize>, column: Option<usize>) -> f64 {
        match self.seen(row, column) {
            (Some(i), Some(j)) => self.links[j].invert(self.factors.at(i, j)),
            (Some(i), None) => self.fallback.by_row[i],
            (None, Some(j)) => self.fallback.by_column[j],
            (None, None) => self.fallback.overall,
        }
    }

    /// Writes the estimates of a whole row to `out`, which has one place per column.
    pub fn predict_row(&self, row: usize, out: &mut [f64]) {
        self.unclipped_rows(row..row + 1, out);
        out.iter_mut().for_each(|estimate| *estimate = self.bounds.clip(*estimate));
    }

    /// Writes consecutive rows to `out`, one after another.
    pub(crate) fn unclipped_rows(&self, rows: Range<usize>, out: &mut [f64]) {
        let (u, width) =
            (self.factors.u.as_ref().subrows(rows.start, rows.len()), self.columns.len());
        let transposed = MatMut::from_column_major_slice_mut(out, width, rows.len());
        multiply_into(transposed, Accum::Replace, 1.0, self.factors.v.as_ref(), u.transpose());
        let is_plain = |j: &usize| self.counts[1][*j] > 0.0 && self.links[*j] == Link::Identity;
        let special: Vec<usize> = (0..width).filter(|j| !is_plain(j)).collect();
        for (i, estimates) in rows.zip(out.chunks_mut(width)) {
            let mut finish = |j: usize| {
                let estimate = &mut estimates[j];
                *estimate = match self.is_fallback(i, j) {
                    true => self.unclipped(Some(i), Some(j)),
                    false => self.links[j].invert(*estimate),
                };
            };
            match self.counts[0][i] > 0.0 {
                true => special.iter().for_each(|&j| finish(j)),
                false => (0..width).for_each(finish),
            }
        }
    }
}
