//! Clips: a folder of images, a `.y4m` file, or any video that `ffmpeg` reads.

mod ffmpeg;
mod folder;
mod frame;
mod layers;
mod preview;
mod yuv;

pub use frame::Frame;
pub use layers::LayerFolders;
pub use preview::Preview;

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::error::{blame, file_name};
use crate::format::extension;
use crate::{Error, Problem};

/// Frames a second, as a fraction, of a clip that does not say.
const USUAL_RATE: (usize, usize) = (25, 1);

/// The frames of a clip, read as they are needed. All have one size, and an error ends them.
pub struct Video {
    file: String,
    source: Source,
    size: Option<(usize, usize)>,
    count: usize,
    has_ended: bool,
}

enum Source {
    Folder(folder::Reader),
    Yuv(yuv::Reader),
    Ffmpeg(ffmpeg::Reader, PathBuf),
}

impl Video {
    /// Opens a folder of images, a `.y4m` file, or another video. `-` is `.y4m` on standard input.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = file_name(path, "standard input");
        let source = blame(&file, || {
            Ok(if path == Path::new("-") {
                Source::Yuv(yuv::Reader::new(Box::new(std::io::stdin()))?)
            } else if path.metadata()?.is_dir() {
                Source::Folder(folder::Reader::new(path)?)
            } else if extension(path) == "y4m" {
                Source::Yuv(yuv::Reader::new(Box::new(File::open(path)?))?)
            } else {
                Source::Ffmpeg(ffmpeg::Reader::new(path)?, path.into())
            })
        })?;
        Ok(Self { file, source, size: None, count: 0, has_ended: false })
    }

    /// The width and height, once a frame has been read.
    pub fn size(&self) -> Option<(usize, usize)> {
        self.size
    }

    fn rate(&self) -> (usize, usize) {
        let rate = match &self.source {
            Source::Folder(_) => None,
            Source::Yuv(reader) => Some(reader.rate()),
            Source::Ffmpeg(_, path) => ffmpeg::rate(path),
        };
        rate.filter(|&(frames, seconds)| frames > 0 && seconds > 0).unwrap_or(USUAL_RATE)
    }

    fn read(&mut self) -> Result<Option<Frame>, Error> {
        let index = self.count;
        let numbered = |frame: Result<Option<Frame>, Problem>| {
            let place = format!("{}, frame {index}", self.file);
            let mut frame = blame(&place, || frame)?;
            frame.iter_mut().for_each(|frame| frame.name = format!("{index:05}").into());
            Ok(frame.map(|frame| (place, frame)))
        };
        let next = match &mut self.source {
            Source::Folder(reader) => reader.read(),
            Source::Yuv(reader) => numbered(reader.read()),
            Source::Ffmpeg(reader, _) => numbered(reader.read()),
        };
        let Some((place, frame)) = next? else {
            return if index == 0 { Err(Problem::Empty.in_file(&self.file)) } else { Ok(None) };
        };
        let size = (frame.width(), frame.height());
        let (width, height) = *self.size.get_or_insert(size);
        if size != (width, height) {
            let found = format!("this frame is {} × {}", size.0, size.1);
            let cause = format!("{found}, but those before it are {width} × {height}");
            return Err(Problem::content(cause).in_file(&place));
        }
        self.count += 1;
        Ok(Some(frame))
    }
}

impl Iterator for Video {
    type Item = Result<Frame, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = if self.has_ended { None } else { self.read().transpose() };
        self.has_ended = !matches!(next, Some(Ok(_)));
        next
    }
}
