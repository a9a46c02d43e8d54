//! Rounds over the image: each fills the stacks around the holes, and averages their proposals.

use std::f32::consts::PI;
use std::ops::Range;
use std::sync::atomic::Ordering;
use std::time::Instant;

use lr_core::{Control, Limits, Solver, Status, Step};
use lr_linalg::LANES;
use rayon::prelude::*;

use super::canvas::{AREA, Canvas, SIDE};
use super::search::{similar, window};
use super::stack::Stack;

/// Further rounds gain under 0.1 dB on photographs.
const ROUNDS: usize = 6;
/// `ε` over a stack's variance, in the first and last round. It falls, so that the strong
/// components settle before the weak ones are trusted.
const RIDGES: (f64, f64) = (0.4, 0.01);
/// Pixels between the patches that start a stack. Under [`SIDE`], so every hole is in one.
const STRIDE: usize = 4;
/// Stacks along a tile's side.
const TILE: usize = 16;
/// Tiles whose proposals are held at once, and between which a round can be interrupted.
const BATCH: usize = 256;
/// A round that moves the holes by less than this share of the range ends the fit early.
const TOLERANCE: f64 = 1e-6;

/// The patch method, as a [`Solver`] whose step is a round.
pub(super) struct Rounds<'a> {
    canvas: &'a mut Canvas,
    control: &'a Control<'a>,
    started: Instant,
    done: usize,
}

/// Weighted sums of the proposed changes in a rectangle. Each pixel has its channels, then its weight.
struct Proposals {
    rows: Range<usize>,
    columns: Range<usize>,
    depth: usize,
    sums: Vec<f32>,
    /// The stacks behind them, and the sum of their effective ranks.
    stacks: usize,
    ranks: f64,
}

impl Proposals {
    fn new(rows: Range<usize>, columns: Range<usize>, channels: usize) -> Self {
        let sums = vec![0.0; rows.len() * columns.len() * (channels + 1)];
        Self { rows, columns, depth: channels + 1, sums, stacks: 0, ranks: 0.0 }
    }

    /// The sums from pixel `(y, x)` on.
    fn starting_at(&mut self, y: usize, x: usize) -> &mut [f32] {
        let pixel = (y - self.rows.start) * self.columns.len() + x - self.columns.start;
        &mut self.sums[pixel * self.depth..]
    }

    fn absorb(&mut self, part: &Self) {
        self.stacks += part.stacks;
        self.ranks += part.ranks;
        for (y, row) in part.rows.clone().zip(part.sums.chunks(part.columns.len() * part.depth)) {
            let sums = self.starting_at(y, part.columns.start);
            sums.iter_mut().zip(row).for_each(|(sum, add)| *sum += add);
        }
    }
}

impl<'a> Rounds<'a> {
    /// Starts from the guesses that `canvas` holds. The time limit counts from `started`.
    pub fn new(canvas: &'a mut Canvas, control: &'a Control<'a>, started: Instant) -> Self {
        Self { canvas, control, started, done: 0 }
    }

