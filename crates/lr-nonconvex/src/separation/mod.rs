//! The default for robust PCA and robust completion.

mod cells;
mod fit;
mod grid;
mod listed;
mod probe;
mod scales;

use faer::MatRef;
use lr_core::{Entries, Error, Factored, Limits, Solver, Status, Step};
use lr_linalg::{Rng, stream};

use cells::Cells;
use fit::Fit;
use grid::Grid;
use probe::probe;
use scales::Scales;

/// A fit may have at most this many degrees of freedom per known cell, or else rank 1.
const MOST_FREEDOM: f64 = 0.55;
/// The fit has paused, and may lack a component, when a sweep leaves this share of the spread...
const PAUSED_SPREAD: f64 = 0.8;
/// ...and moves a cell by less than this many spreads.
const PAUSED_CHANGE: f64 = 0.15;
/// A fit that has not paused after this many sweeps is probed all the same.
const PATIENCE: usize = 12;
/// A noisy fit is finished when a sweep moves a cell by less than this many spreads.
const SETTLED: f64 = 3e-3;
/// A probe that added nothing is repeated once the spread has fallen to this share.
const PROGRESS: f64 = 0.7;
/// With fewer cells than this, noise has no sharp edge, so the best guess is always tried.
const FEW_CELLS: usize = 50_000;
/// Around an exact fit, the lines that still disagree have their slack cut by this share a sweep.
const SQUEEZE: f64 = 0.7;
/// At an exact fit, a line may be this many times less accurate than most.
const LAG: f64 = 30.0;
/// Gaussian noise exceeds this many standard deviations in one cell of 16,000.
const OUTLIER: f64 = 4.0;
/// No residual below this share of a typical cell is an outlier.
const LEAST_OUTLIER: f64 = 1e-6;

/// Splits data into a matrix of low rank, which it finds, dense noise and sparse outliers.
///
/// It alternates weighted regressions under Cauchy's loss, whose width follows the residuals down.
/// When the fit pauses, it adds the components that stand out in the residuals. Its measure of
/// optimality is the largest width over a typical cell, which vanishes at an exact fit; a noisy
/// fit converges when it moves by a small share of the noise.
pub struct Separation<'a> {
    cells: Box<dyn Cells + 'a>,
    scales: Scales,
    fit: Fit,
    most_rank: usize,
    rng: Rng,
    /// The rank and the spread at the last probe.
    probed: Option<(usize, f64)>,
    /// Sweeps since then.
    sweeps: usize,
}

impl<'a> Separation<'a> {
    /// For a list of known cells, whose weights are not used. `rank` is an upper bound.
    pub fn new(entries: &'a Entries, rank: Option<usize>, seed: u64) -> Result<Self, Error> {
        Self::over(Box::new(entries), entries.shape(), rank, seed)
    }

    /// For a matrix in either memory order, with NaN in its unknown cells and no infinity.
    pub fn dense(matrix: MatRef<'a, f64>, rank: Option<usize>, seed: u64) -> Result<Self, Error> {
        Self::over(Box::new(Grid(matrix)), matrix.shape(), rank, seed)
    }

    fn over(
        cells: Box<dyn Cells + 'a>,
        shape: (usize, usize),
        rank: Option<usize>,
        seed: u64,
    ) -> Result<Self, Error> {
        rank.map_or(Ok(()), |rank| lr_core::check_rank(rank, shape))?;
        let (mut rng, fit) = (stream(seed, 0), Fit::zero(shape));
        let mut scales = Scales::new(&*cells, &mut rng);
        scales.measure(&*cells, &fit.x);
        let ranks = 1..=rank.unwrap_or(shape.0.min(shape.1));
        let most_rank = ranks.take_while(|&k| k == 1 || scales.freedom(k) <= MOST_FREEDOM).count();
        Ok(Self { cells, scales, fit, most_rank, rng, probed: None, sweeps: 0 })
    }

    /// The low-rank part, in balanced factors.
    pub fn estimate(&self) -> Factored {
        self.fit.x.clone()
    }

    /// The standard deviation of the inliers' residuals, estimated from their median size.
    pub fn noise(&self) -> f64 {
        self.scales.spread
    }

    /// The size of residual above which a cell is an outlier.
    pub fn threshold(&self) -> f64 {
        (OUTLIER * self.noise()).max(LEAST_OUTLIER * self.scales.typical)
    }

    /// Whether the fit has changed enough since the last probe for another to find more.
    fn probe_is_due(&self) -> bool {
        self.fit.rank() < self.most_rank
            && self.probed.is_none_or(|(rank, spread)| {
                self.fit.rank() > rank || self.scales.spread < PROGRESS * spread
            })
    }

    /// Adds what a probe finds. Returns whether that was anything.
    fn grow(&mut self, guess: bool) -> Result<bool, Error> {
        let rank = self.fit.rank();
        let found =
            probe(&*self.cells, &self.fit.x, &self.scales, self.most_rank - rank, &mut self.rng)?;
        (self.probed, self.sweeps) = (Some((rank, self.scales.spread)), 0);
        let worth_trying =
            found.significant || rank == 0 || (guess && self.scales.known < FEW_CELLS);
        if worth_trying {
            self.fit.extend(&found);
        }
        Ok(worth_trying)
    }

    /// Ends a fit that is exact in most cells, once the lines that lag have had their chance.
    fn finish_exact(&mut self, level: f64) -> Result<Option<Status>, Error> {
        if self.scales.wider_than(level).next().is_none() {
            let agreed = self.scales.every_line_agrees(&*self.cells, &self.fit.x, self.threshold());
            self.fit.trim(level)?;
            return Ok(Some(if agreed { Status::Converged } else { Status::Stalled }));
        }
        if self.sweeps >= PATIENCE && !(self.probe_is_due() && self.grow(false)?) {
            self.scales.slack *= SQUEEZE;
        }
        Ok(None)
    }

    /// Ends a fit that has settled on noise, unless its zeros have yet to be counted.
    fn finish_noisy(&mut self) -> Option<Status> {
        let scales = &mut self.scales;
        if !scales.count_zeros && scales.mostly_zero && scales.spread > 0.5 * scales.typical {
            // The other cells are not of low rank, so they are the outliers.
            scales.count_zeros = true;
            return None;
        }
        Some(Status::Converged)
    }
}

impl Solver for Separation<'_> {
    fn limits(&self) -> Limits {
        Limits { tolerance: 1e-9, max_iterations: 1000 }
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        if self.probed.is_none() && self.probe_is_due() {
            self.grow(true)?;
        }
        let before = self.scales.spread;
        let change = self.fit.sweep(&*self.cells, &mut self.scales)?;
        self.sweeps += 1;
        let (spread, level) = (self.scales.spread, tolerance.max(1e-13) * self.scales.typical);
        let paused = spread > PAUSED_SPREAD * before && change < PAUSED_CHANGE * spread;
        let end = if spread <= level {
            self.finish_exact(LAG * level)?
        } else if self.fit.in_grace() {
            None
        } else if self.probe_is_due() {
            if paused || (self.sweeps >= PATIENCE && spread > PAUSED_SPREAD * before) {
                self.grow(true)?;
            }
            None
        } else if paused && change < SETTLED * spread {
            self.finish_noisy()
        } else {
            None
        };
        Ok(Step { objective: spread, optimality: None, rank: self.fit.rank(), end })
    }
}
