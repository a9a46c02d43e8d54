//! The default for completion: lower the penalty in stages, and add components as they stand out.

mod review;
mod stages;

use lr_core::{Certificate, Entries, Error, Factored, Limits, Solver, Step};
use lr_core::{check_lambda, check_rank};
use lr_linalg::{LANES, Panel, Svd, SvdOptions};

use crate::components::Components;
use crate::penalty::Penalty;
use crate::{LocalBlocks, Projection, RowBlocks};

/// Each stage divides the penalty by at least this.
const FALL: f64 = 3.0;
const MOST_STAGE_STEPS: usize = 100;
/// The last stage is first reviewed when it could gain only this share of its objective.
const FIRST_REVIEW: f64 = 1e-4;
/// New components need only rough directions.
const ROUGH: f64 = 0.03;

/// Completion under the squared loss, by [`Projection`] along a falling penalty.
///
/// Between stages it drops components that the penalty would remove, and adds those along which
/// the gradient exceeds the penalty.
///
/// - With `lambda > 0` and no rank cap it minimises `f(X) + λ‖X‖*`. Optimality is the relative
///   duality gap, at most 1e-4 by default.
/// - Otherwise it minimises `g` with at most that many columns. Optimality is the size of the
///   change to the fitted cells that the next step predicts, relative to the data: at most 1e-9
///   by default.
pub struct RankGrowth<'a> {
    blocks: Box<dyn RowBlocks + 'a>,
    transposed: bool,
    rank: Option<usize>,
    target: f64,
    seed: u64,
    /// What each stage divides the penalty by, at least.
    fall: f64,
    /// Estimated by the first review.
    lambda_max: Option<f64>,
    stage: Projection,
    stage_steps: usize,
    stuck: bool,
    /// Whether the blocks were lent out, and may hold another `U`.
    is_lent: bool,
    /// The relative decrement at which the last stage is next reviewed.
    review_at: f64,
    /// Whether the last search outside the fit, at the target, found nothing to add.
    is_complete: bool,
    /// The least gap so far, and the reviews since it last fell.
    best_gap: (f64, usize),
    proved: Option<(Factored, Certificate)>,
}

impl<'a> RankGrowth<'a> {
    /// Prepares a fit of at most `rank` components at the penalty `lambda`.
    pub fn new(
        entries: &'a Entries,
        rank: Option<usize>,
        lambda: f64,
        seed: u64,
    ) -> Result<Self, Error> {
        entries.problem().check()?;
        let (blocks, transposed) = LocalBlocks::tall(entries);
        Ok(Self { transposed, ..Self::on(Box::new(blocks), rank, lambda, seed)? })
    }

    /// The same on any `blocks`. The convex problem needs them [`whole`](RowBlocks::whole).
    pub fn on(
        mut blocks: Box<dyn RowBlocks + 'a>,
        rank: Option<usize>,
        lambda: f64,
        seed: u64,
    ) -> Result<Self, Error> {
        let shape = blocks.outline().shape;
        check_lambda(lambda)?;
        rank.map_or(Ok(()), |rank| check_rank(rank, shape))?;
        let stage = Projection::new(&mut *blocks, Panel::zeros(shape.1, 0), 0.0, Vec::new())?;
        Ok(Self {
            blocks,
            transposed: false,
            rank,
            target: lambda,
            seed,
            fall: FALL,
            lambda_max: None,
            stage,
            stage_steps: 0,
            stuck: true,
            is_lent: false,
            review_at: FIRST_REVIEW,
            is_complete: false,
            best_gap: (f64::INFINITY, 0),
            proved: None,
        })
    }

    /// The same fit, with `stages` stages in place of each one.
    pub(crate) fn slowed(self, stages: usize) -> Self {
        Self { fall: FALL.powf(1.0 / stages as f64), ..self }
    }

    /// The current fit.
    ///
    /// # Panics
    /// If blocks on other machines cannot be reached. For those, use [`fetch`](Self::fetch).
    pub fn estimate(&self) -> Factored {
        self.fetch().expect("blocks in this process cannot fail")
    }

    /// The current fit, with `U` gathered from the blocks.
    pub fn fetch(&self) -> Result<Factored, Error> {
        let tall = match &self.proved {
            Some((x, _)) => x.clone(),
            None => Factored { u: self.blocks.rows()?, v: self.stage.v().clone() },
        };
        Ok(if self.transposed { tall.transposed() } else { tall })
    }

    /// The singular values of the current fit.
    pub fn spectrum(&mut self) -> Result<Vec<f64>, Error> {
        self.reclaim_blocks()?;
        Ok(self.components()?.svd.s)
    }

    /// The solver of the current stage, with the factor of the blocks' columns.
    pub fn stage(&self) -> &Projection {
        &self.stage
    }

    /// The blocks, for other work. The next step gives them back their `U`.
    pub fn lend_blocks(&mut self) -> &mut dyn RowBlocks {
        self.is_lent = true;
        &mut *self.blocks
    }

