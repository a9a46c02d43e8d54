//! The default for a given rank and no penalty: one quick fit, and more only if it is in doubt.

mod best;

use lr_core::{Entries, Error, Factored, Limits, Solver, Status, Step, has_run_away};
use lr_linalg::vector;

use self::best::{Best, Outcome};
use crate::propagation::propagate;
use crate::reduced_hessian::{MOST_TERMS, MOST_UNKNOWNS, ReducedHessian};
use crate::sampling::is_well_sampled;
use crate::{LocalBlocks, RankGrowth, Wiberg};

/// A residual below this share of the data is an exact fit.
const EXACT: f64 = 1e-8;
/// A fit whose cells are this many times the size of the known ones may have a more modest equal.
const SWOLLEN: f64 = 5.0;
/// [`RankGrowth`] is reviewed whenever it has taken this many more steps.
const REVIEW_STEPS: usize = 500;
/// It is slow after this many, however much [`Wiberg`] would cost.
const SLOW_STEPS: usize = 3000;
/// A direct fit is tried once the first attempt takes this many operations, a millisecond's work.
const QUICK_WORK: f64 = 1e7;
/// It is also tried after this many steps, which an easy problem never needs.
const QUICK_STEPS: usize = 50;
const MOST_GROWTHS: usize = 3;
const MOST_WIBERG_STARTS: usize = 20;
const TYPICAL_WIBERG_STEPS: f64 = 50.0;
/// No start of [`Wiberg`] follows this many operations. Counting them keeps the result repeatable.
const WIBERG_BUDGET: f64 = 1e11;

/// The attempt in progress.
enum Attempt<'a> {
    Growth(Box<RankGrowth<'a>>),
    Wiberg(Box<Wiberg<'a>>),
}

/// Least squares at a given rank with no penalty, which may have false minima or none.
///
/// [`RankGrowth`] goes first. Unless that is done at once, an exact fit is sought directly, by
/// solving outwards from one full block. Failing that, the answer of [`RankGrowth`] stands if its
/// fills are modest and it is exact, or converged on plenty of well spread cells. Otherwise
/// [`Wiberg`] continues from it and then from random starts, until the best value has appeared
/// twice. Where that is costly or out of reach, gentler runs of [`RankGrowth`] come first or
/// instead. The best fit is kept, and every step of every attempt is one step here.
pub struct Multistart<'a> {
    entries: &'a Entries,
    rank: usize,
    seed: u64,
    data_norm: f64,
    attempt: Attempt<'a>,
    /// The steps of this attempt, and the objective after the last.
    steps: usize,
    objective: f64,
    growths: usize,
    wiberg_starts: usize,
    wiberg_steps: usize,
    /// The terms of [`Wiberg`]'s matrix, counted when first needed.
    terms: Option<usize>,
    best: Best,
    has_propagated: bool,
    finished: bool,
}

impl<'a> Multistart<'a> {
    /// Prepares a fit of at most `rank` components.
    pub fn new(entries: &'a Entries, rank: usize, seed: u64) -> Result<Self, Error> {
        Ok(Self {
            entries,
            rank,
            seed,
            data_norm: vector::norm(entries.problem().data).max(f64::MIN_POSITIVE),
            attempt: Attempt::Growth(Box::new(RankGrowth::new(entries, Some(rank), 0.0, seed)?)),
            steps: 0,
            objective: f64::INFINITY,
            growths: 1,
            wiberg_starts: 0,
            wiberg_steps: 0,
            terms: None,
            best: Best::default(),
            has_propagated: false,
            finished: false,
        })
    }

    /// The best fit so far.
    pub fn estimate(&self) -> Factored {
        match &self.best.outcome {
            Some(best) if self.finished || best.objective <= self.objective => best.x.clone(),
            _ => self.current(),
        }
    }

    /// The fits begun so far, by either method.
    pub fn attempts(&self) -> usize {
        self.growths + self.wiberg_starts
    }

