//! One small symmetric system per line: formed from cells as it is needed, or added up over parts of
//! the cells that live elsewhere.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use rayon::prelude::*;

use crate::simd::{Isa, LANES, Lane};
use crate::systems::row_start;
use crate::{Block, Panel, Regression, Systems};

/// Packed equations are cut into at most this many tasks.
const MOST_TASKS: usize = 512;

/// Takes up to eight lines, their systems, and any further sums over their cells.
pub type Visit<'a> = dyn FnMut(&[usize], &mut Systems, &[Lane]) + 'a;

/// The normal equations of every line of one side.
pub trait Equations: Sync {
    /// The first line of each parallel task, and then the number of lines.
    fn bounds(&self) -> &[usize];

    /// Fills `systems` for eight of a task's `lines` at a time, in order, and hands them to `visit`.
    fn visit(&self, lines: Range<usize>, systems: &mut Systems, visit: &mut Visit);
}

impl<'e> dyn Equations + 'e {
    /// Each task, with its rows of `factor`.
    pub fn blocks<'a>(
        &'a self,
        factor: &'a mut Panel,
    ) -> impl IndexedParallelIterator<Item = Block<'a>> {
        let bounds = self.bounds();
        let parts = bounds.par_windows(2).zip(factor.split_rows(bounds)).enumerate();
        parts.map(|(number, (ends, rows))| Block { number, lines: ends[0]..ends[1], rows })
    }
}

/// `lines` in batches of eight.
pub fn batches(lines: Range<usize>, mut visit: impl FnMut(&[usize])) {
    for first in lines.clone().step_by(LANES) {
        let batch: [usize; LANES] = std::array::from_fn(|slot| first + slot);
        visit(&batch[..LANES.min(lines.end - first)]);
    }
}

impl Equations for Regression<'_> {
    fn bounds(&self) -> &[usize] {
        self.lines.bounds()
    }

    fn visit(&self, lines: Range<usize>, systems: &mut Systems, visit: &mut Visit) {
        batches(lines, |batch| {
            self.normal_equations(batch, systems);
            visit(batch, systems, &[]);
        });
    }
}

/// Equations as a plain array. The sum of the arrays of some cells and of others is that of all.
pub struct PackedEquations {
    size: usize,
    sums: usize,
    bounds: Vec<usize>,
    values: Vec<f64>,
}

impl PackedEquations {
    /// The equations at the start of `values`, for so many lines and unknowns and with `sums` further
    /// sums, and the values after them. `None` if there are too few.
    pub fn split_from(
        mut values: Vec<f64>,
        (lines, size): (usize, usize),
        sums: usize,
    ) -> Option<(Self, Vec<f64>)> {
        let layout = Self::empty(lines, size, sums);
        let length = lines.div_ceil(LANES) * layout.stride();
        let rest = (length <= values.len()).then(|| values.split_off(length))?;
        Some((Self { values, ..layout }, rest))
    }

    fn empty(lines: usize, size: usize, sums: usize) -> Self {
        let task = lines.div_ceil(MOST_TASKS).next_multiple_of(LANES).max(LANES);
        let bounds = (0..lines).step_by(task).chain([lines]).collect();
        Self { size, sums, bounds, values: Vec::new() }
    }

    /// Doubles for each batch.
    fn stride(&self) -> usize {
        LANES * (row_start(self.size) + self.size + self.sums)
    }

    /// The array for `equations`, which have `size` unknowns and `sums` further sums, and then `more`.
    pub fn pack(equations: &dyn Equations, size: usize, sums: usize, more: &[f64]) -> Vec<f64> {
        let lines = equations.bounds().last().copied().unwrap_or(0);
        let layout = Self::empty(lines, size, sums);
        let (bounds, stride) = (&layout.bounds, layout.stride());
        let length = lines.div_ceil(LANES) * stride;
        let mut values = vec![0.0; length + more.len()];
        values[length..].copy_from_slice(more);
        let starts = bounds.iter().map(|line| line.div_ceil(LANES) * stride);
        let tasks = bounds.par_windows(2).zip(crate::split_mut(&mut values, starts));
        tasks.for_each_init(Systems::default, |systems, (ends, mut rest)| {
            equations.visit(ends[0]..ends[1], systems, &mut |_, systems, sums| {
                for part in [&systems.lower[..row_start(size)], &systems.vector[..size], sums] {
                    let out = rest.split_off_mut(..part.len() * LANES).expect("there is room");
                    out.copy_from_slice(cast_slice(part));
                }
            });
        });
        values
    }
}

impl Equations for PackedEquations {
    fn bounds(&self) -> &[usize] {
        &self.bounds
    }

    fn visit(&self, lines: Range<usize>, systems: &mut Systems, visit: &mut Visit) {
        let mut sums = vec![Lane::ZERO; self.sums];
        systems.resize(self.size);
        batches(lines, |batch| {
            let mut rest = &self.values[batch[0] / LANES * self.stride()..];
            let mut take = |part: &mut [Lane]| {
                let packed = rest.split_off(..part.len() * LANES).expect("the length was checked");
                cast_slice_mut(part).copy_from_slice(packed);
            };
            take(systems.lower_mut());
            take(systems.vector_mut());
            take(&mut sums);
            visit(batch, systems, &sums);
        });
    }
}

impl Systems {
    /// Becomes `other`, with both sides of each system multiplied by its element of `factors`.
    pub fn assign_scaled(&mut self, other: &Self, factors: Lane) {
        let size = other.size();
        self.resize(size);
        let sides = [
            (&mut self.lower[..row_start(size)], &other.lower),
            (&mut self.vector[..size], &other.vector),
        ];
        dispatch!(|isa| for (own, other) in sides {
            for (own, other) in own.iter_mut().zip(other) {
                *own = isa.store(isa.mul(isa.load(&factors), isa.load(other)));
            }
        });
    }

    /// `xᵀA·x − 2bᵀx` for each system, where `x` is the vector of `at`. With `Σ w·y²` added, that is
    /// the weighted sum of squared residuals.
    pub fn quadratic(&self, at: &Self) -> Lane {
        let x = &at.vector[..self.size()];
        dispatch!(|isa| {
            let mut total = isa.zero();
            for (a, own) in x.iter().enumerate() {
                let (row, own) = (&self.lower[row_start(a)..][..=a], isa.load(own));
                // Two sums in turn hide the latency of the multiply-add.
                let mut sums = [isa.mul(isa.splat(-1.0), isa.load(&self.vector[a])), isa.zero()];
                for (entry, other) in row[..a].iter().zip(x) {
                    sums = [sums[1], isa.fma(isa.load(entry), isa.load(other), sums[0])];
                }
                let beside = isa.add(sums[0], sums[1]);
                total =
                    isa.fma(own, isa.fma(isa.load(&row[a]), own, isa.add(beside, beside)), total);
            }
            isa.store(total)
        })
    }
}
