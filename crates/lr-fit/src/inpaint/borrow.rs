//! Detail for a hole that is wider than a patch, borrowed from places whose surroundings match.
//!
//! Inside such a hole a patch has no known pixel to go by, so stacks alone would keep it blurred.

use std::ops::Range;

use rayon::prelude::*;

use super::canvas::{Canvas, SIDE};
use super::smooth;

/// The longest side of a hole whose rim still says something about its middle.
const WIDEST: usize = 64;
/// How far to look along each axis, in sides of the frame. One side only just clears the hole.
const REACH: usize = 3;
/// The furthest to look, which clears the widest hole and its rim.
const FURTHEST: usize = WIDEST + 2 * SIDE;
/// A rim with fewer known pixels than one in this many would match places by chance.
const SPARSEST_RIM: usize = 4;
/// Places that are averaged. What they disagree on cancels.
const SOURCES: usize = 8;
/// A place with twice the least distance weighs `exp(−FALL_OFF)`.
const FALL_OFF: f32 = 2.0;

/// A wide hole with a rim of [`SIDE`] pixels.
struct Frame {
    hole: Vec<usize>,
    rows: Range<usize>,
    columns: Range<usize>,
}

/// Improves the smooth guesses in the wide holes of `canvas`.
pub(super) fn add_detail(canvas: &mut Canvas) {
    let blank = blank_patches(canvas);
    let frames = frames(canvas, blank.clone());
    let mended: Vec<_> = frames.par_iter().map(|frame| frame.mended(canvas, &blank)).collect();
    for (frame, crop) in frames.iter().zip(mended) {
        let Some(crop) = crop else { continue };
        for &at in &frame.hole {
            let (y, x) =
                (at / canvas.width - frame.rows.start, at % canvas.width - frame.columns.start);
            for (plane, part) in canvas.planes.iter_mut().zip(&crop.planes) {
                plane[at] = part[y * crop.width + x];
            }
        }
    }
}

/// Marks the pixels of every patch that is missing altogether.
fn blank_patches(canvas: &Canvas) -> Vec<bool> {
    let Canvas { width, height, .. } = *canvas;
    let mut blank = vec![false; width * height];
    let corners =
        canvas.holes().filter(|at| at % width + SIDE <= width && at / width + SIDE <= height);
    for corner in corners.filter(|&at| !canvas.patch(&canvas.missing, at).contains(&false)) {
        (0..SIDE).for_each(|y| blank[corner + y * width..][..SIDE].fill(true));
    }
    blank
}

/// A frame around each connected part of `blank` that is no wider than [`WIDEST`].
fn frames(canvas: &Canvas, mut blank: Vec<bool>) -> Vec<Frame> {
    let Canvas { width, height, .. } = *canvas;
    let mut frames = Vec::new();
    for first in canvas.holes() {
        if !std::mem::take(&mut blank[first]) {
            continue;
        }
        let (top, mut bottom, mut left, mut right) = (first / width, 0, width, 0);
        let (mut hole, mut visited) = (vec![first], 0);
        while let Some(&at) = hole.get(visited) {
            visited += 1;
            let (y, x) = (at / width, at % width);
            (bottom, left, right) = (bottom.max(y + 1), left.min(x), right.max(x + 1));
            let around = [(y.wrapping_sub(1), x), (y + 1, x), (y, x.wrapping_sub(1)), (y, x + 1)];
            let inside = around.into_iter().filter(|&(y, x)| y < height && x < width);
            hole.extend(
                inside.map(|(y, x)| y * width + x).filter(|&at| std::mem::take(&mut blank[at])),
            );
        }
        if (bottom - top).max(right - left) <= WIDEST {
            frames.push(Frame {
                hole,
                rows: grown(top..bottom, SIDE, height),
                columns: grown(left..right, SIDE, width),
            });
        }
    }
    frames
}

fn grown(range: Range<usize>, margin: usize, length: usize) -> Range<usize> {
    range.start.saturating_sub(margin)..length.min(range.end + margin)
}

impl Frame {
    fn positions(&self, width: usize) -> impl Iterator<Item = usize> {
        self.rows.clone().flat_map(move |y| self.columns.clone().map(move |x| y * width + x))
    }

