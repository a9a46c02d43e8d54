//! Components that belong to a single line. Such a line is fitted whatever it holds, so its
//! outliers hide in the low-rank part.

use faer::Mat;
use lr_core::Factored;
use lr_linalg::{Panel, product, thin_qr};

use super::scales::AXES;

/// A line's share of the length of some component, squared, above which that is worth a look.
const LEVERAGE: f64 = 0.9;

/// A component of one line.
pub(super) struct Private {
    pub side: usize,
    pub line: usize,
    /// The fit without it, and so with zeros in that line.
    pub rest: Factored,
}

/// A component that puts less than `level`, as a root mean square, in all lines but one.
pub(super) fn find(x: &Factored, level: f64) -> Option<Private> {
    let (rank, (rows, cols)) = (x.width(), x.shape());
    let of_side = |side: usize| {
        let (own, other) = AXES[side].first((&x.u, &x.v));
        let qr = thin_qr(own.as_ref());
        let lines = (0..own.nrows()).filter(|&line| qr.q.row(line).squared_norm_l2() > LEVERAGE);
        lines.into_iter().find_map(|line| {
            // Turned so that the line has a part in the first component alone.
            let first =
                |a: usize, b: usize| if b == 0 { qr.q[(line, a)] } else { f64::from(a == b) };
            let turn = thin_qr(Mat::from_fn(rank, rank, first).as_ref()).q;
            let mut own = product(qr.q.as_ref(), turn.as_ref());
            let other = product(other.as_ref(), product(qr.r.transpose(), turn.as_ref()).as_ref());
            own.row_mut(line).fill(0.0);
            let elsewhere = own.col(0).norm_l2() * other.col(0).norm_l2();
            (elsewhere <= level * (rows as f64 * cols as f64).sqrt()).then(|| {
                let [own, other] = [own, other].map(|factor| Panel::from(factor.get(.., 1..)));
                let (u, v) = AXES[side].first((own, other));
                Private { side, line, rest: Factored { u, v } }
            })
        })
    };
    // A lone component is the whole answer.
    (0..2).filter(|_| rank > 1).find_map(of_side)
}
