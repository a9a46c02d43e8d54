//! The leading singular triplets of a [`LinearMap`].
//!
//! Block Lanczos runs on `AᵀA`, on the shorter side. That alone would lose small values to
//! rounding, and copies of a value beyond the block's width. So a phase locks only the triplets
//! that it can vouch for, and the next phase starts afresh on `A` deflated by them.

use faer::Mat;

use crate::krylov::{Krylov, Ritz};
use crate::vector::{binary_scale, max_abs};
use crate::{Deflated, Error, LANES, LinearMap, Panel, Rng, Svd, Transposed};
use crate::{normal, orthonormalize, stream, thin_svd};

/// `AᵀA` resolves values down to this share of the largest.
pub(crate) const RESOLVED: f64 = 1e-4;
/// The residual of `AᵀA` that rounding leaves, relative to its norm.
const ROUNDING: f64 = 2e-14;
/// The fewest blocks before a test, so that fresh columns can overtake a misleading warm start.
pub(crate) const LEAST_DEPTH: usize = 3;
/// A dense eigenproblem of size `d` takes about as long as this many times `d³` multiply-adds.
pub(crate) const EIGEN_COST: usize = 100;
const MOST_STEPS: usize = 2000;

/// How to run a partial SVD.
#[derive(Clone, Copy, Debug)]
pub struct SvdOptions<'a> {
    /// The bound on `‖Aᵀu − σv‖ / σ₁` for each triplet.
    pub tolerance: f64,
    /// Triplets of a nearby matrix, to start from. If they are exact but lack the largest, a value
    /// only a little above theirs can be missed.
    pub start: Option<&'a Svd>,
    /// Seeds the random starting vectors.
    pub seed: u64,
}

impl Default for SvdOptions<'_> {
    fn default() -> Self {
        Self { tolerance: 1e-10, start: None, seed: 0 }
    }
}

/// The `count` largest singular triplets of `map`, repeated and zero values included.
pub fn partial_svd(map: &dyn LinearMap, count: usize, options: &SvdOptions) -> Result<Svd, Error> {
    PartialSvd::new(map, count, options)?.run()
}

/// A partial SVD in progress, for callers that set their own limits.
pub struct PartialSvd<'a> {
    map: &'a dyn LinearMap,
    count: usize,
    tolerance: f64,
    /// A triplet needs no accuracy once its value is seen to lie below this.
    floor: f64,
    rng: Rng,
    /// Right vectors of the tall orientation, to start the first phase from.
    start: Mat<f64>,
    /// Finished triplets of the tall orientation.
    locked: Svd,
    phase: Option<Phase>,
}

struct Phase {
    krylov: Krylov,
    /// The size of the deflated map. Lanczos sees it divided by this.
    scale: f64,
    /// The residual at the last test, or 0 before the first.
    residual: f64,
}

impl<'a> PartialSvd<'a> {
    /// Prepares to find the `count` largest triplets.
    pub fn new(map: &'a dyn LinearMap, count: usize, options: &SvdOptions) -> Result<Self, Error> {
        let (rows, cols) = map.shape();
        let (long, short) = (rows.max(cols), rows.min(cols));
        if !(1..=short).contains(&count) {
            return Err(Error::Rank { rank: count, most: short });
        }
        let start = options.start.map(|start| if rows < cols { &start.u } else { &start.v });
        let start = start.map_or_else(|| Mat::zeros(short, 0), Mat::clone);
        let (tolerance, rng) = (options.tolerance, stream(options.seed, 0));
        let locked = Svd::empty(long, short);
        Ok(Self { map, count, tolerance, floor: 0.0, rng, start, locked, phase: None })
    }

    /// Leaves a triplet rough if its value, with its residual added, is below `floor`. Such values
    /// often crowd together, and would take most of the time.
    #[must_use]
    pub fn rough_below(self, floor: f64) -> Self {
        Self { floor, ..self }
    }

