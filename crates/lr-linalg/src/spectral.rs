//! An upper bound on the spectral norm, however tightly the top singular values cluster.
//!
//! Eight Lanczos recurrences run side by side from independent random vectors. After `q` steps on
//! an `n × n` matrix, each is short of the top eigenvalue by more than a share `ε` with probability
//! at most `1.648·√n·exp(−√ε·(2q − 1))` (Kuczyński and Woźniakowski 1992). No gap is assumed.

use std::array::from_fn;

use faer::{MatRef, Scale};

use crate::partial::scaled_normal;
use crate::vector::{binary_scale, max_abs};
use crate::{Error, LANES, LinearMap, Panel, Transposed, normal, product, stream, symmetric_eigen};

/// The chance allowed for one recurrence to fall short. All eight do less than once in a million.
const MISS: f64 = 0.17;
const FIRST_TEST: usize = 4;
/// A test costs more as the recurrences grow, so after each so many steps it waits one more.
const STEPS_PER_LONGER_WAIT: usize = 8;

/// `‖a‖₂`, for a matrix with few columns.
pub fn spectral_norm(a: MatRef<'_, f64>) -> Result<f64, Error> {
    let unit = binary_scale(a.norm_max());
    let scaled = a * Scale(1.0 / unit);
    let squares = symmetric_eigen(product(scaled.transpose(), scaled.as_ref()).as_ref())?.values;
    Ok(squares.first().map_or(0.0, |square| unit * square.max(0.0).sqrt()))
}

/// A bound on `‖map‖₂` that exceeds it by a share of at most `accuracy(estimate)`, where
/// `estimate` rises towards the norm. The bound fails with probability under 1e-6.
pub fn spectral_norm_bound(
    map: &dyn LinearMap,
    accuracy: &dyn Fn(f64) -> f64,
    seed: u64,
) -> Result<f64, Error> {
    let (rows, cols) = map.shape();
    if rows < cols {
        return spectral_norm_bound(&Transposed(map), accuracy, seed);
    }
    let mut rng = stream(seed, 2);
    let mut next = Panel::from_fn(cols, LANES, |_, _| normal(&mut rng));
    let scale = binary_scale(max_abs(map.apply(&next).padded()));
    let mut current = Panel::zeros(cols, LANES);
    let mut chains = Vec::new();
    let confidence = (1.648 * (cols as f64).sqrt() / MISS).ln();
    let mut next_test = FIRST_TEST;
    for steps in 1.. {
        let betas: Vec<f64> = next.column_dots(&next).iter().map(|square| square.sqrt()).collect();
        next.scale_columns(
            &betas.iter().map(|&b| if b > 0.0 { 1.0 / b } else { 0.0 }).collect::<Vec<_>>(),
        );
        let mut image = scaled_normal(map, &next, scale);
        subtract(&mut image, &betas, &current);
        let alphas = image.column_dots(&next);
        subtract(&mut image, &alphas, &next);
        (current, next) = (next, image);
        if !max_abs(&alphas).is_finite() {
            return Err(Error::NotFinite);
        }
        chains.push(from_fn(|lane| (alphas[lane], if steps == 1 { 0.0 } else { betas[lane] })));
        if steps == next_test {
            next_test += 1 + steps / STEPS_PER_LONGER_WAIT;
            let tops = top_eigenvalues(&chains).into_iter().map(f64::sqrt);
            let (low, high) =
                tops.fold((f64::MAX, 0.0), |(low, high), top| (top.min(low), top.max(high)));
            let share = accuracy(scale * high).max(1e-13);
            let proved = (2.0 * share).sqrt() * (2 * steps - 1) as f64 >= confidence;
            // Independent recurrences agree this closely only once they have all converged.
            // Rounding parts them a little more with each step.
            let rounding = 1e-14f64.max(f64::EPSILON * steps as f64);
            if proved || high - low <= (1e-3 * share).max(rounding) * high {
                return Ok(scale * high * (1.0 + share.max(rounding)));
            }
        }
    }
    unreachable!("enough steps always prove the bound")
}

/// `x ← x − other·diag(factors)`
fn subtract(x: &mut Panel, factors: &[f64], other: &Panel) {
    let rows = x.padded_mut().as_chunks_mut::<LANES>().0.iter_mut();
    for (x, other) in rows.zip(other.padded().as_chunks::<LANES>().0) {
        x.iter_mut()
            .zip(other)
            .zip(&factors[..LANES])
            .for_each(|((x, other), factor)| *x -= factor * other);
    }
}

/// The top eigenvalues of eight semidefinite tridiagonal matrices, given row by row as (diagonal, entry
/// before it), by bisection: `t` is above one exactly when `t·I − T` has positive pivots.
fn top_eigenvalues(chains: &[[(f64, f64); LANES]]) -> [f64; LANES] {
    let mut low: [f64; LANES] = from_fn(|k| chains.iter().map(|row| row[k].0).fold(0.0, f64::max));
    let mut high = low.map(|low| 3.0 * low);
    for _ in 0..f64::MANTISSA_DIGITS {
        let t: [f64; LANES] = from_fn(|k| low[k].midpoint(high[k]));
        let (mut pivots, mut is_above) = ([1.0; LANES], [true; LANES]);
        for row in chains {
            for (k, (alpha, beta)) in row.iter().enumerate() {
                pivots[k] = t[k] - alpha - beta * beta / pivots[k];
                is_above[k] &= pivots[k] > 0.0;
            }
        }
        for k in 0..LANES {
            *(if is_above[k] { &mut high[k] } else { &mut low[k] }) = t[k];
        }
    }
    high
}
