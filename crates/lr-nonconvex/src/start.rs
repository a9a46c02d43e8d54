//! Starting points.

use lr_core::{Error, Factored, Problem, check_rank};
use lr_linalg::{Panel, SvdOptions, normal, partial_svd, stream, vector};

/// Small Gaussian factors: entries of size `0.01·√(λ_max / n)`, where `n` is the longer side.
/// Zero itself is a critical point, from which no gradient method moves.
pub fn random_start(problem: &Problem, rank: usize, seed: u64) -> Result<Factored, Error> {
    problem.check()?;
    check_rank(rank, problem.shape())?;
    let (rows, cols) = problem.shape();
    let size = 0.01 * (problem.lambda_max(seed)? / rows.max(cols) as f64).sqrt();
    let mut rng = stream(seed, 1);
    let mut factor = |count| Panel::from_fn(count, rank, |_, _| size * normal(&mut rng));
    Ok(Factored { u: factor(rows), v: factor(cols) })
}

/// The balanced rank-`rank` SVD of `−∇f(0)`, scaled to fit best. For completion from a share `p`
/// of the cells, that is close to the usual `𝒜*(y) / p`.
pub fn spectral_start(problem: &Problem, rank: usize, seed: u64) -> Result<Factored, Error> {
    problem.check()?;
    let (_, mut descent) = problem.value_and_slopes(vec![0.0; problem.data.len()]);
    vector::scale(&mut descent, -1.0);
    let options = SvdOptions { tolerance: 1e-4, start: None, seed };
    let mut svd = partial_svd(&*problem.operator.adjoint(&descent), rank, &options)?;
    let measured = problem.measure(&Factored::from_svd(&svd));
    let curvature = problem.loss.max_curvature().unwrap_or(1.0) * vector::dot(&measured, &measured);
    if curvature > 0.0 {
        vector::scale(&mut svd.s, vector::dot(&measured, &descent) / curvature);
    }
    Ok(Factored::from_svd(&svd))
}
