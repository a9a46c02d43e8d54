//! The losses for labels.

use lr_core::{Logistic, Probit};
use lr_nonconvex::BinaryLink;

use super::Recipe;
use crate::link::Link;

pub const LOGISTIC: Recipe =
    Recipe { function: &Logistic, link: Link::Binary(BinaryLink::Logistic) };

pub const PROBIT: Recipe = Recipe { function: &Probit, link: Link::Binary(BinaryLink::Probit) };
