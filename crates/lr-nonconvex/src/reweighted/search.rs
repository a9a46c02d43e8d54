//! The search over ranks, structures and paces.

use std::collections::VecDeque;

use lr_core::{Error, Factored, Limits, Operator, Solver, Status, Step};

use super::descent::{Descent, Measurements};
use super::misfit::Pace;
use super::stage::{Outcome, Stage};
use super::structure::Structure;
use super::{LIMITS, check};

/// Ranks tried past the best one, since a component may show only together with the next.
const LOOKAHEAD: usize = 2;
/// In an exact fit, components below this many tolerances of the largest are spare ones, fading.
const SPARE: f64 = 100.0;
/// The least cosine between `X` and `Xᵀ` at which a symmetric fit is worth trying.
const NEARLY_SYMMETRIC: f64 = 0.5;

enum Task<'a> {
    /// Fit the caller's rank at once.
    Direct,
    /// Add components one at a time.
    Climb(Structure, Pace),
    /// Go on patiently from this fit.
    Persist(Box<Descent<'a>>),
    /// Queue the patient runs, once the best fit to start them from is known.
    Widen,
}

/// What becomes of the running stage's fit when it settles.
enum Role<'a> {
    /// It grows. This is the best of the lower ranks.
    Rung(Option<Box<Descent<'a>>>),
    /// It competes with the best fit so far.
    Candidate,
    /// It has won, and runs to the tolerance.
    Winner,
}

/// The default for sensing: needs no rank, step size or scale, and withstands outliers and noise.
///
/// It minimises a Cauchy loss, whose scale falls with the residuals, by preconditioned conjugate
/// gradients on the factors. It tries rising ranks, a symmetric model if the matrix is square, and
/// a slower fall of the scale, and stops at the first exact fit. If there is none, it keeps the fit
/// that best repays its unknowns, and reports [`Status::Stalled`] if that one
/// [is doubtful](super::Misfit::is_doubtful).
///
/// Its measure of optimality, relative to the fitted values, is the size of the inliers' residuals,
/// or for an inexact fit that of the last step.
pub struct Reweighted<'a> {
    given: Measurements<'a>,
    structure: Structure,
    robust: bool,
    rank: Option<usize>,
    tasks: VecDeque<Task<'a>>,
    stage: Stage<'a>,
    role: Role<'a>,
    best: Option<Descent<'a>>,
}

impl<'a> Reweighted<'a> {
    /// Looks for a matrix of at most `rank` components. Unless `robust`, the loss is squared.
    pub fn new(
        operator: &'a dyn Operator,
        data: &'a [f64],
        rank: Option<usize>,
        structure: Structure,
        robust: bool,
        seed: u64,
    ) -> Result<Self, Error> {
        check(operator, data, rank, structure)?;
        let (given, shape) = (Measurements::new(operator, data, 0.0, seed), operator.shape());
        // Were most values zero, a robust fit would be zero, whatever the others say.
        let robust = robust && 2 * data.iter().filter(|&&value| value == 0.0).count() < data.len();
        let mut tasks = VecDeque::new();
        if rank.is_some_and(|rank| structure.unknowns(shape, rank) <= data.len()) {
            tasks.push_back(Task::Direct);
        }
        // Least squares goes first: no measurement is an outlier if a higher rank matches them all.
        for pace in [Pace::Squared].into_iter().chain(robust.then_some(Pace::Brisk)) {
            tasks.push_back(Task::Climb(structure, pace));
            if structure == Structure::General && shape.0 == shape.1 {
                tasks.push_back(Task::Climb(Structure::Symmetric, pace));
            }
        }
        tasks.extend(robust.then_some(Task::Widen));
        let (stage, role) =
            (Stage::new(Descent::new(given, structure, Pace::Squared)), Role::Winner);
        let mut solver = Self { given, structure, robust, rank, tasks, stage, role, best: None };
        solver.start_next()?;
        Ok(solver)
    }

    /// The best fit so far.
    pub fn estimate(&self) -> Factored {
        self.leader().x.clone()
    }

    /// The structure of [`estimate`](Self::estimate), which may be narrower than the one given.
    pub fn structure(&self) -> Structure {
        self.leader().structure
    }

