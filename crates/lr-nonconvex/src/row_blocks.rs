//! How the default fit reaches its data: two operations on blocks of rows.

use std::borrow::Cow;

use lr_core::{Axis, Entries, SparseMatrix};
use lr_linalg::{LANES, Panel, Regression, Systems, vector};
use rayon::prelude::*;

/// Known cells in blocks of rows, each block with its own rows of `U`.
///
/// Only the column factor `V` and sums over the blocks cross this interface, and `U` is a function
/// of the cells and `V`. So blocks can live on other machines, and a lost one can be rebuilt.
pub trait RowBlocks {
    /// Sets `U` to the minimiser of `g(U, v)`. Returns `½ Σ w·residual² + λ/2·‖U‖²`.
    fn solve_rows(&mut self, v: &Panel, lambda: f64) -> f64;

    /// After [`solve_rows`](Self::solve_rows) at `v`, writes `∇g` with respect to `V`, and that
    /// gradient divided by each column's own curvature `Σᵢ wᵢuᵢuᵢᵀ + diag(ridges)`. The penalty
    /// on `V` is `½ Σₐ ridges[a]·‖V[:, a]‖²`.
    fn column_gradient(
        &mut self,
        v: &Panel,
        ridges: &[f64],
        gradient: &mut Panel,
        scaled: &mut Panel,
    );
}

/// Blocks in this process, which rayon runs.
pub struct LocalBlocks<'a> {
    entries: Cow<'a, Entries>,
    u: Panel,
    residuals: Vec<f64>,
    by_column: Vec<f64>,
    misfit: f64,
}

impl<'a> LocalBlocks<'a> {
    /// Blocks of `entries`, borrowed or owned.
    pub fn new(entries: Cow<'a, Entries>) -> Self {
        let (u, residuals) = (Panel::zeros(entries.shape().0, 0), vec![0.0; entries.len()]);
        Self { u, residuals, by_column: vec![0.0; entries.len()], misfit: 0.0, entries }
    }

    /// Blocks with the longer side as rows, since that is the side to eliminate, and whether that
    /// took a transposition.
    pub fn tall(entries: &'a Entries) -> (Self, bool) {
        let transposed = entries.shape().0 < entries.shape().1;
        let tall =
            if transposed { Cow::Owned(entries.transposed()) } else { Cow::Borrowed(entries) };
        (Self::new(tall), transposed)
    }

    /// The cells.
    pub fn entries(&self) -> &Entries {
        &self.entries
    }

    /// The row factor.
    pub fn u(&self) -> &Panel {
        &self.u
    }

    /// `Σ w·residual²`, as of the last [`solve_rows`](RowBlocks::solve_rows).
    pub fn misfit(&self) -> f64 {
        self.misfit
    }

    /// `∇f`: the weighted residuals, as of the last [`column_gradient`](RowBlocks::column_gradient).
    pub fn gradient(&self) -> SparseMatrix<'_> {
        let mask = self.entries.mask();
        let Some(weights) = self.entries.weights() else {
            return SparseMatrix::new(mask, &self.residuals).with_column_order(&self.by_column);
        };
        let slopes = self.residuals.iter().zip(weights).map(|(residual, w)| w * residual);
        SparseMatrix::new(mask, slopes.collect::<Vec<_>>())
    }
}

impl RowBlocks for LocalBlocks<'_> {
    fn solve_rows(&mut self, v: &Panel, lambda: f64) -> f64 {
        if self.u.ncols() != v.ncols() {
            self.u = Panel::zeros(self.u.nrows(), v.ncols());
        }
        let regression = self.entries.regression(Axis::Rows, v);
        let lines = regression.lines;
        let blocks = lines.blocks(&mut self.u).zip(lines.split_cells(&mut self.residuals));
        let misfits = blocks.map_init(Systems::default, |systems, (mut block, residuals)| {
            regression.solve_ridge(lambda, &mut block, systems);
            lines.sample_block(&block, v, residuals);
            let cells = lines.cells_of(&block.lines);
            vector::combine(residuals, 1.0, -1.0, &regression.targets[cells.clone()]);
            match regression.weights {
                Some(weights) => {
                    residuals.iter().zip(&weights[cells]).map(|(e, w)| w * e * e).sum()
                }
                None => vector::dot(residuals, residuals),
            }
        });
        self.misfit = misfits.collect::<Vec<f64>>().iter().sum();
        0.5 * (self.misfit + if lambda > 0.0 { lambda * self.u.dot(&self.u) } else { 0.0 })
    }

    fn column_gradient(
        &mut self,
        v: &Panel,
        ridges: &[f64],
        gradient: &mut Panel,
        scaled: &mut Panel,
    ) {
        let lines = self.entries.mask().lines(Axis::Columns);
        self.entries.mask().to_column_order(&self.residuals, &mut self.by_column);
        let weights = self.entries.weights_along(Axis::Columns);
        let regression = Regression { lines, targets: &self.by_column, weights, design: &self.u };
        let blocks = lines.blocks(gradient).zip(lines.blocks(scaled));
        blocks.for_each_init(Systems::default, |systems, (mut gradient, mut scaled)| {
            for batch in gradient.lines.clone().collect::<Vec<_>>().chunks(LANES) {
                regression.normal_equations(batch, systems);
                systems.add_ridge(ridges.iter().copied());
                systems.add_rows(batch, ridges, v);
                systems.store(batch, &mut gradient.rows);
                systems.solve();
                systems.store(batch, &mut scaled.rows);
            }
        });
    }
}
