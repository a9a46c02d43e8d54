//! An exact fit without iterating: factor one full block, and solve outwards from it, line by line.
//!
//! A line is determined once it crosses as many solved lines as the rank. That reaches all of a
//! dense table or a band, and at rank 1 any connected pattern. Noise shows in the first round.

use lr_core::faer::Mat;
use lr_core::{Axis, Entries, Factored};
use lr_linalg::{Lines, Panel, Regression, Systems, thin_svd, vector};
use rayon::prelude::*;

/// A component of the block below this share of its largest is rounding noise.
const NEGLIGIBLE: f64 = 1e-9;
/// Lines wait while they cross less than this share of what the best placed one does, since a
/// regression with few cells to spare magnifies the errors of the lines before it.
const READY: f64 = 2.0 / 3.0;

/// The fit of at most `rank` components that the cells determine, if this method reaches every
/// line, and the norm of the residual is at most `bound`.
pub(crate) fn propagate(entries: &Entries, rank: usize, bound: f64) -> Option<Factored> {
    let (rows, columns) = full_block(entries.mask().lines(Axis::Rows), rank)?;
    let block = Mat::from_fn(rows.len(), columns.len(), |a, b| {
        let (known, values) = entries.row(rows[a]);
        values[known.partition_point(|&j| (j as usize) < columns[b])]
    });
    let svd = thin_svd(block.as_ref()).ok()?;
    let width = svd.s.iter().take(rank).filter(|&&sigma| sigma > NEGLIGIBLE * svd.s[0]).count();
    if width == 0 || vector::norm(&svd.s[width..]) > bound {
        return None;
    }
    let (mut own, mut other) =
        (Side::new(entries, Axis::Rows, width), Side::new(entries, Axis::Columns, width));
    other.settle(&columns, &svd.v.subcols(0, width).into(), &mut own);
    let (mut misfit, mut idle) = (0.0, 0);
    while idle < 2 && misfit <= bound * bound {
        let added = own.advance(&mut other);
        (misfit, idle) = added.map_or((misfit, idle + 1), |added| (misfit + added, 0));
        std::mem::swap(&mut own, &mut other);
    }
    let is_whole = misfit <= bound * bound && own.is_solved() && other.is_solved();
    let (u, v) = own.axis.first((own.factor, other.factor));
    is_whole.then_some(Factored { u, v })
}

/// At least `rank` lines, and as many positions that they all hold, chosen greedily.
fn full_block(lines: &Lines, rank: usize) -> Option<(Vec<usize>, Vec<usize>)> {
    // The lines that could still join, after how many of the shared positions each holds.
    let mut open: Vec<_> = (0..lines.count()).map(|line| (lines.cells(line).len(), line)).collect();
    let (mut chosen, mut is_shared) = (Vec::new(), vec![true; lines.span()]);
    while chosen.len() < 2 * rank {
        open.retain(|&(held, line)| {
            held >= rank.max(chosen.len() + 1) && chosen.last() != Some(&line)
        });
        let Some(&(_, best)) = open.iter().max() else { break };
        chosen.push(best);
        let before = std::mem::replace(&mut is_shared, vec![false; lines.span()]);
        lines.line(best).iter().for_each(|&j| is_shared[j as usize] = before[j as usize]);
        for (held, line) in &mut open {
            *held = lines.line(*line).iter().filter(|&&j| is_shared[j as usize]).count();
        }
    }
    (chosen.len() >= rank).then(|| (chosen, (0..lines.span()).filter(|&j| is_shared[j]).collect()))
}

/// The rows or the columns, of which some are solved.
struct Side<'a> {
    entries: &'a Entries,
    axis: Axis,
    factor: Panel,
    solved: Vec<bool>,
    /// How many solved lines each line crosses.
    support: Vec<u32>,
    /// The lines with enough support that are not solved yet.
    waiting: Vec<usize>,
}

impl<'a> Side<'a> {
    fn new(entries: &'a Entries, axis: Axis, width: usize) -> Self {
        let count = entries.mask().lines(axis).count();
        let (factor, solved, support) =
            (Panel::zeros(count, width), vec![false; count], vec![0; count]);
        Self { entries, axis, factor, solved, support, waiting: Vec::new() }
    }

    fn lines(&self) -> &'a Lines {
        self.entries.mask().lines(self.axis)
    }

    fn is_solved(&self) -> bool {
        self.solved.iter().enumerate().all(|(line, &is)| is || self.lines().cells(line).is_empty())
    }

    /// Takes `solutions` for the lines of `batch`, which then support those of the `other` side.
    fn settle(&mut self, batch: &[usize], solutions: &Panel, other: &mut Self) {
        for (k, &line) in batch.iter().enumerate() {
            self.factor.row_mut(line).copy_from_slice(solutions.row(k));
            self.solved[line] = true;
            for j in self.lines().line(line).iter().map(|&j| j as usize) {
                other.support[j] += 1;
                if other.support[j] as usize == solutions.ncols() && !other.solved[j] {
                    other.waiting.push(j);
                }
            }
        }
    }

    /// Solves the best supported lines, if any are waiting. Returns their sum of squared residuals.
    fn advance(&mut self, other: &mut Self) -> Option<f64> {
        let least = READY * f64::from(self.waiting.iter().map(|&line| self.support[line]).max()?);
        let is_ready = |line: &mut usize| f64::from(self.support[*line]) >= least;
        let mut batch: Vec<usize> = self.waiting.extract_if(.., is_ready).collect();
        batch.sort_unstable();
        let (lines, targets) = self.supported_cells(&batch, other);
        let regression =
            Regression { lines: &lines, targets: &targets, weights: None, design: &other.factor };
        let mut solutions = Panel::zeros(batch.len(), self.factor.ncols());
        let misfits =
            lines.blocks(&mut solutions).map_init(Systems::default, |systems, mut block| {
                regression.solve_ridge(0.0, &mut block, systems);
                let targets = &targets[lines.cells_of(&block.lines)];
                let mut residuals = vec![0.0; targets.len()];
                lines.sample_block(&block, regression.design, &mut residuals);
                vector::combine(&mut residuals, 1.0, -1.0, targets);
                vector::dot(&residuals, &residuals)
            });
        let misfit = misfits.collect::<Vec<_>>().iter().sum();
        self.settle(&batch, &solutions, other);
        Some(misfit)
    }

    /// The cells where the lines of `batch` cross solved lines, and their values.
    fn supported_cells(&self, batch: &[usize], other: &Self) -> (Lines, Vec<f64>) {
        let (lines, values) = (self.lines(), self.entries.values_along(self.axis));
        let count: usize = batch.iter().map(|&line| self.support[line] as usize).sum();
        // Every cell is written, and kept only if it counts, which needs no branch.
        let (mut starts, mut indices, mut targets) =
            (vec![0], vec![0; count + 1], vec![0.0; count + 1]);
        let mut end = 0;
        for &line in batch {
            for (&j, &value) in lines.line(line).iter().zip(&values[lines.cells(line)]) {
                (indices[end], targets[end]) = (j, value);
                end += usize::from(other.solved[j as usize]);
            }
            starts.push(end);
        }
        indices.pop();
        targets.pop();
        (Lines::new(starts, indices, lines.span()), targets)
    }
}
