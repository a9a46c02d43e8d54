//! One picture of a clip.

use std::ffi::{OsStr, OsString};

use crate::limits::MAX_FRAME_PIXELS;
use crate::{Image, Problem, Samples};

/// A grey or RGB picture of 8 bits. It is stored as one plane to a channel, which suits SIMD.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Frame {
    width: usize,
    height: usize,
    planes: Vec<u8>,
    pub(super) name: OsString,
}

impl Frame {
    /// From pixels row by row, each of one sample or three. Alpha after those is dropped.
    pub fn from_interleaved(width: usize, height: usize, samples: &[u8]) -> Result<Self, Problem> {
        let pixels = check_size(width, height)?;
        let planes = match (samples.len() / pixels, samples.len() % pixels) {
            (1, 0) => samples.to_vec(),
            (2, 0) => split::<2>(samples, 1),
            (3, 0) => split::<3>(samples, 3),
            (4, 0) => split::<4>(samples, 3),
            _ => {
                let count = samples.len();
                let cause = format!("{count} samples are no picture of {width} × {height} pixels");
                return Err(Problem::content(cause));
            }
        };
        Ok(Self::from_planes(width, height, planes))
    }

    pub(super) fn from_planes(width: usize, height: usize, planes: Vec<u8>) -> Self {
        assert!([1, 3].map(|count| count * width * height).contains(&planes.len()));
        Self { width, height, planes, name: OsString::new() }
    }

    /// A frame of this size and name. It panics unless `planes` holds one plane or three.
    pub fn with_planes(&self, planes: Vec<u8>) -> Self {
        Self { name: self.name.clone(), ..Self::from_planes(self.width, self.height, planes) }
    }

    /// Pixels in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// Pixels in a plane.
    #[inline]
    pub fn pixels(&self) -> usize {
        self.width * self.height
    }

    /// 1 for grey, and 3 for colour.
    pub fn channels(&self) -> usize {
        self.planes.len() / self.pixels()
    }

    /// The stem of its file, or its index in a video. It is empty unless the frame was read.
    pub fn name(&self) -> &OsStr {
        &self.name
    }

    /// The red, green and blue planes, which in a grey frame are all the same.
    #[inline]
    pub fn rgb(&self) -> [&[u8]; 3] {
        let pixels = self.pixels();
        let step = if self.planes.len() == pixels { 0 } else { pixels };
        let plane = |channel: usize| &self.planes[channel * step..][..pixels];
        [plane(0), plane(1), plane(2)]
    }

    /// The pixels row by row, with the channels of each side by side.
    pub fn interleaved(&self) -> Vec<u8> {
        if self.channels() == 1 {
            return self.planes.clone();
        }
        let [red, green, blue] = self.rgb();
        let pixels = red.iter().zip(green).zip(blue).map(|((&r, &g), &b)| [r, g, b]);
        pixels.collect::<Vec<_>>().into_flattened()
    }

    /// The same picture, to be written as a file.
    pub fn to_image(&self) -> Image {
        Image::new(self.width, self.height, self.channels(), Samples::Eight(self.interleaved()))
    }
}

/// The first `colours` channels as planes.
fn split<const CHANNELS: usize>(samples: &[u8], colours: usize) -> Vec<u8> {
    let (pixels, _) = samples.as_chunks::<CHANNELS>();
    let mut planes = Vec::with_capacity(colours * pixels.len());
    (0..colours).for_each(|channel| planes.extend(pixels.iter().map(|pixel| pixel[channel])));
    planes
}

/// The pixels in a frame of this size, if that is allowed.
pub(super) fn check_size(width: usize, height: usize) -> Result<usize, Problem> {
    match width.saturating_mul(height) {
        0 => Err(Problem::Empty),
        pixels @ ..=MAX_FRAME_PIXELS => Ok(pixels),
        _ => Err(Problem::TooLarge {
            what: format!("a frame of {width} × {height} pixels"),
            limit: format!("{} megapixels", MAX_FRAME_PIXELS / 1_000_000),
        }),
    }
}
