//! The default for robust PCA and robust completion.

mod cells;
mod consensus;
mod crowding;
mod endings;
mod fit;
mod grid;
mod iterative;
mod line;
mod listed;
mod private;
mod probe;
mod residuals;
mod scales;
mod search;
mod stages;
mod tall;
mod tile;

use faer::MatRef;
use lr_core::{Entries, Error, Factored, Limits, Solver, Step};
use lr_linalg::{Rng, stream};

use cells::Cells;
use consensus::Lost;
use endings::Undoubted;
use fit::Fit;
use grid::Grid;
pub use residuals::quantile;
use scales::Scales;
use search::Probed;
use stages::Stages;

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
/// So it is when the spread has stayed above this share of its record for [`PATIENCE`] sweeps.
const PLATEAU: f64 = 0.97;
/// At an exact fit, a line may be this many times less accurate than most.
const LAG: f64 = 30.0;
/// The tolerance is relative to the weakest component, but to no less than this share of a cell.
const FAINTEST: f64 = 1e-4;
/// The finest tolerance, relative to a typical cell, that rounding allows.
const FINEST: f64 = 1e-13;
/// Gaussian noise exceeds this many standard deviations in one cell of 16,000.
const OUTLIER: f64 = 4.0;
/// No residual below this share of a typical cell is an outlier.
const LEAST_OUTLIER: f64 = 1e-6;
const NO_RECORD: (f64, usize) = (f64::INFINITY, 0);

/// Splits data into a matrix of low rank, which it finds, dense noise and sparse outliers.
///
/// It alternates weighted regressions under Cauchy's loss, whose width follows the residuals down.
/// When the fit pauses, it adds the components that stand out in the residuals. The tolerance is the
/// relative spread at which a fit is exact; a noisy fit converges when it stops improving. The
/// objective in the trace is the spread.
pub struct Separation<'a> {
    cells: Box<dyn Cells + 'a>,
    scales: Scales,
    fit: Fit,
    stages: Stages,
    /// The caller's bound on the rank, or the rank that the search ended at.
    bound: usize,
    /// The highest rank that the cells can tell from outliers.
    identifiable: usize,
    /// The spread's last clear low, and the sweeps since.
    record: (f64, usize),
    /// The median residual of the worst line, once most lines are exact.
    lag: f64,
    /// The highest rank and the lowest spread at any probe.
    furthest: (usize, f64),
    rng: Rng,
    probed: Option<Probed>,
    /// Sweeps since the last probe.
    sweeps: usize,
    undoubted: Option<Undoubted>,
    is_overrun: bool,
    lost_lines: Lost,
    /// The spread when the lines of a noisy fit were last mended.
    mended: f64,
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
        let shorter = shape.0.min(shape.1).min(scales.known);
        let identifiable =
            (1..=shorter).take_while(|&k| k == 1 || scales.freedom(k) <= MOST_FREEDOM).count();
        Ok(Self {
            cells,
            scales,
            fit,
            stages: Stages::default(),
            bound: rank.unwrap_or(shorter).min(shorter),
            identifiable,
            record: NO_RECORD,
            lag: f64::INFINITY,
            furthest: (0, f64::INFINITY),
            rng,
            probed: None,
            sweeps: 0,
            undoubted: None,
            is_overrun: false,
            lost_lines: Lost::default(),
            mended: f64::INFINITY,
        })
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

    /// The highest rank that the cells can tell from outliers, if the search came within a
    /// component of it. What the fit took for noise may then hold further components.
    pub fn rank_cap(&self) -> Option<usize> {
        (self.furthest.0.max(self.fit.rank()) + 1 >= self.identifiable).then_some(self.identifiable)
    }

    /// Whether the fit stalled because the outliers are too many to be told from the other cells.
    pub fn is_overrun(&self) -> bool {
        self.is_overrun
    }

    /// The rows, and the columns, whose cells could not be told from their outliers.
    pub fn lost_lines(&self) -> &[Vec<usize>; 2] {
        &self.lost_lines
    }

    /// The spread at which the fit is exact.
    fn exact_level(&self, tolerance: f64) -> f64 {
        let typical = self.scales.typical;
        let unit = self.fit.weakest().unwrap_or(typical).clamp(FAINTEST * typical, typical);
        (tolerance * unit).max(FINEST * typical)
    }
}

impl Solver for Separation<'_> {
    fn limits(&self) -> Limits {
        Limits { tolerance: 1e-9, max_iterations: 2000 }
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        if self.probed.is_none() && self.probe_is_due() {
            self.grow(true)?;
        }
        let before = self.scales.spread;
        let change = self.fit.sweep(&*self.cells, &mut self.scales)?;
        let (spread, level) = (self.scales.spread, self.exact_level(tolerance));
        self.sweeps += 1;
        let (lowest, age) = self.record;
        self.record = if spread < PLATEAU * lowest { (spread, 0) } else { (lowest, age + 1) };
        let slow = spread > PAUSED_SPREAD * before;
        let paused = slow && change < PAUSED_CHANGE * spread;
        let end = if spread <= level {
            self.finish_exact(LAG * level)?
        } else if self.fit.in_grace() {
            None
        } else if self.probe_is_due() {
            if (paused || (slow && self.sweeps >= PATIENCE)) && !self.notice_crowding() {
                self.grow(true)?;
            }
            None
        } else if (slow && change < SETTLED * spread) || self.record.1 >= PATIENCE {
            self.finish_noisy(paused)
        } else {
            None
        };
        Ok(Step { objective: spread, optimality: None, rank: self.fit.rank(), end })
    }
}
