//! The gradient in `V`, and the step that a sweep of alternating least squares would take from it.

use lr_core::Error;
use lr_linalg::{LANES, Lane, Panel, Systems, batches};
use rayon::prelude::*;

use crate::balance::add_balancing_step;
use crate::{Outline, RowBlocks};

/// Up to this width, a column's equations cost little more than its gradient alone.
const NARROW: usize = 2 * LANES;
/// Factors serve until some component has moved by this share of its size.
const DRIFT: f64 = 0.1;
/// They are kept if they take at most this many doubles for each cell, or in all.
const ROOM: (usize, usize) = (1, 1 << 23);

/// Makes sweeps. While `V` moves little, it keeps the columns' Cholesky factors from one to the next.
#[derive(Default)]
pub(crate) struct Sweep {
    /// The `V` of the last sweep that formed the equations, if the factors are worth keeping.
    formed_at: Option<Panel>,
    /// The first column of each task, and the factors of its batches.
    bounds: Vec<usize>,
    factors: Vec<Vec<Systems>>,
}

impl Sweep {
    /// `∇g` with respect to `v`, and that gradient divided by the curvature. The ridge on `U` is
    /// `lambda`, and the penalty on `V` is `½ Σₐ ridges[a]·‖V[:, a]‖²`.
    pub fn run(
        &mut self,
        blocks: &mut dyn RowBlocks,
        v: &Panel,
        lambda: f64,
        ridges: &[f64],
    ) -> Result<(Panel, Panel), Error> {
        let density = blocks.outline().density();
        let is_near = self.formed_at.as_ref().is_some_and(|old| is_near(old, v, ridges, density));
        let pull = (is_near && !self.factors.is_empty()).then(|| blocks.pull()).flatten();
        let (gradient, mut scaled) = match pull {
            Some(pull) => self.reuse(pull, v, ridges),
            None => self.form(blocks, v, ridges)?,
        };
        if lambda > 0.0 {
            add_balancing_step(&mut scaled, (v, &gradient), (lambda, ridges), density);
        }
        Ok((gradient, scaled))
    }

    fn form(
        &mut self,
        blocks: &mut dyn RowBlocks,
        v: &Panel,
        ridges: &[f64],
    ) -> Result<(Panel, Panel), Error> {
        let keeps = blocks.whole().is_some() && is_worth_keeping(&blocks.outline(), v.ncols());
        let columns = &*blocks.column_equations()?;
        self.formed_at = keeps.then(|| v.clone());
        self.bounds = columns.bounds().to_vec();
        self.factors.resize(self.bounds.len() - 1, Vec::new());
        let [mut gradient, mut scaled] = [(); 2].map(|()| Panel::zeros(v.nrows(), v.ncols()));
        let tasks = columns.blocks(&mut gradient).zip(columns.blocks(&mut scaled));
        let tasks = tasks.zip(&mut self.factors);
        tasks.for_each_init(Systems::default, |systems, ((mut gradient, mut scaled), factors)| {
            let count = if keeps { gradient.lines.len().div_ceil(LANES) } else { 0 };
            factors.resize(count, Systems::default());
            let mut factors = factors.iter_mut();
            columns.visit(gradient.lines, systems, &mut |batch, systems, _| {
                systems.add_ridge(ridges.iter().copied());
                systems.take_slope_at(batch, v);
                systems.store(batch, &mut gradient.rows);
                systems.solve();
                systems.store(batch, &mut scaled.rows);
                factors
                    .next()
                    .into_iter()
                    .for_each(|kept| kept.assign_scaled(systems, Lane([1.0; LANES])));
            });
        });
        Ok((gradient, scaled))
    }

    fn reuse(&mut self, pull: Panel, v: &Panel, ridges: &[f64]) -> (Panel, Panel) {
        let (mut gradient, ones) = (v.clone(), vec![1.0; v.ncols()]);
        gradient.scale_columns(ridges);
        gradient.combine(1.0, 1.0, &pull);
        let mut scaled = pull;
        let tasks = self.bounds.par_windows(2).zip(scaled.split_rows(&self.bounds));
        tasks.zip(&mut self.factors).for_each(|((ends, mut rows), factors)| {
            let mut factors = factors.iter_mut();
            batches(ends[0]..ends[1], |batch| {
                let systems = factors.next().expect("each batch has its factors");
                systems.vector_mut().fill(Lane::ZERO);
                systems.add_rows(batch, &ones, &gradient);
                systems.forward();
                systems.backward();
                systems.store(batch, &mut rows);
            });
        });
        (gradient, scaled)
    }
}

fn is_worth_keeping(outline: &Outline, width: usize) -> bool {
    let doubles = outline.shape.1.saturating_mul(width * width / 2);
    width > NARROW && doubles <= (ROOM.0 * outline.cells).max(ROOM.1)
}

/// Whether no component has moved by enough to change its curvature, which is about `p·‖v‖² + ridge`.
fn is_near(old: &Panel, v: &Panel, ridges: &[f64], density: f64) -> bool {
    let mut moved = old.clone();
    moved.combine(1.0, -1.0, v);
    let sizes = v.column_dots(v).into_iter().zip(ridges).map(|(own, ridge)| own + ridge / density);
    moved.column_dots(&moved).into_iter().zip(sizes).all(|(far, size)| far <= DRIFT * DRIFT * size)
}
