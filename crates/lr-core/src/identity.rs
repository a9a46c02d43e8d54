//! Measuring every entry.

use faer::{Accum, MatMut, MatRef};
use lr_linalg::{LinearMap, Panel, multiply_into};

use crate::Operator;

/// `𝒜(X) = X`, row by row. With it a [`Problem`](crate::Problem) is a plain factorisation.
#[derive(Clone, Copy, Debug)]
pub struct Identity {
    /// The rows and columns of `X`.
    pub shape: (usize, usize),
}

impl Operator for Identity {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn count(&self) -> usize {
        self.shape.0 * self.shape.1
    }

    fn measure(&self, u: &Panel, v: &Panel, out: &mut [f64]) {
        let out = MatMut::from_row_major_slice_mut(out, self.shape.0, self.shape.1);
        multiply_into(out, Accum::Replace, 1.0, u.as_ref(), v.as_ref().transpose());
    }

    fn adjoint<'a>(&'a self, z: &'a [f64]) -> Box<dyn LinearMap + 'a> {
        Box::new(MatRef::from_row_major_slice(z, self.shape.0, self.shape.1).to_owned())
    }

    fn squared_norm(&self) -> Option<f64> {
        Some(1.0)
    }
}
