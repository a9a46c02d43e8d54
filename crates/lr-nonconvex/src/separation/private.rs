//! Components that belong to a few lines. Those lines can then fit cells whatever they hold, so
//! their outliers hide in the low-rank part.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use lr_core::Factored;
use lr_linalg::{product, thin_qr};

use super::scales::AXES;
use super::tall::{map_blocks, rows_of, times, triangle};

/// A line's share of the length of some component, squared, above which that is worth a look.
const LEVERAGE: f64 = 0.9;
/// With less than this share in the other lines, taking a line away leaves too few digits.
const ROUNDING: f64 = 1e-10;

/// A component of a few lines.
pub(super) struct Private {
    pub side: usize,
    pub lines: Vec<usize>,
    /// The fit without it.
    pub rest: Factored,
}

/// A component that puts less than `level`, as a root mean square, in all but `most` lines, and
/// in two thirds of them at least.
pub(super) fn find(x: &Factored, level: f64, most: usize) -> Option<Private> {
    // A lone component is the whole answer.
    (0..2).filter(|_| x.width() > 1).find_map(|side| find_on(side, x, level, most))
}

/// Takes away the line of most leverage, again and again, until one is left with a component.
fn find_on(side: usize, x: &Factored, level: f64, most: usize) -> Option<Private> {
    let (own, rank) = (AXES[side].first((&x.u, &x.v)).0, x.width());
    let most = most.min((own.nrows() / 3).max(2));
    // `own·turn` has orthonormal columns, over the lines that are left.
    let mut turn = Mat::identity(rank, rank);
    triangle(own).solve_upper_triangular_in_place(&mut turn);
    let of_block = |lines| {
        let q = product(rows_of(own, &lines), turn.as_ref());
        let mut squares = vec![0.0; lines.len()];
        for a in 0..rank {
            squares.iter_mut().zip(q.col_as_slice(a)).for_each(|(sum, x)| *sum += x * x);
        }
        squares
    };
    let (mut leverages, mut taken) = (map_blocks(own, of_block).concat(), Vec::new());
    while taken.len() < most {
        let (line, &leverage) = leverages.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
        // The lines of a component have a leverage of 1 between them.
        if !leverage.is_finite() || leverage * ((most - taken.len()) as f64) < LEVERAGE {
            break;
        }
        taken.push(line);
        let row = product(own.as_ref().subrows(line, 1), turn.as_ref());
        let direction = product(turn.as_ref(), row.transpose());
        if leverage > LEVERAGE
            && let Some(found) = split(side, x, &direction, &taken, level)
        {
            return Some(found);
        }
        let left = 1.0 - leverage;
        if left < ROUNDING {
            break;
        }
        // Without this line, another's leverage rises by `hᵢⱼ²/(1 − hᵢᵢ)`.
        let links = product(own.as_ref(), direction.as_ref());
        leverages
            .iter_mut()
            .zip(links.col_as_slice(0))
            .for_each(|(h, link)| *h += link * link / left);
        leverages[line] = f64::NEG_INFINITY;
        let stretch = (left.sqrt().recip() - 1.0) / leverage;
        matmul(&mut turn, Accum::Add, &direction, &row, stretch, Par::Seq);
    }
    None
}

/// Splits off the component along `direction`, if it lies in the `taken` lines.
fn split(
    side: usize,
    x: &Factored,
    direction: &Mat<f64>,
    taken: &[usize],
    level: f64,
) -> Option<Private> {
    let ((own, other), rank) = (AXES[side].first((&x.u, &x.v)), x.width());
    let first = |a: usize, b: usize| if b == 0 { direction[(a, 0)] } else { f64::from(a == b) };
    let basis = thin_qr(Mat::from_fn(rank, rank, first).as_ref()).q;
    let [mut part, across] =
        [own, other].map(|factor| product(factor.as_ref(), basis.get(.., ..1)));
    let bound = level * (other.nrows() as f64).sqrt() / across.norm_l2();
    let lines = taken.iter().copied().filter(|&line| part[(line, 0)].abs() > bound).collect();
    taken.iter().for_each(|&line| part[(line, 0)] = 0.0);
    (part.norm_l2() <= bound * (own.nrows() as f64).sqrt()).then(|| {
        let [u, v] = [&x.u, &x.v].map(|factor| times(factor, basis.get(.., 1..)));
        Private { side, lines, rest: Factored { u, v } }
    })
}
