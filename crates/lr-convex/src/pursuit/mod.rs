//! Principal component pursuit (Candès, Li, Ma and Wright 2011), and the pass over its cells.

mod alm;
mod apg;
mod pace;

pub use alm::{Alm, AlmSchedule};
pub use apg::{Apg, ApgSchedule};

use lr_core::faer::{Accum, Mat, MatMut, MatRef};
use lr_core::{Error, Factored};
use lr_linalg::{SvdOptions, multiply_into, partial_svd};
use rayon::prelude::*;

use crate::{Thresholding, positive};

/// Cells per task: a tile of each array then stays in the second-level cache.
const TILE: usize = 1 << 14;

/// The problem `min ‖L‖* + λ‖S‖₁` with `L + S = D` on the known cells, for [`Alm`] or [`Apg`].
///
/// ```
/// use lr_convex::{Alm, Pursuit};
/// use lr_core::{Control, Status, faer::Mat, run};
///
/// let mut data = Mat::full(5, 10, 1.0);
/// (data[(0, 0)], data[(2, 5)]) = (f64::NAN, 2.0);
/// let mut solver = Alm::new(Pursuit::new(data.as_ref())?)?;
/// assert_eq!(run(&mut solver, &Control::default())?.status, Status::Converged);
/// assert!((solver.estimate().at(0, 0) - 1.0).abs() < 1e-6);
/// assert!((solver.sparse()[(2, 5)] - 1.0).abs() < 1e-6);
/// # Ok::<(), lr_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pursuit {
    shape: (usize, usize),
    /// `D` by columns, with NaN where it is missing.
    data: Vec<f64>,
    lambda: f64,
    seed: u64,
}

impl Pursuit {
    /// Copies `data`, in which NaN is missing. With a share `p` of the cells known,
    /// `λ = 1/√(p·max(m, n))`.
    pub fn new(data: MatRef<'_, f64>) -> Result<Self, Error> {
        let (rows, cols) = data.shape();
        let mut cells = vec![0.0; rows * cols];
        MatMut::from_column_major_slice_mut(&mut cells, rows, cols).copy_from(data);
        if let Some(at) = cells.iter().position(|cell| cell.is_infinite()) {
            return Err(Error::NotFinite { row: at % rows, col: at / rows, value: cells[at] });
        }
        let known = cells.iter().filter(|cell| !cell.is_nan()).count();
        if known == 0 {
            return Err(Error::Empty);
        }
        let lambda = (rows.min(cols) as f64 / known as f64).sqrt();
        Ok(Self { shape: (rows, cols), data: cells, lambda, seed: 0 })
    }

    /// Sets `λ`, the weight of the sparse part.
    pub fn with_lambda(self, lambda: f64) -> Result<Self, Error> {
        Ok(Self { lambda: positive("lambda", lambda)?, ..self })
    }

    /// Seeds the partial SVDs.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The weight of the sparse part.
    pub fn lambda(&self) -> f64 {
        self.lambda
    }

    fn view<'a>(&self, cells: &'a [f64]) -> MatRef<'a, f64> {
        MatRef::from_column_major_slice(cells, self.shape.0, self.shape.1)
    }

    /// `D` with zeros in the missing cells, and its spectral norm.
    fn zero_filled(&self) -> Result<(Vec<f64>, f64), Error> {
        let cells: Vec<f64> = self.data.iter().map(|&d| if d.is_nan() { 0.0 } else { d }).collect();
        // The norm only sets the first threshold.
        let options = SvdOptions { tolerance: 1e-3, start: None, seed: self.seed };
        let norm = partial_svd(&self.view(&cells), 1, &options)?.s[0];
        Ok((cells, norm))
    }

    /// The least size of a cell that is not 0.
    fn least_cell(&self) -> f64 {
        self.data.iter().map(|d| d.abs()).filter(|&size| size > 0.0).fold(f64::INFINITY, f64::min)
    }

    /// `soft(D − L + shift)` at `λ·threshold`, with 0 in the missing cells.
    fn sparse(
        &self,
        low_rank: &Factored,
        threshold: f64,
        shift: impl Fn(usize) -> f64,
    ) -> Mat<f64> {
        let (dense, bound) = (low_rank.to_dense(), self.lambda * threshold);
        Mat::from_fn(self.shape.0, self.shape.1, |i, j| {
            let at = i + j * self.shape.0;
            let rest = self.data[at] - dense[(i, j)] + shift(at);
            if rest.is_nan() { 0.0 } else { rest - clip(rest, bound) }
        })
    }

    /// One pass over all cells. `update` gets a cell of `D`, of each of the `factored` matrices,
    /// of `target` and of `state`. What it returns is summed, in a fixed order.
    fn sweep<const K: usize, const N: usize, State: Send>(
        &self,
        factored: [&Factored; K],
        target: &mut [f64],
        state: &mut [State],
        update: impl Fn(f64, [f64; K], &mut f64, &mut State) -> [f64; N] + Sync,
    ) -> [f64; N] {
        let rows = self.shape.0;
        let width = TILE.div_ceil(rows).min(self.shape.1);
        let size = width * rows;
        let add = |a: [f64; N], b: [f64; N]| std::array::from_fn(|k| a[k] + b[k]);
        let tiles =
            (self.data.par_chunks(size), target.par_chunks_mut(size), state.par_chunks_mut(size));
        let sums = tiles.into_par_iter().enumerate().map_init(
            || factored.map(|_| vec![0.0; size]),
            |dense, (tile, (data, target, state))| {
                let cols = data.len() / rows;
                for (x, dense) in factored.iter().zip(dense.iter_mut()) {
                    let out =
                        MatMut::from_column_major_slice_mut(&mut dense[..data.len()], rows, cols);
                    let v = x.v.as_ref().subrows(tile * width, cols);
                    multiply_into(out, Accum::Replace, 1.0, x.u.as_ref(), v.transpose());
                }
                let cells = data.iter().zip(target).zip(state).enumerate();
                cells.fold([0.0; N], |sums, (at, ((&d, target), state))| {
                    add(sums, update(d, std::array::from_fn(|k| dense[k][at]), target, state))
                })
            },
        );
        sums.collect::<Vec<_>>().into_iter().fold([0.0; N], add)
    }
}

/// `L`, and the thresholding that renews it.
struct LowRank {
    x: Factored,
    /// The singular values of `x`.
    values: Vec<f64>,
    thresholding: Thresholding,
}

impl LowRank {
    fn zero(problem: &Pursuit) -> Self {
        let thresholding = Thresholding::new(problem.seed);
        Self { x: Factored::zero(problem.shape), values: Vec::new(), thresholding }
    }

    /// `L ← SVT(target)`, with an error well below `change`. Returns the old `L`.
    fn renew(
        &mut self,
        target: MatRef<'_, f64>,
        threshold: f64,
        change: f64,
    ) -> Result<Factored, Error> {
        let accuracy = self.thresholding.accuracy_for(change);
        let svd = self.thresholding.apply(&target, threshold, accuracy)?;
        let old = std::mem::replace(&mut self.x, Factored::from_svd(&svd));
        self.values = svd.s;
        Ok(old)
    }
}

/// `value` brought within `±bound`. What it loses is `soft(value)`.
#[inline]
fn clip(value: f64, bound: f64) -> f64 {
    value.max(-bound).min(bound)
}
