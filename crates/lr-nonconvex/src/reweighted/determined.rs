//! Whether other matrices close to a fit have the same measurements.

use lr_core::{Error, Factored, Operator};
use lr_linalg::{Panel, normal, stream};

use super::descent::{Descent, Measurements};
use super::misfit::Pace;
use super::structure::{Structure, mirrored, signs};

/// The size of the push, relative to the factors: small enough for the problem to be linear.
const PUSH: f64 = 1e-4;
/// A random push has about `1/√d` of its length along each of `d` unknowns. Less than this share
/// of that is left only if no direction is free.
const RETURNED: f64 = 0.2;
/// A fit whose misfit has fallen by this factor has found another solution.
const REFITTED: f64 = 1e-6;
/// An operator that needs more steps barely sees some direction, but is given the benefit of doubt.
const MOST_STEPS: usize = 1000;

/// Pushes `x` aside and fits its own measurements again. If the fit matches them without coming
/// back, they leave some part of `x` free, as when they repeat or never touch a row.
pub fn is_determined(
    operator: &dyn Operator,
    x: &Factored,
    structure: Structure,
    seed: u64,
) -> Result<bool, Error> {
    let (mut own, mut rng) = (vec![0.0; operator.count()], stream(seed, 2));
    operator.measure(&x.u, &x.v, &mut own);
    let mut push = |factor: &Panel| {
        let size = PUSH * (factor.dot(factor) / (factor.nrows() * factor.ncols()) as f64).sqrt();
        Panel::from_fn(factor.nrows(), factor.ncols(), |i, j| {
            factor.row(i)[j] + size * normal(&mut rng)
        })
    };
    let u = push(&x.u);
    let v = if structure == Structure::General { push(&x.v) } else { mirrored(&u, &signs(x)) };
    let mut fit =
        Descent::new(Measurements::new(operator, &own, 0.0, seed), structure, Pace::Squared);
    fit.restart(Factored { u, v });
    let near = RETURNED * fit.x.distance(x) / (fit.misfit.unknowns.max(1) as f64).sqrt();
    let matched = REFITTED.powi(2) * fit.objective();
    for _ in 0..MOST_STEPS {
        fit.descend()?;
        if fit.x.distance(x) <= near {
            break;
        } else if fit.objective() <= matched {
            return Ok(false);
        }
    }
    Ok(true)
}
