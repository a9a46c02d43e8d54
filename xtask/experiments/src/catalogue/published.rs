//! Setting our runs beside a row of a paper's table.

use super::kit::*;

/// Random draws differ from the paper's. These factors allow for that.
const ITERATION_SLACK: f64 = 1.25;
const ERROR_SLACK: f64 = 3.0;

pub struct Published {
    pub method: &'static str,
    /// The parameters of the row.
    pub setting: &'static [(&'static str, f64)],
    /// Each figure, and the claim in words.
    pub iterations: (f64, &'static str),
    pub error: (f64, &'static str),
}

impl Published {
    /// The last row of each run that has the published setting.
    fn ends<'a>(&self, table: &Table<'a>) -> Table<'a> {
        self.setting.iter().fold(table.ends(), |rows, (name, value)| rows.only(name, value))
    }

    pub fn figure(&self, table: &Table) -> Figure {
        let is_comparable = !self.ends(table).runs().is_empty();
        let row = is_comparable.then_some([self.iterations.0, self.error.0]);
        let chart = Chart::new("", ("iteration", Linear), (ERROR, Log))
            .runs("ours, one line for each draw", Trace, table, ["iteration", "error"])
            .series("published", Rings, row.into_iter().collect());
        let setting: Vec<_> =
            self.setting.iter().map(|(name, _)| format!("{name} = {}", table.min(name))).collect();
        Figure::new(format!("{} as published: {}", self.method, setting.join(", ")), 1, [chart])
    }

    pub fn claims(&self, table: &Table) -> Vec<Claim> {
        let (ends, (iterations, error)) = (self.ends(table), (self.iterations.0, self.error.0));
        let about = iterations / ITERATION_SLACK..=iterations * ITERATION_SLACK;
        vec![
            Claim::that(self.iterations.1).within("our mean", ends.mean("iteration"), about),
            Claim::that(self.error.1).at_most("our mean", ends.mean("error"), error * ERROR_SLACK),
        ]
    }
}
