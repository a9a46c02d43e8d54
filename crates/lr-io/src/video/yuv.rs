//! YUV4MPEG2, whose colours are taken to be those of ITU-R BT.601.

use std::io::{BufRead, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use y4m::{Colorspace, Decoder};

use super::Frame;
use super::frame::check_size;
use crate::Problem;

/// The shares of red, green and blue in luma.
const LUMA: [f32; 3] = [0.299, 0.587, 0.114];
/// Unless the file says otherwise, black is this level...
const BLACK: f32 = 16.0;
/// ...and luma and chroma span this many levels.
const SPANS: (f32, f32) = (219.0, 224.0);
/// No header is longer than this.
const HEADER_BYTES: u64 = 1024;

pub struct Reader {
    decoder: Decoder<Counted>,
    bytes: Arc<AtomicUsize>,
    is_full_range: bool,
}

/// The decoder reports a frame that is cut short as the end, so its bytes are counted.
struct Counted(Box<dyn Read + Send>, Arc<AtomicUsize>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count, Ordering::Relaxed))
    }
}

impl Reader {
    pub fn new(source: Box<dyn Read + Send>) -> Result<Self, Problem> {
        // The decoder multiplies the sides and allocates, so they are checked first.
        let (mut source, mut header) = (BufReader::new(source), Vec::new());
        source.by_ref().take(HEADER_BYTES).read_until(b'\n', &mut header)?;
        let text = String::from_utf8_lossy(&header).into_owned();
        let side = |tag| {
            let sides =
                text.split_whitespace().filter_map(|word| word.strip_prefix(tag)?.parse().ok());
            sides.max().unwrap_or(1)
        };
        check_size(side('W'), side('H'))?;
        let (whole, bytes) = (std::io::Cursor::new(header).chain(source), Arc::default());
        let decoder =
            Decoder::new(Counted(Box::new(whole), Arc::clone(&bytes))).map_err(problem)?;
        let is_grey = matches!(decoder.get_colorspace(), Colorspace::Cmono | Colorspace::Cmono12);
        let is_full_range = text.contains("=FULL") || (is_grey && !text.contains("=LIMITED"));
        Ok(Self { decoder, bytes, is_full_range })
    }

    pub fn rate(&self) -> (usize, usize) {
        let rate = self.decoder.get_framerate();
        (rate.num, rate.den)
    }

    pub fn read(&mut self) -> Result<Option<Frame>, Problem> {
        let (width, height) = (self.decoder.get_width(), self.decoder.get_height());
        let depth = self.decoder.get_bit_depth();
        self.bytes.store(0, Ordering::Relaxed);
        let frame = match self.decoder.read_frame() {
            Err(y4m::Error::EOF) if self.bytes.load(Ordering::Relaxed) == 0 => return Ok(None),
            frame => frame.map_err(problem)?,
        };
        let (black, spans) =
            if self.is_full_range { (0.0, (255.0, 255.0)) } else { (BLACK, SPANS) };
        let luma = levels(frame.get_y_plane(), depth, black, spans.0);
        let [u, v] = [frame.get_u_plane(), frame.get_v_plane()]
            .map(|plane| levels(plane, depth, 128.0, spans.1));
        if u.is_empty() {
            return Ok(Some(Frame::from_planes(
                width,
                height,
                luma.into_iter().map(byte).collect(),
            )));
        }
        let across = usize::from(u.len() < luma.len());
        let stride = width.div_ceil(1 << across);
        let down = usize::from(u.len() < stride * height);
        let [kr, kg, kb] = LUMA;
        let (red, blue) = (2.0 * (1.0 - kr), 2.0 * (1.0 - kb));
        let mut planes = Vec::with_capacity(3 * luma.len());
        let mut tint = vec![0.0; stride << across];
        for (of_u, of_v) in [(0.0, red), (-blue * kb / kg, -red * kr / kg), (blue, 0.0)] {
            for (y, row) in luma.chunks(width).enumerate() {
                let first = (y >> down) * stride;
                let tints = u[first..].iter().zip(&v[first..]).map(|(u, v)| of_u * u + of_v * v);
                match across {
                    0 => tint.iter_mut().zip(tints).for_each(|(out, value)| *out = value),
                    _ => {
                        tint.chunks_exact_mut(2).zip(tints).for_each(|(out, value)| out.fill(value))
                    }
                }
                planes.extend(row.iter().zip(&tint).map(|(luma, tint)| byte(luma + tint)));
            }
        }
        Ok(Some(Frame::from_planes(width, height, planes)))
    }
}

/// Samples of `depth` bits on a scale of 255, given where zero is and what they span at 8 bits.
fn levels(plane: &[u8], depth: usize, zero: f32, span: f32) -> Vec<f32> {
    let (level, unit) =
        (|sample: f32| (sample - zero) * (255.0 / span), f32::from(1u16 << (depth - 8)));
    match depth {
        8 => plane.iter().map(|&sample| level(sample.into())).collect(),
        _ => {
            let samples = plane.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair));
            samples.map(|sample| level(f32::from(sample) / unit)).collect()
        }
    }
}

/// The nearest byte. Adding 2²³ leaves it in the low bits, which unlike `as` turns into SIMD.
fn byte(level: f32) -> u8 {
    (level.clamp(0.0, 255.0) + 8_388_608.0).to_bits() as u8
}

/// The luma and two chromas of a colour, in the usual range.
pub fn from_rgb([red, green, blue]: [f32; 3]) -> [u8; 3] {
    let luma = LUMA[0] * red + LUMA[1] * green + LUMA[2] * blue;
    let chroma =
        |value: f32, share: f32| 128.0 + (value - luma) * SPANS.1 / (510.0 * (1.0 - share));
    [BLACK + luma * SPANS.0 / 255.0, chroma(blue, LUMA[2]), chroma(red, LUMA[0])].map(byte)
}

pub fn problem(error: y4m::Error) -> Problem {
    Problem::content(match error {
        y4m::Error::IoError(error) => return error.into(),
        y4m::Error::EOF => "the file is truncated",
        y4m::Error::UnknownColorspace => "only mono, 420, 422 and 444 are read, at up to 12 bits",
        _ => "this is not YUV4MPEG2, or it is damaged",
    })
}
