//! The Markov chain: the priors and the columns' half, and the order of a sweep.

use std::borrow::Cow;

use lr_core::{Axis, Entries, Error, Factored, Limits, Solver, Step};
use lr_linalg::{Panel, Rng, stream, vector};
use rand::RngExt;

use super::chain::{ChainBlocks, ChainStart, ChainUpdate, LocalChain, RowSums, Update};
use super::features::{damped_product, features};
use super::link::BinaryLink;
use super::prior::Prior;
use super::record::Posterior;
use super::side::{Side, pinned};

/// The priors behave as if this many more lines had factors the size of the noise's square root.
const SCATTER_FLOOR: f64 = 5.0;
/// The same for labels, whose noise is never small beside the signal. A higher floor would keep
/// spare components as large as true ones.
const LABEL_SCATTER_FLOOR: f64 = 0.2;
/// Under that floor, a weak component collapses while the chain finds the strong ones, and is slow to
/// come back. So the first burn-in has this one.
const FIRST_LABEL_SCATTER_FLOOR: f64 = 1.5;

/// A Gibbs sampler for `M[i, j] = uᵢ·vⱼ + aᵢ + bⱼ + noise`, on data of about unit spread.
///
/// The chain keeps its state from one [`Sampling`] to the next.
pub struct Sampler<'a> {
    rows: Box<dyn ChainBlocks + 'a>,
    row_count: usize,
    row_sums: RowSums,
    columns: Side,
    priors: [Prior; 2],
    /// For labels, their number.
    labels: Option<usize>,
    /// Whether the first burn-in is over.
    is_burnt_in: bool,
    rng: Rng,
    /// The root mean square of the noise in the last sweep.
    noise: f64,
    /// The sum of the products of matching entries of the two priors' covariances.
    energy: f64,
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
        Self::here(entries, None, rank, start, noise, seed)
    }

    /// A chain for `labels` of ±1, which are the signs of such a matrix with the noise of `link`.
    /// Weights have no effect on it.
    pub fn for_labels(
        labels: &'a Entries,
        link: BinaryLink,
        rank: usize,
        seed: u64,
    ) -> Result<Self, Error> {
        let start = Factored::zero(labels.shape());
        let sampler = Self::here(labels, Some(link), rank, &start, link.noise(), seed)?;
        Ok(Self { labels: Some(labels.len()), ..sampler })
    }

    fn here(
        entries: &'a Entries,
        link: Option<BinaryLink>,
        rank: usize,
        start: &Factored,
        noise: f64,
        seed: u64,
    ) -> Result<Self, Error> {
        entries.problem().check()?;
        let [rows, columns] = [Axis::Rows, Axis::Columns].map(|axis| {
            let lines = entries.mask().lines(axis);
            (0..lines.count()).map(|line| lines.cells(line).len()).collect::<Vec<_>>()
        });
        let pattern = |x: &Panel, normal| Ok(damped_product(entries.mask(), x, normal));
        let open = |start| {
            let chain = LocalChain::new(entries, |_, value| value, ChainStart { link, ..start });
            Ok(Box::new(chain) as _)
        };
        Self::on(open, features([&rows, &columns], seed, pattern)?, rank, start, noise, seed)
    }

    /// Like [`new`](Self::new), on the blocks that `open` sets up, and with their [`features`].
    pub fn on(
        open: impl FnOnce(ChainStart) -> Result<Box<dyn ChainBlocks + 'a>, Error>,
        [features, column_features]: [Panel; 2],
        rank: usize,
        start: &Factored,
        noise: f64,
        seed: u64,
    ) -> Result<Self, Error> {
        let prior = |features, axis| Prior::new(features, rank + 2, pinned(axis, rank));
        let priors = [prior(&features, Axis::Rows)?, prior(&column_features, Axis::Columns)?];
        let (mut rng, all_rows, factor) = (stream(seed, 3), start.shape().0, start.u.clone());
        let mut columns =
            Side::new(Axis::Columns, rank, &start.v, column_features, noise, &mut rng);
        columns.draw.precisions.fill(noise.powi(-2));
        let mut rows = open(ChainStart {
            rank,
            noise,
            link: None,
            seed,
            all_rows,
            first: 0,
            factor,
            features,
        })?;
        let row_sums = rows.statistics()?.0;
        let mut sampler = Self {
            rows,
            row_count: all_rows,
            row_sums,
            columns,
            priors,
            labels: None,
            is_burnt_in: false,
            rng,
            noise,
            energy: 0.0,
        };
        sampler.share_columns(1.0)?;
        Ok(sampler)
    }

    /// A run that discards `burn_in` sweeps and then averages about `samples`, blind to the known
    /// cells `held`. With none held, it also keeps the mean of the whole matrix.
    pub fn sampling(
        &mut self,
        burn_in: usize,
        samples: usize,
        held: &[(usize, usize)],
    ) -> Result<Sampling<'_, 'a>, Error> {
        // In this order, the blocks' results follow one another.
        let mut order: Vec<usize> = (0..held.len()).collect();
        order.sort_by_key(|&k| held[k]);
        self.tell(Update::Begin { samples, held: order.iter().map(|&k| held[k]).collect() })?;
        Ok(Sampling { sampler: self, burn_in, samples, taken: 0, order })
    }

    fn tell(&mut self, update: Update) -> Result<(), Error> {
        self.rows.update(ChainUpdate(update))
    }

    fn share_columns(&mut self, rescale: f64) -> Result<(), Error> {
        let draw = &self.columns.draw;
        let (factor, precisions) = (Cow::Borrowed(&draw.factor), Cow::from(&draw.precisions));
        let law = draw.law.clone();
        self.rows.update(ChainUpdate(Update::Columns { factor, precisions, law, rescale }))
    }

    fn sweep(&mut self) -> Result<(), Error> {
        // The floor under the priors' scatter lets spare components shrink along with the noise.
        let learns_noise = self.labels.is_none();
        let floor = self.noise
            * match self.labels {
                None => SCATTER_FLOOR,
                Some(_) if self.is_burnt_in => LABEL_SCATTER_FLOOR,
                Some(_) => FIRST_LABEL_SCATTER_FLOOR,
            };
        let moments = &self.row_sums[..self.row_sums.len() - 2];
        let law = self.priors[0].draw(moments, floor, &mut self.rng)?;
        let column_law = self.priors[1].draw(&self.columns.moments(), floor, &mut self.rng)?;
        let [u, v] = [&law, &column_law].map(|law| law.covariance.as_ref());
        let pairs = (0..self.rank()).flat_map(|a| (0..self.rank()).map(move |b| (a, b)));
        self.energy = pairs.map(|at| u[at] * v[at]).sum();

        let seed = self.rng.random();
        self.tell(Update::Rows { law, seed })?;
        let evidence;
        (self.row_sums, evidence) = self.rows.statistics()?;
        self.columns.redraw(column_law, &*evidence, learns_noise, self.rng.random());
        drop(evidence);

        // Only the product of the two precisions matters, so the rows' are kept near 1.
        let level = self.row_sums[self.row_sums.len() - 2] / self.row_count as f64;
        let precisions = &mut self.columns.draw.precisions;
        vector::scale(precisions, level);
        let (mut sorted, middle) = (precisions.clone(), precisions.len() / 2);
        self.noise = sorted.select_nth_unstable_by(middle, f64::total_cmp).1.powf(-0.5);
        self.share_columns(1.0 / level)
    }

    /// The penalty at which a nuclear-norm fit would shrink about as much as the priors do.
    pub fn equivalent_lambda(&self) -> f64 {
        self.noise.powi(2) / (self.energy / self.rank() as f64).sqrt()
    }

    fn rank(&self) -> usize {
        self.columns.draw.factor.ncols() - 2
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
    /// The caller's number for each held cell, as the blocks have them.
    order: Vec<usize>,
}

