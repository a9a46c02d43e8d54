//! How least squares reaches its data: a few operations on blocks of rows.

use std::borrow::Cow;

use lr_core::{Axis, Entries, Error, SparseMatrix};
use lr_linalg::{Equations, LANES, LinearMap, Panel, Systems, vector};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// What a solver knows of the cells without visiting them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// Rows and columns.
    pub shape: (usize, usize),
    /// The number of known cells.
    pub cells: usize,
    /// `Σ w`
    pub weight: f64,
    /// `√(Σ w·M²)`
    pub norm: f64,
}

impl Outline {
    /// The outline of `entries`.
    pub fn of(entries: &Entries) -> Self {
        let (shape, cells) = (entries.shape(), entries.len());
        let weight = entries.weights().map_or(cells as f64, |weights| weights.iter().sum());
        Self { shape, cells, weight, norm: vector::norm(entries.problem().data) }
    }

    /// The mean weight of all the matrix's cells. Without weights, the share that is known.
    pub fn density(&self) -> f64 {
        self.weight / (self.shape.0 as f64 * self.shape.1 as f64)
    }
}

/// Known cells in blocks of rows, each block with its own rows of `U` and its own residuals.
///
/// Only column factors and sums over the blocks cross this interface, until [`rows`](Self::rows)
/// fetches the result. `U` is a function of the cells and `V`. So blocks can live on other machines,
/// and a lost one can be rebuilt. `G` is `∇f`: the weighted residuals of the last `solve_rows`.
pub trait RowBlocks: Send + Sync {
    /// The sizes of the data.
    fn outline(&self) -> Outline;

    /// Sets `U` to the minimiser of `g(U, v)`. Returns `Σ w·residual²` and `λ‖U‖²`.
    fn solve_rows(&mut self, v: &Panel, lambda: f64) -> Result<[f64; 2], Error>;

    /// For each column, the normal equations of its regression on `U`.
    fn column_equations(&mut self) -> Result<Box<dyn Equations + '_>, Error>;

    /// `GᵀU`, if the blocks can spare the rest of the equations.
    fn pull(&mut self) -> Option<Panel> {
        None
    }

    /// `UᵀU`
    fn row_gram(&self) -> Result<Panel, Error>;

    /// `GᵀG·x`
    fn gradient_normal(&mut self, x: &Panel) -> Result<Panel, Error>;

    /// `Σ w·(yᵢₐ·right[j, a])²` over the cells `(i, j)`, for each column `a` of
    /// `y = U·coordinates`, plus `G·right` if `is_new`.
    fn curvatures(
        &self,
        coordinates: &Panel,
        is_new: bool,
        right: &Panel,
    ) -> Result<Vec<f64>, Error>;

    /// `U`
    fn rows(&self) -> Result<Panel, Error>;

    /// All the cells, if they are in this process.
    fn whole(&self) -> Option<&Entries> {
        None
    }
}

/// Blocks in this process, which rayon runs.
pub struct LocalBlocks<'a> {
    entries: Cow<'a, Entries>,
    outline: Outline,
    u: Panel,
    residuals: Vec<f64>,
    /// The same in column order, or nothing until that is needed.
    by_column: Vec<f64>,
}

impl<'a> LocalBlocks<'a> {
    /// Blocks of `entries`, borrowed or owned.
    pub fn new(entries: Cow<'a, Entries>) -> Self {
        let (u, residuals) = (Panel::zeros(entries.shape().0, 0), vec![0.0; entries.len()]);
        Self { outline: Outline::of(&entries), entries, u, residuals, by_column: Vec::new() }
    }

    /// Blocks with the longer side as rows, since that is the side to eliminate, and whether that
    /// took a transposition.
    pub fn tall(entries: &'a Entries) -> (Self, bool) {
        let transposed = entries.shape().0 < entries.shape().1;
        let tall =
            if transposed { Cow::Owned(entries.transposed()) } else { Cow::Borrowed(entries) };
        (Self::new(tall), transposed)
    }

    pub(crate) fn entries(&self) -> &Entries {
        &self.entries
    }

