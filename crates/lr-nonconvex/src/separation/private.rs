//! Components that belong to one line or two. Such a line is fitted whatever it holds, so its
//! outliers hide in the low-rank part.

use faer::Mat;
use lr_core::Factored;
use lr_linalg::{Panel, product, thin_qr};

use super::scales::AXES;

/// A line's share of the length of some component, squared, above which that is worth a look.
const LEVERAGE: f64 = 0.9;
/// Of two lines that share a component, one holds at least this share of it.
const PAIRED: f64 = 0.5;

/// A component of one line or two.
pub(super) struct Private {
    pub side: usize,
    pub lines: Vec<usize>,
    /// The fit without it, and so with zeros in those lines.
    pub rest: Factored,
}

/// A component that puts less than `level`, as a root mean square, in all lines but one.
pub(super) fn find(x: &Factored, level: f64) -> Option<Private> {
    (0..2).find_map(|side| find_on(side, x, level))
}

/// The same for all lines but two: once one is blanked, the component is the other's alone.
pub(super) fn find_shared(x: &Factored, level: f64) -> Option<Private> {
    let of_side = |side: usize| {
        let q = thin_qr(AXES[side].first((&x.u, &x.v)).0.as_ref()).q;
        let leverages: Vec<f64> = q.row_iter().map(|row| row.squared_norm_l2()).collect();
        (0..q.nrows()).filter(|&line| leverages[line] >= PAIRED).find_map(|line| {
            // Without this line, another's leverage rises by `hᵢⱼ²/(1 − hᵢᵢ)`.
            let links = product(q.as_ref(), q.subrows(line, 1).transpose());
            let raised = |j: usize| leverages[j] + links[(j, 0)].powi(2) / (1.0 - leverages[line]);
            (0..q.nrows()).find(|&j| j != line && raised(j) > LEVERAGE)?;
            let mut blanked = x.clone();
            AXES[side].first((&mut blanked.u, &mut blanked.v)).0.row_mut(line).fill(0.0);
            let mut found = find_on(side, &blanked, level)?;
            found.lines.push(line);
            Some(found)
        })
    };
    (0..2).filter(|_| x.width() > 1).find_map(of_side)
}

fn find_on(side: usize, x: &Factored, level: f64) -> Option<Private> {
    let (rank, (rows, cols)) = (x.width(), x.shape());
    // A lone component is the whole answer.
    if rank <= 1 {
        return None;
    }
    let (own, other) = AXES[side].first((&x.u, &x.v));
    let qr = thin_qr(own.as_ref());
    let lines = (0..own.nrows()).filter(|&line| qr.q.row(line).squared_norm_l2() > LEVERAGE);
    lines.into_iter().find_map(|line| {
        // Turned so that the line has a part in the first component alone.
        let first = |a: usize, b: usize| if b == 0 { qr.q[(line, a)] } else { f64::from(a == b) };
        let turn = thin_qr(Mat::from_fn(rank, rank, first).as_ref()).q;
        let mut own = product(qr.q.as_ref(), turn.as_ref());
        let other = product(other.as_ref(), product(qr.r.transpose(), turn.as_ref()).as_ref());
        own.row_mut(line).fill(0.0);
        let elsewhere = own.col(0).norm_l2() * other.col(0).norm_l2();
        (elsewhere <= level * (rows as f64 * cols as f64).sqrt()).then(|| {
            let [own, other] = [own, other].map(|factor| Panel::from(factor.get(.., 1..)));
            let (u, v) = AXES[side].first((own, other));
            Private { side, lines: vec![line], rest: Factored { u, v } }
        })
    })
}