    fn current(&self) -> Factored {
        match &self.attempt {
            Attempt::Growth(solver) => solver.estimate(),
            Attempt::Wiberg(solver) => solver.estimate(),
        }
    }

    fn unknowns(&self) -> usize {
        self.entries.shape().0.min(self.entries.shape().1) * self.rank
    }

    /// Operations in a step of [`RankGrowth`]: two passes of normal equations and residuals.
    fn growth_work(&self) -> f64 {
        4.0 * self.entries.len() as f64 * (self.rank * (self.rank + 4)) as f64
    }

    /// Operations in a step of [`Wiberg`], if it is within reach.
    fn wiberg_work(&mut self) -> Option<f64> {
        if self.unknowns() > MOST_UNKNOWNS {
            return None;
        }
        let count =
            || ReducedHessian::terms(LocalBlocks::tall(self.entries).0.entries(), self.rank);
        let terms = *self.terms.get_or_insert_with(count);
        let assembly = 4.0 * terms as f64 * (self.rank * (self.rank + 4)) as f64;
        let cholesky = (self.unknowns() as f64).powi(3) / 3.0;
        (terms <= MOST_TERMS).then_some(self.growth_work() + assembly + cholesky)
    }

    /// Whether a typical start of [`Wiberg`] costs less than `steps` of [`RankGrowth`].
    fn wiberg_is_cheaper_than(&mut self, steps: usize) -> bool {
        let budget = steps as f64 * self.growth_work();
        self.wiberg_work().is_some_and(|work| TYPICAL_WIBERG_STEPS * work < budget)
    }

    /// The size of all the cells of `x`, relative to that of the known ones.
    fn growth(&self, x: &Factored) -> f64 {
        (x.dot(x) * self.entries.density()).sqrt() / self.data_norm
    }

    /// Tries the direct fit, if it is due. Returns the last step if that is exact and modest.
    fn finish_directly(&mut self, tolerance: f64) -> Option<Step> {
        let is_quick = (self.steps + 1) as f64 * self.growth_work() < QUICK_WORK
            && self.steps < QUICK_STEPS
            && self.attempts() == 1;
        if is_quick || std::mem::replace(&mut self.has_propagated, true) {
            return None;
        }
        let bound = EXACT.min(tolerance);
        let x = propagate(self.entries, self.rank, bound * vector::norm(self.entries.values()))?;
        let (objective, growth, rank) =
            (self.entries.problem().value(&x), self.growth(&x), x.width());
        let residual = (2.0 * objective).sqrt() / self.data_norm;
        (residual <= bound && growth <= SWOLLEN).then(|| {
            self.best.outcome = Some(Outcome { x, objective, status: Status::Converged, growth });
            self.finished = true;
            Step { objective, optimality: Some(residual), rank, end: None }
        })
    }

    /// Whether to give up an attempt that has not ended by itself.
    fn is_overdue(&mut self) -> bool {
        match &self.attempt {
            Attempt::Wiberg(solver) => self.steps >= solver.limits().max_iterations,
            Attempt::Growth(_) if !self.steps.is_multiple_of(REVIEW_STEPS) => false,
            Attempt::Growth(solver) => {
                let ran_away =
                    solver.lambda() == 0.0 && has_run_away(self.entries, &self.current());
                if self.wiberg_work().is_none() {
                    // The last run has no successor, so it gets every chance to come back.
                    return ran_away && self.growths < MOST_GROWTHS;
                }
                ran_away || self.steps >= SLOW_STEPS || self.wiberg_is_cheaper_than(self.steps)
            }
        }
    }

