//! An operator, its measurements and a loss.

use lr_linalg::{SvdOptions, partial_svd, vector};

use crate::{Error, Factored, Loss, Operator};

/// `f(X) = Σ h(𝒜(X)ᵢ, yᵢ)`, whose gradient is `𝒜*` of the slopes of `h`.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    /// `𝒜`
    pub operator: &'a dyn Operator,
    /// `y`
    pub data: &'a [f64],
    /// `h`
    pub loss: &'a dyn Loss,
}

impl Problem<'_> {
    /// Refuses a problem with no measurements, or whose operator and data differ in length.
    pub fn check(&self) -> Result<(), Error> {
        match (self.operator.count(), self.data.len()) {
            (0, 0) => Err(Error::Empty),
            (expected, given) if expected == given => Ok(()),
            (expected, given) => Err(Error::Count { what: "measured values", expected, given }),
        }
    }

    /// Refuses a start, given as `𝒜(X)`, at which the loss or its slope is not finite.
    pub fn check_start(&self, measured: &[f64]) -> Result<(), Error> {
        let (value, slopes) = self.value_and_slopes(measured.to_vec());
        if value.is_finite() && vector::max_abs(&slopes).is_finite() {
            return Ok(());
        }
        for (index, (&predicted, &recorded)) in measured.iter().zip(self.data).enumerate() {
            let loss = self.loss.value(predicted, recorded);
            for (what, value) in [("loss", loss), ("slope of the loss", slopes[index])] {
                if !value.is_finite() {
                    return Err(Error::LossNotFinite { what, index, predicted, recorded, value });
                }
            }
        }
        Err(Error::Setting { name: "the total loss", range: "finite", value })
    }

    /// The shape of `X`.
    pub fn shape(&self) -> (usize, usize) {
        self.operator.shape()
    }

    /// `𝒜(X)`
    pub fn measure(&self, x: &Factored) -> Vec<f64> {
        let mut measured = vec![0.0; self.operator.count()];
        self.operator.measure(&x.u, &x.v, &mut measured);
        measured
    }

    /// `f(X)`
    pub fn value(&self, x: &Factored) -> f64 {
        self.loss.total(&self.measure(x), self.data)
    }

    /// `f(X)` and the slopes, from `𝒜(X)`. Under the squared loss the slopes are the residuals.
    pub fn value_and_slopes(&self, mut measured: Vec<f64>) -> (f64, Vec<f64>) {
        let value = self.loss.total(&measured, self.data);
        self.loss.slopes(&mut measured, self.data);
        (value, measured)
    }

    /// A Lipschitz constant of `∇f`, if the operator and the loss know theirs.
    pub fn lipschitz(&self) -> Option<f64> {
        Some(self.operator.squared_norm()? * self.loss.max_curvature()?)
    }

    /// `‖∇f(0)‖₂`, the least penalty at which `X = 0` is optimal.
    pub fn lambda_max(&self, seed: u64) -> Result<f64, Error> {
        let origin = vec![0.0; self.data.len()];
        self.check_start(&origin)?;
        let (_, slopes) = self.value_and_slopes(origin);
        let options = SvdOptions { tolerance: 1e-7, start: None, seed };
        Ok(partial_svd(&*self.operator.adjoint(&slopes), 1, &options)?.s[0])
    }
}
