//! The rows of all runs, and the questions that figures and claims ask of them.

use std::collections::HashMap;

use anyhow::Result;
use lr_io::{Output, TableWriter, Value as Field};
use serde_json::Value;

use super::{Outcome, Point};
use crate::Grey;

#[derive(Clone, Copy)]
struct Row<'a> {
    point: &'a Point,
    outcome: &'a Outcome,
    values: &'a Value,
}

impl<'a> Row<'a> {
    fn get(&self, column: &str) -> Option<&'a Value> {
        self.values.get(column).or_else(|| self.point.0.get(column))
    }

    /// JSON holds a number that overflowed as null.
    fn number(&self, column: &str) -> Option<f64> {
        self.get(column).map(|value| value.as_f64().unwrap_or(f64::INFINITY))
    }

    fn label(&self, column: &str) -> Option<String> {
        let text = self.get(column)?.as_str().map(String::from);
        text.or_else(|| Some(self.number(column)?.to_string()))
    }
}

/// Rows in the order of the grid. Parameters are columns too. A statistic of no rows is NaN.
#[derive(Clone)]
pub struct Table<'a>(Vec<Row<'a>>);

impl<'a> Table<'a> {
    pub(super) fn new(points: &'a [Point], outcomes: &'a [Outcome]) -> Self {
        let runs = points.iter().zip(outcomes);
        let rows = runs.flat_map(|(point, outcome)| {
            outcome.rows.iter().map(move |values| Row { point, outcome, values })
        });
        Self(rows.collect())
    }

    fn filter(&self, keep: impl FnMut(&Row) -> bool) -> Self {
        Self(self.0.iter().copied().filter(keep).collect())
    }

    /// The rows that hold this word or number in `column`.
    #[must_use]
    pub fn only(&self, column: &str, value: impl ToString) -> Self {
        let label = Some(value.to_string());
        self.filter(|row| row.label(column) == label)
    }

    /// The rows whose number in `column` passes `test`.
    #[must_use]
    pub fn with(&self, column: &str, test: impl Fn(f64) -> bool) -> Self {
        self.filter(|row| row.number(column).is_some_and(&test))
    }

    /// The rows for each value in `column`, in order of appearance.
    pub fn groups(&self, column: &str) -> Vec<(String, Self)> {
        let (mut groups, mut places) = (Vec::new(), HashMap::new());
        for (label, row) in self.0.iter().filter_map(|row| Some((row.label(column)?, *row))) {
            let place = *places.entry(label.clone()).or_insert_with(|| {
                groups.push((label, Self(Vec::new())));
                groups.len() - 1
            });
            groups[place].1.0.push(row);
        }
        groups
    }

    /// The rows of each run.
    pub fn runs(&self) -> Vec<Self> {
        let runs = self.0.chunk_by(|a, b| std::ptr::eq(a.point, b.point));
        runs.map(|rows| Self(rows.to_vec())).collect()
    }

    /// The last row of each run.
    #[must_use]
    pub fn ends(&self) -> Self {
        Self(self.runs().iter().filter_map(|run| run.0.last().copied()).collect())
    }

    /// The pictures of the first run.
    pub fn pictures(&self) -> &'a [(String, Grey)] {
        self.0.first().map_or(&[], |row| &row.outcome.pictures)
    }

    /// The numbers in `column`.
    pub fn column(&self, column: &str) -> Vec<f64> {
        self.0.iter().filter_map(|row| row.number(column)).collect()
    }

    /// The pairs of numbers in two columns.
    pub fn points(&self, x: &str, y: &str) -> Vec<[f64; 2]> {
        self.0.iter().filter_map(|row| Some([row.number(x)?, row.number(y)?])).collect()
    }

    /// The least number in `column`.
    pub fn min(&self, column: &str) -> f64 {
        self.column(column).into_iter().fold(f64::NAN, f64::min)
    }

    /// The greatest number in `column`.
    pub fn max(&self, column: &str) -> f64 {
        self.column(column).into_iter().fold(f64::NAN, f64::max)
    }

    /// The mean of `column`.
    pub fn mean(&self, column: &str) -> f64 {
        let numbers = self.column(column);
        numbers.iter().sum::<f64>() / numbers.len() as f64
    }

    /// The greatest `measure` of any run.
    pub fn worst(&self, measure: impl Fn(&Self) -> f64) -> f64 {
        self.runs().iter().map(measure).fold(f64::NAN, f64::max)
    }

    /// Writes every column that any row has.
    pub(super) fn write(&self, output: &mut Output) -> Result<()> {
        let mut header: Vec<&str> = Vec::new();
        for row in &self.0 {
            let own = row.values.as_object().into_iter().flat_map(|values| values.keys());
            for name in row.point.0.keys().chain(own) {
                if !header.contains(&name.as_str()) {
                    header.push(name);
                }
            }
        }
        let mut writer = TableWriter::new(output, &header)?;
        for row in &self.0 {
            writer.row(header.iter().map(|name| match row.get(name) {
                Some(Value::String(text)) => Field::Text(text),
                Some(value) => value.as_f64().map_or(Field::Text("inf"), Field::Number),
                None => Field::Text(""),
            }))?;
        }
        Ok(writer.finish()?)
    }
}
