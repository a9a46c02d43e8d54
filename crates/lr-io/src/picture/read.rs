//! Decoding. The content tells the format, whatever the file's name.

use std::io::Cursor;
use std::path::Path;

use image::codecs::pnm::PnmDecoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use super::{Image, Samples};
use crate::error::{blame, file_name};
use crate::limits::MAX_PIXELS;
use crate::source::Source;
use crate::{Error, Problem};

/// Four channels of 16 bits, held twice by the TIFF decoder.
const MOST_BYTES_PER_PIXEL: u64 = 16;

/// Reads a PNG, JPEG, TIFF, PGM or PPM file, and turns it upright by its EXIF orientation.
pub fn read_image(path: impl AsRef<Path>) -> Result<Image, Error> {
    let path = path.as_ref();
    blame(&file_name(path, "standard input"), || decode(&Source::open(path)?.into_bytes()?))
}

fn decode(bytes: &[u8]) -> Result<Image, Problem> {
    let known = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled);
    let format = known.ok_or(Problem::content("not a PNG, JPEG, TIFF, PGM or PPM image"))?;
    if format == ImageFormat::Jpeg && !reaches_end_marker(bytes) {
        return Err(Problem::content("the image is truncated or damaged (it has no end marker)"));
    }
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_PIXELS * MOST_BYTES_PER_PIXEL);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(unreadable)?;
    check_size(decoder.dimensions())?;
    // Viewers pass over damaged metadata too.
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let profile = decoder.icc_profile().ok().flatten();
    let mut decoded = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
    decoded.apply_orientation(orientation);

    let (width, height) = (decoded.width() as usize, decoded.height() as usize);
    let channels = decoded.color().channel_count().into();
    let samples = match decoded.color().bytes_per_pixel() / decoded.color().channel_count() {
        1 => Samples::Eight(decoded.into_bytes()),
        2 => Samples::Sixteen(bytemuck::cast_slice(decoded.as_bytes()).to_vec()),
        _ => return Err(Problem::content("its samples are floating-point; use 8 or 16 bits")),
    };
    // A profile's header names its colour space. A CMYK one does not describe the decoded RGB.
    let space: &[u8] = if channels < 3 { b"GRAY" } else { b"RGB " };
    let profile = profile.filter(|profile| profile.get(16..20) == Some(space));
    let netpbm = PnmDecoder::new(Cursor::new(bytes)).ok();
    let netpbm_white = netpbm.map(|decoder| decoder.header().maximal_sample());
    Ok(Image { width, height, channels, samples, profile, netpbm_white })
}

fn check_size((width, height): (u32, u32)) -> Result<(), Problem> {
    match u64::from(width) * u64::from(height) {
        0 => Err(Problem::Empty),
        1..=MAX_PIXELS => Ok(()),
        _ => Err(Problem::TooLarge {
            what: format!("an image of {width} × {height} pixels"),
            limit: format!("{} megapixels", MAX_PIXELS / 1_000_000),
        }),
    }
}

fn unreadable(error: ImageError) -> Problem {
    Problem::content(match error {
        ImageError::Unsupported(_) | ImageError::Limits(_) => format!("cannot be read: {error}"),
        _ => format!("the image is truncated or damaged ({})", error.to_string().trim()),
    })
}

/// Whether a JPEG's segments lead to its end marker. The decoder would paint a lost end grey.
fn reaches_end_marker(mut rest: &[u8]) -> bool {
    while let Some(marker) = memchr::memchr(0xff, rest) {
        rest = &rest[marker + 1..];
        match *rest {
            [0xd9, ..] => return true,
            // A segment with a length, which may hold a thumbnail with an end of its own.
            [0xc0..=0xcf | 0xda..=0xfe, high, low, ..] => {
                let length = usize::from(u16::from_be_bytes([high, low]));
                rest = rest.get(1 + length..).unwrap_or_default();
            }
            _ => {}
        }
    }
    false
}
