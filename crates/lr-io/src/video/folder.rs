//! A folder of images as a clip.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Frame;
use crate::error::blame;
use crate::format::extension;
use crate::{Error, Image, Problem, Samples, read_image};

/// Files with these extensions are frames. Those that cannot be decoded are refused, not skipped.
const IMAGES: [&str; 11] =
    ["png", "jpg", "jpeg", "tif", "tiff", "pgm", "ppm", "pnm", "bmp", "gif", "webp"];
/// Images that are decoded in parallel.
const BATCH: usize = 16;
/// Within fewer of the 256 levels than this, rounding to 8 bits hides what moves.
const FEWEST_LEVELS: u16 = 8;

pub struct Reader {
    paths: std::vec::IntoIter<PathBuf>,
    ready: VecDeque<Result<(String, Frame), Error>>,
}

impl Reader {
    pub fn new(folder: &Path) -> Result<Self, Problem> {
        let entries = folder.read_dir()?.map(|entry| Ok(entry?.path()));
        let mut paths = entries.collect::<Result<Vec<_>, Problem>>()?;
        let stem = |path: &Path| path.file_stem().unwrap_or_default().as_encoded_bytes().to_vec();
        paths.retain(|path| IMAGES.contains(&&*extension(path)) && !stem(path).starts_with(b"."));
        paths.sort_by_cached_key(|path| (natural_key(&stem(path)), path.clone()));
        if paths.is_empty() {
            return Err(Problem::content("the folder holds no PNG, JPEG, TIFF, PGM or PPM frames"));
        }
        let mut stems = HashMap::new();
        for path in &paths {
            if let Some(other) = stems.insert(path.file_stem(), path) {
                let (other, path) = (other.display(), path.display());
                return Err(Problem::content(format!("{other} and {path} name the same frame")));
            }
        }
        // A frame that cannot be read is refused in its turn.
        if read_image(&paths[0]).is_ok_and(|image| is_too_dim(&image)) {
            return Err(Problem::content(format!(
                "{} has 16 bits but spans fewer than {FEWEST_LEVELS} of the 256 levels that frames are \
                 reduced to; stretch the range of all the frames alike",
                paths[0].display()
            )));
        }
        Ok(Self { paths: paths.into_iter(), ready: VecDeque::new() })
    }

    /// The next frame, after its file's name.
    pub fn read(&mut self) -> Result<Option<(String, Frame)>, Error> {
        if self.ready.is_empty() {
            let batch: Vec<_> = self.paths.by_ref().take(BATCH).collect();
            self.ready = batch.par_iter().map(|path| decode(path)).collect();
        }
        self.ready.pop_front().transpose()
    }
}

/// Whether a 16-bit image varies, but by too little to show at 8 bits.
fn is_too_dim(image: &Image) -> bool {
    let Samples::Sixteen(samples) = &image.samples else { return false };
    let colours = samples.chunks(image.channels).flat_map(|pixel| &pixel[..image.colours()]);
    let (low, high) =
        colours.fold((u16::MAX, 0), |(low, high), &sample| (sample.min(low), sample.max(high)));
    low < high && high - low < FEWEST_LEVELS * (u16::MAX / 255)
}

fn decode(path: &Path) -> Result<(String, Frame), Error> {
    let (image, file) = (read_image(path)?, path.display().to_string());
    let samples = image.samples.into_eight();
    let mut frame = blame(&file, || Frame::from_interleaved(image.width, image.height, &samples))?;
    frame.name = path.file_stem().unwrap_or_default().into();
    Ok((file, frame))
}

/// Orders text without regard to case, and each number in it by value: by length, then by digits.
fn natural_key(name: &[u8]) -> Vec<(usize, Vec<u8>)> {
    let key = |piece: &[u8]| {
        let zeros = piece.iter().take_while(|&&byte| byte == b'0').count();
        let length = if piece[0].is_ascii_digit() { piece.len() - zeros } else { usize::MAX };
        (length, piece[zeros..].to_ascii_lowercase())
    };
    name.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(key).collect()
}
