//! Sixteen pixels at a time, in single precision.
//!
//! The loops are plain, and the compiler turns them into SIMD under `vectorized!`. They fuse and
//! reorder nothing, so every instruction set gives the same bits.

use std::ops::{Add, Div, Mul, Sub};

use lr_io::Frame;

/// Pixels in a [`Pack`].
pub const PACK: usize = 16;

/// Adding 2²³ rounds to a whole number, and leaves that in the low bits.
pub const ROUND: f32 = 8_388_608.0;

/// Compiles `$body` once per instruction set, and runs the one in use. What it calls must be inlined.
macro_rules! vectorized {
    ($body:expr) => {
        lr_linalg::vectorized(
            #[inline(always)]
            || $body,
        )
    };
}
pub(super) use vectorized;

/// One number for each of sixteen neighbouring pixels.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Pack(pub [f32; PACK]);

impl Pack {
    pub const ZERO: Self = Self([0.0; PACK]);

    /// Pack number `index` of a plane, with zeros past its end.
    #[inline(always)]
    pub fn load<T: Copy + Default + Into<f32>>(plane: &[T], index: usize) -> Self {
        let rest = &plane[index * PACK..];
        let values = match rest.first_chunk::<PACK>() {
            Some(values) => *values,
            None => padded(rest),
        };
        let mut pack = Self::ZERO;
        for (lane, value) in pack.0.iter_mut().zip(values) {
            *lane = value.into();
        }
        pack
    }

    /// Rounds to bytes, and stores those of them that lie within the plane.
    #[inline(always)]
    pub fn store(self, plane: &mut [u8], index: usize) {
        let mut bytes = [0; PACK];
        for (byte, lane) in bytes.iter_mut().zip((self.max(0.0).min(255.0) + ROUND).0) {
            *byte = lane.to_bits() as u8;
        }
        let rest = &mut plane[index * PACK..];
        match rest.first_chunk_mut() {
            Some(whole) => *whole = bytes,
            None => store_tail(rest, bytes),
        }
    }

    #[inline(always)]
    fn zip(mut self, other: impl Into<Self>, combine: impl Fn(f32, f32) -> f32) -> Self {
        let other = other.into();
        for lane in 0..PACK {
            self.0[lane] = combine(self.0[lane], other.0[lane]);
        }
        self
    }

    #[inline(always)]
    pub fn min(self, other: impl Into<Self>) -> Self {
        self.zip(other, |a, b| if a < b { a } else { b })
    }

    #[inline(always)]
    pub fn max(self, other: impl Into<Self>) -> Self {
        self.zip(other, |a, b| if a > b { a } else { b })
    }

    /// 1 where this exceeds `other`, and 0 elsewhere.
    #[inline(always)]
    pub fn above(self, other: impl Into<Self>) -> Self {
        self.zip(other, |a, b| if a > b { 1.0 } else { 0.0 })
    }
}

#[cold]
fn padded<T: Copy + Default>(rest: &[T]) -> [T; PACK] {
    std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or_default())
}

#[cold]
fn store_tail(rest: &mut [u8], bytes: [u8; PACK]) {
    rest.copy_from_slice(&bytes[..rest.len()]);
}

impl From<f32> for Pack {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self([value; PACK])
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<T: Into<Pack>> $name<T> for Pack {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.zip(other, f32::$method)
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

/// Red, green and blue.
#[derive(Clone, Copy, Default)]
pub struct Colour(pub [Pack; 3]);

impl Colour {
    #[inline(always)]
    pub fn load([red, green, blue]: [&[u8]; 3], index: usize) -> Self {
        Self([Pack::load(red, index), Pack::load(green, index), Pack::load(blue, index)])
    }

    /// `self + factor·other`
    #[inline(always)]
    pub fn plus(self, factor: impl Into<Pack>, other: Self) -> Self {
        let (a, b, factor) = (self.0, other.0, factor.into());
        Self([a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor])
    }

    #[inline(always)]
    pub fn brightness(self) -> Pack {
        self.0[0] + self.0[1] + self.0[2]
    }

    #[inline(always)]
    pub fn squared_length(self) -> Pack {
        let [red, green, blue] = self.0;
        red * red + green * green + blue * blue
    }

    /// The colour of one pixel in a plane of packs.
    pub fn lane(&self, pixel: usize) -> [f32; 3] {
        [0, 1, 2].map(|channel| self.0[channel].0[pixel % PACK])
    }
}

/// The colour of one pixel of a frame.
#[inline]
pub fn colour_at(frame: &Frame, pixel: usize) -> [f32; 3] {
    let [red, green, blue] = frame.rgb();
    [red[pixel].into(), green[pixel].into(), blue[pixel].into()]
}

/// Solves positive definite systems in place, one to a lane. Only the upper triangle of `gram`,
/// which is stored by rows, is read.
#[inline(always)]
pub fn solve(gram: &mut [Pack], sides: &mut [Colour]) {
    let size = sides.len();
    for k in 0..size {
        let inverse = Pack::from(1.0) / gram[k * size + k];
        gram[k * size + k] = inverse;
        for i in k + 1..size {
            let factor = Pack::ZERO - gram[k * size + i] * inverse;
            for j in i..size {
                gram[i * size + j] = gram[i * size + j] + factor * gram[k * size + j];
            }
            sides[i] = sides[i].plus(factor, sides[k]);
        }
    }
    for k in (0..size).rev() {
        for j in k + 1..size {
            sides[k] = sides[k].plus(Pack::ZERO - gram[k * size + j], sides[j]);
        }
        sides[k] = Colour::default().plus(gram[k * size + k], sides[k]);
    }
}
