//! The Markov chain, and one run of it.

use lr_core::{Axis, Entries, Error, Factored, Limits, Solver, Step};
use lr_linalg::{Panel, Rng, normal, stream};
use rand::RngExt;

use super::average::Average;
use super::features::features;
use super::latent::{BinaryLink, Latent};
use super::side::Side;
use super::spread::Spread;

/// Spreads change little from sweep to sweep, so only every so many are measured.
const SWEEPS_PER_SPREAD: usize = 8;
/// Components begin small, so that strong ones grow before weak ones can fit noise.
const FIRST_SIZE: f64 = 0.15;
/// The priors behave as if this many more lines had factors the size of the noise's square root.
const SCATTER_FLOOR: f64 = 5.0;
/// The same for labels, whose noise is never small beside the signal. A higher floor would keep
/// spare components as large as true ones.
const LABEL_SCATTER_FLOOR: f64 = 0.2;

/// A Gibbs sampler for `M[i, j] = uᵢ·vⱼ + aᵢ + bⱼ + noise`, on data of about unit spread.
///
/// The chain keeps its state from one [`Sampling`] to the next.
pub struct Sampler<'a> {
    entries: &'a Entries,
    sides: [Side; 2],
    weights: Vec<f64>,
    latent: Option<Latent>,
    rng: Rng,
    /// The root mean square of the noise in the last sweep.
    noise: f64,
}

impl<'a> Sampler<'a> {
    /// A chain with `rank` components, begun from the leading ones of `start` (which may have none)
    /// and from noise of size `noise`.
    pub fn new(
        entries: &'a Entries,
        rank: usize,
        start: &Factored,
        noise: f64,
        seed: u64,
    ) -> Result<Self, Error> {
        entries.problem().check()?;
        let mut rng = stream(seed, 3);
        let mut side = |axis: Axis, features: Panel| {
            let (given, pinned) =
                (axis.first((&start.u, &start.v)).0, axis.first((rank + 1, rank)).0);
            let factor =
                Panel::from_fn(given.nrows(), rank + 2, |line, a| match given.row(line).get(a) {
                    _ if a >= rank => f64::from(a == pinned),
                    Some(&value) => value,
                    None => FIRST_SIZE * noise.sqrt() * normal(&mut rng),
                });
            Side::new(axis, factor, features)
        };
        let [rows, columns] = features(entries.mask(), seed)?;
        let mut sides = [side(Axis::Rows, rows)?, side(Axis::Columns, columns)?];
        sides[1].precisions.fill(noise.powi(-2));
        Ok(Self { entries, sides, weights: vec![0.0; entries.len()], latent: None, rng, noise })
    }

    /// A chain for `labels` of ±1, which are the signs of such a matrix with the noise of `link`.
    /// Its samples are of the scores before the link. Weights have no effect on it.
    pub fn for_labels(
        labels: &'a Entries,
        link: BinaryLink,
        rank: usize,
        seed: u64,
    ) -> Result<Self, Error> {
        let sampler = Self::new(labels, rank, &Factored::zero(labels.shape()), link.noise(), seed)?;
        Ok(Self { latent: Some(Latent::new(link, labels.len())), ..sampler })
    }

    /// A run that discards `burn_in` sweeps and then averages about `samples`, blind to the known
    /// cells `held`. With none held, it also keeps the mean of the whole matrix.
    pub fn sampling(
        &mut self,
        burn_in: usize,
        samples: usize,
        held: &[(usize, usize)],
    ) -> Sampling<'_, 'a> {
        for (side, axis) in self.sides.iter_mut().zip([Axis::Rows, Axis::Columns]) {
            let lines = self.entries.mask().lines(axis);
            let place = |&cell: &(usize, usize)| {
                let (line, position) = axis.first(cell);
                Some(
                    lines.cells(line).start
                        + lines.line(line).binary_search(&(position as u32)).ok()?,
                )
            };
            side.held = held.iter().filter_map(place).collect();
        }
        let shape = (self.entries.shape().0 + 1, self.entries.shape().1 + 1);
        let average =
            held.is_empty().then(|| Average::new(shape, self.sides[0].factor.ncols(), samples));
        let held = held.iter().map(|&cell| (cell, 0.0, 0.0)).collect();
        Sampling {
            sampler: self,
            burn_in,
            samples,
            taken: 0,
            held,
            average,
            spread: Spread::new(shape),
        }
    }

