//! The mean of many sampled matrices, kept factored.

use lr_core::faer::Accum;
use lr_core::{Axis, Factored};
use lr_linalg::{Panel, multiply_into};
use rayon::prelude::*;

use super::LINES_PER_TASK;
use super::side::Draw;

/// Samples are averaged in this many runs, unless those would be shorter than the second number.
const RUNS: (usize, usize) = (8, 4);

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
    form: Form,
}

enum Form {
    /// The runs side by side, in so many columns so far.
    Runs(usize),
    /// The whole matrix in `u`, or its transpose in `v`. The other factor is the identity.
    Whole(Axis),
}

impl Average {
    /// For about `samples` samples of a block of this shape, which is part of `all_rows` rows. Those
    /// count the extra row and column.
    pub fn new(
        (rows, cols): (usize, usize),
        all_rows: usize,
        width: usize,
        samples: usize,
    ) -> Self {
        let zeros = |width| Factored { u: Panel::zeros(rows, width), v: Panel::zeros(cols, width) };
        let identity = |size| Panel::from_fn(size, size, |i, j| f64::from(i == j));
        let (form, run_length, sum) = if all_rows.min(cols) > RUNS.0 * width {
            let length = samples.div_ceil(RUNS.0).max(RUNS.1);
            (Form::Runs(0), length, zeros(samples.div_ceil(length) * width))
        } else if all_rows >= cols {
            (
                Form::Whole(Axis::Rows),
                1,
                Factored { u: Panel::zeros(rows, cols), v: identity(cols) },
            )
        } else {
            (
                Form::Whole(Axis::Columns),
                1,
                Factored { u: identity(rows), v: Panel::zeros(cols, rows) },
            )
        };
        Self { run: zeros(width), run_length, in_run: 0, samples: 0, sum, form }
    }

    pub fn add(&mut self, rows: &Draw, columns: &Draw) {
        rows.add_to(&mut self.run.u);
        columns.add_to(&mut self.run.v);
        (self.in_run, self.samples) = (self.in_run + 1, self.samples + 1);
        if self.in_run == self.run_length {
            self.end_run();
        }
    }

    fn end_run(&mut self) {
        let (share, run, sum) = (1.0 / self.in_run as f64, &mut self.run, &mut self.sum);
        match &mut self.form {
            Form::Runs(used) => {
                if *used == sum.width() {
                    *sum = sum.combined(1.0, 0.0, run);
                }
                place(&mut sum.u, *used, share, &run.u);
                place(&mut sum.v, *used, 1.0, &run.v);
                *used += run.width();
            }
            Form::Whole(axis) => {
                let (long, short) = axis.first((run.u.as_ref(), run.v.as_ref()));
                let whole = axis.first((&mut sum.u, &mut sum.v)).0;
                multiply_into(whole.as_mut(), Accum::Add, share, long, short.transpose());
            }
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

/// Writes `factor·part` to the columns of `whole` from `first` on.
fn place(whole: &mut Panel, first: usize, factor: f64, part: &Panel) {
    let stride = whole.stride();
    let rows = whole.padded_mut().par_chunks_mut(stride).with_min_len(LINES_PER_TASK);
    rows.enumerate().for_each(|(i, row)| {
        row[first..].iter_mut().zip(part.row(i)).for_each(|(out, x)| *out = factor * x);
    });
}
