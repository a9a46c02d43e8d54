//! Ranges that hold the true value of a cell with a stated probability.

use crate::link::Link;
use crate::uncertainty::Uncertainty;
use crate::{Error, Model, Settings};

/// One end of an interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// At or below the estimate.
    Lower,
    /// At or above it.
    Upper,
}

impl End {
    /// Both ends, in order.
    pub const BOTH: [Self; 2] = [Self::Lower, Self::Upper];

    /// `lower` or `upper`.
    pub fn name(self) -> &'static str {
        ["lower", "upper"][self as usize]
    }
}

/// A model's intervals at one probability.
#[derive(Clone, Copy, Debug)]
pub struct Intervals<'a> {
    model: &'a Model,
    uncertainty: &'a Uncertainty,
    reach: f64,
}

fn check(probability: f64, calibrated: bool, binary: bool) -> Result<(), Error> {
    let cause = if !(probability > 0.0 && probability < 1.0) {
        format!("--interval takes a probability between 0 and 1, such as 0.9, not {probability}")
    } else if binary {
        "--interval does not apply to labels: a probability already says how sure it is".into()
    } else if calibrated {
        return Ok(());
    } else {
        "--interval needs a model that has measured its own errors; that takes a fit with neither \
         --lambda, --method nor --psd, under the squared loss"
            .into()
    };
    Err(Error::Settings(cause))
}

impl Settings {
    /// Refuses, before any fitting, an interval that a fit with these settings cannot give.
    pub fn check_interval(&self, probability: f64) -> Result<(), Error> {
        check(probability, self.is_automatic() && !self.completes_robustly(), self.is_binary())
    }
}

impl Model {
    /// The intervals that hold a cell's true value with this probability. Only a model whose
    /// settings gave neither a penalty nor a method has them.
    pub fn intervals(&self, probability: f64) -> Result<Intervals<'_>, Error> {
        check(probability, self.uncertainty.is_some(), self.is_binary())?;
        let uncertainty = self.uncertainty.as_ref().expect("checked above");
        Ok(Intervals { model: self, uncertainty, reach: uncertainty.reach(probability) })
    }

    /// The lower and upper end for one cell. See [`intervals`](Self::intervals).
    pub fn interval(
        &self,
        row: impl Into<Option<usize>>,
        column: impl Into<Option<usize>>,
        probability: f64,
    ) -> Result<[f64; 2], Error> {
        Ok(self.intervals(probability)?.at(row.into(), column.into()))
    }
}

impl Intervals<'_> {
    /// The lower and upper end for one cell. `None` is a row or column that the model lacks.
    pub fn at(&self, row: Option<usize>, column: Option<usize>) -> [f64; 2] {
        self.around(self.model.predict(row, column), row, column)
    }

    /// Writes one end for a whole row to `out`, which has one place per column.
    pub fn row(&self, row: usize, end: End, out: &mut [f64]) {
        self.model.predict_row(row, out);
        for (j, value) in out.iter_mut().enumerate() {
            *value = self.around(*value, Some(row), Some(j))[end as usize];
        }
    }

    /// The interval, widened to hold `estimate` where rounding would leave that just outside.
    pub(crate) fn around(
        &self,
        estimate: f64,
        row: Option<usize>,
        column: Option<usize>,
    ) -> [f64; 2] {
        let Self { model, uncertainty, reach } = self;
        let (row, column) = model.seen(row, column);
        let link = column.map_or(Link::Identity, |j| model.links[j]);
        let centre = match row.zip(column) {
            Some((i, j)) => model.factors.at(i, j),
            None => link.apply(model.unclipped(row, column)),
        };
        let half = reach * uncertainty.spread(row, column);
        let [lower, upper] = [centre - half, centre + half]
            .map(|end| model.bounds.clip(link.invert(end).clamp(f64::MIN, f64::MAX)));
        [lower.min(estimate), upper.max(estimate)]
    }
}
