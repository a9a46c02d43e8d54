//! The law of the noise on a label's score.
//!
//! A sweep needs that law several times for each cell. So it is worked out here in single precision,
//! with no branch and no call, which lets the compiler do sixteen cells at once.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use lr_core::{Logistic, Loss, Probit};
use lr_linalg::Rng;
use rand::RngExt;

/// The shares and standard deviations of three normal laws whose mixture has the logistic
/// distribution function to within 5e-5 (Monahan and Stefanski 1992). The widest is last.
const LOGISTIC_MIXTURE: [(f32, f32); 3] =
    [(0.252_202, 1.101_405), (0.585_225, 1.730_742), (0.162_573, 2.746_968)];
/// The bits of a single's fraction.
const FRACTION: u32 = f32::MANTISSA_DIGITS - 1;

/// How a score becomes the probability of the label 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum BinaryLink {
    /// `1/(1 + exp(−x))`
    Logistic,
    /// `Φ(x)`
    Probit,
}

impl BinaryLink {
    /// The probability of the label 1.
    pub fn probability(self, score: f64) -> f64 {
        match self {
            Self::Logistic => Logistic::probability(score),
            Self::Probit => Probit::probability(score),
        }
    }

    /// The score that has this `probability`, to three decimals. It is finite even for 0 and 1.
    pub fn score(self, probability: f64) -> f64 {
        let tail = (probability.min(1.0 - probability) as f32).max(f32::MIN_POSITIVE);
        let size = match self {
            Self::Logistic => Logistic::size(tail),
            Self::Probit => Probit::size(tail),
        };
        f64::from(size).copysign(probability - 0.5)
    }

    /// Minus the log of the probability of a label ±1.
    pub fn loss(self) -> &'static dyn Loss {
        match self {
            Self::Logistic => &Logistic,
            Self::Probit => &Probit,
        }
    }

    /// The standard deviation of the noise on a score.
    pub fn noise(self) -> f64 {
        match self {
            Self::Logistic => std::f64::consts::PI / 3f64.sqrt(),
            Self::Probit => 1.0,
        }
    }
}

/// A symmetric law that is a mixture of normal ones.
pub(super) trait Noise {
    /// The tail beyond this, times a small share, is still within the range of a single.
    const REACH: f32;

    /// The chance of exceeding `size`, which is not negative.
    fn tail(size: f32) -> f32;

    /// The inverse of [`tail`](Self::tail).
    fn size(tail: f32) -> f32;

    /// Replaces each noise by the precision of a normal law that it may have come from.
    fn draw_precisions<const COUNT: usize>(noises: &mut [f32; COUNT], rng: &mut Rng);

    /// The chance of being below `x`.
    #[inline(always)]
    fn below(x: f32) -> f32 {
        let tail = Self::tail(x.abs());
        if x < 0.0 { tail } else { 1.0 - tail }
    }

    /// The inverse of [`below`](Self::below).
    #[inline(always)]
    fn quantile(chance: f32) -> f32 {
        Self::size(chance.min(1.0 - chance)).copysign(chance - 0.5)
    }
}

impl Noise for Logistic {
    const REACH: f32 = 60.0;

    #[inline(always)]
    fn tail(size: f32) -> f32 {
        let odds = decay(size);
        odds / (1.0 + odds)
    }

    #[inline(always)]
    fn size(tail: f32) -> f32 {
        ln((1.0 - tail) / tail)
    }

    #[inline(always)]
    fn draw_precisions<const COUNT: usize>(noises: &mut [f32; COUNT], rng: &mut Rng) {
        let ([narrow, middle, wide], mut picks) = (LOGISTIC_MIXTURE, [0_u16; COUNT]);
        rng.fill(&mut picks[..]);
        for (noise, &pick) in noises.iter_mut().zip(&picks) {
            let first = odds_against_widest(narrow, *noise);
            let second = first + odds_against_widest(middle, *noise);
            let place = (f32::from(pick) + 0.5) * (second + 1.0) * (1.0 / 65_536.0);
            let other = if place < second { precision_of(middle) } else { precision_of(wide) };
            *noise = if place < first { precision_of(narrow) } else { other };
        }
    }
}

#[inline(always)]
fn precision_of((_, spread): (f32, f32)) -> f32 {
    1.0 / (spread * spread)
}

