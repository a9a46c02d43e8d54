//! The frames in memory, and the background that is fitted to them.

use std::ops::Range;

use lr_core::{Control, Report};
use lr_io::Frame;
use lr_linalg::{Rng, sample_indices, stream};

use super::courses::courses;
use super::evidence::Evidence;
use super::projection::Projection;
use super::scenery::Scenery;
use super::survey::Survey;
use super::{Layers, Masks, mask};
use crate::{Error, Settings};

/// Frames in a window: some twelve seconds. What stands still for half of that is background.
const LENGTH: usize = 320;
/// The window of a large picture is shorter, to fit in this many bytes, but no shorter than the sample.
const BYTES: usize = 1 << 30;
/// Frames that the fit looks at. Their median is within a quarter of the noise.
const SAMPLE: usize = 40;
/// Pixels from which the light in a frame is judged.
const PROBES: usize = 512;

/// A stretch of the clip. It moves on by half its length, so that the frames that are due lie in its
/// middle, except at the ends of the clip.
pub struct Window<I: Iterator> {
    source: std::iter::Peekable<I>,
    pub frames: Vec<Frame>,
    due: Range<usize>,
    read: usize,
}

impl<I: Iterator<Item = Result<Frame, Error>>> Window<I> {
    pub fn new(source: I) -> Self {
        Self { source: source.peekable(), frames: Vec::new(), due: 0..0, read: 0 }
    }

    /// Reads on, and says whether any frames are due.
    pub fn advance(&mut self) -> Result<bool, Error> {
        let (mut first, mut wanted) = (self.due.end, self.frames.len().div_ceil(2));
        while let Some(frame) = self.source.next().transpose()? {
            self.check(&frame)?;
            let length = (BYTES / (3 * frame.pixels())).clamp(SAMPLE, LENGTH);
            if self.frames.is_empty() {
                wanted = length;
            } else if self.frames.len() == length {
                self.frames.remove(0);
                first -= 1;
            }
            self.frames.push(frame);
            (self.read, wanted) = (self.read + 1, wanted - 1);
            if wanted == 0 {
                break;
            }
        }
        let ahead = if self.source.peek().is_some() { self.frames.len() / 4 } else { 0 };
        self.due = first..self.frames.len() - ahead;
        Ok(!self.due.is_empty())
    }

    pub fn due(&self) -> &[Frame] {
        &self.frames[self.due.clone()]
    }

    fn check(&self, frame: &Frame) -> Result<(), Error> {
        let size = |frame: &Frame| format!("{} × {}", frame.width(), frame.height());
        match self.frames.first().map(size).filter(|expected| *expected != size(frame)) {
            None => Ok(()),
            Some(expected) => Err(Error::Mismatch(format!(
                "frame {} is {}, but those before it are {expected}",
                self.read,
                size(frame)
            ))),
        }
    }
}

/// All that it takes to separate a frame of one window.
pub struct Backdrop {
    scenery: Scenery,
    projection: Projection,
}

impl Backdrop {
    /// Each window draws its samples from the random stream with its own `number`.
    pub fn fit(
        frames: &[Frame],
        number: u64,
        settings: &Settings,
        control: &Control,
    ) -> Result<(Self, Report), Error> {
        let (mut rng, count) = (stream(settings.seed, number), frames.len().min(SAMPLE));
        // One frame at random from each stretch, since even steps could keep time with a motion.
        let pick = |k: usize| {
            let stretch = &frames[k * frames.len() / count..(k + 1) * frames.len() / count];
            &stretch[sample_indices(stretch.len(), 1, &mut rng)[0]]
        };
        let sample: Vec<&Frame> = (0..count).map(pick).collect();
        let probes = probes(sample[count / 2], &mut rng);

        let survey = Survey::new(&sample, &probes);
        let (courses, report) = courses(&survey, &probes, settings, control)?;
        let scenery = Scenery::fit(&survey, &courses);
        let projection = Projection::new(&survey, &scenery, probes);
        Ok((Self { scenery, projection }, report))
    }

    pub fn rank(&self) -> usize {
        self.scenery.rank
    }

    pub fn separate<'a>(&self, frame: &'a Frame, masks: Masks) -> Layers<'a> {
        let evidence = Evidence::new(frame, &self.scenery, &self.projection.weights(frame));
        let mask = match masks {
            Masks::Clean => mask::clean(&evidence, frame.width()),
            Masks::Raw => mask::raw(&evidence),
        };
        let mut background = evidence.background;
        background.truncate(frame.channels() * frame.pixels());
        Layers { frame, background: frame.with_planes(background), mask: frame.with_planes(mask) }
    }
}

/// Pixels at random, but black and white ones last: borders and glare say nothing about the light.
fn probes(frame: &Frame, rng: &mut Rng) -> Vec<usize> {
    const CANDIDATES: usize = 8 * PROBES;
    const EXPOSED: Range<u8> = 8..248;
    let mut probes = sample_indices(frame.pixels(), frame.pixels().min(CANDIDATES), rng);
    let planes = frame.rgb();
    probes.sort_by_cached_key(|&pixel| !planes.iter().any(|plane| EXPOSED.contains(&plane[pixel])));
    probes.truncate(PROBES);
    probes
}
