//! An upper bound on the spectral norm, however tightly the top singular values cluster.
//!
//! Eight Lanczos recurrences run side by side from independent random vectors. After `q` steps on
//! an `n × n` matrix, each is short of the top eigenvalue by more than a share `ε` with probability
//! at most `1.648·√n·exp(−√ε·(2q − 1))` (Kuczyński and Woźniakowski 1992). No gap is assumed.

use crate::partial::scaled_normal;
use crate::vector::{binary_scale, max_abs};
use crate::{Error, LANES, LinearMap, Panel, Transposed, normal, stream};

/// The chance allowed for one recurrence to fall short. All eight do less than once in a million.
const MISS: f64 = 0.17;
const STEPS_PER_TEST: usize = 4;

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
    let mut chains = vec![Vec::new(); LANES];
    let confidence = (1.648 * (cols as f64).sqrt() / MISS).ln();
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
        for (lane, chain) in chains.iter_mut().enumerate() {
            chain.push((alphas[lane], if steps == 1 { 0.0 } else { betas[lane] }));
        }
        if steps % (STEPS_PER_TEST * (1 + steps / 64)) == 0 {
            let tops = chains.iter().map(|chain| top_eigenvalue(chain).sqrt());
            let (low, high) =
                tops.fold((f64::MAX, 0.0), |(low, high), top| (top.min(low), top.max(high)));
            let share = accuracy(scale * high).max(1e-13);
            let proved = (2.0 * share).sqrt() * (2 * steps - 1) as f64 >= confidence;
            // Independent recurrences agree this closely only once they have all converged.
            if proved || high - low <= (1e-3 * share).max(1e-14) * high {
                return Ok(scale * high * (1.0 + share));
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

/// The top eigenvalue of a semidefinite tridiagonal matrix, given as (diagonal, entry before it),
/// by bisection: `t` is above it exactly when `t·I − T` has positive pivots.
fn top_eigenvalue(chain: &[(f64, f64)]) -> f64 {
    let mut low = chain.iter().map(|entry| entry.0).fold(0.0, f64::max);
    let mut high = 3.0 * low;
    while high - low > 2.0 * f64::EPSILON * high {
        let t = 0.5 * (low + high);
        let next = |pivot: f64, &(alpha, beta): &(f64, f64)| {
            Some(t - alpha - beta * beta / pivot).filter(|&p| p > 0.0)
        };
        if chain.iter().try_fold(1.0, next).is_some() { high = t } else { low = t }
    }
    high
}
