//! Encoding, only in formats that keep every sample.

use std::io::Cursor;
use std::path::Path;

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::codecs::tiff::TiffEncoder;
use image::{ColorType, ImageEncoder};

use super::{Image, Samples};
use crate::error::{blame, file_name};
use crate::{Error, Output, Problem};

/// An image file in the making, which replaces its path in one step or not at all.
#[must_use = "nothing is written until `write`"]
pub struct ImageOutput {
    output: Output,
    encoding: Encoding,
}

#[derive(Clone, Copy)]
enum Encoding {
    Png,
    Tiff,
    Netpbm,
}

impl ImageOutput {
    /// Opens `path`, whose extension picks PNG, TIFF, PGM or PPM. `-` is PNG on standard output.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let encoding = blame(&file_name(path, "standard output"), || Encoding::of(path))?;
        Ok(Self { output: Output::create(path)?, encoding })
    }

    /// Refuses, before any work, a format that cannot hold the channels of `image`.
    pub fn check(&self, image: &Image) -> Result<(), Error> {
        blame(&self.output.file, || self.encoding.check(image))
    }

    /// Puts `image` in place.
    pub fn write(mut self, image: &Image) -> Result<(), Error> {
        let bytes = blame(&self.output.file, || self.encoding.encode(image))?;
        self.output.write_bytes(&bytes)?;
        self.output.commit()
    }
}

impl Image {
    /// The bytes of a PNG file, compressed for speed.
    pub fn to_png(&self) -> Result<Vec<u8>, Problem> {
        Encoding::Png.encode(self)
    }

    fn color_type(&self) -> Result<ColorType, Problem> {
        use ColorType::{L8, L16, La8, La16, Rgb8, Rgb16, Rgba8, Rgba16};
        let types = match self.samples {
            Samples::Eight(_) => [L8, La8, Rgb8, Rgba8],
            Samples::Sixteen(_) => [L16, La16, Rgb16, Rgba16],
        };
        let fits = |color: &ColorType| {
            let bytes = self.width * self.height * usize::from(color.bytes_per_pixel());
            usize::from(color.channel_count()) == self.channels
                && bytes == self.samples.bytes().len()
        };
        types.into_iter().find(fits).ok_or(Problem::content("the samples do not suit the shape"))
    }

    fn encode_with(&self, mut encoder: impl ImageEncoder) -> Result<(), Problem> {
        let failed = |error: &dyn std::error::Error| Problem::content(error.to_string());
        if let Some(profile) = &self.profile {
            encoder.set_icc_profile(profile.clone()).map_err(|error| failed(&error))?;
        }
        let (width, height) = (self.width as u32, self.height as u32);
        encoder
            .write_image(self.samples.bytes(), width, height, self.color_type()?.into())
            .map_err(|error| failed(&error))
    }

    /// A binary PGM or PPM, on the scale of the file that was read: decoding stretched it to the
    /// full range, and rounding undoes that exactly.
    fn to_netpbm(&self) -> Result<Vec<u8>, Problem> {
        let magic = if self.color_type()?.has_color() { "P6" } else { "P5" };
        let full = u32::from(self.samples.white());
        let white = self.netpbm_white.unwrap_or(full);
        let mut bytes = format!("{magic}\n{} {}\n{white}\n", self.width, self.height).into_bytes();
        for index in 0..self.width * self.height * self.channels {
            let level = (u32::from(self.samples.get(index)) * white + full / 2) / full;
            bytes.extend(&level.to_be_bytes()[if white > 255 { 2 } else { 3 }..]);
        }
        Ok(bytes)
    }
}

impl Encoding {
    fn of(path: &Path) -> Result<Self, Problem> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            _ if path == Path::new("-") => Ok(Self::Png),
            Some("png") => Ok(Self::Png),
            Some("tif" | "tiff") => Ok(Self::Tiff),
            Some("pgm" | "ppm" | "pnm") => Ok(Self::Netpbm),
            Some("jpg" | "jpeg") => Err(Problem::content(
                "saving as JPEG would change the known pixels; name it .png or .tif",
            )),
            _ => Err(Problem::content("this result is an image; name it .png, .tif, .pgm or .ppm")),
        }
    }

    fn check(self, image: &Image) -> Result<(), Problem> {
        match (self, image.channels) {
            (Self::Tiff, 2) | (Self::Netpbm, 2 | 4) => {
                Err(Problem::content("this format would lose the alpha channel; name it .png"))
            }
            _ => Ok(()),
        }
    }

    fn encode(self, image: &Image) -> Result<Vec<u8>, Problem> {
        self.check(image)?;
        let mut bytes = Vec::new();
        match self {
            Self::Png => image.encode_with(PngEncoder::new_with_quality(
                &mut bytes,
                CompressionType::Fast,
                FilterType::Paeth,
            ))?,
            Self::Tiff => image.encode_with(TiffEncoder::new(Cursor::new(&mut bytes)))?,
            Self::Netpbm => bytes = image.to_netpbm()?,
        }
        Ok(bytes)
    }
}
