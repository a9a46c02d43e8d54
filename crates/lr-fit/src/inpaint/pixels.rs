//! The caller's array, and the way to and from a [`Canvas`].

use super::canvas::Canvas;
use crate::Error;

/// A type that an image's samples may have.
pub trait Sample: Copy + Into<f64> {
    /// The nearest value of this type.
    fn nearest(value: f64) -> Self;
}

macro_rules! sample {
    ($($type:ty: $round:expr),*) => {$(
        impl Sample for $type {
            fn nearest(value: f64) -> Self {
                $round(value) as Self
            }
        }
    )*};
}
sample!(u8: f64::round, u16: f64::round, f32: std::convert::identity, f64: std::convert::identity);

/// An image with holes, at any scale.
#[derive(Debug)]
pub struct Pixels<'a, T> {
    /// Pixels in a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
    /// Samples in a pixel.
    pub channels: usize,
    /// Row by row, with a pixel's channels side by side.
    pub samples: &'a mut [T],
    /// One per pixel, true where it is to be filled.
    pub missing: &'a [bool],
}

/// Each channel's least and greatest known sample, and the widest of those ranges.
pub(super) struct Scale {
    ranges: Vec<(f64, f64)>,
    unit: f64,
}

impl Scale {
    /// From the canvas to the caller's units, within the channel's known range.
    pub fn restore(&self, value: f32, channel: usize) -> f64 {
        let (low, high) = self.ranges[channel];
        (low + f64::from(value) * self.unit).clamp(low, high)
    }
}

impl<T: Sample> Pixels<'_, T> {
    pub(super) fn check(&self) -> Result<(), Error> {
        let Self { width, height, channels, .. } = *self;
        let (samples, flags) = (self.samples.len(), self.missing.len());
        let cause = if width.checked_mul(height) != Some(flags)
            || flags.checked_mul(channels) != Some(samples)
        {
            format!(
                "{samples} samples and a mask of {flags} do not suit an image of {width} × {height} × {channels}"
            )
        } else if samples == 0 {
            "the image is empty".into()
        } else if !self.missing.contains(&false) {
            "every pixel is missing, so there is nothing to fill from".into()
        } else if let Some(at) = (0..flags).find(|&at| {
            (0..channels)
                .filter_map(|channel| self.known(at, channel))
                .any(|value| !value.is_finite())
        }) {
            format!(
                "the pixel in row {}, column {} (counted from 1) is neither finite nor masked",
                at / width + 1,
                at % width + 1
            )
        } else {
            return Ok(());
        };
        Err(Error::Mismatch(cause))
    }

    pub(super) fn known(&self, at: usize, channel: usize) -> Option<f64> {
        (!self.missing[at]).then(|| self.samples[at * self.channels + channel].into())
    }

    /// How many rows, and how many columns, have no known pixel.
    pub(super) fn empty_lines(&self) -> (usize, usize) {
        let rows = || self.missing.chunks(self.width);
        let columns = (0..self.width).filter(|&x| rows().all(|row| row[x]));
        (rows().filter(|row| !row.contains(&false)).count(), columns.count())
    }

    /// The known samples, brought between 0 and 1.
    pub(super) fn to_canvas(&self) -> (Canvas, Scale) {
        let plane = |channel| (0..self.missing.len()).map(move |at| self.known(at, channel));
        let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
        let ranges: Vec<_> = (0..self.channels)
            .map(|channel| plane(channel).flatten().fold((f64::MAX, f64::MIN), widen))
            .collect();
        let unit = ranges.iter().map(|(low, high)| high - low).fold(f64::MIN_POSITIVE, f64::max);
        let planes = ranges.iter().enumerate().map(|(channel, (low, _))| {
            plane(channel)
                .map(|value| value.map_or(0.0, |value| ((value - low) / unit) as f32))
                .collect()
        });
        let (width, height, missing) = (self.width, self.height, self.missing.to_vec());
        (Canvas { width, height, planes: planes.collect(), missing }, Scale { ranges, unit })
    }

    /// Writes `estimate(position, channel)` to every hole.
    pub(super) fn fill(&mut self, estimate: impl Fn(usize, usize) -> f64) {
        let pixels = self.samples.chunks_mut(self.channels).enumerate();
        for (at, pixel) in pixels.filter(|(at, _)| self.missing[*at]) {
            for (channel, sample) in pixel.iter_mut().enumerate() {
                *sample = T::nearest(estimate(at, channel));
            }
        }
    }
}