impl Sampling<'_, '_> {
    /// The averages so far, or one draw if the burn-in is not over.
    pub fn posterior(self) -> Result<Posterior, Error> {
        if self.sampler.columns.draw.law.is_none() {
            self.sampler.sweep()?;
        }
        if self.taken == 0 {
            self.sampler.tell(Update::Record)?;
        }
        let mut posterior = self.sampler.rows.posterior()?;
        for (held, k) in posterior.held.clone().into_iter().zip(self.order) {
            posterior.held[k] = held;
        }
        Ok(posterior)
    }
}

impl Solver for Sampling<'_, '_> {
    fn limits(&self) -> Limits {
        Limits { tolerance: 1.0 / self.samples as f64, max_iterations: 20_000 }
    }

    fn step(&mut self, _tolerance: f64) -> Result<Step, Error> {
        self.sampler.sweep()?;
        if let Some(left) = self.burn_in.checked_sub(1) {
            self.burn_in = left;
        } else {
            self.sampler.tell(Update::Record)?;
            (self.taken, self.sampler.is_burnt_in) = (self.taken + 1, true);
        }
        let optimality = (self.taken > 0).then(|| 1.0 / self.taken as f64);
        let Sampler { labels, noise, row_sums, .. } = &*self.sampler;
        let scores =
            labels.map_or(1.0, |count| (row_sums[row_sums.len() - 1] / count as f64).sqrt());
        Ok(Step { objective: noise / scores, optimality, rank: self.sampler.rank(), end: None })
    }
}