    /// Ends the attempt, keeping it if it is the best. Returns the best one's objective and status.
    /// An objective up to `exact` counts as zero.
    fn record(&mut self, end: Option<Status>, exact: f64) -> (f64, Status) {
        let x = self.current();
        // An exact fit stalls only because nothing is left to gain.
        let is_done = end == Some(Status::Stalled) && self.objective <= exact;
        let end = if is_done { Some(Status::Converged) } else { end };
        let status = end.unwrap_or_else(|| {
            if has_run_away(self.entries, &x) { Status::Diverged } else { Status::Stalled }
        });
        let objective = if self.objective.is_finite() { self.objective } else { f64::INFINITY };
        let new = Outcome { growth: self.growth(&x), x, objective, status };
        let best = self.best.offer(new, end.is_some(), exact);
        (best.objective, best.status)
    }

    /// Whether a converged fit with this objective needs no second opinion.
    fn is_convincing(&self, objective: f64, exact: f64) -> bool {
        if self.best.outcome.as_ref().is_some_and(|best| best.growth > SWOLLEN) {
            return false;
        }
        objective <= exact
            || (self.wiberg_starts == 0
                && (self.unknowns() > MOST_UNKNOWNS || is_well_sampled(self.entries, self.rank)))
    }

    /// Begins another attempt, given the status of the best. Returns false if none is worth making.
    fn begin_next(&mut self, status: Status) -> Result<bool, Error> {
        let work = self.wiberg_work();
        let grow_again = match work {
            Some(_) => self.wiberg_starts == 0 && !self.wiberg_is_cheaper_than(SLOW_STEPS),
            None => status == Status::Diverged,
        };
        let affordable = work.is_some_and(|work| self.wiberg_steps as f64 * work < WIBERG_BUDGET);
        if grow_again && self.growths < MOST_GROWTHS {
            // Each run uses the seeds that follow its own.
            let seed = self.seed.wrapping_add((self.growths as u64) << 32);
            let solver = RankGrowth::new(self.entries, Some(self.rank), 0.0, seed)?;
            self.attempt = Attempt::Growth(Box::new(solver.slowed(2 * self.growths)));
            self.growths += 1;
        } else if affordable && self.wiberg_starts < MOST_WIBERG_STARTS {
            self.begin_wiberg()?;
        } else {
            return Ok(false);
        }
        (self.steps, self.objective) = (0, f64::INFINITY);
        Ok(true)
    }

    fn begin_wiberg(&mut self) -> Result<(), Error> {
        self.wiberg_starts += 1;
        if let Attempt::Wiberg(solver) = &mut self.attempt {
            solver.restart();
            return Ok(());
        }
        let mut solver = Wiberg::new(self.entries, self.rank, self.seed)?;
        if let Some(unfinished) =
            self.best.outcome.as_ref().filter(|best| best.status == Status::Stalled)
        {
            solver.restart_from(&unfinished.x);
        }
        self.attempt = Attempt::Wiberg(Box::new(solver));
        Ok(())
    }
}

impl Solver for Multistart<'_> {
    fn limits(&self) -> Limits {
        let max_iterations = if self.unknowns() > MOST_UNKNOWNS { 5000 } else { 15_000 };
        Limits { tolerance: 1e-9, max_iterations }
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        if let Some(last) = self.finish_directly(tolerance) {
            return Ok(last);
        }
        let step = match &mut self.attempt {
            Attempt::Growth(solver) => solver.step(tolerance)?,
            Attempt::Wiberg(solver) => {
                self.wiberg_steps += 1;
                solver.step(tolerance)?
            }
        };
        (self.steps, self.objective) = (self.steps + 1, step.objective);
        let end = step.verdict(tolerance);
        if end.is_none() && !self.is_overdue() {
            return Ok(step);
        }
        let exact = 0.5 * (EXACT.max(tolerance) * self.data_norm).powi(2);
        let (objective, status) = self.record(end, exact);
        let convincing = status == Status::Converged && self.is_convincing(objective, exact);
        self.finished = convincing || self.best.sightings >= 2 || !self.begin_next(status)?;
        let optimality = step.optimality.filter(|_| convincing && self.attempts() == 1);
        Ok(Step { objective, optimality, rank: step.rank, end: self.finished.then_some(status) })
    }
}
