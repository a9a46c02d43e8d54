//! The last resort for the lines that disagree with an otherwise good fit.

use lr_core::Factored;
use lr_linalg::stream;
use rayon::prelude::*;

use super::cells::Cells;
use super::crowding::Tail;
use super::line::Line;
use super::private::{self, Private};
use super::residuals::{LineReader, count_within, has_gap, padded_row};
use super::scales::{AXES, FAR, Scales};

/// The lines that the first draws leave unsolved share this many times a line's draws.
const SHARED_EFFORT: usize = 100;
/// Each round may mend the lines that cross those of the last.
const ROUNDS: usize = 5;
/// Where this share of the cells are outliers, a line with a component of its own holds some.
const COMMON: f64 = 0.02;
/// A component of no more lines than this may be made of their outliers.
const FEW_LINES: usize = 48;
/// A line must fit this share of the cells that it has beyond the rank, in an exact fit and in a
/// noisy one. Fewer may agree by chance, or because the lines that cross them had no other check.
const LEAST_SUPPORT: [f64; 2] = [1.0 / 16.0, 0.25];
/// Under noise, a rival may share about this many more cells with a fit than the rank allows.
const OVERLAP: usize = 4;

/// The rows, and the columns, that the cells do not determine.
pub(super) type Lost = [Vec<usize>; 2];

/// One round over the suspect lines.
#[derive(Clone, Copy)]
struct Round {
    number: usize,
    /// The largest residual of an inlier.
    level: f64,
    is_noisy: bool,
    /// Whether the level parts inliers from outliers so cleanly that rival choices can be weighed.
    is_sharp: bool,
    effort: usize,
}

/// Mends what it can of the suspect lines of a fit that is exact to `level`. Returns those that
/// are left, or `None` if the fit cannot be trusted in the others either.
pub(super) fn mend(
    cells: &dyn Cells,
    x: &mut Factored,
    scales: &Scales,
    level: f64,
) -> Option<Lost> {
    let sizes = scales.sampled_sizes(x);
    let outliers = sizes.len() - count_within(&sizes, level);
    let hides_outliers = !scales.mostly_zero && outliers as f64 > COMMON * sizes.len() as f64;
    let (mut suspects, mut lost) = (scales.suspects.clone(), Lost::default());
    // A row may have failed, or passed, only because of a column that has since been mended, and
    // lines that were mended to fit each other's outliers leave a component of their own. So the
    // rounds go on until one searches no line, or loses the same lines as the last.
    let mut is_settled = false;
    for number in 0..=ROUNDS {
        let rank = x.width();
        while hides_outliers
            && let Some(found) = private::find(x, level, FEW_LINES)
            && !is_needed(cells, x, &found, level)
        {
            // Any line may have leant on that component.
            suspects.iter_mut().for_each(|lines| lines.fill(true));
            (*x, is_settled) = (found.rest, false);
        }
        if is_settled {
            return Some(lost);
        }
        let unsolved = lost[0].len() + lost[1].len();
        let effort = SHARED_EFFORT.checked_div(unsolved).unwrap_or(1).max(1);
        let round = Round { number, level, is_noisy: false, is_sharp: true, effort };
        let (left, searched) = round.run(cells, x, &suspects);
        if searched == 0 {
            return Some(left);
        }
        (is_settled, lost) = (number > 0 && rank == x.width() && left == lost, left);
    }
    None
}

/// Whether a component lets its lines fit more cells than it has unknowns. One or two lines
/// cannot show that, since they may share their outliers.
fn is_needed(cells: &dyn Cells, x: &Factored, found: &Private, level: f64) -> bool {
    let (axis, mut reader) = (AXES[found.side], LineReader::default());
    let [(own, other), rest] = [x, &found.rest].map(|x| axis.first((&x.u, &x.v)));
    let gain = |&line: &usize| {
        let sizes = reader.read(cells, (axis, line), 1, (padded_row(own, line), other), 0.0);
        let with = count_within(sizes, level);
        let mut search = Line::new(reader.cells(), rest.1, level);
        let without = search.search(rest.0.row(line), 1, &mut stream(0, line as u64)).0.support;
        with.saturating_sub(without)
    };
    let unknowns = found.lines.len() + other.nrows() - x.width();
    found.lines.len() > 2 && found.lines.iter().map(gain).sum::<usize>() > unknowns
}

/// Refits the lines of a noisy fit whose own outliers hold their loss wide.
pub(super) fn mend_noisy(cells: &dyn Cells, x: &mut Factored, scales: &Scales, tail: Tail) -> Lost {
    let Tail { noise, is_sharp, .. } = tail;
    let round = Round { number: 0, level: FAR * noise, is_noisy: true, is_sharp, effort: 1 };
    round.run(cells, x, &scales.suspects).0
}

impl Round {
    /// Returns the lines that it leaves unsolved, and the number that needed a search.
    fn run(self, cells: &dyn Cells, x: &mut Factored, suspects: &[Vec<bool>; 2]) -> (Lost, usize) {
        let mut searched = 0;
        let lost = [0, 1].map(|side| {
            let (own, other) = AXES[side].first((&mut x.u, &mut x.v));
            let (stride, rank) = (own.stride(), own.ncols());
            let rows = own.padded_mut().par_chunks_mut(stride).enumerate();
            let verdicts: Vec<(usize, bool)> = rows
                .filter(|&(line, _)| suspects[side][line])
                .map_init(LineReader::default, |reader, (line, row)| {
                    let sizes = reader.read(cells, (AXES[side], line), 1, (row, other), 0.0);
                    (!self.is_clear(sizes, rank)).then(|| {
                        let search = Line::new(reader.cells(), other, self.level);
                        (line, self.solve(search, &mut row[..rank], (side, line)))
                    })
                })
                .flatten()
                .collect();
            searched += verdicts.len();
            verdicts.into_iter().filter(|verdict| !verdict.1).map(|verdict| verdict.0).collect()
        });
        (lost, searched)
    }

    /// Whether a line fits so many cells that no other choice could.
    fn is_clear(self, sizes: &[f64], rank: usize) -> bool {
        let support = count_within(sizes, self.level);
        let overlap = if self.is_noisy { OVERLAP } else { 0 };
        rank == 0 || support == sizes.len() || 2 * support >= sizes.len() + rank + overlap
    }

    /// Moves `row` to the best choice that has enough support. Returns whether that is the only one.
    fn solve(self, mut search: Line, row: &mut [f64], (side, line): (usize, usize)) -> bool {
        let spare = search.spare_cells();
        if spare == 0 {
            return self.is_noisy;
        }
        let mut rng = stream((2 * self.number + side) as u64, line as u64);
        let (best, leads) = search.search(row, self.effort, &mut rng);
        let checks = best.support.saturating_sub(row.len());
        let least = LEAST_SUPPORT[usize::from(self.is_noisy)];
        let is_supported = checks as f64 >= least * spare as f64;
        // A line that is merely noisier than the rest is better off under its own width.
        let is_parted = self.is_sharp || has_gap(&best.residuals, row.len(), self.level);
        if is_supported && leads && is_parted {
            row.copy_from_slice(&best.coefficients);
        }
        is_supported && (leads || !self.is_sharp)
    }
}
