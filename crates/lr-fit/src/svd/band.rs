//! One eigenpair of Lanczos's small matrix, at a cost linear in its size. That lets every step be
//! tested, where all the pairs would cost more than several steps.

use std::array::from_fn;

use lr_core::faer::MatRef;
use lr_linalg::{LANES, vector, vectorized};

/// Each round cuts the logarithm's range in nine, so these leave the value seven digits...
const ROUNDS: usize = 9;
/// ...and each inverse iteration then gains about four for the vector.
const SOLVES: usize = 3;

/// A number for each of eight shifts.
type Shifted = [f64; LANES];

/// The lower triangle of a positive semidefinite matrix. It is diagonal in the `kept` rows, full in
/// the next `width`, and then has `width` diagonals below the main one.
pub(super) struct Band<'a> {
    pub lower: MatRef<'a, f64>,
    pub kept: usize,
    pub width: usize,
}

/// `L·D·Lᵀ` of the matrix less each shift. A row holds its part of `L`, and then `1/D`.
struct Factors {
    values: Vec<Shifted>,
    /// Entry `(i, j)` is at `origins[i] + j`.
    origins: Vec<usize>,
}

impl Band<'_> {
    /// The eigenpair with `index` larger values, unless its value is below `floor`.
    pub fn eigenpair(&self, index: usize, floor: f64) -> Option<(f64, Vec<f64>)> {
        let (size, mut stored) = (self.lower.nrows(), 0);
        let origin = |i| {
            stored += i + 1 - self.start(i);
            stored - (i + 1)
        };
        let origins = (0..size).map(origin).collect();
        let mut factors = Factors { values: vec![[0.0; LANES]; stored], origins };
        let (mut low, mut high) = (floor, self.lower.diagonal().column_vector().sum());
        for _ in 0..ROUNDS {
            let ratio = (high / low).powf(1.0 / (LANES + 1) as f64);
            let shifts = from_fn(|k| low * ratio.powi(k as i32 + 1));
            let larger = vectorized(
                #[inline(always)]
                || self.factorize(shifts, &mut factors),
            );
            low *= ratio.powi(larger.iter().filter(|&&count| count > index).count() as i32);
            high = low * ratio;
        }
        let mut x = vec![1.0; size];
        (0..SOLVES).for_each(|_| self.solve(&factors, low, &mut x));
        (low > floor).then_some((low, x))
    }

    /// The first column of row `i` that need not be zero.
    #[inline(always)]
    fn start(&self, i: usize) -> usize {
        match i.checked_sub(self.kept) {
            None => i,
            Some(past) if past < self.width => 0,
            Some(_) => i - self.width,
        }
    }

    /// Returns the number of eigenvalues above each shift, which is that of positive pivots.
    #[inline(always)]
    fn factorize(&self, shifts: Shifted, factors: &mut Factors) -> [usize; LANES] {
        let (Factors { values, origins }, mut larger) = (factors, [0; LANES]);
        for (i, &own) in origins.iter().enumerate() {
            // The row first holds `L·D`.
            for j in self.start(i)..i {
                let mut entry = [self.lower[(i, j)]; LANES];
                for at in self.start(i).max(self.start(j))..j {
                    let (ours, theirs) = (values[own + at], values[origins[j] + at]);
                    (0..LANES).for_each(|k| entry[k] -= ours[k] * theirs[k]);
                }
                values[own + j] = entry;
            }
            let mut pivot = shifts.map(|shift| self.lower[(i, i)] - shift);
            for j in self.start(i)..i {
                let (entry, inverse) = (values[own + j], values[origins[j] + j]);
                let scaled: Shifted = from_fn(|k| entry[k] * inverse[k]);
                (0..LANES).for_each(|k| pivot[k] -= entry[k] * scaled[k]);
                values[own + j] = scaled;
            }
            values[own + i] = pivot.map(f64::recip);
            (0..LANES).for_each(|k| larger[k] += usize::from(pivot[k] > 0.0));
        }
        larger
    }

    /// One inverse iteration with the first shift, at the `scale` of the value.
    fn solve(&self, factors: &Factors, scale: f64, x: &mut [f64]) {
        let entry = |i: usize, j: usize| factors.values[factors.origins[i] + j][0];
        for i in 0..x.len() {
            x[i] -= (self.start(i)..i).map(|j| entry(i, j) * x[j]).sum::<f64>();
        }
        x.iter_mut().enumerate().for_each(|(i, x)| *x *= scale * entry(i, i));
        for i in (0..x.len()).rev() {
            (self.start(i)..i).for_each(|j| x[j] -= entry(i, j) * x[i]);
        }
        let length = vector::norm(x);
        vector::scale(x, length.recip());
    }
}