    fn interruption(&self) -> Option<Status> {
        let is_cancelled = self.control.cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed));
        let is_late = self.control.time_limit.is_some_and(|limit| self.started.elapsed() > limit);
        is_cancelled.then_some(Status::Cancelled).or(is_late.then_some(Status::TimeLimit))
    }

    /// The proposals of the stacks that start at these rows and columns, if any has a hole.
    fn tile(&self, ys: &[usize], xs: &[usize]) -> Option<Proposals> {
        let canvas = &*self.canvas;
        let starts = ys.iter().flat_map(|&y| xs.iter().map(move |&x| (y, x)));
        let mut starts = starts.filter(|(y, x)| canvas.has_hole(y * canvas.width + x)).peekable();
        starts.peek()?;
        let reach = |at: &[usize], length| {
            window(at[0], length).start..window(at[at.len() - 1], length).end + SIDE - 1
        };
        let channels = canvas.planes.len();
        let mut proposals =
            Proposals::new(reach(ys, canvas.height), reach(xs, canvas.width), channels);
        let mut stack = Stack::new(channels);
        let ridge = RIDGES.0 * (RIDGES.1 / RIDGES.0).powf(self.done as f64 / (ROUNDS - 1) as f64);
        // A patch knows its middle better than its rim.
        let arch = |at: usize| (PI * (at as f32 + 0.5) / SIDE as f32).sin();
        let taper: [f32; AREA] = std::array::from_fn(|a| arch(a / SIDE) * arch(a % SIDE));

        for (y, x) in starts {
            let matches = similar(canvas, y, x);
            stack.learn(canvas, &matches);
            proposals.stacks += 1;
            proposals.ranks += stack.effective_rank();
            let corners = matches.iter().map(|found| found.corner);
            let corners: Vec<_> = corners.filter(|&at| canvas.has_hole(at)).take(LANES).collect();
            // A tight stack is the surer one.
            let trust = stack.variance.sqrt().recip() as f32;
            stack.fill(canvas, &corners, ridge, |corner, channel, changes| {
                let (top, left) = (corner / canvas.width, corner % canvas.width);
                for dy in 0..SIDE {
                    let sums = proposals.starting_at(top + dy, left);
                    for dx in 0..SIDE {
                        let (a, pixel) = (dy * SIDE + dx, dx * (channels + 1));
                        sums[pixel + channel] += trust * taper[a] * changes[a];
                        sums[pixel + channels] += trust * taper[a] / channels as f32;
                    }
                }
            });
        }
        Some(proposals)
    }

    /// Moves each hole by the mean of its proposals. Returns the root mean square move.
    fn apply(&mut self, proposals: &Proposals) -> f64 {
        let Canvas { planes, missing, .. } = &mut *self.canvas;
        let (mut squares, mut count) = (0.0, 0_usize);
        for (at, sums) in proposals.sums.chunks(proposals.depth).enumerate() {
            if missing[at] && sums[planes.len()] > 0.0 {
                let weight = sums[planes.len()];
                for (plane, sum) in planes.iter_mut().zip(sums) {
                    plane[at] += sum / weight;
                    squares += f64::from(sum / weight).powi(2);
                    count += 1;
                }
            }
        }
        (squares / count.max(1) as f64).sqrt()
    }
}

/// Patch corners [`STRIDE`] apart that cover an axis from end to end.
fn grid(length: usize, shift: usize) -> Vec<usize> {
    let steps = (0..length + STRIDE).step_by(STRIDE);
    let mut corners: Vec<_> =
        steps.map(|at| at.saturating_sub(shift % STRIDE).min(length - SIDE)).collect();
    corners.dedup();
    corners
}

impl Solver for Rounds<'_> {
    fn limits(&self) -> Limits {
        Limits { tolerance: TOLERANCE, max_iterations: ROUNDS }
    }

    fn step(&mut self, _tolerance: f64) -> Result<Step, lr_core::Error> {
        let Canvas { width, height, .. } = *self.canvas;
        // The grid moves from round to round, so that it leaves no trace.
        let shift = self.done * STRIDE / 2 + self.done / 2;
        let (ys, xs) = (grid(height, shift), grid(width, shift + self.done / STRIDE));
        let tiles: Vec<_> =
            ys.chunks(TILE).flat_map(|ys| xs.chunks(TILE).map(move |xs| (ys, xs))).collect();
        let mut proposals = Proposals::new(0..height, 0..width, self.canvas.planes.len());
        let cut = tiles.chunks(BATCH).find_map(|batch| {
            self.interruption().or_else(|| {
                let parts: Vec<_> =
                    batch.par_iter().filter_map(|(ys, xs)| self.tile(ys, xs)).collect();
                parts.iter().for_each(|part| proposals.absorb(part));
                None
            })
        });
        let moved = self.apply(&proposals);
        self.done += 1;
        Ok(Step {
            objective: moved,
            optimality: cut.is_none().then_some(moved),
            rank: (proposals.ranks / proposals.stacks.max(1) as f64).round() as usize,
            end: cut.or((self.done == ROUNDS).then_some(Status::Converged)),
        })
    }
}