    /// The frame's pixels as `gain·guide` plus a smooth fill of what that leaves on the rim.
    fn mended(&self, canvas: &Canvas, blank: &[bool]) -> Option<Canvas> {
        let positions: Vec<_> = self.positions(canvas.width).collect();
        let sources = self.sources(canvas, &positions, blank);
        let least = sources.first()?.0.max(f32::MIN_POSITIVE);
        let weights: Vec<_> = sources
            .iter()
            .map(|(distance, _)| (FALL_OFF * (1.0 - distance / least)).exp())
            .collect();
        let total: f32 = weights.iter().sum();
        let crop = |sample: &dyn Fn(&[f32], usize) -> f32| Canvas {
            width: self.columns.len(),
            height: self.rows.len(),
            planes: canvas
                .planes
                .iter()
                .map(|plane| positions.iter().map(|&at| sample(plane, at)).collect())
                .collect(),
            missing: positions.iter().map(|&at| canvas.missing[at]).collect(),
        };
        let guide = crop(&|plane, at| {
            let shifted = sources.iter().map(|(_, corner)| plane[corner + at - positions[0]]);
            shifted.zip(&weights).map(|(value, weight)| value * weight / total).sum()
        });
        let mut own = crop(&|plane, at| plane[at]);
        let gain = agreement(&own, &guide);
        let add_guide = |own: &mut Canvas, factor: f32| {
            let pairs = own.planes.iter_mut().flatten().zip(guide.planes.iter().flatten());
            pairs.for_each(|(value, guide)| *value += factor * guide);
        };
        add_guide(&mut own, -gain);
        smooth::fill(&mut own);
        add_guide(&mut own, gain);
        Some(own)
    }

    /// The distances and corners of the places that match the rim best, brightness aside.
    fn sources(&self, canvas: &Canvas, positions: &[usize], blank: &[bool]) -> Vec<(f32, usize)> {
        let reach = FURTHEST.min(REACH * self.rows.len().max(self.columns.len()));
        let corners = |own: &Range<usize>, length: usize| {
            grown(own.start..own.start + 1, reach, length - own.len() + 1)
        };
        let columns = corners(&self.columns, canvas.width);
        let rim: Vec<_> = positions
            .iter()
            .filter(|&&at| !canvas.missing[at])
            .map(|at| at - positions[0])
            .collect();
        if rim.len() * SPARSEST_RIM <= positions.len() - self.hole.len() {
            return Vec::new();
        }
        let mut places = Vec::new();
        for first in corners(&self.rows, canvas.height).map(|y| y * canvas.width + columns.start) {
            let mut distances = vec![0.0; columns.len()];
            for plane in &canvas.planes {
                let mut sums = vec![0.0; columns.len()];
                for offset in &rim {
                    let own = plane[positions[0] + offset];
                    for ((distance, sum), value) in
                        distances.iter_mut().zip(&mut sums).zip(&plane[first + offset..])
                    {
                        *distance += (value - own) * (value - own);
                        *sum += value - own;
                    }
                }
                distances
                    .iter_mut()
                    .zip(sums)
                    .for_each(|(distance, sum)| *distance -= sum * sum / rim.len() as f32);
            }
            places.extend(distances.into_iter().map(f32::abs).zip(first..));
        }
        places.sort_by(|a, b| a.0.total_cmp(&b.0));
        let has_detail =
            |corner: usize| !self.hole.iter().any(|at| blank[corner + at - positions[0]]);
        places.into_iter().filter(|&(_, corner)| has_detail(corner)).take(SOURCES).collect()
    }
}

/// The correlation of the known steps between neighbours with the guide's steps.
/// It is near 1 on a regular texture or a straight edge, and near 0 on a random one.
fn agreement(own: &Canvas, guide: &Canvas) -> f32 {
    let (mut both, mut ours, mut theirs) = (0.0_f64, 0.0, 0.0);
    for at in (0..own.missing.len()).filter(|&at| !own.missing[at]) {
        let right = (at % own.width + 1 < own.width).then_some(at + 1);
        for next in right
            .into_iter()
            .chain([at + own.width])
            .filter(|&next| own.missing.get(next) == Some(&false))
        {
            for (a, b) in own.planes.iter().zip(&guide.planes) {
                let (a, b) = (f64::from(a[next] - a[at]), f64::from(b[next] - b[at]));
                (both, ours, theirs) = (both + a * b, ours + a * a, theirs + b * b);
            }
        }
    }
    if both > 0.0 { (both / (ours * theirs).sqrt()) as f32 } else { 0.0 }
}
