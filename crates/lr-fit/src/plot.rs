//! A picture of a fit: its spectrum, its convergence and its errors.

use lr_core::Entries;
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::prepare::mean;
use crate::{Error, Fit, Summary};

const SIZE: (u32, u32) = (1500, 500);
const FONT: &str = "lr-sans";
const INK: RGBColor = RGBColor(31, 104, 180);
const GUIDE: RGBColor = RGBColor(200, 80, 40);
const GRID: RGBColor = RGBColor(228, 228, 228);
/// The most known cells that are drawn against their fits.
const MOST_POINTS: usize = 4000;

type Drawn<T> = Result<T, Box<dyn std::error::Error>>;

/// How an axis turns a value into a coordinate, and a coordinate into a label.
#[derive(Clone, Copy)]
enum Scale {
    Count,
    Log,
    /// In multiples of this size, which keeps the library's arithmetic in range.
    Linear(f64),
}

struct Panel {
    title: &'static str,
    axes: [(&'static str, Scale); 2],
    points: Vec<[f64; 2]>,
    joined: bool,
    /// A straight line to judge the points by, with its name.
    guide: Option<(&'static str, [[f64; 2]; 2])>,
}

impl Fit {
    /// A PNG picture in three panels: the spectrum, the convergence, and held-out values against
    /// their estimates. A fit that held nothing out shows its `known` cells there instead.
    pub fn plot(&self, known: &Entries) -> Result<Vec<u8>, Error> {
        let panels = [spectrum(&self.summary), convergence(&self.summary), errors(self, known)];
        render(&panels).map_err(|error| Error::Plot(error.to_string()))
    }
}

fn spectrum(summary: &Summary) -> Panel {
    Panel {
        title: "Spectrum",
        axes: [("component", Scale::Count), ("singular value", Scale::Log)],
        points: (1..).zip(&summary.spectrum).map(|(k, &value)| [f64::from(k), value]).collect(),
        joined: true,
        guide: None,
    }
}

/// The noise level of each sample that the final run kept. A settled chain shows no trend.
fn chain(summary: &Summary) -> Panel {
    let kept = summary.trace.iter().rev().take_while(|record| record.step.optimality.is_some());
    let mut levels: Vec<f64> = kept.map(|record| record.step.objective).collect();
    levels.reverse();
    let (level, last) = (mean(&levels), levels.len() as f64);
    Panel {
        title: "Convergence of the samples",
        axes: [("sample", Scale::Count), ("noise level", Scale::linear(levels.iter().copied()))],
        points: (1..).zip(levels).map(|(k, level)| [f64::from(k), level]).collect(),
        joined: true,
        guide: Some(("mean", [[0.0, level], [last, level]])),
    }
}

fn convergence(summary: &Summary) -> Panel {
    // Only a sampler holds cells out, and its trace joins several runs.
    if !summary.held_out.is_empty() {
        return chain(summary);
    }
    let measured = summary.trace.iter().any(|record| record.step.optimality.is_some());
    let points = (1..).zip(&summary.trace).filter_map(|(k, record)| {
        Some([f64::from(k), if measured { record.step.optimality? } else { record.step.objective }])
    });
    let points: Vec<[f64; 2]> = points.collect();
    let y = match measured {
        true => ("distance from optimality", Scale::Log),
        false => ("objective", Scale::linear(points.iter().map(|point| point[1]))),
    };
    let tolerance = summary.trace.last().filter(|_| measured).map(|record| record.tolerance);
    let last = summary.trace.len() as f64;
    Panel {
        title: "Convergence",
        axes: [("iteration", Scale::Count), y],
        points,
        joined: true,
        guide: tolerance.map(|level| ("tolerance", [[0.0, level], [last, level]])),
    }
}

fn errors(Fit { model, summary }: &Fit, known: &Entries) -> Panel {
    let (title, [x, y], points): (_, _, Vec<[f64; 2]>) = if summary.held_out.is_empty() {
        let sample = known.iter().step_by(known.len().div_ceil(MOST_POINTS).max(1));
        let points = sample.map(|(i, j, value)| [value, model.predict(i, j)]);
        ("Known against fitted", ["known value", "fitted value"], points.collect())
    } else {
        let points =
            summary.held_out.iter().map(|&(value, guess)| [value, model.bounds.clip(guess)]);
        ("Held out against predicted", ["held-out value", "predicted value"], points.collect())
    };
    let values = || points.iter().flatten().copied();
    let (scale, diagonal) = (Scale::linear(values()), extent(values()));
    let guide = diagonal.map(|ends| ("no error", ends.map(|end| [end, end])));
    Panel { title, axes: [(x, scale), (y, scale)], points, joined: false, guide }
}

/// The least and the greatest finite value.
fn extent(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    let finite = values.filter(|value| value.is_finite()).map(|value| [value, value]);
    finite.reduce(|[low, high], [value, _]| [low.min(value), high.max(value)])
}

impl Scale {
    fn linear(values: impl Iterator<Item = f64>) -> Self {
        let largest = extent(values.map(f64::abs)).map_or(1.0, |[_, high]| high);
        Self::Linear(if largest.is_normal() { 10f64.powf(largest.log10().floor()) } else { 1.0 })
    }

    fn coordinate(self, value: f64) -> f64 {
        match self {
            Self::Count => value,
            Self::Log => value.log10(),
            Self::Linear(size) => value / size,
        }
    }

    /// The range to show, and the most labels along it. Counts and logs are labelled at integers.
    fn span(self, coordinates: impl Iterator<Item = f64>) -> (std::ops::Range<f64>, usize) {
        let [low, high] = extent(coordinates).unwrap_or([0.0, 1.0]);
        let (low, high) = match self {
            Self::Count => (0.0, high + 1.0),
            Self::Log => ((low - 0.05).floor(), (high + 0.05).ceil()),
            Self::Linear(_) => {
                let margin = (0.04 * (high - low)).max(1e-3);
                return (low - margin..high + margin, 7);
            }
        };
        (low..high, ((high - low) as usize + 1).min(9))
    }

    fn label(self, coordinate: f64) -> String {
        let value = match self {
            Self::Count => coordinate,
            Self::Log => 10f64.powf(coordinate),
            Self::Linear(size) => (coordinate * 1e9).round() / 1e9 * size,
        };
        let rounded = format!("{value:.5e}").parse().unwrap_or(value) + 0.0;
        let is_plain = rounded == 0.0 || (1e-3..1e6).contains(&rounded.abs());
        if is_plain { format!("{rounded}") } else { format!("{rounded:e}") }
    }
}

impl Panel {
    fn draw(&self, area: &DrawingArea<BitMapBackend<'_>, Shift>) -> Drawn<()> {
        let [(x_name, x_scale), (y_name, y_scale)] = self.axes;
        let place = |&[x, y]: &[f64; 2]| {
            let (x, y) = (x_scale.coordinate(x), y_scale.coordinate(y));
            (x.is_finite() && y.is_finite()).then_some((x, y))
        };
        let points: Vec<_> = self.points.iter().filter_map(place).collect();
        let guide: Vec<_> =
            self.guide.iter().flat_map(|(_, ends)| ends).filter_map(place).collect();
        let shown = || points.iter().chain(&guide);
        let (x_range, x_labels) = x_scale.span(shown().map(|point| point.0));
        let (y_range, y_labels) = y_scale.span(shown().map(|point| point.1));
        let mut chart = ChartBuilder::on(area)
            .caption(self.title, (FONT, 22))
            .margin(16)
            .x_label_area_size(48)
            .y_label_area_size(76)
            .build_cartesian_2d(x_range, y_range)?;
        chart
            .configure_mesh()
            .x_desc(x_name)
            .y_desc(y_name)
            .x_labels(x_labels)
            .y_labels(y_labels)
            .x_label_formatter(&|&x| x_scale.label(x))
            .y_label_formatter(&|&y| y_scale.label(y))
            .label_style((FONT, 15))
            .axis_desc_style((FONT, 17))
            .max_light_lines(0)
            .bold_line_style(GRID)
            .draw()?;
        if self.joined {
            chart.draw_series(LineSeries::new(points.iter().copied(), INK))?;
        }
        let (radius, opacity) = if points.len() > 200 { (2, 0.35) } else { (3, 1.0) };
        chart.draw_series(
            points.iter().map(|&at| Circle::new(at, radius, INK.mix(opacity).filled())),
        )?;
        if let Some((name, _)) = self.guide {
            let key = |(x, y)| PathElement::new([(x, y), (x + 20, y)], GUIDE);
            chart.draw_series(LineSeries::new(guide, GUIDE))?.label(name).legend(key);
            let corner = match self.joined {
                true => SeriesLabelPosition::UpperRight,
                false => SeriesLabelPosition::UpperLeft,
            };
            let mut legend = chart.configure_series_labels();
            legend
                .position(corner)
                .label_font((FONT, 15))
                .background_style(WHITE.mix(0.8))
                .draw()?;
        }
        Ok(())
    }
}

fn render(panels: &[Panel]) -> Drawn<Vec<u8>> {
    plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| "the built-in font is damaged")?;
    let mut pixels = vec![u8::MAX; 3 * (SIZE.0 * SIZE.1) as usize];
    {
        let canvas = BitMapBackend::with_buffer(&mut pixels, SIZE).into_drawing_area();
        let areas = canvas.split_evenly((1, panels.len()));
        panels.iter().zip(&areas).try_for_each(|(panel, area)| panel.draw(area))?;
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, SIZE.0, SIZE.1);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(file)
}
