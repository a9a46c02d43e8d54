//! Checks a loss's derivatives, and an operator's adjoint, against finite differences.

use lr_core::{Error, Factored};
use lr_linalg::stream;

use super::hessian::Hessian;
use super::objective::Objective;
use super::space::Stacked;

/// The step of a central difference beside the factors' length: near `∛ε`, where rounding and the
/// difference's own error balance.
const STEP: f64 = 1e-5;

/// Relative errors against central differences. Right derivatives give about 1e-6 or less.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DerivativeErrors {
    /// Of the gradient, which rests on the loss's slope and the operator's adjoint.
    pub gradient: f64,
    /// Of the Hessian, which also rests on the loss's curvature.
    pub hessian: f64,
}

impl Objective<'_> {
    /// Compares the derivatives at `x` with central differences along a random direction. Choose an
    /// `x` that is not critical, and large enough for the loss's curvature to matter.
    pub fn check_derivatives(&self, x: &Factored, seed: u64) -> Result<DerivativeErrors, Error> {
        let point = self.admit(x.clone())?;
        let direction = self.random_direction(x.width(), &mut stream(seed, 2));
        let step = STEP * (point.x.length() + self.scale.length);
        let ahead = self.admit(point.x.moved(step, &direction))?;
        let behind = self.admit(point.x.moved(-step, &direction))?;

        let slope = (ahead.value - behind.value) / (2.0 * step);
        // A random direction meets this share of the gradient on average, and by chance far less.
        let unknowns = (x.shape().0 + x.shape().1) * x.width();
        let typical = point.gradient.length() / (unknowns as f64).sqrt();
        let change = ahead.gradient.moved(-1.0, &behind.gradient).times(0.5 / step);
        let product = Hessian::new(self, &point).apply(&direction);
        Ok(DerivativeErrors {
            gradient: (point.gradient.inner(&direction) - slope).abs() / typical.max(slope.abs()),
            hessian: product.moved(-1.0, &change).length() / change.length(),
        })
    }
}
