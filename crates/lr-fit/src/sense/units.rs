//! Powers of two that bring a sensing problem into the solvers' range, and lose no bits.

use std::borrow::Cow;

use lr_core::{Operator, Sensing};
use lr_linalg::vector::{binary_scale, max_abs, scale};

use crate::Error;

/// An operator whose size is within this factor of 1 is used as it is, which saves a copy.
const HARMLESS: f64 = 1e6;
/// An outlier is clipped to this many typical values. It has no say either way, and its square
/// stays finite.
const FARTHEST: f64 = 1e30;
/// Matrices whose sizes stand for all of them, which saves a pass over the operator.
const SAMPLED: usize = 64;
/// A robust fit compares residuals with one another, so it evens out matrices whose sizes differ
/// by more than this factor. Random ones of a kind do not.
const UNEVEN: f64 = 16.0;

/// What 1 in the solvers' units is in the caller's.
pub(super) struct Units {
    of_operator: f64,
    pub of_data: f64,
    /// A further factor for each matrix and its value, if they are uneven.
    of_each: Option<Vec<f64>>,
}

impl Units {
    pub fn of(operator: &Sensing, data: &[f64], robust: bool) -> Result<Self, Error> {
        let (rows, cols) = operator.shape();
        let matrices = || operator.values().chunks(rows * cols);
        let Some(size) = matrices().map(max_abs).find(|&size| size > 0.0) else {
            return Err(Error::Mismatch("every measurement matrix is zero".into()));
        };
        let of_operator =
            if (1.0 / HARMLESS..HARMLESS).contains(&size) { 1.0 } else { binary_scale(size) };
        let sample = matrices().step_by(data.len().div_ceil(SAMPLED)).map(max_abs);
        let (least, most) = sample
            .filter(|&size| size > 0.0)
            .fold((size, size), |(least, most), size| (least.min(size), most.max(size)));
        let of_each = (robust && most > UNEVEN * least)
            .then(|| matrices().map(|a| binary_scale(max_abs(a) / of_operator)).collect());
        let mut units = Self { of_operator, of_data: 1.0, of_each };
        let sizes =
            (0..data.len()).map(|i| data[i].abs() / units.of_value(i)).filter(|&size| size > 0.0);
        let typical = if robust { lr_core::median_size(&sizes.collect::<Vec<_>>()) } else { 0.0 };
        units.of_data = binary_scale(if typical > 0.0 { typical } else { max_abs(data) });
        match units.of_matrix().is_normal() {
            true => Ok(units),
            false => Err(Error::Mismatch("y over a is beyond the range of a double".into())),
        }
    }

    /// The unit of one measurement, in those of all.
    pub fn of_value(&self, index: usize) -> f64 {
        self.of_each.as_ref().map_or(1.0, |each| each[index])
    }

    pub fn of_matrix(&self) -> f64 {
        self.of_data / self.of_operator
    }

    pub fn copies_operator(&self) -> bool {
        self.of_operator != 1.0 || self.of_each.is_some()
    }

    pub fn operator<'a>(&self, operator: &'a Sensing) -> Result<Cow<'a, Sensing>, Error> {
        if !self.copies_operator() {
            return Ok(Cow::Borrowed(operator));
        }
        let ((rows, cols), mut values) = (operator.shape(), operator.values().to_vec());
        for (index, matrix) in values.chunks_mut(rows * cols).enumerate() {
            scale(matrix, 1.0 / (self.of_operator * self.of_value(index)));
        }
        Ok(Cow::Owned(Sensing::new(operator.shape(), values)?))
    }

    pub fn data(&self, data: &[f64]) -> Vec<f64> {
        let scaled =
            data.iter().enumerate().map(|(i, value)| value / self.of_value(i) / self.of_data);
        scaled.map(|value| value.clamp(-FARTHEST, FARTHEST)).collect()
    }

    pub fn penalty(&self, lambda: f64) -> f64 {
        // A penalty too large to rescale leaves nothing of the data, as any past λ_max does.
        (lambda / self.of_data / self.of_operator).min(1e100)
    }
}
