//! What the front door must know of a method, and what it gives the method to solve.

use lr_core::{Control, Entries, Itemized, Problem, Sensing};

use crate::solve::Solved;
use crate::{Error, Method, Settings};

/// What is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// [`complete`](crate::complete), under a smooth loss.
    Complete,
    /// [`sense`](crate::sense)
    Sense,
    /// [`rpca`](crate::rpca), or completion under the robust loss.
    Rpca,
}

/// What a method minimises, which settles the options that it takes and how its fit is judged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    /// A smooth loss plus `λ‖X‖*`, or at `λ = 0` the nuclear norm of a match. It takes no rank.
    Convex,
    /// A smooth function of factors of a given rank. The fit gets a verdict.
    Smooth,
    /// A robust loss of factors of a given rank, with no penalty.
    Robust,
    /// `‖L‖* + λ‖S‖₁` on a dense matrix. It takes no rank.
    Pursuit,
}

pub(crate) type Solve = fn(&Job) -> Result<Solved, Error>;

pub(crate) struct Recipe {
    pub family: Family,
    pub tasks: &'static [Task],
    /// Whether it heeds [`Settings::order`].
    pub is_incremental: bool,
    /// Why it cannot take these settings, beyond what holds for its family.
    pub objection: fn(&Settings) -> Option<&'static str>,
    pub solve: Solve,
}

impl Recipe {
    /// A method for the usual tasks of its family, with no objection of its own.
    pub const fn new(family: Family, solve: Solve) -> Self {
        let tasks: &[Task] = match family {
            Family::Convex | Family::Smooth => &[Task::Complete, Task::Sense],
            Family::Robust => &[Task::Sense],
            Family::Pursuit => &[Task::Rpca],
        };
        Self { family, tasks, is_incremental: false, objection: |_| None, solve }
    }
}

/// A problem in the solvers' units, with settings that suit the method.
pub(crate) struct Job<'a> {
    pub problem: Problem<'a>,
    pub source: Source<'a>,
    pub lambda: f64,
    pub settings: &'a Settings,
    pub control: &'a Control<'a>,
}

/// What stands behind a problem's operator, for a method that can use more than its products.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Cells(&'a Entries),
    Matrices(&'a Sensing),
}

impl<'a> Job<'a> {
    /// Runs the method that the settings name.
    pub fn solve(&self) -> Result<Solved, Error> {
        (self.settings.method.recipe().expect("each task runs `auto` itself").solve)(self)
    }

    /// The rank of a factored method, which is refused without one.
    pub fn rank(&self) -> usize {
        self.settings.rank.unwrap_or_default()
    }

    pub fn measurements(&self) -> &'a dyn Itemized {
        match self.source {
            Source::Cells(entries) => entries.mask(),
            Source::Matrices(matrices) => matrices,
        }
    }
}

impl Method {
    /// Whether the method takes on this task.
    pub fn serves(self, task: Task) -> bool {
        self.recipe().is_none_or(|recipe| recipe.tasks.contains(&task))
    }

    /// The names of the methods that take on this task, as a list for a person.
    pub fn names_for(task: Task) -> String {
        Self::names(|method| method.serves(task))
    }

    pub(super) fn names(keep: impl Fn(Self) -> bool) -> String {
        let kept = Self::ALL.iter().filter(|&&method| keep(method));
        kept.map(|method| method.name()).collect::<Vec<_>>().join(", ")
    }

    /// `None` for `Auto`, which chooses one to suit the problem.
    pub(crate) fn family(self) -> Option<Family> {
        self.recipe().map(|recipe| recipe.family)
    }

    /// Whether the method minimises a robust loss. `Auto` takes any loss.
    pub(crate) fn is_robust(self) -> bool {
        matches!(self.family(), Some(Family::Robust | Family::Pursuit))
    }
}
