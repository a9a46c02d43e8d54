//! 1-bit completion: the cells are labels, and an estimate is the probability of the label 1.

mod new_rows;
mod stated;

use lr_core::{Control, Entries};
use lr_nonconvex::BinaryLink;

pub(crate) use self::new_rows::{solve_rows, tune_ridge};
use crate::link::Link;
use crate::pattern::Pattern;
use crate::{Center, Error, Fit, Loss, Model, Settings, Table, automatic};

impl Settings {
    /// Whether the loss is one for labels: logistic or probit.
    pub fn is_binary(&self) -> bool {
        self.binary_link().is_some()
    }

    pub(crate) fn binary_link(&self) -> Option<BinaryLink> {
        match self.loss? {
            Loss::Logistic => Some(BinaryLink::Logistic),
            Loss::Probit => Some(BinaryLink::Probit),
            _ => None,
        }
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

pub(crate) fn fit(
    table: &Table,
    pattern: &Pattern,
    settings: &Settings,
    control: &Control,
) -> Result<Fit, Error> {
    let link = settings.binary_link().expect("the loss is one for labels");
    let unsuited = [
        (settings.center != Center::None, "--center"),
        (settings.scale, "--scale"),
        (settings.psd, "--psd"),
        (table.entries.weights().is_some(), "weights"),
    ];
    if let Some((_, option)) = unsuited.into_iter().find(|(is_given, _)| *is_given) {
        let loss = settings.loss.unwrap_or_default().name();
        return Err(Error::Settings(format!(
            "--loss {loss} fits plain labels, and takes no {option}"
        )));
    }
    let solve = if settings.is_automatic() { automatic::fit_labels } else { stated::fit };
    solve(table, &table.labels()?, link, pattern, settings, control)
}
