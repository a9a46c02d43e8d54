//! Images: grey or colour, with or without alpha, at 8 or 16 bits.

mod read;
mod write;

pub use read::read_image;
pub use write::ImageOutput;

/// The samples of an [`Image`]: row by row from the top, with a pixel's channels side by side.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Samples {
    /// White is 255.
    Eight(Vec<u8>),
    /// White is 65535.
    Sixteen(Vec<u16>),
}

/// An image, upright as a viewer shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Image {
    /// Pixels in a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
    /// 1 for grey, 2 for grey and alpha, 3 for RGB, 4 for RGB and alpha.
    pub channels: usize,
    /// `width * height * channels` of them.
    pub samples: Samples,
    /// The ICC profile, without which the same samples would show other colours.
    profile: Option<Vec<u8>>,
    /// The white of the PGM or PPM file that this came from, such as 4095.
    netpbm_white: Option<u32>,
}

impl Samples {
    /// The value of white, and of full opacity.
    pub fn white(&self) -> u16 {
        match self {
            Self::Eight(_) => u8::MAX.into(),
            Self::Sixteen(_) => u16::MAX,
        }
    }

    /// The sample at `index`.
    pub fn get(&self, index: usize) -> u16 {
        match self {
            Self::Eight(samples) => samples[index].into(),
            Self::Sixteen(samples) => samples[index],
        }
    }

    /// Stores at `index` the level that is nearest to `value`.
    pub fn set(&mut self, index: usize, value: f32) {
        match self {
            Self::Eight(samples) => samples[index] = value.round() as u8,
            Self::Sixteen(samples) => samples[index] = value.round() as u16,
        }
    }

    /// The samples at 8 bits. Those that already are move out without a copy.
    pub fn into_eight(self) -> Vec<u8> {
        match self {
            Self::Eight(samples) => samples,
            Self::Sixteen(samples) => {
                samples.into_iter().map(|sample| ((u32::from(sample) + 128) / 257) as u8).collect()
            }
        }
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Self::Eight(samples) => samples,
            Self::Sixteen(samples) => bytemuck::cast_slice(samples),
        }
    }
}

impl Image {
    /// An image of these samples. Writing it fails unless they suit the shape.
    pub fn new(width: usize, height: usize, channels: usize, samples: Samples) -> Self {
        Self { width, height, channels, samples, profile: None, netpbm_white: None }
    }

    /// Whether the last channel is opacity.
    pub fn has_alpha(&self) -> bool {
        self.channels.is_multiple_of(2)
    }

    /// The channels other than alpha: 1 or 3.
    pub fn colours(&self) -> usize {
        self.channels - usize::from(self.has_alpha())
    }
}
