//! How the rows of a fit vary about their mean.

use lr_core::faer::Mat;
use lr_core::{Error, Factored, svd_from_gram};
use lr_linalg::{Panel, vector};

/// Singular values that fall by this factor mark the end of the signal.
const CLIFF: f64 = 4.0;

/// The mean of the first `rows` rows.
pub(super) fn mean_row(factor: &Panel, rows: usize) -> Vec<f64> {
    let mut sums = vec![0.0; factor.ncols()];
    (0..rows).for_each(|i| sums.iter_mut().zip(factor.row(i)).for_each(|(sum, x)| *sum += x));
    sums.into_iter().map(|sum| sum / rows as f64).collect()
}

fn centred(factor: &Panel) -> Panel {
    let means = mean_row(factor, factor.nrows());
    Panel::from_fn(factor.nrows(), factor.ncols(), |i, a| factor.row(i)[a] - means[a])
}

/// The Gram matrix of [`centred`], with no copy of a long factor.
fn scatter(factor: &Panel) -> Mat<f64> {
    let (gram, means) = (factor.gram(), mean_row(factor, factor.nrows()));
    Mat::from_fn(means.len(), means.len(), |a, b| {
        let entry = gram[(a, b)] - factor.nrows() as f64 * means[a] * means[b];
        if a == b { entry.max(f64::EPSILON * gram[(a, a)]) } else { entry }
    })
}

/// `x` less the row and column means of all its cells.
pub(super) fn without_offsets(x: &Factored) -> Factored {
    Factored { u: centred(&x.u), v: centred(&x.v) }
}

/// The singular values of [`without_offsets`], down to about 1e-8 of the size of `x`.
pub(super) fn spectrum(x: &Factored) -> Result<Vec<f64>, Error> {
    let (long, short) = if x.u.nrows() < x.v.nrows() { (&x.v, &x.u) } else { (&x.u, &x.v) };
    Ok(svd_from_gram(scatter(long).as_ref(), &centred(short))?.s)
}

/// Whether the first `count` of the `values` stand far above the others, and there are both.
pub(super) fn is_cliff(values: &[f64], count: usize) -> bool {
    (1..values.len()).contains(&count) && values[count - 1] > CLIFF * values[count]
}

/// The mean of the rows of `x·diag(scales)`, and a root of their covariance.
pub(super) fn row_law(x: &Factored, scales: &[f64]) -> Result<(Vec<f64>, Panel), Error> {
    let ((rows, cols), svd) = (x.shape(), svd_from_gram(scatter(&x.u).as_ref(), &x.v)?);
    let root = |j: usize, a: usize| scales[j] * svd.v[(j, a)] * svd.s[a] / (rows as f64).sqrt();
    let centre = mean_row(&x.u, rows);
    let mean = (0..cols).map(|j| scales[j] * vector::dot(&centre, x.v.row(j))).collect();
    Ok((mean, Panel::from_fn(cols, svd.s.len(), root)))
}
