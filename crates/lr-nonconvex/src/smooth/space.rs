//! A pair of factors as one vector `Z = [U; V]`.

use lr_core::Factored;
use lr_linalg::{Panel, Rng, normal};

pub(super) trait Stacked {
    /// Independent N(0, 1) entries.
    fn gaussian(shape: (usize, usize), width: usize, rng: &mut Rng) -> Self;
    fn zeros_like(&self) -> Self;
    fn inner(&self, other: &Self) -> f64;
    /// `self ← keep·self + add·other`
    fn mix(&mut self, keep: f64, add: f64, other: &Self);
    fn times(self, factor: f64) -> Self;
    /// `self + length·direction`
    fn moved(&self, length: f64, direction: &Self) -> Self;

    fn length(&self) -> f64 {
        self.inner(self).sqrt()
    }
}

impl Stacked for Factored {
    fn gaussian((rows, cols): (usize, usize), width: usize, rng: &mut Rng) -> Self {
        let mut factor = |count| Panel::from_fn(count, width, |_, _| normal(rng));
        Self { u: factor(rows), v: factor(cols) }
    }

    fn zeros_like(&self) -> Self {
        let [u, v] = [&self.u, &self.v].map(|side| Panel::zeros(side.nrows(), side.ncols()));
        Self { u, v }
    }

    fn inner(&self, other: &Self) -> f64 {
        self.u.dot(&other.u) + self.v.dot(&other.v)
    }

    fn mix(&mut self, keep: f64, add: f64, other: &Self) {
        self.u.combine(keep, add, &other.u);
        self.v.combine(keep, add, &other.v);
    }

    fn times(mut self, factor: f64) -> Self {
        self.u.scale(factor);
        self.v.scale(factor);
        self
    }

    fn moved(&self, length: f64, direction: &Self) -> Self {
        let mut moved = self.clone();
        moved.mix(1.0, length, direction);
        moved
    }
}
