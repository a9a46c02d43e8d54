//! A least-squares fit that grows until it is exact, or until more components stop paying.

use lr_core::{Entries, Factored, Limits, Solver, Status, Step};
use lr_linalg::{Panel, vector};
use lr_nonconvex::RankGrowth;

use super::budget::Budget;
use super::units::{Units, without_offsets};
use crate::pattern::Pattern;
use crate::prepare::Preparation;
use crate::{Center, Error, Settings};

/// A relative misfit this small is exact.
const EXACT: f64 = 3e-8;
/// An exact fit proves something only if cells outnumber unknowns by this factor.
const SPARE: f64 = 1.02;
/// Stages in a row that may fail to predict better.
const PATIENCE: usize = 3;
const MOST_STEPS: usize = 600;
/// A fit with a smaller error is a better start for a sampler than a random one.
const NEARLY_EXACT: f64 = 0.01;

/// The best fit that the probe saw.
pub(super) struct Probe {
    /// Scales the columns, which keeps the rank.
    pub preparation: Preparation,
    pub entries: Entries,
    pub x: Factored,
    /// Its relative error on new cells, by generalised cross-validation.
    pub error: f64,
    pub is_exact: bool,
}

struct Search<'a> {
    solver: RankGrowth<'a>,
    pattern: &'a Pattern,
    cells: f64,
    size: f64,
    steps: usize,
    best: (Factored, f64),
    failures: usize,
}

impl Search<'_> {
    fn relative_misfit(&self) -> f64 {
        self.solver.misfit().sqrt() / self.size
    }

    /// Golub, Heath and Wahba (1979): the misfit over the share of cells not spent on unknowns.
    fn error(&self, misfit: f64, rank: usize) -> f64 {
        misfit * self.cells / (self.cells - self.pattern.unknowns(rank) as f64).max(0.5)
    }
}

impl Solver for Search<'_> {
    fn limits(&self) -> Limits {
        Limits { tolerance: 1e-11, max_iterations: 2 * MOST_STEPS }
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, lr_core::Error> {
        let lambda = self.solver.lambda();
        let mut step = self.solver.step(tolerance)?;
        self.steps += 1;
        let mut over = step.end.is_some() || self.steps >= MOST_STEPS;
        if over || self.solver.lambda() != lambda {
            let error = self.error(self.relative_misfit(), step.rank);
            self.failures = if error < 0.95 * self.best.1 { 0 } else { self.failures + 1 };
            let sound = step.end != Some(Status::Diverged);
            if sound && (error < self.best.1 || self.relative_misfit() <= EXACT) {
                self.best = (self.solver.estimate(), error);
            }
            // Far past the best rank, steps cost ever more and can only fit noise.
            let overgrown = self.failures > 0 && step.rank > 2 * self.best.0.width() + 16;
            over |= (self.failures >= PATIENCE || overgrown) && self.relative_misfit() > EXACT;
        }
        (step.optimality, step.end) = (None, over.then_some(Status::Converged));
        Ok(step)
    }
}

pub(super) fn probe(
    data: &Entries,
    pattern: &Pattern,
    settings: &Settings,
    budget: &mut Budget,
) -> Result<Probe, Error> {
    let preparation = Preparation::new(data, Center::None, true);
    let entries = preparation.apply(data).into_owned();
    let (short, cells) = (data.shape().0.min(data.shape().1), data.len() as f64);
    let supported = |&rank: &usize| {
        let unknowns = pattern.unknowns(rank) as f64;
        unknowns * SPARE < cells
            || (unknowns <= cells && settings.rank.is_some_and(|given| rank <= given))
    };
    // Two more components can stand for the offsets.
    let most = settings.rank.map_or(short, |rank| short.min(rank + 2));
    let cap = (1..=most).take_while(supported).last();
    let size = vector::norm(entries.problem().data).max(f64::MIN_POSITIVE);
    let (mut x, mut error) = (Factored::zero(data.shape()), 1.0);
    if cap.is_some() {
        let solver = RankGrowth::new(&entries, cap, 0.0, settings.seed)?;
        let mut search =
            Search { solver, pattern, cells, size, steps: 0, best: (x, f64::MAX), failures: 0 };
        budget.run(&mut search)?;
        (x, error) = search.best;
    }
    // Components that are left over from the search do not count.
    let svd = x.svd()?;
    let rank = svd.s.iter().take_while(|&&value| value > 1e-9 * svd.s[0]).count();
    let x = Factored::from_svd(&svd.truncated(rank));
    let is_exact = (2.0 * entries.problem().value(&x)).sqrt() <= EXACT * size;
    Ok(Probe { preparation, entries, x, error, is_exact })
}

impl Probe {
    /// Whether the fit is exact, gives every line enough cells, and keeps to the caller's rank.
    pub fn is_answer(&self, pattern: &Pattern, most: Option<usize>) -> Result<bool, Error> {
        let rank = self.x.width();
        if !self.is_exact || pattern.has_thin_line(rank) {
            return Ok(false);
        }
        let Some(most) = most.filter(|&most| rank > most) else { return Ok(true) };
        let values = without_offsets(&self.preparation.restore(&self.x)).svd()?.s;
        Ok(values.get(most).is_none_or(|&next| next <= 1e-7 * values[0]))
    }

    /// The fit as a start for a sampler on `entries`, which are in `units`, and its misfit there.
    pub fn start_in(
        &self,
        units: &Units,
        entries: &Entries,
    ) -> Result<Option<(Factored, f64)>, Error> {
        if units.has_links() || self.error > NEARLY_EXACT {
            return Ok(None);
        }
        let (rank, to) = (self.x.width(), &units.preparation);
        let u = Panel::from_fn(self.x.u.nrows(), rank + 1, |i, a| {
            *self.x.u.row(i).get(a).unwrap_or(&1.0)
        });
        let v = Panel::from_fn(self.x.v.nrows(), rank + 1, |j, a| {
            let scaled = self
                .x
                .v
                .row(j)
                .get(a)
                .map(|v| v * (self.preparation.column_scales[j] / to.column_scales[j]));
            scaled.unwrap_or(-to.column_offsets[j] / to.column_scales[j])
        });
        let start = Factored::from_svd(&Factored { u, v }.svd()?);
        let noise = (2.0 * entries.problem().value(&start) / entries.len() as f64).sqrt();
        Ok((noise < 1.0).then_some((start, noise.max(1e-6))))
    }
}
