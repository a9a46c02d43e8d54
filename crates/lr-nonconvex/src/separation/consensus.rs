//! The last resort for a line that disagrees with an otherwise exact fit: random sample consensus
//! (Fischler and Bolles 1981).

use faer::Mat;
use faer::linalg::solvers::Solve;
use lr_core::Factored;
use lr_linalg::{Panel, Rng, product, sample_indices, stream};
use rayon::prelude::*;

use super::cells::Cells;
use super::private;
use super::scales::{AXES, Scales};

/// Draws per line. At rank 5 they find a clean subset even if 60% of the cells are outliers.
const DRAWS: usize = 500;
/// The most multiplications for one line, which limits the draws at a high rank.
const WORK: usize = 1 << 21;

/// The lines that those draws leave unsolved share this many times a line's draws.
const SHARED_EFFORT: usize = 100;
/// Each round may mend the lines that cross those of the last.
const ROUNDS: usize = 5;
/// Where this share of the cells are outliers, a line with a component of its own holds some.
const COMMON: f64 = 0.02;

/// Mends what it can of the suspect lines. Returns whether each line then fits, to within `level`,
/// all its cells or more than it has unknowns, which does not happen by chance.
pub(super) fn mend(cells: &dyn Cells, x: &mut Factored, scales: &Scales, level: f64) -> bool {
    let sizes = scales.sampled_sizes(x);
    let outliers = sizes.iter().filter(|&&size| size > level).count();
    let hides_outliers = !scales.mostly_zero && outliers as f64 > COMMON * sizes.len() as f64;
    let (mut mended, mut suspects) = (x.clone(), scales.suspects.clone());
    while let Some(found) = hides_outliers.then(|| private::find(&mended, level)).flatten() {
        (mended, suspects[found.side][found.line]) = (found.rest, true);
    }
    // A row may have failed, or passed, only because of a column that has since been mended. So the
    // rounds go on until two in a row leave the same number unsolved.
    let (mut unsolved, mut is_settled) =
        (mend_lines(cells, &mut mended, &suspects, level, (0, 1)), false);
    for round in 1..ROUNDS {
        let effort = (SHARED_EFFORT / unsolved.max(1)).max(1);
        let left = mend_lines(cells, &mut mended, &suspects, level, (round, effort));
        (is_settled, unsolved) = (left == unsolved, left);
        if is_settled {
            break;
        }
    }
    let agreed = is_settled && unsolved == 0;
    if agreed || mended.width() == x.width() {
        *x = mended;
    }
    agreed
}

/// One round over the `suspects`, with `effort` times the usual draws for a line that is unsolved.
/// Returns how many stay so.
fn mend_lines(
    cells: &dyn Cells,
    x: &mut Factored,
    suspects: &[Vec<bool>; 2],
    level: f64,
    (round, effort): (usize, usize),
) -> usize {
    let mut mend_side = |side: usize| {
        let (own, other) = AXES[side].first((&mut x.u, &mut x.v));
        let stride = own.stride();
        let rows = own.padded_mut().par_chunks_mut(stride).enumerate();
        let agreed = rows.filter(|&(line, _)| suspects[side][line]).map(|(line, row)| {
            let mut known = Vec::new();
            cells.visit(AXES[side], line, 1, &mut |position, value| known.push((position, value)));
            let mut rng = stream((2 * round + side) as u64, line as u64);
            Line::new(&known, other, level).mend(&mut row[..other.ncols()], effort, &mut rng)
        });
        agreed.filter(|agreed| !agreed).count()
    };
    mend_side(0) + mend_side(1)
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
    fn mend(&self, row: &mut [f64], effort: usize, rng: &mut Rng) -> bool {
        let (count, rank) = self.design.shape();
        let mut best = self.support(&Mat::from_fn(rank, 1, |a, _| row[a]));
        if rank == 0 || count <= rank || 2 * best >= count + rank {
            return best == count || best > rank;
        }

        // Extra effort is for unsolved lines; the others have had their draws.
        let effort = if best > rank { usize::from(effort == 1) } else { effort };
        for _ in 0..(effort * DRAWS).min(effort * WORK / (rank * (count + rank * rank))) {
            let picks = sample_indices(count, rank, rng);
            let square = Mat::from_fn(rank, rank, |i, a| self.design[(picks[i], a)]);
            let targets = Mat::from_fn(rank, 1, |i, _| self.values[(picks[i], 0)]);
            let coefficients = square.partial_piv_lu().solve(&targets);
            let support = self.support(&coefficients);
            // Among so many draws, one spare cell may agree by chance.
            if support > best.max(rank + 1) {
                best = support;
                row.copy_from_slice(coefficients.col_as_slice(0));
                if 2 * best >= count + rank {
                    break;
                }
            }
        }
        best > rank
    }
}
