//! The last resort for a line that disagrees with an otherwise exact fit: random sample consensus
//! (Fischler and Bolles 1981).

use faer::Mat;
use faer::linalg::solvers::Solve;
use lr_core::Factored;
use lr_linalg::{Panel, Rng, product, sample_indices, stream};
use rayon::prelude::*;

use super::cells::Cells;
use super::scales::{AXES, Scales};

/// Draws per line. At rank 5 they find a clean subset even if 60% of the cells are outliers.
const DRAWS: usize = 500;
/// The most multiplications for one line, which limits the draws at a high rank.
const WORK: usize = 1 << 21;

/// Mends what it can of the suspect lines. Returns whether each line then fits, to within `level`,
/// all its cells or more than it has unknowns, which does not happen by chance.
pub(super) fn mend(cells: &dyn Cells, x: &mut Factored, scales: &Scales, level: f64) -> bool {
    let mut mend_side = |side: usize| {
        let (own, other) = AXES[side].first((&mut x.u, &mut x.v));
        let stride = own.stride();
        let rows = own.padded_mut().par_chunks_mut(stride).enumerate();
        let suspects = rows.filter(|&(line, _)| scales.suspects[side][line]);
        let agreed = suspects.map(|(line, row)| {
            let mut known = Vec::new();
            cells.visit(AXES[side], line, 1, &mut |position, value| known.push((position, value)));
            let problem = Line::new(&known, other, level);
            problem.mend(&mut row[..other.ncols()], &mut stream(side as u64, line as u64))
        });
        agreed.filter(|agreed| !agreed).count() == 0
    };
    // A row may have failed only because of a column that has since been mended.
    (0..2).any(|_| mend_side(0) & mend_side(1))
}

/// One line's regression.
struct Line {
    design: Mat<f64>,
    values: Mat<f64>,
    level: f64,
}

impl Line {
    fn new(known: &[(usize, f64)], other: &Panel, level: f64) -> Self {
        let design = Mat::from_fn(known.len(), other.ncols(), |i, a| other.row(known[i].0)[a]);
        Self { design, values: Mat::from_fn(known.len(), 1, |i, _| known[i].1), level }
    }

    /// The number of cells that `coefficients` fit.
    fn support(&self, coefficients: &Mat<f64>) -> usize {
        let residuals = product(self.design.as_ref(), coefficients.as_ref()) - &self.values;
        residuals.col(0).iter().filter(|residual| residual.abs() <= self.level).count()
    }

    /// Leaves `row` at the best-supported coefficients, if any have enough support.
    fn mend(&self, row: &mut [f64], rng: &mut Rng) -> bool {
        let (count, rank) = self.design.shape();
        let mut best = self.support(&Mat::from_fn(rank, 1, |a, _| row[a]));
        if rank == 0 || count <= rank || 2 * best >= count + rank {
            return best == count || best > rank;
        }

        for _ in 0..DRAWS.min(WORK / (rank * (count + rank * rank))) {
            let picks = sample_indices(count, rank, rng);
            let square = Mat::from_fn(rank, rank, |i, a| self.design[(picks[i], a)]);
            let targets = Mat::from_fn(rank, 1, |i, _| self.values[(picks[i], 0)]);
            let coefficients = square.partial_piv_lu().solve(&targets);
            let support = self.support(&coefficients);
            // Among so many draws, one spare cell may agree by chance.
            if support > best.max(rank + 1) {
                best = support;
                row.copy_from_slice(coefficients.col_as_slice(0));
            }
        }
        best > rank
    }
}
