//! The mean of many sampled matrices, kept factored.

use lr_core::Factored;
use lr_core::faer::Accum;
use lr_linalg::{Panel, multiply_into};

use super::side::Side;

/// Samples are averaged in this many runs.
const RUNS: usize = 8;

/// Factors are free to rotate, so their own mean would shrink to nothing. But they rotate slowly
/// unless a side is short. So they are averaged over short runs, whose products are then summed;
/// and where a side is no longer than all those factors are wide, the matrices themselves are.
pub(super) struct Average {
    run: Factored,
    run_length: usize,
    in_run: usize,
    samples: usize,
    /// The sum over finished runs.
    sum: Factored,
    exact: bool,
}

impl Average {
    /// For about `samples` samples. The shape counts the extra row and column.
    pub fn new((rows, cols): (usize, usize), width: usize, samples: usize) -> Self {
        let (short, exact) = (rows.min(cols), rows.min(cols) <= RUNS * width);
        let side = |lines: usize, identity: bool| {
            Panel::from_fn(lines, short, |i, j| f64::from(identity && i == j))
        };
        let sum = match exact {
            true => Factored { u: side(rows, rows < cols), v: side(cols, rows >= cols) },
            false => Factored::zero((rows, cols)),
        };
        let run = Factored { u: Panel::zeros(rows, width), v: Panel::zeros(cols, width) };
        Self {
            run,
            run_length: if exact { 1 } else { samples.div_ceil(RUNS) },
            in_run: 0,
            samples: 0,
            sum,
            exact,
        }
    }

    pub fn add(&mut self, rows: &Side, columns: &Side) {
        rows.add_to(&mut self.run.u);
        columns.add_to(&mut self.run.v);
        (self.in_run, self.samples) = (self.in_run + 1, self.samples + 1);
        if self.in_run == self.run_length {
            self.end_run();
        }
    }

    fn end_run(&mut self) {
        let (share, Factored { u, v }) = (1.0 / self.in_run as f64, &self.run);
        if !self.exact {
            self.sum = self.sum.combined(1.0, share, &self.run);
        } else if u.nrows() >= v.nrows() {
            multiply_into(
                self.sum.u.as_mut(),
                Accum::Add,
                share,
                u.as_ref(),
                v.as_ref().transpose(),
            );
        } else {
            multiply_into(
                self.sum.v.as_mut(),
                Accum::Add,
                share,
                v.as_ref(),
                u.as_ref().transpose(),
            );
        }
        self.run.u.padded_mut().fill(0.0);
        self.run.v.padded_mut().fill(0.0);
        self.in_run = 0;
    }

    pub fn finish(mut self) -> Factored {
        if self.in_run > 0 {
            self.end_run();
        }
        self.sum.u.scale(1.0 / self.samples as f64);
        self.sum
    }
}