    /// Steps until the triplets meet the tolerance.
    pub fn run(mut self) -> Result<Svd, Error> {
        for _ in 0..MOST_STEPS {
            if self.step()? <= self.tolerance {
                return self.finish();
            }
        }
        let (rows, cols) = self.map.shape();
        Err(Error::NotConverged { rows, cols })
    }

    /// Works up to the next test. Returns the largest relative residual, which is at most the
    /// tolerance only when every triplet is finished.
    pub fn step(&mut self) -> Result<f64, Error> {
        self.on_tall(Self::advance)
    }

    /// The triplets, as good as the steps so far have made them.
    pub fn finish(mut self) -> Result<Svd, Error> {
        self.tolerance = f64::INFINITY;
        while self.locked.s.len() < self.count {
            self.step()?;
        }
        let Svd { u, s, v } = self.locked;
        let mut order: Vec<usize> = (0..self.count).collect();
        order.sort_by(|&a, &b| s[b].total_cmp(&s[a]));
        let sorted = |a: Mat<f64>| {
            if order.is_sorted() {
                a
            } else {
                Mat::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, order[j])])
            }
        };
        let tall = Svd { u: sorted(u), s: order.iter().map(|&j| s[j]).collect(), v: sorted(v) };
        let (rows, cols) = self.map.shape();
        Ok(if rows < cols { tall.transposed() } else { tall })
    }

    fn on_tall<T>(&mut self, work: impl FnOnce(&mut Self, &dyn LinearMap) -> T) -> T {
        let (map, (rows, cols)) = (self.map, self.map.shape());
        if rows < cols { work(self, &Transposed(map)) } else { work(self, map) }
    }

    fn advance(&mut self, tall: &dyn LinearMap) -> Result<f64, Error> {
        let (short, wanted) = (tall.shape().1, self.count - self.locked.s.len());
        if wanted == 0 {
            return Ok(0.0);
        }
        let block = self.phase.as_ref().map_or_else(
            || (self.start.ncols() + 2).next_multiple_of(LANES),
            |phase| phase.krylov.block(),
        );
        let keep = (wanted + wanted / 4 + LANES).max(block);
        let capacity = keep + (LEAST_DEPTH * block).max(wanted).max(6 * LANES);
        let room = short - self.locked.s.len();
        if capacity + block > room {
            let identity = Panel::from_fn(short, short, |i, j| f64::from(i == j));
            self.locked = thin_svd(tall.apply(&identity).as_ref())?.truncated(self.count);
            return Ok(0.0);
        }
        let products_outweigh_basis = tall.work() > 16 * capacity * short;
        let mut phase = match self.phase.take() {
            Some(phase) => phase,
            // A longer basis saves some products.
            None if products_outweigh_basis && 3 * capacity < room => {
                self.begin(tall, block, 2 * capacity)?
            }
            None => self.begin(tall, block, capacity)?,
        };
        let deflated =
            Deflated { map: tall, left: self.locked.u.as_ref(), right: self.locked.v.as_ref() };
        // The more digits are missing, the likelier a test is to fail, so the longer it waits,
        // unless a step too many would be dear.
        let digits = (phase.residual / self.tolerance.max(f64::EPSILON)).log10() as usize;
        let patience = if products_outweigh_basis { 1 } else { digits.max(1) };
        let mut spent = 0usize;
        while !phase.krylov.is_full() {
            let size = phase.krylov.size();
            if size >= wanted.max(LEAST_DEPTH * block)
                && spent / patience >= EIGEN_COST * size.pow(3)
            {
                break;
            }
            phase.krylov.extend(|x| scaled_normal(&deflated, x, phase.scale), &mut self.rng);
            spent = spent.saturating_add(deflated.work().saturating_mul(2 * block));
        }
        let mut ritz = phase.krylov.estimate(wanted)?;
        let (_, mut residual) = self.judge(&ritz, phase.scale, block);
        if residual <= self.tolerance || phase.krylov.is_full() {
            let vectors = phase.krylov.verify(&mut ritz, keep, &mut self.rng);
            let sound;
            (sound, residual) = self.judge(&ritz, phase.scale, block);
            if residual <= self.tolerance {
                self.lock(
                    tall,
                    &ritz.values[..sound],
                    vectors.subcols(0, sound).into(),
                    phase.scale,
                );
                return if sound == wanted { Ok(residual) } else { self.advance(tall) };
            }
        }
        self.phase = Some(Phase { residual, ..phase });
        Ok(residual)
    }

    fn begin(
        &mut self,
        tall: &dyn LinearMap,
        block: usize,
        capacity: usize,
    ) -> Result<Phase, Error> {
        let warm = std::mem::replace(&mut self.start, Mat::zeros(tall.shape().1, 0));
        let mut entry = |i, j| if j < warm.ncols() { warm[(i, j)] } else { normal(&mut self.rng) };
        let start = Panel::from_fn(warm.nrows(), block, &mut entry);
        let size = match self.locked.s.first() {
            Some(&largest) => largest,
            None => {
                max_abs(tall.apply(&Panel::from(start.as_ref().subcols(block - 1, 1))).padded())
            }
        };
        if !size.is_finite() {
            return Err(Error::NotFinite);
        }
        Ok(Phase { krylov: Krylov::new(start, capacity), scale: binary_scale(size), residual: 0.0 })
    }

    /// How many leading Ritz pairs this phase can vouch for, and their worst relative residual.
    fn judge(&self, ritz: &Ritz, scale: f64, block: usize) -> (usize, f64) {
        let wanted = &ritz.values[..ritz.residuals.len()];
        let values: Vec<f64> = wanted.iter().map(|value| value.max(0.0).sqrt()).collect();
        let largest = self.locked.s.first().map_or(values[0], |s| s / scale);
        if values[0] <= ROUNDING * largest {
            return (values.len(), 0.0);
        }
        let mut sound = values.iter().take_while(|&&value| value >= RESOLVED * values[0]).count();
        // A block finds no more copies of a value than it has columns.
        let floor = ROUNDING * values[0] * largest;
        let slack = |value: f64| self.tolerance.clamp(1e-9, 1e-4) * value + floor / value;
        let tied = |run: &[f64]| run[0] - run[block - 1] <= slack(run[0]);
        if let Some(first) = values[..sound].windows(block).position(tied) {
            sound = first + block;
        }
        let relative = |i: usize| (ritz.residuals[i] - floor).max(0.0) / (values[i] * values[0]);
        let matters =
            |&i: &usize| scale * (wanted[i].max(0.0) + ritz.residuals[i]).sqrt() >= self.floor;
        (sound, (0..sound).filter(matters).map(relative).fold(0.0, f64::max))
    }

    fn lock(&mut self, tall: &dyn LinearMap, squares: &[f64], mut right: Panel, scale: f64) {
        orthonormalize(&mut right, self.locked.v.as_ref(), &mut self.rng);
        let mut left = tall.apply(&right);
        left.scale(1.0 / scale);
        orthonormalize(&mut left, self.locked.u.as_ref(), &mut self.rng);
        self.locked.s.extend(squares.iter().map(|value| scale * value.max(0.0).sqrt()));
        for (all, new) in [(&mut self.locked.u, left), (&mut self.locked.v, right)] {
            let old = all.ncols();
            all.resize_with(all.nrows(), old + squares.len(), |i, j| new.row(i)[j - old]);
        }
    }
}

/// `AᵀA·x / scale²`, dividing in two steps so that nothing overflows.
pub(crate) fn scaled_normal(map: &dyn LinearMap, x: &Panel, scale: f64) -> Panel {
    let mut x = x.clone();
    x.scale(1.0 / scale);
    let mut image = map.apply_normal(&x);
    image.scale(1.0 / scale);
    image
}
