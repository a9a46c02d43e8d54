//! The solvers' operations on blocks of rows, as messages.

use std::borrow::Cow;

use lr_core::Error;
use lr_linalg::{Equations, PackedEquations, Panel};
use lr_nonconvex::{ChainBlocks, ChainUpdate, LINE_SUMS, Outline, Posterior, RowBlocks, RowSums};

use super::journal::Journal;
use super::message::{Query, Slot, Update, garbled};

/// A slot in every block, which is freed when this is dropped.
struct Lease<'a> {
    journal: &'a Journal<'a>,
    slot: Slot,
}

impl Lease<'_> {
    fn write(&self, update: Update) {
        self.journal.write(self.slot, [update]);
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.write(Update::Close);
    }
}

pub(super) struct RemoteBlocks<'a> {
    lease: Lease<'a>,
    outline: Outline,
    /// The columns of `U`.
    width: usize,
    /// The equations that came with the last `solve_rows`.
    waiting: Option<PackedEquations>,
}

impl<'a> RemoteBlocks<'a> {
    pub fn new(journal: &'a Journal<'a>, slot: Slot) -> Result<Self, Error> {
        let joined = |a: Outline, b: Outline| Outline {
            shape: (a.shape.0 + b.shape.0, a.shape.1),
            cells: a.cells + b.cells,
            weight: a.weight + b.weight,
            norm: a.norm.hypot(b.norm),
        };
        let outline = journal.gather([Query::Outline(slot)])?.into_iter().reduce(joined);
        Ok(Self {
            lease: Lease { journal, slot },
            outline: outline.ok_or_else(garbled)?,
            width: 0,
            waiting: None,
        })
    }

    fn equations(&self) -> Result<(PackedEquations, Vec<f64>), Error> {
        let sum = self.lease.journal.sum(Query::ColumnEquations(self.lease.slot))?;
        PackedEquations::split_from(sum, (self.outline.shape.1, self.width), 0).ok_or_else(garbled)
    }
}

impl RowBlocks for RemoteBlocks<'_> {
    fn outline(&self) -> Outline {
        self.outline
    }

    fn solve_rows(&mut self, v: &Panel, lambda: f64) -> Result<[f64; 2], Error> {
        self.width = v.ncols();
        self.lease.write(Update::SolveRows { v: Cow::Borrowed(v), lambda });
        // Nearly every step is taken, so its equations come along and save an exchange.
        let (equations, objective) = self.equations()?;
        self.waiting = Some(equations);
        objective.try_into().map_err(|_| garbled())
    }

    fn column_equations(&mut self) -> Result<Box<dyn Equations + '_>, Error> {
        Ok(Box::new(self.waiting.take().map_or_else(|| self.equations().map(|both| both.0), Ok)?))
    }

    fn row_gram(&self) -> Result<Panel, Error> {
        self.lease.journal.sum_panel(Query::RowGram(self.lease.slot), (self.width, self.width))
    }

    fn gradient_normal(&mut self, x: &Panel) -> Result<Panel, Error> {
        let query = Query::GradientNormal(self.lease.slot, Cow::Borrowed(x));
        self.lease.journal.sum_panel(query, (x.nrows(), x.ncols()))
    }

    fn curvatures(
        &self,
        coordinates: &Panel,
        is_new: bool,
        right: &Panel,
    ) -> Result<Vec<f64>, Error> {
        let [coordinates, right] = [coordinates, right].map(Cow::Borrowed);
        self.lease.journal.sum(Query::Curvatures {
            slot: self.lease.slot,
            coordinates,
            is_new,
            right,
        })
    }

    fn rows(&self) -> Result<Panel, Error> {
        self.lease.journal.stack(Query::Rows(self.lease.slot))
    }
}

pub(super) struct RemoteChain<'a> {
    lease: Lease<'a>,
    /// That of the column factor.
    shape: (usize, usize),
}

impl<'a> RemoteChain<'a> {
    pub fn new(journal: &'a Journal<'a>, slot: Slot, shape: (usize, usize)) -> Self {
        Self { lease: Lease { journal, slot }, shape }
    }
}

impl ChainBlocks for RemoteChain<'_> {
    fn update(&mut self, update: ChainUpdate) -> Result<(), Error> {
        self.lease.write(Update::Advance(update));
        Ok(())
    }

    fn statistics(&mut self) -> Result<(RowSums, Box<dyn Equations + '_>), Error> {
        let sum = self.lease.journal.sum(Query::Statistics(self.lease.slot))?;
        let (equations, sums) =
            PackedEquations::split_from(sum, self.shape, LINE_SUMS).ok_or_else(garbled)?;
        Ok((sums, Box::new(equations)))
    }

    fn posterior(&mut self) -> Result<Posterior, Error> {
        self.lease.write(Update::Finish);
        Ok(Posterior::joined(&self.lease.journal.gather([Query::Posterior(self.lease.slot)])?))
    }
}