    fn leader(&self) -> &Descent<'a> {
        self.best.as_ref().unwrap_or(&self.stage.fit)
    }

    fn begin(&mut self, fit: Descent<'a>, role: Role<'a>) {
        (self.stage, self.role) = (Stage::new(fit), role);
    }

    fn start_next(&mut self) -> Result<(), Error> {
        match self.tasks.pop_front() {
            Some(Task::Direct) => {
                let pace = if self.robust { Pace::Brisk } else { Pace::Squared };
                let mut fit = Descent::new(self.given, self.structure, pace);
                fit.grow(self.highest_rank(self.structure))?;
                self.begin(fit, Role::Candidate);
            }
            Some(Task::Climb(Structure::Symmetric, _)) if self.rules_out_symmetry() => {
                self.start_next()?;
            }
            Some(Task::Climb(structure, pace)) => {
                let mut fit = Descent::new(self.given, structure, pace);
                fit.grow(1)?;
                self.begin(fit, Role::Rung(None));
            }
            Some(Task::Widen) => {
                // Among many outliers, the weakest components show only at a smaller scale.
                let mut fit = self.leader().paced(Pace::Patient);
                let widest = self.highest_rank(fit.structure).min(fit.x.width() + LOOKAHEAD);
                self.begin(fit.clone(), Role::Candidate);
                while fit.x.width() < widest && fit.grow(1)? {
                    self.tasks.push_back(Task::Persist(Box::new(fit.clone())));
                }
            }
            Some(Task::Persist(fit)) => self.begin(*fit, Role::Candidate),
            None => {
                let winner = self.best.take().unwrap_or_else(|| self.stage.fit.clone());
                self.begin(winner, Role::Winner);
            }
        }
        Ok(())
    }

    fn rules_out_symmetry(&self) -> bool {
        let Descent { x, misfit, .. } = self.leader();
        let is_skew = x.dot(&x.clone().transposed()) < NEARLY_SYMMETRIC * x.dot(x);
        is_skew && !misfit.explains_little(self.robust)
    }

    /// The most components that the caller allows and the measurements can test. As many unknowns
    /// as measurements always fit, which means something only at the highest rank allowed.
    fn highest_rank(&self, structure: Structure) -> usize {
        let (shape, count) = (self.given.operator.shape(), self.given.data.len());
        let most = self.rank.unwrap_or(shape.0.min(shape.1));
        let is_given = |rank| rank == most && structure == self.structure;
        let fits =
            |&rank: &usize| structure.unknowns(shape, rank) < count + usize::from(is_given(rank));
        (1..=most).take_while(fits).last().unwrap_or(1)
    }

    /// Moves on from a rung that has settled: up, or to the next task.
    fn climb(&mut self, below: Option<Box<Descent<'a>>>) -> Result<(), Error> {
        let mut top = self.stage.fit.clone();
        let (rank, is_robust) = (top.x.width(), top.pace != Pace::Squared);
        // At the rung's own small scale, a spare component gains by matching a few values closely.
        let scale =
            if is_robust { Pace::Efficient.next(top.scale, &top.misfit) } else { top.scale };
        let best = below.filter(|best| !top.misfit.beats(&best.misfit, scale));
        let best = best.unwrap_or_else(|| Box::new(top.clone()));
        let is_preliminary = self.robust && !is_robust;
        let wanted = if rank < best.x.width() + LOOKAHEAD {
            1
        } else if !is_preliminary && best.misfit.explains_little(is_robust) {
            // Many components of like size pass for noise until nearly all of them are in.
            rank.div_ceil(4)
        } else {
            0
        };
        let count = wanted.min(self.highest_rank(top.structure).saturating_sub(rank));
        if count > 0 && top.grow(count)? {
            self.begin(top, Role::Rung(Some(best)));
            return Ok(());
        }
        if is_robust {
            self.begin(best.paced(Pace::Efficient), Role::Candidate);
            return Ok(());
        }
        if !is_preliminary {
            self.offer(*best);
        }
        self.start_next()
    }

    /// Moves on from a candidate that has settled. Fits compete only at the efficient scale.
    fn conclude(&mut self) -> Result<(), Error> {
        let fit = &self.stage.fit;
        match fit.pace {
            Pace::Brisk => self.begin(fit.paced(Pace::Patient), Role::Candidate),
            Pace::Patient => self.begin(fit.paced(Pace::Efficient), Role::Candidate),
            Pace::Efficient | Pace::Squared => {
                self.offer(fit.clone());
                self.start_next()?;
            }
        }
        Ok(())
    }

    fn offer(&mut self, fit: Descent<'a>) {
        let loses = |best: &Descent| fit.misfit.beats(&best.misfit, fit.scale.min(best.scale));
        if self.best.as_ref().is_none_or(loses) {
            self.best = Some(fit);
        }
    }

    /// Makes the running stage's exact fit the answer, without its spare components.
    fn accept(&mut self, tolerance: f64) -> Result<(), Error> {
        let svd = self.stage.fit.x.svd()?;
        let rank = svd.s.iter().take_while(|&&s| s > SPARE * tolerance * svd.s[0]).count().max(1);
        if rank < self.stage.fit.x.width() {
            self.stage.fit.x = Factored::from_svd(&svd.truncated(rank));
        }
        self.best = None;
        Ok(())
    }

    /// Advances the winner, and says how the run ends once its steps are within the tolerance.
    fn finish(&mut self, tolerance: f64) -> Result<Option<Status>, Error> {
        let fit = &mut self.stage.fit;
        // The scale is held, so that there is one objective to converge on.
        let fall = fit.descend()?;
        let misfit = &fit.misfit;
        let is_sound = misfit.is_exact(tolerance) || !misfit.is_doubtful(self.robust);
        // A doubtful fit is not worth all its digits.
        let goal = if is_sound { tolerance } else { tolerance.sqrt() };
        let status = if is_sound { Status::Converged } else { Status::Stalled };
        Ok((fit.relative_step(fall) <= goal).then_some(status))
    }
}

impl Solver for Reweighted<'_> {
    fn limits(&self) -> Limits {
        LIMITS
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        let mut end = None;
        if matches!(self.role, Role::Winner) {
            end = self.finish(tolerance)?;
        } else {
            match self.stage.advance(tolerance)? {
                Outcome::Running => {}
                Outcome::Exact => {
                    self.accept(tolerance)?;
                    let spare = self.stage.fit.misfit.unknowns <= self.given.data.len();
                    end = Some(if spare { Status::Converged } else { Status::Stalled });
                }
                Outcome::Settled => match std::mem::replace(&mut self.role, Role::Candidate) {
                    Role::Rung(below) => self.climb(below)?,
                    Role::Candidate | Role::Winner => self.conclude()?,
                },
            }
        }
        let fit = &self.stage.fit;
        let size = fit.misfit.quantile(fit.pace.quorum()) / fit.misfit.signal;
        // Only `end` may stop the run: small residuals prove nothing with too few measurements.
        let optimality = (size.is_finite() && (size > tolerance || end == Some(Status::Converged)))
            .then_some(size);
        Ok(Step { objective: fit.objective(), optimality, rank: fit.x.width(), end })
    }
}
