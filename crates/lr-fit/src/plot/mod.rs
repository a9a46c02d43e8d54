//! A picture of a fit: its spectrum, its convergence and its errors.

mod panel;

use lr_core::Entries;

use self::panel::{Panel, Scale, extent, render};
use crate::{Error, Fit, Summary};
use lr_linalg::vector::mean;

/// The most known cells that are drawn against their fits.
const MOST_POINTS: usize = 4000;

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
