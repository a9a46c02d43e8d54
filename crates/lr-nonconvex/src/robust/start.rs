//! A spectral start that outliers cannot dominate.

use lr_core::{Error, Factored, check_rank};
use lr_linalg::{LinearMap, SvdOptions, partial_svd};

use super::form::{Form, ratio, scale};
use super::problem::{RobustProblem, typical_size};
use crate::symmetrised::largest_eigenpairs;

/// Values past this many medians are left out. That is three standard deviations of a Gaussian.
const TRUNCATION: f64 = 4.5;
/// A start is far rougher than this anyway.
const TOLERANCE: f64 = 1e-4;
/// No eigenvalue counts as less than this share of the norm, since a column of zeros never moves.
const LEAST_EIGENVALUE: f64 = 1e-3;

/// The best rank-`rank` part of `Σ yᵢAᵢ` over `|yᵢ| ≤ 4.5·median|y|`, in balanced factors, scaled so
/// that its measurements have the median size of `y` (Li, Zhu, So and Vidal 2018).
pub fn truncated_spectral_start(
    problem: &RobustProblem,
    rank: usize,
    seed: u64,
) -> Result<Factored, Error> {
    check_rank(rank, problem.operator.shape())?;
    let cutoff = TRUNCATION * problem.typical;
    let keep = |&y: &f64| if y.abs() <= cutoff { ratio(y, cutoff) } else { 0.0 };
    let kept: Vec<f64> = problem.data.iter().map(keep).collect();
    let mut start = leading_part(problem.form, &*problem.operator.adjoint(&kept), rank, seed)?;
    let size = typical_size(&problem.measure(&start));
    scale(&mut start, ratio(problem.typical, size).sqrt());
    Ok(start)
}

/// The leading singular triplets of `map`, or in the PSD form the algebraically largest eigenpairs
/// of its symmetric part.
pub(super) fn leading_part(
    form: Form,
    map: &dyn LinearMap,
    rank: usize,
    seed: u64,
) -> Result<Factored, Error> {
    let options = SvdOptions { tolerance: TOLERANCE, start: None, seed };
    if form == Form::Rectangular {
        return Ok(Factored::from_svd(&partial_svd(map, rank, &options)?));
    }
    let (mut svd, norm) = largest_eigenpairs(map, rank, &options)?;
    svd.s.iter_mut().for_each(|value| *value = value.max(LEAST_EIGENVALUE * norm));
    let u = Factored::from_svd(&svd).u;
    Ok(Factored { v: u.clone(), u })
}