#[inline(always)]
fn odds_against_widest(law: (f32, f32), noise: f32) -> f32 {
    let wide = LOGISTIC_MIXTURE[2];
    let excess = 0.5 * (precision_of(law) - precision_of(wide));
    (law.0 / law.1) / (wide.0 / wide.1) * decay(excess * noise * noise)
}

/// By formulas 26.2.17 and 26.2.23 of Abramowitz and Stegun (1964).
impl Noise for Probit {
    const REACH: f32 = 10.0;

    #[inline(always)]
    fn tail(size: f32) -> f32 {
        let series = [0.0, 0.319_381_53, -0.356_563_78, 1.781_477_9, -1.821_256, 1.330_274_4];
        let density = decay(0.5 * size * size) / std::f32::consts::TAU.sqrt();
        density * polynomial(series, 1.0 / (1.0 + 0.231_641_9 * size))
    }

    #[inline(always)]
    fn size(tail: f32) -> f32 {
        let t = (-2.0 * ln(tail)).sqrt();
        t - polynomial([2.515_517, 0.802_853, 0.010_328], t)
            / polynomial([1.0, 1.432_788, 0.189_269, 0.001_308], t)
    }

    #[inline(always)]
    fn draw_precisions<const COUNT: usize>(noises: &mut [f32; COUNT], _: &mut Rng) {
        noises.fill(1.0);
    }
}

/// The constant term comes first.
#[inline(always)]
fn polynomial<const N: usize>(terms: [f32; N], x: f32) -> f32 {
    (0..N - 1).rev().fold(terms[N - 1], |sum, k| sum * x + terms[k])
}

/// `exp(−x)` for `x ≥ 0`, to five digits, and never below `exp(−70)`.
#[inline(always)]
fn decay(x: f32) -> f32 {
    // Adding this rounds a number, and leaves the whole part in the last bits.
    const ROUNDER: f32 = (3 << (FRACTION - 1)) as f32;
    let power = -x.min(70.0);
    let rounded = power * LOG2_E + ROUNDER;
    let rest = power - (rounded - ROUNDER) * LN_2;
    let near = polynomial([1.0, 1.0, 0.5, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0], rest);
    f32::from_bits(near.to_bits().wrapping_add(rounded.to_bits() << FRACTION))
}

/// `ln(x)` to five decimals, as whole powers of 2 and the series of `2·artanh`.
#[inline(always)]
fn ln(x: f32) -> f32 {
    let twos = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32 >> FRACTION;
    let near = f32::from_bits(x.to_bits().wrapping_sub((twos << FRACTION) as u32));
    let ratio = (near - 1.0) / (near + 1.0);
    twos as f32 * LN_2 + ratio * polynomial([2.0, 2.0 / 3.0, 2.0 / 5.0], ratio * ratio)
}

#[cfg(test)]
mod tests {
    use lr_linalg::stream;

    use super::*;

    fn agrees_with<N: Noise>(link: BinaryLink) {
        for x in (0..=400).map(|step| step as f32 / 400.0 * N::REACH) {
            let (exact, tail) = (link.probability(-f64::from(x)), f64::from(N::tail(x)));
            assert!((tail - exact).abs() < 1e-5 && (link.score(tail) + f64::from(x)).abs() < 5e-3);
            assert!((N::quantile(exact as f32) + x).abs() < 5e-4, "{link:?} at {x}");
        }
    }

    #[test]
    fn single_precision_follows_the_link_far_into_its_tail() {
        agrees_with::<Logistic>(BinaryLink::Logistic);
        agrees_with::<Probit>(BinaryLink::Probit);
    }

    /// In a mixture of normal laws, `noise·E[precision]` is the slope of minus the log density.
    #[test]
    fn the_precisions_drawn_make_up_the_logistic_density() {
        for noise in [-5.0_f32, -1.0, 0.5, 3.0] {
            let mut precisions = [noise; 20_000];
            Logistic::draw_precisions(&mut precisions, &mut stream(1, 0));
            let slope = noise * precisions.iter().sum::<f32>() / 20_000.0;
            assert!((slope / (noise / 2.0).tanh() - 1.0).abs() < 0.03, "{slope} at {noise}");
        }
    }
}
