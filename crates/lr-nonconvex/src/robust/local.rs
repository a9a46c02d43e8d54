//! A step on one measurement, `c(Z) = ½⟨CZ, Z⟩ − y`, where `C` is `Aᵢ` plus its transpose.

use faer::{Accum, MatRef};
use lr_core::{Absolute, Patch, RobustLoss};
use lr_linalg::{Panel, multiply_into};

use super::form::ratio;

/// The proximal point needs `μ‖C‖₂ < 1` to be unique. Under this bound its series also halves.
const CONTRACTION: f64 = 0.5;

/// What an incremental method does with one measurement, for a step size `μ`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// `Z ← Z − μ·sign(c)·∇c`
    Subgradient,
    /// Minimises `|c(Z + Δ)| + ‖Δ‖²/2μ`. That must be convex, so `μ` is capped at `1/(4‖Aᵢ‖)`.
    ProximalPoint,
    /// Minimises `|c + ⟨∇c, Δ⟩| + ‖Δ‖²/2μ`.
    ProxLinear,
}

impl Update {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Subgradient, Self::ProximalPoint, Self::ProxLinear];

    /// Updates the stacked factors `z`, in which `V` starts at row `v_row`.
    pub(super) fn apply(self, z: &mut Panel, v_row: usize, patch: Patch, y: f64, rate: f64) {
        let (local, stride) = (Local::new(patch, v_row), z.stride());
        let mut near = Panel::zeros(local.rows().count(), z.ncols());
        for (row, i) in near.padded_mut().chunks_mut(stride).zip(local.rows()) {
            row.copy_from_slice(&z.padded()[i * stride..][..stride]);
        }
        if self == Self::ProximalPoint {
            near = local.proximal_point(near, y, rate);
        } else {
            let gradient = local.times(&near);
            let residual = 0.5 * gradient.dot(&near) - y;
            let length = match self {
                Self::Subgradient => rate * Absolute.slope(residual),
                _ => ratio(residual, gradient.dot(&gradient)).clamp(-rate, rate),
            };
            near.combine(1.0, -length, &gradient);
        }
        for (row, i) in near.padded().chunks(stride).zip(local.rows()) {
            z.padded_mut()[i * stride..][..stride].copy_from_slice(row);
        }
    }
}

/// `C`, on the rows of `Z` that it touches.
struct Local<'a> {
    a: MatRef<'a, f64>,
    /// The touched rows of `Z`, in two runs that do not overlap.
    runs: [std::ops::Range<usize>; 2],
    /// Where the rows and the columns of `a` start among the touched rows.
    corner: (usize, usize),
}

impl<'a> Local<'a> {
    fn new(Patch { corner, values: a }: Patch<'a>, v_row: usize) -> Self {
        let (top, left) = (corner.0, v_row + corner.1);
        let (bottom, right) = (top + a.nrows(), left + a.ncols());
        if bottom <= left || right <= top {
            return Self { a, runs: [top..bottom, left..right], corner: (0, a.nrows()) };
        }
        let first = top.min(left);
        Self { a, runs: [first..bottom.max(right), 0..0], corner: (top - first, left - first) }
    }

    fn rows(&self) -> impl Iterator<Item = usize> {
        self.runs.clone().into_iter().flatten()
    }

    /// `C·z`
    fn times(&self, z: &Panel) -> Panel {
        let (mut image, (top, left)) = (Panel::zeros(z.nrows(), z.ncols()), self.corner);
        for (a, to, from) in [(self.a, top, left), (self.a.transpose(), left, top)] {
            let out = image.as_mut().subrows_mut(to, a.nrows());
            multiply_into(out, Accum::Add, 1.0, a, z.as_ref().subrows(from, a.ncols()));
        }
        image
    }

    /// `(I + tC)⁻¹z = Σ (−tC)ᵏz`, for the `t` in `[−μ, μ]` that brings `c` closest to 0. The series
    /// takes a few products, where an eigendecomposition would have to be stored for each `C`.
    fn proximal_point(&self, z: Panel, y: f64, rate: f64) -> Panel {
        let rate = rate.min(ratio(CONTRACTION, 2.0 * self.a.norm_l2()));
        if rate == 0.0 {
            return z;
        }
        // With t = μs: the powers (μC)ᵏz, and c(s) + y = Σ (k + 1)·(−s)ᵏ·⟨z, (μC)ᵏ⁺¹z⟩ / 2μ.
        let negligible = f64::EPSILON.powi(2) * z.dot(&z);
        let (mut powers, mut coefficients) = (Vec::<Panel>::new(), Vec::new());
        while powers.last().is_none_or(|last| last.dot(last) > negligible) {
            let mut power = self.times(powers.last().unwrap_or(&z));
            coefficients.push(0.5 * (powers.len() + 1) as f64 * power.dot(&z));
            power.scale(rate);
            powers.push(power);
        }
        let residual = |s: f64| coefficients.iter().rfold(0.0, |sum, term| term - s * sum) - y;
        let s = falling_root(residual);
        let (mut point, mut weight) = (z, 1.0);
        for power in &powers {
            weight *= -s;
            point.combine(1.0, weight, power);
        }
        point
    }
}

/// The point of `[−1, 1]` where a falling function is closest to 0.
fn falling_root(function: impl Fn(f64) -> f64) -> f64 {
    let end = Absolute.slope(function(0.0));
    if end * function(end) >= 0.0 {
        return end;
    }
    let halve = |s: f64, k| s + Absolute.slope(function(s)) * 0.5f64.powi(k);
    (1..=f64::MANTISSA_DIGITS as i32).fold(0.0, halve)
}
