//! Principal component pursuit. It needs a dense matrix and no operator, so `rpca` runs it itself.

use super::{Family, Recipe};

pub const PURSUIT: Recipe =
    Recipe::new(Family::Pursuit, |_| unreachable!("pursuit serves only `rpca`"));
