//! What a figure shows. `draw` turns it into pixels.

mod axis;
mod draw;

pub use axis::Scale;
pub(crate) use axis::short;

use crate::{Grey, Table};

/// Panels in rows, under one title and over one legend.
pub struct Figure {
    title: String,
    columns: usize,
    panels: Vec<Panel>,
}

impl Figure {
    /// The panels, `columns` to a row.
    pub fn new<P: Into<Panel>>(
        title: impl Into<String>,
        columns: usize,
        panels: impl IntoIterator<Item = P>,
    ) -> Self {
        let panels: Vec<Panel> = panels.into_iter().map(Into::into).collect();
        Self { title: title.into(), columns: columns.min(panels.len()).max(1), panels }
    }
}

/// A part of a figure.
pub enum Panel {
    /// Axes with lines or shaded cells.
    Chart(Chart),
    /// A picture with its title.
    Picture(String, Grey),
}

impl From<Chart> for Panel {
    fn from(chart: Chart) -> Self {
        Self::Chart(chart)
    }
}

impl From<&(String, Grey)> for Panel {
    fn from((title, picture): &(String, Grey)) -> Self {
        Self::Picture(title.clone(), picture.clone())
    }
}

/// How a series is drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stroke {
    /// A line of many points, with a dot here and there.
    Trace,
    /// A line, with a dot at each point.
    Joined,
    /// A dashed line to judge others by. It is grey, unless they have the same label.
    Guide,
    /// A ring around each point.
    Rings,
    /// A cross at each point.
    Crosses,
}

struct Series {
    label: String,
    stroke: Stroke,
    points: Vec<[f64; 2]>,
}

/// Two axes. Throughout a figure, series with the same label have the same colour.
pub struct Chart {
    title: String,
    axes: [(&'static str, Scale); 2],
    series: Vec<Series>,
    /// `[x, y, shade]`, with shades from 0 (light) to 1 (dark).
    cells: Vec<[f64; 3]>,
}

impl Chart {
    /// An empty chart with named axes.
    pub fn new(title: impl ToString, x: (&'static str, Scale), y: (&'static str, Scale)) -> Self {
        Self { title: title.to_string(), axes: [x, y], series: Vec::new(), cells: Vec::new() }
    }

    /// Cells shaded by the mean of the column `z`, from 0 to 1, over two named columns.
    pub fn map(
        title: impl ToString,
        table: &Table,
        [(x_name, x), (y_name, y)]: [(&'static str, &str); 2],
        z: &str,
    ) -> Self {
        let cells = table.groups(x).into_iter().flat_map(|(_, strip)| strip.groups(y));
        let cells = cells.map(|(_, cell)| [cell.min(x), cell.min(y), cell.mean(z)]).collect();
        let [x, y] = [x, y].map(|column| Scale::levels(table.column(column)));
        Self { cells, ..Self::new(title, (x_name, x), (y_name, y)) }
    }

    /// Adds one series.
    #[must_use]
    pub fn series(mut self, label: impl ToString, stroke: Stroke, points: Vec<[f64; 2]>) -> Self {
        self.series.push(Series { label: label.to_string(), stroke, points });
        self
    }

    /// Adds a series of the columns `x` and `y` for each run.
    #[must_use]
    pub fn runs(self, label: &str, stroke: Stroke, table: &Table, [x, y]: [&str; 2]) -> Self {
        table.runs().iter().fold(self, |chart, run| chart.series(label, stroke, run.points(x, y)))
    }

    /// Adds [`runs`](Self::runs), labelled with `prefix` and their value in the column `by`.
    #[must_use]
    pub fn runs_by(
        self,
        [prefix, by]: [&str; 2],
        stroke: Stroke,
        table: &Table,
        xy: [&str; 2],
    ) -> Self {
        let add =
            |chart: Self, (value, rows)| chart.runs(&format!("{prefix}{value}"), stroke, &rows, xy);
        table.groups(by).into_iter().fold(self, add)
    }

    /// Adds the mean of `y` at each `x`.
    #[must_use]
    pub fn means(self, label: impl ToString, table: &Table, [x, y]: [&str; 2]) -> Self {
        let mut points: Vec<_> =
            table.groups(x).iter().map(|(_, at)| [at.min(x), at.mean(y)]).collect();
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        self.series(label, Stroke::Joined, points)
    }
}
