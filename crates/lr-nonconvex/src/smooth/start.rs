//! Starting points.

use lr_core::{Error, Factored, Problem, check_rank};
use lr_linalg::{Svd, SvdOptions, partial_svd, stream, vector};

use super::objective::check_square;
use super::scale::Scale;
use super::space::Stacked;
use crate::symmetrised::largest_eigenpairs;

/// The length of a column that should be next to nothing, beside a leading one. Zero itself is a
/// critical point, from which no gradient method moves.
const SMALL: f64 = 0.01;
/// The accuracy of the singular vectors. The sampling error in them is far larger.
const ACCURACY: f64 = 1e-4;

/// Small Gaussian factors, with columns a hundredth as long as the solution's leading one.
pub fn random_start(problem: &Problem, rank: usize, seed: u64) -> Result<Factored, Error> {
    let (scale, (rows, cols)) = (Scale::of(problem)?, problem.shape());
    check_rank(rank, (rows, cols))?;
    let size = if scale.slopes > 0.0 {
        SMALL * scale.length / (rows.max(cols) as f64).sqrt()
    } else {
        0.0
    };
    Ok(Factored::gaussian((rows, cols), rank, &mut stream(seed, 1)).times(size))
}

/// The balanced rank-`rank` SVD of `−∇f(0)`, scaled to fit best. For completion from a share `p`
/// of the cells, that is close to the usual `𝒜*(y) / p`.
pub fn spectral_start(problem: &Problem, rank: usize, seed: u64) -> Result<Factored, Error> {
    let descent = descent_at_zero(problem)?;
    let options = SvdOptions { tolerance: ACCURACY, start: None, seed };
    let svd = partial_svd(&*problem.operator.adjoint(&descent), rank, &options)?;
    Ok(scaled_to_fit(problem, svd, &descent))
}

/// Like [`spectral_start`], with `U = V` from the largest eigenvalues of the symmetric part.
pub fn psd_spectral_start(problem: &Problem, rank: usize, seed: u64) -> Result<Factored, Error> {
    check_square(problem.shape())?;
    let descent = descent_at_zero(problem)?;
    let options = SvdOptions { tolerance: ACCURACY, start: None, seed };
    let (Svd { u, s, .. }, norm) =
        largest_eigenpairs(&*problem.operator.adjoint(&descent), rank, &options)?;
    let s = s.iter().map(|value| value.max(SMALL * SMALL * norm)).collect();
    Ok(scaled_to_fit(problem, Svd { v: u.clone(), u, s }, &descent))
}

/// Minus the slopes of the loss at `X = 0`.
fn descent_at_zero(problem: &Problem) -> Result<Vec<f64>, Error> {
    problem.check()?;
    let origin = vec![0.0; problem.data.len()];
    problem.check_start(&origin)?;
    let (_, mut descent) = problem.value_and_slopes(origin);
    vector::scale(&mut descent, -1.0);
    Ok(descent)
}

/// Takes a Newton step from 0 along `svd`, halved while it overshoots so far that `f` rises.
fn scaled_to_fit(problem: &Problem, mut svd: Svd, descent: &[f64]) -> Factored {
    let (loss, data) = (problem.loss, problem.data);
    let measured = problem.measure(&Factored::from_svd(&svd));
    let curvature: f64 =
        measured.iter().zip(data).map(|(x, &y)| loss.curvature(0.0, y) * x * x).sum();
    let mut length = (vector::dot(&measured, descent) / curvature).abs();
    if length.is_finite() {
        let along = |t: f64| loss.total(&measured.iter().map(|x| t * x).collect::<Vec<_>>(), data);
        let (origin, shortest) = (along(0.0), f64::EPSILON * length);
        while length > shortest
            && along(length).partial_cmp(&origin).is_none_or(|order| order.is_gt())
        {
            length /= 2.0;
        }
        vector::scale(&mut svd.s, length);
    }
    Factored::from_svd(&svd)
}