    pub(crate) fn u(&self) -> &Panel {
        &self.u
    }

    /// [`RowBlocks::solve_rows`], which here cannot fail. Returns `Σ w·residual²`.
    pub(crate) fn fit_rows(&mut self, v: &Panel, lambda: f64) -> f64 {
        if self.u.ncols() != v.ncols() {
            self.u = Panel::zeros(self.u.nrows(), v.ncols());
        }
        self.by_column.clear();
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
        misfits.collect::<Vec<f64>>().iter().sum()
    }

    /// `GᵀU`
    pub(crate) fn misfit_gradient(&mut self) -> Panel {
        self.sort();
        self.gradient().apply_transpose(&self.u)
    }

    fn sort(&mut self) {
        if self.by_column.is_empty() && self.entries.weights().is_none() {
            self.by_column.resize(self.residuals.len(), 0.0);
            self.entries.mask().to_column_order(&self.residuals, &mut self.by_column);
        }
    }

    fn gradient(&self) -> SparseMatrix<'_> {
        let mask = self.entries.mask();
        match self.entries.weights() {
            Some(weights) => {
                let slopes = self.residuals.iter().zip(weights).map(|(residual, w)| w * residual);
                SparseMatrix::new(mask, slopes.collect::<Vec<_>>())
            }
            None if !self.by_column.is_empty() => {
                SparseMatrix::new(mask, &self.residuals).with_column_order(&self.by_column)
            }
            None => SparseMatrix::new(mask, &self.residuals),
        }
    }
}

impl RowBlocks for LocalBlocks<'_> {
    fn outline(&self) -> Outline {
        self.outline
    }

    fn solve_rows(&mut self, v: &Panel, lambda: f64) -> Result<[f64; 2], Error> {
        let misfit = self.fit_rows(v, lambda);
        Ok([misfit, if lambda > 0.0 { lambda * self.u.dot(&self.u) } else { 0.0 }])
    }

    fn column_equations(&mut self) -> Result<Box<dyn Equations + '_>, Error> {
        Ok(Box::new(self.entries.regression(Axis::Columns, &self.u)))
    }

    fn pull(&mut self) -> Option<Panel> {
        Some(self.misfit_gradient())
    }

    fn row_gram(&self) -> Result<Panel, Error> {
        Ok(self.u.gram().as_ref().into())
    }

    fn gradient_normal(&mut self, x: &Panel) -> Result<Panel, Error> {
        if !self.entries.mask().lines(Axis::Rows).has_quick_normal() {
            self.sort();
        }
        let gradient = self.gradient();
        if x.ncols() <= LANES {
            return Ok(gradient.apply_normal(x));
        }
        // Eight vectors at a time need no wide panel as long as `U`.
        let image = |first: usize| {
            let part = x.as_ref().subcols(first, LANES.min(x.ncols() - first));
            gradient.apply_normal(&part.into())
        };
        let images: Vec<Panel> = (0..x.ncols()).step_by(LANES).map(image).collect();
        Ok(Panel::beside(&images.iter().map(Panel::as_ref).collect::<Vec<_>>()))
    }

    fn curvatures(
        &self,
        coordinates: &Panel,
        is_new: bool,
        right: &Panel,
    ) -> Result<Vec<f64>, Error> {
        let mut left = Panel::product(self.u.as_ref(), coordinates.as_ref());
        if is_new {
            left.combine(1.0, 1.0, &self.gradient().apply(right));
        }
        let mut right = right.clone();
        for entry in left.padded_mut().iter_mut().chain(right.padded_mut()) {
            *entry *= *entry;
        }
        let lines = self.entries.mask().lines(Axis::Rows);
        let mut reach = Panel::zeros(left.nrows(), left.ncols());
        match self.entries.weights() {
            Some(weights) => lines.multiply(weights, &right, &mut reach),
            None => lines.add_up(&right, &mut reach),
        }
        Ok(reach.column_dots(&left))
    }

    fn rows(&self) -> Result<Panel, Error> {
        Ok(self.u.clone())
    }

    fn whole(&self) -> Option<&Entries> {
        Some(&self.entries)
    }
}
