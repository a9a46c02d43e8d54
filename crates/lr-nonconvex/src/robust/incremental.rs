//! Incremental methods, which step on one measurement at a time (Li, Zhu, So and Lee 2019).

use lr_core::{Error, Factored, Itemized, Limits, Solver, Step};
use lr_linalg::{Rng, sample_indices, stream};
use rand::RngExt;

use super::form::{Form, ratio};
use super::local::Update;
use super::problem::{RobustProblem, check_steps};
use super::track::{Factors, LIMITS, Move, Track};

/// The first epoch goes as far as this many steps of the full method, as each of its own steps sees
/// the ones before.
const EPOCH_STEPS: f64 = 3.0;
/// The decay for an epoch that meets every measurement. Easy problems allow 0.8.
const FULL_DECAY: f64 = 0.9;
/// A random epoch misses a third of the measurements, and needs about twice the epochs.
const RANDOM_DECAY: f64 = 0.95;

/// The order of the `N` steps of an epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// First to last.
    Cyclic,
    /// A new permutation each epoch.
    Shuffled,
    /// Drawn with replacement.
    Random,
}

impl Order {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Cyclic, Self::Shuffled, Self::Random];

    fn epoch(self, count: usize, rng: &mut Rng) -> Vec<usize> {
        match self {
            Self::Cyclic => (0..count).collect(),
            Self::Shuffled => sample_indices(count, count, rng),
            Self::Random => (0..count).map(|_| rng.random_range(0..count)).collect(),
        }
    }
}

/// Which incremental method to run, with the step size `μ₀·βᵏ` in epoch `k`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    /// What a step does.
    pub update: Update,
    /// Which measurement it takes.
    pub order: Order,
    /// `μ₀`. The default is `3/N` times [`RobustProblem::first_step`].
    pub first: Option<f64>,
    /// `β`
    pub decay: f64,
    /// Seeds the order.
    pub seed: u64,
}

impl Schedule {
    /// The defaults for a method and an order.
    pub fn new(update: Update, order: Order) -> Self {
        let decay = if order == Order::Random { RANDOM_DECAY } else { FULL_DECAY };
        Self { update, order, first: None, decay, seed: 0 }
    }
}

/// An incremental method. One step of the solver is one epoch, before which rectangular factors are
/// balanced. It stops as [`Subgradient`](super::Subgradient) does, on the change over an epoch.
pub struct Incremental<'a> {
    track: Track<'a>,
    operator: &'a dyn Itemized,
    schedule: Schedule,
    rate: f64,
    rng: Rng,
}

impl<'a> Incremental<'a> {
    /// Starts at `start`, whose width is the rank.
    pub fn new(
        operator: &'a dyn Itemized,
        data: &'a [f64],
        form: Form,
        start: Factored,
        schedule: Schedule,
    ) -> Result<Self, Error> {
        check_steps(schedule.first, schedule.decay)?;
        let problem = RobustProblem::new(operator, data, form)?.with_balance(0.0)?;
        let track = Track::new(problem, start, true)?;
        let full_step = problem.first_step(&form.balanced(&track.x)?)?;
        let rate = schedule.first.unwrap_or(EPOCH_STEPS * full_step / problem.count());
        Ok(Self { track, operator, schedule, rate, rng: stream(schedule.seed, 3) })
    }
}

impl Solver for Incremental<'_> {
    fn limits(&self) -> Limits {
        LIMITS
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        self.track.step(tolerance, |problem, x| {
            let before = problem.form.stack(&problem.form.balanced(x)?);
            let ((rows, cols), mut z) = (x.shape(), before.clone());
            let v_row = z.nrows() - cols;
            for index in self.schedule.order.epoch(problem.data.len(), &mut self.rng) {
                let (patch, y) = (self.operator.patch(index), problem.data[index]);
                self.schedule.update.apply(&mut z, v_row, patch, y, self.rate);
            }
            self.rate *= self.schedule.decay;
            let (z, before) = (z.as_ref(), before.as_ref());
            *x = Factored::new(z.subrows(0, rows), z.subrows(v_row, cols));
            let movement = ratio((z - before).norm_l2(), before.norm_l2());
            Ok(Move { objective: problem.value(x), movement })
        })
    }
}

impl Factors for Incremental<'_> {
    fn factors(&self) -> &Factored {
        &self.track.x
    }
}
