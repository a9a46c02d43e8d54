//! The choice between one unit for all columns and a unit for each.

use lr_core::{Control, Status};

use super::cells::Cells;
use super::scaling::{Noise, Sample};
use super::solve::{Solved, solve};
use super::{EXACT, OUTLIER};
use crate::pattern::Pattern;
use crate::solve::continue_trace;
use crate::{Error, Method, Settings};

/// A fit in one choice of units.
pub(super) struct Attempt {
    pub per_column: bool,
    pub units: Vec<f64>,
    /// The size of a typical cell, as the solver saw it.
    pub typical: f64,
    pub solved: Solved,
    pub noise: Noise,
}

impl Attempt {
    /// Fits in the likelier units. If that leaves uneven noise, fits in the others too, and keeps
    /// the better. A named method sees the data as given, unless the settings ask for scaling.
    pub fn best(
        cells: Cells,
        pattern: &Pattern,
        sample: &Sample,
        largest: f64,
        settings: &Settings,
        control: &Control,
    ) -> Result<Self, Error> {
        let attempt = |per_column, control: &Control| {
            let units = sample.units(per_column);
            let solved = solve(cells, &units, largest, settings, control)?;
            let typical = if per_column { 1.0 } else { sample.overall() / units[0] };
            let noise = match solved.noise.filter(|&noise| OUTLIER * noise <= EXACT * typical) {
                Some(noise) => Noise::even(noise, units.len()),
                None => {
                    sample.noise(&solved.x, &units, 1.0 - pattern.spare_share(solved.x.width()))
                }
            };
            Ok::<_, Error>(Self { per_column, typical, noise, units, solved })
        };
        let is_free = settings.method == Method::Auto && !settings.scale;
        let first = attempt(settings.scale || (is_free && sample.has_unlike_columns()), control)?;
        let is_doubtful =
            first.noise.pooled > EXACT * first.typical && !first.noise.is_even(&first.units);
        let Some(left) = first.what_is_left(control).filter(|_| is_free && is_doubtful) else {
            return Ok(first);
        };
        let second = attempt(!first.per_column, &left)?;

        let mut trace = first.solved.report.trace.clone();
        continue_trace(&mut trace, second.solved.report.trace.clone());
        // A limit that cuts the comparison short leaves the whole fit unfinished.
        let cut = Some(second.solved.report.status).filter(|_| !second.has_ended());
        let mut best = if cut.is_none() && second.cost(pattern) < first.cost(pattern) {
            second
        } else {
            first
        };
        let report = &mut best.solved.report;
        (report.trace, report.status) = (trace, cut.unwrap_or(report.status));
        Ok(best)
    }

    fn has_ended(&self) -> bool {
        matches!(self.solved.report.status, Status::Converged | Status::Stalled | Status::Diverged)
    }

    /// The limits for a further run, if this one left any room.
    fn what_is_left<'a>(&self, control: &Control<'a>) -> Option<Control<'a>> {
        let last = self.solved.report.trace.last()?;
        let left = Control {
            max_iterations: control.max_iterations.map(|most| most - last.iteration),
            ..control.after(last.elapsed)
        };
        (self.has_ended() && left.max_iterations != Some(0)).then_some(left)
    }

    /// The cost of the noise, and of the rank. In the wrong units, a fit spends components on the
    /// noisiest columns, and a robust fit hides about two residuals with each unknown.
    /// A fit that failed comes last.
    fn cost(&self, pattern: &Pattern) -> (bool, f64) {
        let of_rank = -2.0 * pattern.spare_share(self.solved.x.width()).ln();
        (self.solved.report.status != Status::Converged, self.noise.cost(&self.units) + of_rank)
    }
}
