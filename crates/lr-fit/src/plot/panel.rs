//! Draws panels of points side by side, as a PNG file.

use plotters::coord::Shift;
use plotters::prelude::*;

const SIZE: (u32, u32) = (1500, 500);
const FONT: &str = "lr-sans";
const INK: RGBColor = RGBColor(31, 104, 180);
const GUIDE: RGBColor = RGBColor(200, 80, 40);
const GRID: RGBColor = RGBColor(228, 228, 228);

type Drawn<T> = Result<T, Box<dyn std::error::Error>>;

/// How an axis turns a value into a coordinate, and a coordinate into a label.
#[derive(Clone, Copy)]
pub(super) enum Scale {
    Count,
    Log,
    /// In multiples of this size, which keeps the library's arithmetic in range.
    Linear(f64),
}

pub(super) struct Panel {
    pub title: &'static str,
    pub axes: [(&'static str, Scale); 2],
    pub points: Vec<[f64; 2]>,
    pub joined: bool,
    /// A straight line to judge the points by, with its name.
    pub guide: Option<(&'static str, [[f64; 2]; 2])>,
}

/// The least and the greatest finite value.
pub(super) fn extent(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    let finite = values.filter(|value| value.is_finite()).map(|value| [value, value]);
    finite.reduce(|[low, high], [value, _]| [low.min(value), high.max(value)])
}

impl Scale {
    pub fn linear(values: impl Iterator<Item = f64>) -> Self {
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

pub(super) fn render(panels: &[Panel]) -> Drawn<Vec<u8>> {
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
