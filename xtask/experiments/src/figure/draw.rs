//! Drawing a figure, with a built-in font.

use anyhow::{Result, anyhow};
use lr_io::{Image, Samples};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Chart, Figure, Panel, Stroke};
use crate::Grey;

const FONT: &str = "experiments";
/// The least width of a figure, the least width of a panel, and the height of a chart, in pixels.
const SIZES: [u32; 3] = [960, 300, 340];
/// The height of a title or of a line of the legend.
const LINE: u32 = 30;
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const PALETTE: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
const GREY: RGBColor = RGBColor(90, 90, 90);
/// Shades come in this many bands, whose edges are a surface's contours.
const BANDS: f64 = 14.0;
/// A map of up to this many cells has room for their values.
const MOST_LABELLED: usize = 100;

/// Pixels across from a dot on one line to a dot on the next.
const DOT_SPACING: f64 = 11.0;

type Area<'a> = DrawingArea<BitMapBackend<'a>, Shift>;

/// An entry of the legend.
struct Key<'a> {
    label: &'a str,
    stroke: Stroke,
    colour: RGBColor,
}

impl Figure {
    pub(crate) fn draw(&self) -> Result<Image> {
        plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
            .map_err(|_| anyhow!("the built-in font is damaged"))?;
        let (keys, rows) = (self.keys(), self.panels.len().div_ceil(self.columns).max(1));
        let width = SIZES[0].max(SIZES[1] * self.columns as u32);
        let mut lines: Vec<Vec<(&Key, u32)>> = Vec::new();
        for key in &keys {
            let room = 56 + (FONT, 17).into_font().box_size(key.label)?.0;
            match lines.last_mut() {
                Some(line) if line.iter().map(|e| e.1).sum::<u32>() + room + LINE <= width => {
                    line.push((key, room))
                }
                _ => lines.push(vec![(key, room)]),
            }
        }
        let body = rows as u32 * SIZES[2];
        let size = (width, body + LINE * (1 + lines.len() as u32) + 8);
        let mut pixels = vec![u8::MAX; 3 * size.0 as usize * size.1 as usize];
        {
            let canvas = BitMapBackend::with_buffer(&mut pixels, size).into_drawing_area();
            let (panels, legend) = canvas.titled(&self.title, (FONT, 22))?.split_vertically(body);
            for (panel, area) in self.panels.iter().zip(panels.split_evenly((rows, self.columns))) {
                match panel {
                    Panel::Chart(chart) => chart.draw(&area, &keys)?,
                    Panel::Picture(title, grey) => {
                        picture(&area.margin(8, 6, 6, 6).titled(title, (FONT, 18))?, grey)?
                    }
                }
            }
            for (line, y) in lines.iter().zip((LINE as i32 / 2..).step_by(LINE as usize)) {
                let mut x = (width.saturating_sub(line.iter().map(|e| e.1).sum()) / 2) as i32;
                for (key, room) in line {
                    let sample = match key.stroke {
                        Stroke::Rings | Stroke::Crosses => vec![(x + 22, y)],
                        _ => vec![(x, y), (x + 30, y)],
                    };
                    stroke(&legend, &sample, key.stroke, key.colour)?;
                    legend.draw(&Text::new(key.label, (x + 38, y - 8), (FONT, 17)))?;
                    x += *room as i32;
                }
            }
        }
        Ok(Image::new(size.0 as usize, size.1 as usize, 3, Samples::Eight(pixels)))
    }

    /// One entry for each label. Guides come last.
    fn keys(&self) -> Vec<Key<'_>> {
        let mut series = Vec::new();
        for panel in &self.panels {
            if let Panel::Chart(chart) = panel {
                series.extend(chart.series.iter().filter(|series| !series.points.is_empty()));
            }
        }
        series.sort_by_key(|series| series.stroke == Stroke::Guide);
        let mut keys: Vec<Key> = Vec::new();
        for series in series {
            if keys.iter().all(|key| key.label != series.label) {
                let (label, stroke) = (series.label.as_str(), series.stroke);
                let colour = if stroke == Stroke::Guide {
                    GREY
                } else {
                    PALETTE[keys.len() % PALETTE.len()]
                };
                keys.push(Key { label, stroke, colour });
            }
        }
        keys
    }
}

