//! Least-squares runs that give up once an exact fit is no longer likely.

use lr_core::{Entries, Error, Factored, Limits, Solver, Status, Step};
use lr_linalg::{LANES, vector};
use lr_nonconvex::{LocalBlocks, Multistart, Projection, RankGrowth};

use crate::pattern::Pattern;

/// A relative misfit this small is exact.
pub(super) const EXACT: f64 = 3e-8;
/// A fit with a smaller relative error may have all its components.
pub(super) const NEARLY_EXACT: f64 = 0.01;
/// Runs end by themselves, as their work is bounded.
const LIMITS: Limits = Limits { tolerance: 1e-10, max_iterations: usize::MAX };
/// An error that falls to this share of its last mark is progress.
const GAIN: f64 = 0.95;
/// A survey may go without progress for this many times the work that its progress took.
const PATIENCE: f64 = 3.0;
/// It may also do so for this many steps, as the next component can be a stage or two away.
const STAGE_STEPS: f64 = 20.0;
/// Past its best rank, a fit is taken to follow noise unless its error has been below this: a steep
/// spectrum also brings bursts of components, which the next stage drops.
const PROMISING: f64 = 0.5;
/// Even a fit that follows noise gets this many multiply-adds to come back.
const CHEAP: f64 = 5e7;
/// Too few multiply-adds to be worth saving.
const TRIFLING: f64 = 5e6;
/// Polishing goes on while every so many steps halve the misfit.
const HALVING_STEPS: usize = 4;
/// A dense Cholesky factor of order `n` takes as long as `n³` over this many sparse multiply-adds.
const DENSE_SPEED: f64 = 100.0;
/// What a step costs however small the table, in multiply-adds.
const OVERHEAD: f64 = 1e5;

/// Multiply-adds in one step: a Gram matrix per cell and a Cholesky factor per line, in whole lanes.
fn step_work(entries: &Entries, rank: usize) -> f64 {
    let (size, (rows, cols)) = (rank.max(LANES) as f64, entries.shape());
    OVERHEAD + size * size * (entries.len() as f64 + (rows + cols) as f64 * size / 3.0)
}

/// The norm of the data, by which misfits are divided.
pub(super) fn size(entries: &Entries) -> f64 {
    vector::norm(entries.problem().data).max(f64::MIN_POSITIVE)
}

/// A step as the trace shows it: the distance from optimality is that from an exact fit.
fn reported(step: Step, misfit: f64, over: bool) -> Step {
    let sound = step.objective.is_finite() && misfit.is_finite();
    Step {
        objective: if sound { step.objective } else { f64::MAX },
        optimality: sound.then_some(misfit),
        rank: step.rank,
        end: (over || !sound).then_some(Status::Converged),
    }
}

/// Grows a fit while that pays, and keeps the one that should predict best.
pub(super) struct Survey<'a> {
    solver: RankGrowth<'a>,
    entries: &'a Entries,
    pattern: &'a Pattern,
    size: f64,
    pub best: Factored,
    score: f64,
    pub work: f64,
    /// The error at the last progress, and the work until then.
    mark: (f64, f64),
    /// Whether the last run stopped only because the fit had just become nearly exact.
    pub is_paused: bool,
}

impl<'a> Survey<'a> {
    pub fn new(
        entries: &'a Entries,
        pattern: &'a Pattern,
        cap: usize,
        seed: u64,
    ) -> Result<Self, Error> {
        Ok(Self {
            solver: RankGrowth::new(entries, Some(cap), 0.0, seed)?,
            entries,
            pattern,
            size: size(entries),
            best: Factored::zero(entries.shape()),
            score: f64::MAX,
            work: 0.0,
            mark: (f64::MAX, 0.0),
            is_paused: false,
        })
    }
}

