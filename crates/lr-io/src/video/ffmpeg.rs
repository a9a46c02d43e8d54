//! The `ffmpeg` program as a child process.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use image::ImageDecoder;
use image::codecs::pnm::PnmDecoder;

use super::Frame;
use super::frame::check_size;
use crate::Problem;

const ABSENT: &str = "this kind of video needs the ffmpeg program, which is not on the PATH; get it \
    with `apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`, or use a .y4m file";
/// Errors alone are printed. A playlist may name local files, and nothing on a network.
const LOCAL_INPUT: &str = "-v error -protocol_whitelist file -i";
/// The most of the program's complaints that is read.
const LOG_BYTES: u64 = 4096;

/// A running `ffmpeg`, which is killed when dropped.
pub struct Ffmpeg {
    pub child: Child,
    log: File,
}

impl Ffmpeg {
    /// Runs it on `path`, which stands between the words of `before` and those of `after`.
    pub fn start(before: &str, path: &Path, after: &str) -> Result<Self, Problem> {
        let (mut command, log) = (command("ffmpeg", before, path, after)?, tempfile::tempfile()?);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.try_clone()?);
        // Ctrl-C must reach only us, or it would look like a damaged file.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        match command.spawn() {
            Ok(child) => Ok(Self { child, log }),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(Problem::content(ABSENT)),
            Err(error) => Err(Problem::content(format!("ffmpeg could not be started: {error}"))),
        }
    }

    /// Waits for the end. It prints some errors and still succeeds, as on a truncated Matroska file.
    pub fn finish(&mut self, failure: &str) -> Result<(), Problem> {
        let (status, mut log) = (self.child.wait()?, Vec::new());
        self.log.rewind()?;
        self.log.by_ref().take(LOG_BYTES).read_to_end(&mut log)?;
        let cause = match String::from_utf8_lossy(&log).lines().next() {
            None if status.success() => return Ok(()),
            None => status.to_string(),
            Some(line) => line.replace(char::is_control, " "),
        };
        Err(Problem::content(format!("{failure} (ffmpeg: {cause})")))
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// With `file:` before it, no name can be an option or another protocol.
fn command(program: &str, before: &str, path: &Path, after: &str) -> io::Result<Command> {
    let (mut command, mut file) = (Command::new(program), OsString::from("file:"));
    file.push(std::path::absolute(path)?);
    command.args(before.split_whitespace()).arg(file).args(after.split_whitespace());
    Ok(command)
}

/// Frames a second as a fraction, if `ffprobe` is there to say.
pub fn rate(path: &Path) -> Option<(usize, usize)> {
    let query = "-select_streams V:0 -show_entries stream=avg_frame_rate -of default=nw=1:nk=1";
    let output = command("ffprobe", LOCAL_INPUT, path, query).ok()?.output().ok()?;
    let (frames, seconds) = str::from_utf8(&output.stdout).ok()?.lines().next()?.split_once('/')?;
    Some((frames.parse().ok()?, seconds.parse().ok()?))
}

/// Decoded frames, which arrive as PPM pictures so that each states its size.
pub struct Reader {
    pictures: BufReader<ChildStdout>,
    program: Ffmpeg,
}

impl Reader {
    pub fn new(path: &Path) -> Result<Self, Problem> {
        // Every frame once, and at its own size.
        let output =
            "-map 0:V:0 -vsync passthrough -autoscale 0 -pix_fmt rgb24 -c:v ppm -f image2pipe -";
        let mut program = Ffmpeg::start(&format!("-nostdin -xerror {LOCAL_INPUT}"), path, output)?;
        let pipe = program.child.stdout.take().ok_or(io::Error::from(ErrorKind::BrokenPipe))?;
        Ok(Self { pictures: BufReader::new(pipe), program })
    }

    pub fn read(&mut self) -> Result<Option<Frame>, Problem> {
        const FAILURE: &str = "the file is truncated, damaged or no video";
        if self.pictures.fill_buf()?.is_empty() {
            return self.program.finish(FAILURE).map(|()| None);
        }
        let broken = |error| Problem::content(format!("{FAILURE} ({error})"));
        let decoder = PnmDecoder::new(&mut self.pictures).map_err(broken)?;
        let (width, height) = (decoder.dimensions().0 as usize, decoder.dimensions().1 as usize);
        check_size(width, height)?;
        let mut samples = vec![0; decoder.total_bytes() as usize];
        decoder.read_image(&mut samples).map_err(broken)?;
        Frame::from_interleaved(width, height, &samples).map(Some)
    }
}
