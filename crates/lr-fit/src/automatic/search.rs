//! Least-squares runs that give up once an exact fit is no longer likely.

use lr_core::{Entries, Error, Factored, Limits, Solver, Status, Step};
use lr_linalg::{LANES, Panel};
use lr_nonconvex::{Multistart, Outline, Projection, RowBlocks};

use super::budget::Budget;

/// A relative misfit this small is exact.
pub(super) const EXACT: f64 = 3e-8;
/// A fit with a smaller relative error may have all its components.
pub(super) const NEARLY_EXACT: f64 = 0.01;
/// Runs end by themselves, as their work is bounded.
pub(super) const LIMITS: Limits = Limits { tolerance: 1e-10, max_iterations: usize::MAX };
/// Polishing goes on while every so many steps halve the misfit.
const HALVING_STEPS: usize = 4;
/// A dense Cholesky factor of order `n` takes as long as `n³` over this many sparse multiply-adds.
const DENSE_SPEED: f64 = 100.0;
/// What a step costs however small the table, in multiply-adds.
const OVERHEAD: f64 = 1e5;

/// Multiply-adds in one step: a Gram matrix per cell and a Cholesky factor per line, in whole lanes.
pub(super) fn step_work(outline: &Outline, rank: usize) -> f64 {
    let (size, (rows, cols)) = (rank.max(LANES) as f64, outline.shape);
    OVERHEAD + size * size * (outline.cells as f64 + (rows + cols) as f64 * size / 3.0)
}

/// The root of a sum of `squares`, over the norm of the data.
pub(super) fn relative(squares: f64, outline: &Outline) -> f64 {
    squares.sqrt() / outline.norm.max(f64::MIN_POSITIVE)
}

/// A least-squares fit, by its column factor and the ridge with which its rows follow.
pub(super) struct Point {
    pub v: Panel,
    pub lambda: f64,
    /// Relative to the data.
    pub misfit: f64,
}

impl Point {
    pub fn of(solver: &Projection, outline: &Outline) -> Self {
        let misfit = relative(solver.misfit(), outline);
        Self { v: solver.v().clone(), lambda: solver.lambda(), misfit }
    }

    /// The fit with its row factor for `blocks`.
    pub fn fetch(self, blocks: &mut dyn RowBlocks) -> Result<Found, Error> {
        let [squares, _] = blocks.solve_rows(&self.v, self.lambda)?;
        Ok(Found::new(Factored { u: blocks.rows()?, v: self.v }, squares, &blocks.outline()))
    }
}

/// A fit with both its factors.
pub(super) struct Found {
    pub x: Factored,
    /// The size of its misfit, and of its typical cell, relative to the known ones.
    pub misfit: f64,
    pub growth: f64,
}

impl Found {
    pub fn new(x: Factored, squares: f64, outline: &Outline) -> Self {
        let growth = relative(x.dot(&x) * outline.density(), outline);
        Self { x, misfit: relative(squares, outline), growth }
    }
}

/// A step as the trace shows it: the distance from optimality is that from an exact fit.
pub(super) fn reported(step: Step, misfit: f64, over: bool) -> Step {
    let sound = step.objective.is_finite() && misfit.is_finite();
    Step {
        objective: if sound { step.objective } else { f64::MAX },
        optimality: sound.then_some(misfit),
        rank: step.rank,
        end: (over || !sound).then_some(Status::Converged),
    }
}

/// Plain least squares from a nearly exact fit, which saves the survey's remaining stages.
pub(super) struct Polish<'a> {
    blocks: &'a mut dyn RowBlocks,
    solver: Projection,
    misfits: Vec<f64>,
}

impl<'a> Polish<'a> {
    /// Runs from the column factor `v`, for as long as the misfit falls quickly.
    pub fn run(
        blocks: &'a mut dyn RowBlocks,
        v: &Panel,
        budget: &mut Budget,
    ) -> Result<Point, Error> {
        let solver = Projection::new(blocks, v.clone(), 0.0, vec![0.0; v.ncols()])?;
        let mut polish = Self { blocks, solver, misfits: Vec::new() };
        budget.run(&mut polish)?;
        Ok(Point::of(&polish.solver, &polish.blocks.outline()))
    }
}

impl Solver for Polish<'_> {
    fn limits(&self) -> Limits {
        LIMITS
    }

    fn step(&mut self, _tolerance: f64) -> Result<Step, Error> {
        let stuck = !self.solver.step(self.blocks)?;
        let (objective, rank) = (self.solver.objective(), self.solver.v().ncols());
        let misfit = relative(self.solver.misfit(), &self.blocks.outline());
        self.misfits.push(misfit);
        let slow =
            self.misfits.iter().nth_back(HALVING_STEPS).is_some_and(|&old| old < 2.0 * misfit);
        Ok(reported(Step { objective, optimality: None, rank, end: None }, misfit, stuck || slow))
    }
}

/// Looks for an exact fit of one rank, with a bound on its work.
pub(super) struct Hunt<'a> {
    pub solver: Multistart<'a>,
    outline: Outline,
    work_left: f64,
}

impl<'a> Hunt<'a> {
    pub fn new(entries: &'a Entries, rank: usize, work: f64, seed: u64) -> Result<Self, Error> {
        let solver = Multistart::new(entries, rank, seed)?;
        Ok(Self { solver, outline: Outline::of(entries), work_left: work })
    }
}

impl Solver for Hunt<'_> {
    fn limits(&self) -> Limits {
        LIMITS
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        let step = self.solver.step(tolerance)?;
        self.work_left -= step_work(&self.outline, step.rank);
        if self.solver.attempts() > 1 {
            // Later attempts may be of second order in the shorter side's unknowns.
            let (rows, cols) = self.outline.shape;
            self.work_left -= ((rows.min(cols) * step.rank) as f64).powi(3) / DENSE_SPEED;
        }
        let over = step.verdict(tolerance).is_some() || self.work_left <= 0.0;
        Ok(reported(step, relative(2.0 * step.objective, &self.outline), over))
    }
}
