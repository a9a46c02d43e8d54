//! Telling a fit that has run away from one that is large for a reason.

use lr_linalg::vector;

use crate::{Entries, Factored};

/// Unknown cells this many times the size of the known ones are suspect.
const SUSPECT: f64 = 5.0;

/// Whether `x` lowers its misfit only by growing without bound on the unknown cells.
///
/// Without a penalty there may be no best fit of a given rank: for `[0 1; 1 ?]` at rank 1 the
/// residual is the reciprocal of the fill. An exact fit may be large too, as `[1 1e3; 1e3 ?]` is,
/// but its residual is then far below that reciprocal.
pub fn has_run_away(entries: &Entries, x: &Factored) -> bool {
    let data = vector::norm(entries.problem().data);
    let misfit = || (2.0 * entries.problem().value(x)).sqrt() / data;
    is_runaway((x.dot(x) * entries.density()).sqrt() / data, misfit)
}

/// The test of [`has_run_away`], given the size of a typical cell of the fit and of its misfit, both
/// relative to a typical known cell.
pub fn is_runaway(growth: f64, misfit: impl FnOnce() -> f64) -> bool {
    growth > SUSPECT && growth * misfit() > 1e-4
}
