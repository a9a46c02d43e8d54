//! Damped variable projection: Wiberg's method, as RW2 in Hong and Fitzgibbon (2015).

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::{factor, solve};
use faer::{Mat, Par};
use lr_core::{Axis, Entries, Error, Factored, Limits, Solver, Status, Step};
use lr_core::{check_rank, has_run_away};
use lr_linalg::{Panel, Rng, gaussian, stream, thin_qr, vector};

use crate::LocalBlocks;
use crate::projection::ROUNDING;
use crate::reduced_hessian::ReducedHessian;
use crate::smooth::solve_side;

/// The least damping, as a share of the mean curvature.
const LEAST_DAMPING: f64 = 1e-12;
/// A rejected step multiplies the damping by this, and an accepted one divides it.
const DAMPING_CHANGE: f64 = 10.0;
const MOST_REJECTIONS: usize = 30;

/// Least squares at a given rank with no penalty, from a random start.
///
/// The longer side's factor is solved exactly, and the shorter side's takes Levenberg-Marquardt
/// steps. That finds the best fit on banded patterns, where first-order methods stall, but each step
/// factors a dense matrix with (shorter side × rank) rows.
///
/// Optimality is the change to the fitted cells that a step predicts, relative to the data.
pub struct Wiberg<'a> {
    blocks: LocalBlocks<'a>,
    transposed: bool,
    structure: ReducedHessian,
    rng: Rng,
    data_norm: f64,
    /// Has orthonormal columns.
    v: Panel,
    objective: f64,
    /// `None` until a start's first step.
    damping: Option<f64>,
    hessian: Mat<f64>,
    cholesky: Mat<f64>,
}

impl<'a> Wiberg<'a> {
    /// Prepares a fit of `rank` components. Refuses one whose shorter side × rank exceeds 2,000, or
    /// whose distinct patterns of cells are too many and too long to hold.
    pub fn new(entries: &'a Entries, rank: usize, seed: u64) -> Result<Self, Error> {
        let (rows, cols) = entries.shape();
        entries.problem().check()?;
        check_rank(rank, (rows, cols))?;
        let unknowns = rows.min(cols) * rank;
        let (blocks, transposed) = LocalBlocks::tall(entries);
        let mut this = Self {
            structure: ReducedHessian::new(blocks.entries(), rank)?,
            blocks,
            transposed,
            rng: stream(seed, 2),
            data_norm: vector::norm(entries.problem().data).max(f64::MIN_POSITIVE),
            v: Panel::zeros(rows.min(cols), rank),
            objective: 0.0,
            damping: None,
            hessian: Mat::zeros(unknowns, unknowns),
            cholesky: Mat::zeros(unknowns, unknowns),
        };
        this.restart();
        Ok(this)
    }

    /// Starts again from the next random point.
    pub fn restart(&mut self) {
        self.restart_from(&Factored::zero((0, 0)));
    }

    /// Starts again from a fit to the same cells. Components that it lacks are drawn at random.
    pub(crate) fn restart_from(&mut self, x: &Factored) {
        let given = if self.transposed { &x.u } else { &x.v };
        let mut v = gaussian(self.v.nrows(), self.v.ncols(), &mut self.rng);
        if x.width() > 0 {
            v.subcols_mut(0, x.width()).copy_from(given.as_ref());
        }
        (self.v, self.objective) = self.evaluate(&v);
        self.damping = None;
    }

    /// The current fit.
    pub fn estimate(&self) -> Factored {
        let mut tall = Factored { u: self.blocks.u().clone(), v: self.v.clone() };
        // Where its cells leave a column free, this puts the least norm in place of the random start.
        solve_side(self.blocks.entries(), Axis::Columns, &tall.u, 0.0, &mut tall.v);
        if self.transposed { tall.transposed() } else { tall }
    }

    /// An orthonormal basis of `v`, and `f` with the best `U` for it, which the blocks then hold.
    fn evaluate(&mut self, v: &Mat<f64>) -> (Panel, f64) {
        let basis = Panel::from(thin_qr(v.as_ref()).q.as_ref());
        let objective = 0.5 * self.blocks.fit_rows(&basis, 0.0);
        (basis, objective)
    }

