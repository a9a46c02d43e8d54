//! A video that shows several frames side by side.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use y4m::{Colorspace, Encoder, Ratio};

use super::ffmpeg::Ffmpeg;
use super::layers::staging;
use super::{Frame, Video, yuv};
use crate::error::blame;
use crate::format::extension;
use crate::{Error, Problem};

const FAILURE: &str = "the video could not be written";

type Pipe = Box<dyn Write + Send>;

/// A video in the making. Its path is untouched until [`commit`](Self::commit).
#[must_use = "nothing is written until `commit`"]
pub struct Preview {
    path: PathBuf,
    rate: Ratio,
    /// The pipe, until the first frame gives the encoder its size.
    pipe: Option<Pipe>,
    encoder: Option<Encoder<Pipe>>,
    program: Option<Ffmpeg>,
    draft: PathBuf,
    _staging: TempDir,
}

impl Preview {
    /// Opens `path` for a video at the rate of `source`. Any format but `.y4m` needs `ffmpeg`.
    pub fn create(path: impl AsRef<Path>, source: &Video) -> Result<Self, Error> {
        let path = path.as_ref();
        blame(&path.display().to_string(), || {
            let kind = extension(path);
            if path.is_dir()
                || !["y4m", "mp4", "mkv", "mov", "avi", "webm", "gif"].contains(&&*kind)
            {
                let names = ".mp4, .mkv, .mov, .avi, .webm, .gif or .y4m";
                return Err(Problem::content(format!(
                    "this result is a video file; name it {names}"
                )));
            }
            let folder = staging(path.parent().unwrap_or(path))?;
            let draft = folder.path().join("preview").with_extension(&kind);
            let (pipe, program) = if kind == "y4m" {
                (Some(Box::new(File::create(&draft)?) as Pipe), None)
            } else {
                // Most players need 4:2:0, and so even sides.
                let options = "-v error -f yuv4mpegpipe -i - -vf pad=ceil(iw/2)*2:ceil(ih/2)*2";
                let colours = if kind == "gif" { "" } else { "-pix_fmt yuv420p" };
                let mut program = Ffmpeg::start(&format!("{options} {colours}"), &draft, "")?;
                (program.child.stdin.take().map(|pipe| Box::new(pipe) as Pipe), Some(program))
            };
            let (frames, seconds) = source.rate();
            let (path, rate) = (path.into(), Ratio::new(frames, seconds));
            Ok(Self { path, rate, pipe, encoder: None, program, draft, _staging: folder })
        })
    }

    /// Adds a frame that shows the `panels` from left to right. They must all have one size.
    pub fn write<const PANELS: usize>(&mut self, panels: [&Frame; PANELS]) -> Result<(), Error> {
        let (width, height) = (panels[0].width(), panels[0].height());
        let mut planes = [(); 3].map(|()| Vec::with_capacity(PANELS * width * height));
        for y in 0..height {
            for rgb in panels.map(Frame::rgb) {
                for pixel in y * width..(y + 1) * width {
                    let levels = yuv::from_rgb(rgb.map(|plane| plane[pixel].into()));
                    planes.iter_mut().zip(levels).for_each(|(plane, level)| plane.push(level));
                }
            }
        }
        let written = self.encode(PANELS * width, height, planes.each_ref().map(Vec::as_slice));
        blame(&self.path.display().to_string(), || {
            // A broken pipe says less than the program that broke it.
            written.or_else(|error| self.close().and(Err(yuv::problem(error))))
        })
    }

    fn encode(
        &mut self,
        width: usize,
        height: usize,
        planes: [&[u8]; 3],
    ) -> Result<(), y4m::Error> {
        if let Some(pipe) = self.pipe.take() {
            let builder = y4m::encode(width, height, self.rate).with_colorspace(Colorspace::C444);
            self.encoder = Some(builder.write_header(pipe)?);
        }
        let frame = y4m::Frame::new(planes, None);
        self.encoder.iter_mut().try_for_each(|encoder| encoder.write_frame(&frame))
    }

    fn close(&mut self) -> Result<(), Problem> {
        (self.pipe, self.encoder) = (None, None);
        self.program.iter_mut().try_for_each(|program| program.finish(FAILURE))
    }

    /// Puts the finished video in place.
    pub fn commit(mut self) -> Result<(), Error> {
        blame(&self.path.display().to_string(), || {
            self.close()?;
            self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
            Ok(fs::rename(&self.draft, &self.path)?)
        })
    }
}