impl Solver for Survey<'_> {
    fn limits(&self) -> Limits {
        LIMITS
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        let step = self.solver.step(tolerance)?;
        self.work += step_work(self.entries, step.rank);
        let (misfit, spare) =
            (self.solver.misfit().sqrt() / self.size, self.pattern.spare_share(step.rank));
        let error = misfit / spare;
        // Components pick the strongest noise, so each uses up more cells than it has unknowns.
        let score = if misfit <= EXACT { misfit } else { error / spare };
        if score < self.score {
            (self.best, self.score) = (self.solver.estimate(), score);
        }
        let was_rough = self.mark.0 > NEARLY_EXACT;
        if error < GAIN * self.mark.0 {
            self.mark = (error, self.work);
        }
        let (idle, width) = (self.work - self.mark.1, self.best.width());
        let overgrown = error > self.mark.0 && 2 * step.rank > 3 * width;
        let patient = (PATIENCE * self.mark.1).max(STAGE_STEPS * step_work(self.entries, width));
        let earned = if overgrown && self.mark.0 > PROMISING { 0.0 } else { patient };
        // Least squares can neither answer nor say more about the rank if most lines are thin.
        let allowed =
            if self.pattern.is_mostly_thin(step.rank) { TRIFLING } else { earned.max(CHEAP) };
        let over = step.verdict(tolerance).is_some() || idle > allowed || misfit <= tolerance;
        self.is_paused = !over && was_rough && self.mark.0 <= NEARLY_EXACT;
        Ok(reported(step, misfit, over || self.is_paused))
    }
}

/// Plain least squares from a nearly exact fit, which saves the survey's remaining stages.
pub(super) struct Polish<'a> {
    blocks: LocalBlocks<'a>,
    transposed: bool,
    solver: Projection,
    size: f64,
    misfits: Vec<f64>,
}

impl<'a> Polish<'a> {
    pub fn new(entries: &'a Entries, start: &Factored) -> Self {
        let (mut blocks, transposed) = LocalBlocks::tall(entries);
        let v = if transposed { &start.u } else { &start.v };
        let solver = Projection::new(&mut blocks, v.clone(), 0.0, vec![0.0; start.width()]);
        Self { blocks, transposed, solver, size: size(entries), misfits: Vec::new() }
    }

    pub fn estimate(&self) -> Factored {
        let tall = Factored { u: self.blocks.u().clone(), v: self.solver.v().clone() };
        if self.transposed { tall.transposed() } else { tall }
    }
}

impl Solver for Polish<'_> {
    fn limits(&self) -> Limits {
        LIMITS
    }

    fn step(&mut self, _tolerance: f64) -> Result<Step, Error> {
        let stuck = !self.solver.step(&mut self.blocks);
        let (objective, rank) = (self.solver.objective(), self.solver.v().ncols());
        let misfit = (2.0 * objective).sqrt() / self.size;
        self.misfits.push(misfit);
        let slow =
            self.misfits.iter().nth_back(HALVING_STEPS).is_some_and(|&old| old < 2.0 * misfit);
        Ok(reported(Step { objective, optimality: None, rank, end: None }, misfit, stuck || slow))
    }
}

/// Looks for an exact fit of one rank, with a bound on its work.
pub(super) struct Hunt<'a> {
    pub solver: Multistart<'a>,
    entries: &'a Entries,
    size: f64,
    work_left: f64,
}

impl<'a> Hunt<'a> {
    pub fn new(entries: &'a Entries, rank: usize, work: f64, seed: u64) -> Result<Self, Error> {
        let solver = Multistart::new(entries, rank, seed)?;
        Ok(Self { solver, entries, size: size(entries), work_left: work })
    }
}

impl Solver for Hunt<'_> {
    fn limits(&self) -> Limits {
        LIMITS
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        let step = self.solver.step(tolerance)?;
        self.work_left -= step_work(self.entries, step.rank);
        if self.solver.attempts() > 1 {
            // Later attempts may be of second order in the shorter side's unknowns.
            let (rows, cols) = self.entries.shape();
            self.work_left -= ((rows.min(cols) * step.rank) as f64).powi(3) / DENSE_SPEED;
        }
        let over = step.verdict(tolerance).is_some() || self.work_left <= 0.0;
        Ok(reported(step, (2.0 * step.objective).sqrt() / self.size, over))
    }
}