    /// The proof for [`estimate`](Self::estimate), once a convex fit has converged.
    pub fn certificate(&self) -> Option<Certificate> {
        self.proved.as_ref().map(|proved| proved.1)
    }

    /// Aims at another penalty, from the current fit. Run the solver again to reach it.
    pub fn set_lambda(&mut self, lambda: f64) -> Result<(), Error> {
        check_lambda(lambda)?;
        (self.target, self.proved) = (lambda, None);
        (self.review_at, self.best_gap) = (FIRST_REVIEW, (f64::INFINITY, 0));
        self.is_complete = false;
        // A lower penalty is reached by further stages, and any other at once.
        if self.in_last_stage() {
            self.begin_stage(&self.components()?.svd, lambda)?;
        }
        Ok(())
    }

    /// The penalty of the current stage, which falls to the one asked for. 0 before the first step.
    pub fn lambda(&self) -> f64 {
        self.stage.lambda()
    }

    /// The current `Σ w·(X − M)²`, which the last step has already summed.
    pub fn misfit(&self) -> f64 {
        self.stage.misfit()
    }

    /// The most components, or `None` for the convex problem.
    fn cap(&self) -> Option<usize> {
        let (rows, cols) = self.blocks.outline().shape;
        self.rank.or((self.target == 0.0).then_some(rows.min(cols)))
    }

    fn reclaim_blocks(&mut self) -> Result<(), Error> {
        if std::mem::take(&mut self.is_lent) {
            self.stage.evaluate(&mut *self.blocks)?;
        }
        Ok(())
    }

    fn data_norm(&self) -> f64 {
        self.blocks.outline().norm.max(f64::MIN_POSITIVE)
    }

    fn components(&self) -> Result<Components, Error> {
        Components::of(&*self.blocks, self.stage.v(), &self.stage.misfit_gradient())
    }

    fn in_last_stage(&self) -> bool {
        self.lambda_max.is_some() && self.stage.lambda() <= self.target
    }

    fn penalty(&self, lambda: f64) -> Penalty {
        let (lambda, density) = (lambda.max(self.target), self.blocks.outline().density());
        Penalty { lambda, floor: if self.cap().is_some() { self.target } else { lambda }, density }
    }

    fn due_for_review(&self, tolerance: f64) -> bool {
        if self.stuck || self.stage_steps == 0 {
            self.stuck
        } else if self.in_last_stage() {
            self.last_stage_is_due(tolerance)
        } else {
            self.stage_is_over()
        }
    }

    /// The fit as components, without those that `penalty` would remove.
    fn pruned(&self, penalty: Penalty) -> Result<Components, Error> {
        let x = self.components()?;
        if penalty.lambda > 0.0 { x.pruned(&*self.blocks, penalty) } else { Ok(x) }
    }

    /// The leading directions of the gradient outside `x`, as many as may be added at once.
    fn candidates(&mut self, x: &Components, tolerance: f64) -> Result<Svd, Error> {
        let room = self.cap().map_or(usize::MAX, |cap| cap - x.count());
        self.seed = self.seed.wrapping_add(1);
        let options = SvdOptions { tolerance, start: None, seed: self.seed };
        x.outside(&mut *self.blocks, room.min(x.count().max(2 * LANES)), &options)
    }

    /// Starts again from the values and right vectors of `x`.
    fn begin_stage(&mut self, x: &Svd, lambda: f64) -> Result<(), Error> {
        let penalty = self.penalty(lambda);
        let (v, ridges) = penalty.column_factor(x);
        self.stage = Projection::new(&mut *self.blocks, v, penalty.lambda, ridges)?;
        (self.stage_steps, self.stuck) = (0, false);
        Ok(())
    }
}

impl Solver for RankGrowth<'_> {
    fn limits(&self) -> Limits {
        Limits { tolerance: if self.cap().is_some() { 1e-9 } else { 1e-4 }, max_iterations: 5000 }
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        self.proved = None;
        self.reclaim_blocks()?;
        let mut verdict = (None, None);
        if self.due_for_review(tolerance) {
            if !self.in_last_stage() {
                self.advance()?;
            } else if self.cap().is_some() {
                verdict = self.review_capped(tolerance)?;
            } else {
                verdict = self.review_convex(tolerance)?;
            }
        }
        if verdict.1.is_none() && self.proved.is_none() {
            if !self.needs_no_step() {
                self.stuck = !self.stage.step(&mut *self.blocks)?;
            }
            self.stage_steps += 1;
        }
        let (optimality, end) = verdict;
        let rank = self.stage.v().ncols();
        if let Some(residual) = self.early_residual().filter(|&residual| residual <= tolerance) {
            let objective = 0.5 * self.misfit();
            return Ok(Step { objective, optimality: Some(residual), rank, end });
        }
        Ok(Step { objective: self.stage.objective(), optimality, rank, end })
    }
}