    /// `∇φ`, as one column.
    fn gradient(&mut self) -> Mat<f64> {
        let (rank, gradient) = (self.v.ncols(), self.blocks.misfit_gradient());
        Mat::from_fn(self.hessian.nrows(), 1, |k, _| gradient.row(k / rank)[k % rank])
    }

    /// `(H + damping·I)⁻¹·gradient`, unless rounding leaves that matrix indefinite.
    fn solve(&mut self, gradient: &Mat<f64>, damping: f64) -> Option<Mat<f64>> {
        let (size, par) = (gradient.nrows(), Par::Seq);
        self.cholesky.copy_from_triangular_lower(&self.hessian);
        (0..size).for_each(|k| self.cholesky[(k, k)] += damping);
        let scratch = factor::cholesky_in_place_scratch::<f64>(size, par, Default::default());
        let mut buffer = MemBuffer::new(scratch);
        let (stack, mut direction) = (MemStack::new(&mut buffer), gradient.clone());
        let matrix = self.cholesky.as_mut();
        factor::cholesky_in_place(matrix, Default::default(), par, stack, Default::default())
            .ok()?;
        solve::solve_in_place(self.cholesky.as_ref(), direction.as_mut(), par, stack);
        Some(direction)
    }

    /// Moves `V` against `direction` if that lowers `f`. Returns whether it did.
    fn try_step(&mut self, direction: &[f64]) -> bool {
        let (rows, rank) = (self.v.nrows(), self.v.ncols());
        let moved = Mat::from_fn(rows, rank, |j, a| self.v.row(j)[a] - direction[j * rank + a]);
        let (v, objective) = self.evaluate(&moved);
        let lower = objective < self.objective;
        if lower {
            (self.v, self.objective) = (v, objective);
        }
        lower
    }

    /// Raises the damping until a step lowers `f`. Returns a status once no step is worth taking.
    fn descend(&mut self, tolerance: f64) -> Option<Status> {
        let gradient = self.gradient();
        let (entries, u) = (self.blocks.entries(), self.blocks.u());
        self.structure.write(entries, u, &self.v, self.hessian.as_mut());
        let curvature = self.hessian.diagonal().column_vector().sum() / gradient.nrows() as f64;
        let floor = (LEAST_DAMPING * curvature).max(f64::MIN_POSITIVE);
        let mut damping = self.damping.unwrap_or(curvature).max(floor);
        let negligible = (tolerance * self.data_norm).powi(2).max(2.0 * ROUNDING * self.objective);
        let (mut rejections, mut end) = (0, None);
        while end.is_none() {
            if let Some(direction) = self.solve(&gradient, damping) {
                let direction = direction.col_as_slice(0);
                if vector::dot(direction, gradient.col_as_slice(0)) <= negligible {
                    // Damping alone can make a step short, so a longer one must have its chance.
                    if rejections == 0 && damping > floor {
                        damping = floor;
                        continue;
                    }
                    end = Some(Status::Converged);
                }
                if self.try_step(direction) {
                    self.damping = Some(damping / DAMPING_CHANGE);
                    return end;
                }
            }
            (rejections, damping) = (rejections + 1, damping * DAMPING_CHANGE);
            end = end.or((rejections == MOST_REJECTIONS).then_some(Status::Stalled));
        }
        self.blocks.fit_rows(&self.v, 0.0);
        end
    }
}

impl Solver for Wiberg<'_> {
    fn limits(&self) -> Limits {
        Limits { tolerance: 1e-9, max_iterations: 300 }
    }

    fn step(&mut self, tolerance: f64) -> Result<Step, Error> {
        let end = self.descend(tolerance).map(|status| {
            let tall = Factored { u: self.blocks.u().clone(), v: self.v.clone() };
            if has_run_away(self.blocks.entries(), &tall) { Status::Diverged } else { status }
        });
        Ok(Step { objective: self.objective, optimality: None, rank: self.v.ncols(), end })
    }
}