    fn sweep(&mut self) -> Result<(), Error> {
        // The floor under the priors' scatter lets spare components shrink along with the noise.
        let floor =
            self.noise * if self.latent.is_some() { LABEL_SCATTER_FLOOR } else { SCATTER_FLOOR };
        let Self { sides: [rows, columns], entries, weights, latent, rng, .. } = self;
        rows.draw(entries, columns, floor, weights, latent.as_mut(), rng.random())?;
        columns.draw(entries, rows, floor, weights, latent.as_mut(), rng.random())?;
        if latent.is_some() {
            return Ok(());
        }
        // Only the product of the two precisions matters, so the rows' are kept near 1.
        let level =
            |side: &Side| side.precisions.iter().sum::<f64>() / side.precisions.len() as f64;
        let shift = level(rows);
        lr_linalg::vector::scale(&mut rows.precisions, 1.0 / shift);
        lr_linalg::vector::scale(&mut columns.precisions, shift);
        let mut sorted = columns.precisions.clone();
        self.noise = sorted
            .select_nth_unstable_by(columns.precisions.len() / 2, f64::total_cmp)
            .1
            .powf(-0.5);
        Ok(())
    }

    /// The penalty at which a nuclear-norm fit would shrink about as much as the priors do.
    pub fn equivalent_lambda(&self) -> f64 {
        let ([rows, columns], rank) = (&self.sides, self.rank());
        let (u, v) = (&rows.prior.covariance, &columns.prior.covariance);
        let energy: f64 =
            (0..rank).flat_map(|a| (0..rank).map(move |b| u[(a, b)] * v[(a, b)])).sum();
        self.noise.powi(2) / (energy / rank as f64).sqrt()
    }

    fn rank(&self) -> usize {
        self.sides[0].factor.ncols() - 2
    }
}

/// One run of a [`Sampler`]. A step is a sweep over all rows and then all columns.
///
/// Its objective is the size of the noise, relative to the scores for labels. Its measure of
/// optimality is one over the number of samples: about the share of the posterior variance that
/// remains in their mean.
pub struct Sampling<'s, 'a> {
    sampler: &'s mut Sampler<'a>,
    burn_in: usize,
    samples: usize,
    taken: usize,
    /// Each held cell, with the sum of its samples, and that of the earlier half less the later.
    held: Vec<((usize, usize), f64, f64)>,
    average: Option<Average>,
    spread: Spread,
}

/// What a run found. Both matrices have one more row and one more column than the data, which
/// stand for those of which nothing is known.
pub struct Posterior {
    /// The mean of the matrix, unless cells were held out.
    pub mean: Option<Factored>,
    /// The variance of each cell about the mean, noise included.
    pub variance: Factored,
    /// The mean of each held cell, and a value of the size of that mean's sampling error.
    pub held: Vec<(f64, f64)>,
}

impl Sampling<'_, '_> {
    fn record(&mut self) {
        let [rows, columns] = &self.sampler.sides;
        let sign = if 2 * self.taken < self.samples { 1.0 } else { -1.0 };
        for ((i, j), sum, contrast) in &mut self.held {
            let sample: f64 =
                rows.factor.row(*i).iter().zip(columns.factor.row(*j)).map(|(a, b)| a * b).sum();
            (*sum, *contrast) = (*sum + sample, *contrast + sign * sample);
        }
        self.average.iter_mut().for_each(|average| average.add(rows, columns));
        if self.taken.is_multiple_of(SWEEPS_PER_SPREAD.min(self.samples / 8 + 1)) {
            self.spread.add(&self.sampler.sides);
        }
        self.taken += 1;
    }

    /// The averages so far, or the current draw if the burn-in is not over.
    pub fn posterior(mut self) -> Posterior {
        if self.taken == 0 {
            self.record();
        }
        let taken = self.taken as f64;
        let held = self.held.iter().map(|held| (held.1 / taken, held.2 / taken)).collect();
        Posterior { mean: self.average.map(Average::finish), variance: self.spread.finish(), held }
    }
}

impl Solver for Sampling<'_, '_> {
    fn limits(&self) -> Limits {
        Limits { tolerance: 1.0 / self.samples as f64, max_iterations: 20_000 }
    }

    fn step(&mut self, _tolerance: f64) -> Result<Step, Error> {
        self.sampler.sweep()?;
        match self.burn_in.checked_sub(1) {
            Some(left) => self.burn_in = left,
            None => self.record(),
        }
        let optimality = (self.taken > 0).then(|| 1.0 / self.taken as f64);
        let Sampler { latent, noise, .. } = &*self.sampler;
        let objective = latent.as_ref().map_or(*noise, |latent| latent.noise_share);
        Ok(Step { objective, optimality, rank: self.sampler.rank(), end: None })
    }
}
