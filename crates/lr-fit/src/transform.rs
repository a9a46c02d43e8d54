//! Filling new rows from a fitted model, without changing it.

use lr_core::{Axis, Duplicates, Entries, Factored, Triplets};
use lr_io::{Labels, listing};
use lr_linalg::vector::max_abs;
use lr_linalg::{Panel, Regression, Systems};
use rayon::prelude::*;

use crate::model::Fallback;
use crate::pattern::Pattern;
use crate::prepare::{line_means, or_else};
use crate::row_model::RowModel;
use crate::rpca::{Screen, solve_robustly};
use crate::summary::counted;
use crate::{Error, Model, Observed, Sparse, Table, binary, matching};

/// Estimates for rows that a model has not seen.
#[derive(Clone, Debug)]
pub struct Transformed {
    /// The new rows by the fitted columns, in the fitted order. It has no intervals.
    pub model: Model,
    /// Everything that deserves a look.
    pub warnings: Vec<String>,
    /// For each column of the new table, the model's.
    columns: Vec<Option<usize>>,
}

impl Transformed {
    /// Writes the estimates of a row in the new table's own column order, with NaN for a column
    /// that the model does not have.
    pub fn predict_row(&self, row: usize, out: &mut [f64]) {
        for (estimate, column) in out.iter_mut().zip(&self.columns) {
            *estimate = column.map_or(f64::NAN, |j| self.model.predict(row, j));
        }
    }

    /// Like [`predict_row`](Self::predict_row), with NaN too for a column of which the fit saw no
    /// cell: a mere fallback should not replace a known value.
    pub fn clean_row(&self, row: usize, out: &mut [f64]) {
        for (estimate, &column) in out.iter_mut().zip(&self.columns) {
            *estimate =
                self.model.seen(None, column).1.map_or(f64::NAN, |j| self.model.predict(row, j));
        }
    }

    /// The sparse part of `data`, which are the new rows. Only a robust model has one.
    pub fn sparse<'a>(&'a self, data: &'a Observed<'a>) -> Result<Sparse<'a>, Error> {
        self.model.sparse_of(data, Some(&self.columns))
    }
}

impl Model {
    /// Estimates new rows from their known cells. Each row is solved alone, and after a robust fit
    /// its outliers have no effect.
    ///
    /// Columns are matched by name if both sides have names, and otherwise by position.
    pub fn transform<'a>(&self, table: impl Into<Table<'a>>) -> Result<Transformed, Error> {
        let table = table.into();
        let (columns, mut warnings) = self.match_columns(&table.columns)?;
        let RowModel { offsets, scales, center_rows, .. } = &self.row_model;

        let link = self.binary_link();
        let labels = link.map(|_| own_labels(&table, &columns)).transpose()?;
        let (mut cells, mut unusable) = (Triplets::default(), Vec::new());
        for (i, column, value) in labels.as_ref().unwrap_or(table.entries).iter() {
            let Some(j) = self.seen(None, columns[column]).1 else { continue };
            let offset = if link.is_some() { 0.0 } else { offsets[j] };
            match self.links[j].apply(value) - offset {
                centred if (centred / scales[j]).is_finite() => {
                    cells.push(i as u32, j as u32, centred)
                }
                _ => unusable.push((i, column, value)),
            }
        }
        warnings.extend(unusable.first().map(|&(i, j, value)| {
            format!(
                "the model's scale cannot take {}, such as {value:?} in {}; the fills do not draw on any such cell",
                counted(unusable.len(), "known cell"),
                table.place(i, j)
            )
        }));
        let (rows, cols) = (table.rows.len(), self.columns.len());
        let centred = Entries::from_triplets(rows, cols, cells, Duplicates::Refuse)?;
        let pattern = Pattern::of(&centred);
        warnings.extend(pattern.empty_rows(&table));

        let means = or_else(line_means(&centred, Axis::Rows, |_, _, cell| cell), 0.0);
        let shifts = if *center_rows { means.clone() } else { vec![0.0; rows] };
        // As in a fit: a row falls back on the offsets, or on its own mean if there are none.
        let by_row = match max_abs(offsets) == 0.0 && !center_rows {
            true if link.is_some() => means.iter().map(|mean| 0.5 * (1.0 + mean)).collect(),
            true => means,
            false => shifts.iter().map(|shift| self.fallback.overall + shift).collect(),
        };
        let row_counts = pattern.counts(Axis::Rows).iter().map(|&count| count as f64).collect();
        let x = match link {
            Some(link) => binary::solve_rows(&self.row_model, &centred, link.loss()),
            None => solve_rows(&self.row_model, self.screen.as_ref(), &centred, &shifts),
        };
        let model = Self {
            missing_markers: Vec::new(),
            factors: with_offsets(&self.row_model, &x, &shifts),
            rows: table.rows.into_owned(),
            columns: self.columns.clone(),
            counts: [row_counts, self.counts[1].clone()],
            fallback: Fallback {
                by_row,
                by_column: self.fallback.by_column.clone(),
                ..self.fallback
            },
            links: self.links.clone(),
            uncertainty: None,
            row_model: self.row_model.clone(),
            bounds: self.bounds,
            screen: self.screen.clone(),
        };
        Ok(Transformed { model, warnings, columns })
    }

    /// The model's column for each of `given`, and warnings of those that one side lacks.
    fn match_columns(&self, given: &Labels) -> Result<(Vec<Option<usize>>, Vec<String>), Error> {
        let refuse =
            |cause| Error::Mismatch(format!("the new rows do not suit the model: {cause}"));
        let places = matching::positions(&self.columns, given, "column").map_err(refuse)?;
        let mut columns = vec![None; given.len()];
        for (j, place) in places.iter().enumerate() {
            place.iter().for_each(|&place| columns[place] = Some(j));
        }
        let unmatched = |labels: &Labels, partners: &[Option<usize>]| -> Vec<String> {
            let ids = labels.iter().zip(partners);
            ids.filter(|(_, partner)| partner.is_none()).map(|(id, _)| id.into()).collect()
        };
        let (lacking, extra) = (unmatched(&self.columns, &places), unmatched(given, &columns));
        if extra.len() == given.len() {
            let (ours, theirs) = (listing(&lacking), listing(&extra));
            return Err(refuse(format!(
                "no column name matches; the model has {ours}, and the rows have {theirs}"
            )));
        }
        let mut warnings = Vec::new();
        if !lacking.is_empty() {
            let (count, names) = (counted(lacking.len(), "column"), listing(&lacking));
            warnings
                .push(format!("the new rows lack {count} of the model, taken as unknown: {names}"));
        }
        if !extra.is_empty() {
            let (count, names) = (counted(extra.len(), "column"), listing(&extra));
            warnings.push(format!(
                "the model lacks {count} of the new rows, carried through unfilled: {names}"
            ));
        }
        Ok((columns, warnings))
    }
}

