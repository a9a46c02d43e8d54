//! How a misfit is charged.

/// A smooth convex loss `h(x, y) ≥ 0` of a predicted measurement `x` against a recorded one `y`.
pub trait Loss: Sync {
    /// `h`
    fn value(&self, x: f64, y: f64) -> f64;

    /// `∂h/∂x`
    fn slope(&self, x: f64, y: f64) -> f64;

    /// `∂²h/∂x²`. The default is a central difference of the slope.
    fn curvature(&self, x: f64, y: f64) -> f64 {
        // This step balances rounding against the difference's own error.
        let step = f64::EPSILON.cbrt() * (1.0 + x.abs());
        (self.slope(x + step, y) - self.slope(x - step, y)) / (2.0 * step)
    }

    /// A bound on `∂²h/∂x²`, if there is one. Without it, solvers search for their step.
    fn max_curvature(&self) -> Option<f64> {
        None
    }

    /// The conjugate `h*(z) = supₓ (z·x − h(x, y))`, if known. It makes the duality gap tighter.
    fn conjugate(&self, _z: f64, _y: f64) -> Option<f64> {
        None
    }

    /// `Σ h(xᵢ, yᵢ)`. Being a method, it costs one dynamic call however long the lists are.
    fn total(&self, x: &[f64], y: &[f64]) -> f64 {
        let sum = |(x, y): (&[f64], &[f64])| {
            x.iter().zip(y).map(|(&x, &y)| self.value(x, y)).sum::<f64>()
        };
        // Short sums overlap in the processor, and round less than one long sum.
        x.chunks(32).zip(y.chunks(32)).map(sum).sum()
    }

    /// Replaces each `xᵢ` by the slope there.
    fn slopes(&self, x: &mut [f64], y: &[f64]) {
        x.iter_mut().zip(y).for_each(|(x, &y)| *x = self.slope(*x, y));
    }

    /// Replaces each `xᵢ` by the curvature there.
    fn curvatures(&self, x: &mut [f64], y: &[f64]) {
        x.iter_mut().zip(y).for_each(|(x, &y)| *x = self.curvature(*x, y));
    }
}

/// `½(x − y)²`
#[derive(Clone, Copy, Debug, Default)]
pub struct Squared;

impl Loss for Squared {
    fn value(&self, x: f64, y: f64) -> f64 {
        0.5 * (x - y) * (x - y)
    }

    fn slope(&self, x: f64, y: f64) -> f64 {
        x - y
    }

    fn curvature(&self, _: f64, _: f64) -> f64 {
        1.0
    }

    fn max_curvature(&self) -> Option<f64> {
        Some(1.0)
    }

    fn conjugate(&self, z: f64, y: f64) -> Option<f64> {
        Some(z * (0.5 * z + y))
    }
}
