//! The survey of ranks: a least-squares fit that grows while that pays.

use lr_core::{Error, Limits, Solver, Step};
use lr_linalg::Panel;
use lr_nonconvex::{Outline, RankGrowth, RowBlocks};

use super::budget::Budget;
use super::search::{
    EXACT, Found, LIMITS, NEARLY_EXACT, Point, Polish, relative, reported, step_work,
};
use crate::pattern::Pattern;
use crate::store::Data;
use crate::units::Units;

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
/// A sample of the long side keeps this many times the lines of the short one, and so four fifths of
/// the cells per unknown.
const SAMPLED_LINES: usize = 4;
/// It also keeps this many cells, so that weak components still stand out of the noise.
const SAMPLED_CELLS: usize = 500_000;

pub(super) struct Surveyed {
    /// The fit that should predict best.
    pub found: Found,
    /// The ratio of its weakest component to the next, in the widest fit that the survey came to. It is
    /// 1 if that had no more.
    pub fall: f64,
    /// The multiply-adds that the search took.
    pub work: f64,
    /// Whether it ended at an exact fit by a short cut, so that a full search might find another.
    pub was_hasty: bool,
}

/// Surveys the ranks up to `cap`. If `hasty`, it looks at a sample of a long table's lines, and tries
/// plain least squares as soon as a fit is nearly exact.
pub(super) fn survey(
    data: &Data,
    units: &Units,
    cap: usize,
    hasty: bool,
    seed: u64,
    budget: &mut Budget,
) -> Result<Surveyed, Error> {
    let is_transposed = data.store.is_transposed();
    let pattern = if is_transposed { &data.pattern.transposed() } else { data.pattern };
    let (rows, cols) = pattern.shape();
    let widest = (rows / (SAMPLED_LINES * cols)).min(pattern.cells() / SAMPLED_CELLS);
    let stride = if hasty { widest.max(1) } else { 1 };
    let (blocks, pattern) = (data.store.blocks(units, stride)?, pattern.every_nth_row(stride));
    let mut survey = Survey::new(blocks, &pattern, cap, hasty, seed)?;
    budget.run(&mut survey)?;
    let mut was_hasty = false;
    if survey.is_paused {
        let polished = Polish::run(survey.solver.lend_blocks(), &survey.best.v, budget)?;
        was_hasty = polished.misfit <= EXACT;
        if was_hasty {
            survey.best = polished;
        } else {
            budget.run(&mut survey)?;
        }
    }
    let Survey { mut solver, mut best, work, .. } = survey;
    let fall = if was_hasty { 1.0 } else { fall_after(best.v.ncols(), &mut solver)? };
    let mut found = if stride == 1 {
        best.fetch(solver.lend_blocks())?
    } else {
        drop(solver);
        let mut blocks = data.store.blocks(units, 1)?;
        was_hasty = best.misfit <= EXACT;
        if best.misfit <= NEARLY_EXACT {
            best = Polish::run(&mut *blocks, &best.v, budget)?;
        }
        best.fetch(&mut *blocks)?
    };
    if is_transposed {
        found.x = found.x.transposed();
    }
    Ok(Surveyed { found, fall, work, was_hasty })
}

/// The ratio of component number `rank` to the next in the solver's fit, or 1 if there is none.
fn fall_after(rank: usize, solver: &mut RankGrowth) -> Result<f64, Error> {
    match solver.spectrum() {
        Ok(values) if (1..values.len()).contains(&rank) => Ok(values[rank - 1] / values[rank]),
        // A search that ended in overflow has no spectrum, but may have seen a sound fit before.
        Ok(_) | Err(Error::Linalg(_)) => Ok(1.0),
        Err(error) => Err(error),
    }
}

/// Grows a fit while that pays, and keeps the one that should predict best.
struct Survey<'a> {
    solver: RankGrowth<'a>,
    outline: Outline,
    pattern: &'a Pattern,
    best: Point,
    score: f64,
    work: f64,
    /// The error at the last progress, and the work until then.
    mark: (f64, f64),
    /// The penalty and the rank of the first step.
    first: Option<(f64, usize)>,
    pauses: bool,
    /// Whether the last run stopped only because the fit had just become nearly exact.
    is_paused: bool,
}

impl<'a> Survey<'a> {
    fn new(
        blocks: Box<dyn RowBlocks + 'a>,
        pattern: &'a Pattern,
        cap: usize,
        pauses: bool,
        seed: u64,
    ) -> Result<Self, Error> {
        let outline = blocks.outline();
        Ok(Self {
            solver: RankGrowth::on(blocks, Some(cap), 0.0, seed)?,
            outline,
            pattern,
            best: Point { v: Panel::zeros(outline.shape.1, 0), lambda: 0.0, misfit: 1.0 },
            score: f64::MAX,
            work: 0.0,
            mark: (f64::MAX, 0.0),
            first: None,
            pauses,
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
        self.work += step_work(&self.outline, step.rank);
        let misfit = relative(self.solver.misfit(), &self.outline);
        let spare = self.pattern.spare_share(step.rank);
        let error = misfit / spare;
        // Components pick the strongest noise, so each uses up more cells than it has unknowns.
        let score = if misfit <= EXACT { misfit } else { error / spare };
        if score < self.score {
            (self.best, self.score) = (Point::of(self.solver.stage(), &self.outline), score);
        }
        let was_rough = self.mark.0 > NEARLY_EXACT;
        if error < GAIN * self.mark.0 {
            self.mark = (error, self.work);
        }
        let (idle, width) = (self.work - self.mark.1, self.best.v.ncols());
        let overgrown = error > self.mark.0 && 2 * step.rank > 3 * width;
        let patient = (PATIENCE * self.mark.1).max(STAGE_STEPS * step_work(&self.outline, width));
        let earned = if overgrown && self.mark.0 > PROMISING { 0.0 } else { patient };
        // Least squares can neither answer nor say more about the rank if most lines are thin.
        // The first components may just follow the fullest lines, and the next stages drop those.
        let lambda = self.solver.lambda();
        let (first_lambda, first_rank) = *self.first.get_or_insert((lambda, step.rank));
        let may_shrink =
            step.rank < first_rank || (step.rank == first_rank && lambda == first_lambda);
        let is_thin = !may_shrink && self.pattern.is_mostly_thin(step.rank);
        let allowed = if is_thin { TRIFLING } else { earned.max(CHEAP) };
        let over = step.verdict(tolerance).is_some() || idle > allowed || misfit <= tolerance;
        self.is_paused = self.pauses && !over && was_rough && self.mark.0 <= NEARLY_EXACT;
        Ok(reported(step, misfit, over || self.is_paused))
    }
}
