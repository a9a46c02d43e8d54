//! The sweep engine: from a command line to a grid, and from a grid to rows, files and verdicts.

mod claim;
mod grid;
mod journal;
mod parameter;
mod sweep;
mod table;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use claim::{Claim, Expected};
pub use grid::{Plan, Point, plan};
pub use parameter::Parameter;
pub use sweep::{Finished, Options};
pub use table::Table;

use crate::{Figure, Grey};

/// What the engine needs to know of an experiment.
pub struct Experiment {
    /// On the command line, and of its files.
    pub name: &'static str,
    /// What it shows, in a line.
    pub shows: &'static str,
    /// The grid is the product of their values.
    pub parameters: &'static [Parameter],
    /// Whether it measures time, so that its runs must not overlap.
    pub timed: bool,
    /// One run, which may depend on nothing but its point.
    pub run: fn(&Point) -> Result<Outcome>,
    /// The picture of all runs.
    pub figure: fn(&Table) -> Figure,
    /// What all runs say about the claims.
    pub claims: fn(&Table) -> Vec<Claim>,
}

/// What one run found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// JSON objects of numbers and text. The engine puts the run's parameters in front of each.
    pub rows: Vec<Value>,
    /// Pictures for the figure, with their titles.
    pub pictures: Vec<(String, Grey)>,
}

impl FromIterator<Value> for Outcome {
    fn from_iter<I: IntoIterator<Item = Value>>(rows: I) -> Self {
        Self { rows: rows.into_iter().collect(), pictures: Vec::new() }
    }
}
