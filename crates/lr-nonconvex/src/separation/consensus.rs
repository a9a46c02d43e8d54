//! The last resort for a line that disagrees with an otherwise good fit: random sample consensus
//! (Fischler and Bolles 1981).

use faer::Mat;
use faer::linalg::solvers::{Solve, SolveLstsq};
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
/// Under noise, a cell supports a line if it lies within this many spreads.
const NEAR: f64 = 3.0;
/// A draw fits the noise of its own cells, so it is refitted this many times to those near it.
const REFITS: usize = 3;

/// Mends what it can of the suspect lines. Returns whether each line then fits, to within `level`,
/// all its cells or more than it has unknowns, which does not happen by chance.
pub(super) fn mend(cells: &dyn Cells, x: &mut Factored, scales: &Scales, level: f64) -> bool {
    let sizes = scales.sampled_sizes(x);
    let outliers = sizes.iter().filter(|&&size| size > level).count();
    let hides_outliers = !scales.mostly_zero && outliers as f64 > COMMON * sizes.len() as f64;
    let (mut mended, mut suspects) = (x.clone(), scales.suspects.clone());
    let hidden = |x: &Factored| {
        hides_outliers
            .then(|| private::find(x, level).or_else(|| private::find_shared(x, level)))?
    };
    while let Some(found) = hidden(&mended) {
        found.lines.iter().for_each(|&line| suspects[found.side][line] = true);
        mended = found.rest;
    }
    // A row may have failed, or passed, only because of a column that has since been mended. So the
    // rounds go on until two in a row leave the same number unsolved.
    let mut mend_round = |round, effort| {
        mend_lines(cells, &mut mended, &suspects, level, round, |line, row, rng| {
            line.mend(row, effort, rng)
        })
    };
    let (mut unsolved, mut is_settled) = (mend_round(0, 1), false);
    for round in 1..ROUNDS {
        let effort = (SHARED_EFFORT / unsolved.max(1)).max(1);
        let left = mend_round(round, effort);
        (is_settled, unsolved) = (left == unsolved, left);
        if is_settled {
            break;
        }
    }
    // Lines that were mended to fit each other's outliers leave a component of their own.
    let agreed = is_settled && unsolved == 0 && hidden(&mended).is_none();
    if agreed || mended.width() == x.width() {
        *x = mended;
    }
    agreed
}

/// Refits the lines of a noisy fit in which most cells are outliers, and so hold the loss wide.
pub(super) fn mend_noisy(cells: &dyn Cells, x: &mut Factored, scales: &Scales) {
    mend_lines(cells, x, &scales.suspects, NEAR * scales.spread, 0, Line::mend_noisy);
}

/// One round of `mend` over the `suspects`. Returns how many it leaves unsolved.
fn mend_lines(
    cells: &dyn Cells,
    x: &mut Factored,
    suspects: &[Vec<bool>; 2],
    level: f64,
    round: usize,
    mend: impl Fn(&Line, &mut [f64], &mut Rng) -> bool + Sync,
) -> usize {
    let mut mend_side = |side: usize| {
        let (own, other) = AXES[side].first((&mut x.u, &mut x.v));
        let stride = own.stride();
        let rows = own.padded_mut().par_chunks_mut(stride).enumerate();
        let agreed = rows.filter(|&(line, _)| suspects[side][line]).map(|(line, row)| {
            let mut known = Vec::new();
            cells.visit(AXES[side], line, 1, &mut |position, value| known.push((position, value)));
            let mut rng = stream((2 * round + side) as u64, line as u64);
            mend(&Line::new(&known, other, level), &mut row[..other.ncols()], &mut rng)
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

    fn residuals(&self, coefficients: &Mat<f64>) -> Mat<f64> {
        product(self.design.as_ref(), coefficients.as_ref()) - &self.values
    }

    /// The number of cells that `coefficients` fit.
    fn support(&self, coefficients: &Mat<f64>) -> usize {
        let residuals = self.residuals(coefficients);
        residuals.col(0).iter().filter(|residual| residual.abs() <= self.level).count()
    }

    /// The support, with each cell counted by how near it lies (Torr and Zisserman 2000).
    fn merit(&self, coefficients: &Mat<f64>) -> f64 {
        let nearness = |residual: &f64| (1.0 - (residual / self.level).powi(2)).max(0.0);
        self.residuals(coefficients).col(0).iter().map(nearness).sum()
    }

    /// The design and the values of some cells.
    fn part(&self, picks: &[usize]) -> [Mat<f64>; 2] {
        [&self.design, &self.values]
            .map(|all| Mat::from_fn(picks.len(), all.ncols(), |i, a| all[(picks[i], a)]))
    }

    /// Coefficients that each fit as many random cells as there are unknowns.
    fn draws(&self, effort: usize, rng: &mut Rng) -> impl Iterator<Item = Mat<f64>> {
        let (count, rank) = self.design.shape();
        (0..(effort * DRAWS).min(effort * WORK / (rank * (count + rank * rank)))).map(move |_| {
            let [square, targets] = self.part(&sample_indices(count, rank, rng));
            square.partial_piv_lu().solve(&targets)
        })
    }

    /// Least squares on the cells that `coefficients` fit.
    fn refit(&self, coefficients: Mat<f64>) -> Mat<f64> {
        let residuals = self.residuals(&coefficients);
        let near: Vec<usize> =
            (0..residuals.nrows()).filter(|&i| residuals[(i, 0)].abs() <= self.level).collect();
        let [design, targets] = self.part(&near);
        if near.len() > design.ncols() { design.qr().solve_lstsq(&targets) } else { coefficients }
    }

    /// Moves `row` to the coefficients of most merit, if they gain a whole cell. Returns whether
    /// it fits most of its spare cells.
    fn mend_noisy(&self, row: &mut [f64], rng: &mut Rng) -> bool {
        let (count, rank) = self.design.shape();
        let is_solved = |coefficients: &Mat<f64>| 2 * self.support(coefficients) >= count + rank;
        let start = Mat::from_fn(rank, 1, |a, _| row[a]);
        if rank == 0 || count <= rank || is_solved(&start) {
            return true;
        }
        let (mut best, mut best_draw) = (self.merit(&start) + 1.0, 0.0f64);
        for draw in std::iter::once(start).chain(self.draws(1, rng)) {
            let merit = self.merit(&draw);
            best_draw = best_draw.max(merit);
            if merit + 1.0 < best_draw {
                continue;
            }
            let refitted = (0..REFITS).fold(draw, |draw, _| self.refit(draw));
            let merit = self.merit(&refitted);
            if merit > best {
                best = merit;
                row.copy_from_slice(refitted.col_as_slice(0));
                if is_solved(&refitted) {
                    return true;
                }
            }
        }
        false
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
        for coefficients in self.draws(effort, rng) {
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
