//! 1-bit completion: the cells are labels, and an estimate is the probability of the label 1.

mod new_rows;

use lr_core::{Axis, Entries};
use lr_nonconvex::BinaryLink;

pub(crate) use self::new_rows::{solve_rows, tune_ridge};
use crate::link::Link;
use crate::{Error, Model, Settings, Table};

/// A margin whose loss is lost in rounding under either link, so that nothing holds it back.
const SATURATED: f64 = 36.0;

impl Settings {
    /// Whether the loss is one for labels: logistic or probit.
    pub fn is_binary(&self) -> bool {
        self.loss_recipe().is_some_and(|recipe| matches!(recipe.link, Link::Binary(_)))
    }
}

impl Model {
    /// Whether the model was fitted to labels, so that its estimates are probabilities.
    pub fn is_binary(&self) -> bool {
        self.binary_link().is_some()
    }

    pub(crate) fn binary_link(&self) -> Option<BinaryLink> {
        match self.links.first()? {
            Link::Binary(link) => Some(*link),
            _ => None,
        }
    }
}

impl Table<'_> {
    /// The cells as labels of ±1. They must be 1 or 0, or else 1 or −1.
    pub(crate) fn labels(&self) -> Result<Entries, Error> {
        let count = |label| self.entries.values().iter().filter(|&&value| value == label).count();
        // Where both occur, the rarer is the likelier mistake.
        let no = if count(-1.0) > count(0.0) { -1.0 } else { 0.0 };
        match self.entries.iter().find(|&(_, _, value)| value != 1.0 && value != no) {
            None => Ok(self.entries.map(|_, _, value| if value == no { -1.0 } else { 1.0 })),
            Some((i, j, value)) => Err(Error::Label { place: self.place(i, j), value, no }),
        }
    }
}

/// A label of ±1 as 1 or 0.
pub(crate) fn as_bit(label: f64) -> f64 {
    f64::from(label > 0.0)
}

/// Whether these scores would fit better the larger they grew. That is certain if all the labels
/// of one row or column have the sign of their scores, since that line can be scaled up alone.
pub(crate) fn is_separated(labels: &Entries, scores: &[f64]) -> bool {
    let (rows, cols) = labels.shape();
    let mut least = [vec![f64::NAN; rows], vec![f64::NAN; cols]];
    for ((i, j, label), score) in labels.iter().zip(scores) {
        for (least, axis) in least.iter_mut().zip([Axis::Rows, Axis::Columns]) {
            let line = axis.first((i, j)).0;
            least[line] = least[line].min(label * score);
        }
    }
    least.iter().flatten().any(|&margin| margin > 0.0)
        || scores.iter().any(|score| score.abs() > SATURATED)
}