impl Chart {
    fn draw(&self, area: &Area, keys: &[Key]) -> Result<()> {
        let [(x_name, x), (y_name, y)] = &self.axes;
        let places = |points: &[[f64; 2]]| -> Vec<(f64, f64)> {
            let all = points.iter().map(|point| (x.place(point[0]), y.place(point[1])));
            all.filter(|place| place.0.is_finite() && place.1.is_finite()).collect()
        };
        let (xs, ys): (Vec<_>, Vec<_>) = self.series.iter().flat_map(|s| places(&s.points)).unzip();
        let ((across, x_count), (up, y_count)) = (x.extent(&xs), y.extent(&ys));
        let mut builder = ChartBuilder::on(area);
        builder.caption(&self.title, (FONT, 18)).margin(8).margin_right(22);
        builder.set_label_area_size(LabelAreaPosition::Bottom, 44).y_label_area_size(66);
        let mut frame = builder.build_cartesian_2d(across, up)?;
        let (x_label, y_label) = (|at: &f64| x.label(*at), |at: &f64| y.label(*at));
        let mut mesh = frame.configure_mesh();
        mesh.x_desc(*x_name).x_labels(x_count).x_label_formatter(&x_label);
        mesh.y_desc(*y_name).y_labels(y_count).y_label_formatter(&y_label);
        mesh.label_style((FONT, 15)).axis_desc_style((FONT, 17));
        mesh.light_line_style(TRANSPARENT).bold_line_style(BLACK.mix(0.1)).draw()?;

        let plot = frame.plotting_area();
        for &[a, b, value] in &self.cells {
            let (a, b) = (x.place(a), y.place(b));
            let band = (value * BANDS).round() / BANDS;
            let mix = |light: f64, dark: f64| (light + band * (dark - light)) as u8;
            let fill = RGBColor(mix(250.0, 30.0), mix(245.0, 85.0), mix(230.0, 110.0)).filled();
            plot.draw(&Rectangle::new([(a - 0.5, b - 0.5), (a + 0.5, b + 0.5)], fill))?;
            if self.cells.len() <= MOST_LABELLED {
                let ink = (FONT, 15).into_font().color(if value > 0.55 { &WHITE } else { &BLACK });
                let style = ink.pos(Pos::new(HPos::Center, VPos::Center));
                plot.draw(&Text::new(format!("{:.0}", 100.0 * value), (a, b), style))?;
            }
        }
        let corner = area.get_base_pixel();
        let mut dots = Vec::new();
        for series in &self.series {
            let pixels = places(&series.points).into_iter().map(|at| frame.backend_coord(&at));
            let mut pixels: Vec<_> = pixels.map(|(a, b)| (a - corner.0, b - corner.1)).collect();
            pixels.dedup();
            let Some(rank) = keys.iter().position(|key| key.label == series.label) else {
                continue;
            };
            let pen = keys[rank].colour;
            stroke(area, &pixels, series.stroke, pen)?;
            if series.stroke == Stroke::Trace {
                // Dots in turn keep a line visible where later ones cover it.
                let turn = |step: usize| (step + rank).is_multiple_of(keys.len());
                let mut travelled = 0.0;
                for pair in pixels.windows(2) {
                    let before = (travelled / DOT_SPACING) as usize;
                    travelled += f64::from(pair[1].0 - pair[0].0).abs();
                    if (before + 1..=(travelled / DOT_SPACING) as usize).any(turn) {
                        dots.push(Circle::new(pair[1], 3, pen.filled()));
                    }
                }
                dots.extend(pixels.last().map(|&end| Circle::new(end, 4, pen.filled())));
            }
        }
        dots.iter().try_for_each(|dot| area.draw(dot))?;
        Ok(())
    }
}

fn stroke(area: &Area, pixels: &[(i32, i32)], stroke: Stroke, colour: RGBColor) -> Result<()> {
    let pen = colour.stroke_width(2);
    let marked = match stroke {
        Stroke::Trace | Stroke::Guide => &[],
        _ => pixels,
    };
    match stroke {
        Stroke::Guide => {
            area.draw(&plotters::element::DashedPathElement::new(pixels.to_vec(), 6, 5, pen))?
        }
        // Piece by piece, since the library's joints spike where a line doubles back.
        Stroke::Trace | Stroke::Joined => {
            pixels.windows(2).try_for_each(|piece| area.draw(&PathElement::new(piece, pen)))?;
        }
        Stroke::Rings | Stroke::Crosses => {}
    }
    for &at in marked {
        match stroke {
            Stroke::Rings => {
                area.draw(&Circle::new(at, 10, WHITE.stroke_width(2)))?;
                area.draw(&Circle::new(at, 8, pen))?;
            }
            Stroke::Crosses => area.draw(&Cross::new(at, 5, colour.stroke_width(3)))?,
            _ => area.draw(&Circle::new(at, 3, colour.filled()))?,
        }
    }
    Ok(())
}

/// As large as fits, and centred.
fn picture(area: &Area, grey: &Grey) -> Result<()> {
    let ((width, height), (rows, cols)) = (area.dim_in_pixel(), grey.shape);
    let zoom = (f64::from(width) / cols as f64).min(f64::from(height) / rows as f64);
    let (across, down) = ((zoom * cols as f64) as i32, (zoom * rows as f64) as i32);
    let left = (width as i32 - across) / 2;
    for (x, y) in (0..down).flat_map(|y| (0..across).map(move |x| (x, y))) {
        let level = grey.at((f64::from(y) / zoom) as usize, (f64::from(x) / zoom) as usize) as u8;
        area.draw_pixel((left + x, y), &RGBColor(level, level, level))?;
    }
    Ok(())
}