/// Each row's `x`, for cells that have lost their columns' offsets.
fn solve_rows(
    rule: &RowModel,
    screen: Option<&Screen>,
    centred: &Entries,
    shifts: &[f64],
) -> Panel {
    let RowModel { design, scales, ridge, .. } = rule;
    let (cols, width) = (centred.shape().1, design.ncols());
    let targets = centred.map(|i, j, cell| (cell - shifts[i]) / scales[j]);
    let scaled = Panel::from_fn(cols, width, |j, a| design.row(j)[a] / scales[j]);
    match screen {
        None => solve_lines(&targets.regression(Axis::Rows, &scaled), *ridge),
        Some(Screen { thresholds, .. }) => {
            let thresholds: Vec<f64> =
                thresholds.iter().zip(scales).map(|(size, scale)| size / scale).collect();
            solve_robustly(&targets, &scaled, *ridge, &thresholds)
        }
    }
}

/// The estimate on the scale of the links.
fn with_offsets(rule: &RowModel, x: &Panel, shifts: &[f64]) -> Factored {
    let (RowModel { offsets, design, .. }, rows, cols) = (rule, x.nrows(), rule.offsets.len());
    let by_row = Panel::from_fn(rows, 2, |i, a| [1.0, shifts[i]][a]);
    let by_column = Panel::from_fn(cols, 2, |j, a| [offsets[j], 1.0][a]);
    Factored {
        u: Panel::beside(&[x.as_ref(), by_row.as_ref()]),
        v: Panel::beside(&[design.as_ref(), by_column.as_ref()]),
    }
}

/// The ridge regression of every line.
pub(crate) fn solve_lines(regression: &Regression, ridge: f64) -> Panel {
    let mut x = Panel::zeros(regression.lines.count(), regression.design.ncols());
    if x.ncols() > 0 {
        regression.lines.blocks(&mut x).for_each_init(Systems::default, |systems, mut block| {
            regression.solve_ridge(ridge, &mut block, systems);
        });
    }
    x
}

/// The cells as labels of ±1. A column that the model lacks may hold anything.
fn own_labels(table: &Table, columns: &[Option<usize>]) -> Result<Entries, Error> {
    let entries = &table.entries.map(|_, j, value| columns[j].map_or(1.0, |_| value));
    Table { entries, ..table.clone() }.labels()
}
