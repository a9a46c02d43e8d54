//! The fit of a given rank and penalty, on a cluster.

use lr_core::{Control, Status, is_runaway, run};
use lr_linalg::vector::max_abs;
use lr_nonconvex::RankGrowth;

use crate::groups::balance_each_group;
use crate::penalized::Assessed;
use crate::prepare::{Preparation, safe_unit};
use crate::store::Data;
use crate::stranded::VANISHED;
use crate::units::Units;
use crate::{Error, Fit, Settings};

pub(super) fn fit(data: &Data, settings: &Settings, control: &Control) -> Result<Fit, Error> {
    let (pattern, overall) = (data.pattern, &data.profile.overall);
    let unit = safe_unit(max_abs(&[overall.least, overall.most]));
    let units = |scale| Units::scaled(vec![scale; pattern.shape().1]);
    let preparation = Preparation { unit, ..units(1.0).preparation(pattern.shape().0) };
    let lambda = preparation.penalty(settings.lambda.unwrap_or(0.0));
    let blocks = data.store.blocks(&units(unit), 1)?;
    let mut solver = RankGrowth::on(blocks, settings.rank, lambda, settings.seed)?;
    let mut report = run(&mut solver, control)?;
    let fetched = solver.fetch()?;
    let x = balance_each_group(data.store, &fetched)?;
    // Nothing holds the cells between groups, so only their balanced size shows a fit that ran away.
    if report.status == Status::Diverged && solver.is_settled(report.trace[0].tolerance) {
        let (size, typical) =
            (x.norm() / (x.shape().0 as f64 * x.shape().1 as f64).sqrt(), overall.rms() / unit);
        let misfit = (solver.misfit() / pattern.cells() as f64).sqrt();
        if !is_runaway(size / typical, || misfit / typical) {
            report.status = Status::Converged;
        }
    }

    // The cells are out of reach, but a column whose factor has vanished cannot be fitting them.
    let reach = max_abs(x.u.padded()) * unit;
    let is_stranded = |(j, size): (usize, f64)| reach * max_abs(x.v.row(j)) < VANISHED * size;
    let sizes = data.profile.each(|column| column.mean.abs());
    let stranded = lambda == 0.0 && sizes.into_iter().enumerate().any(is_stranded);
    if stranded && report.status == Status::Converged {
        report.status = Status::Stalled;
    }
    let assessed = Assessed {
        svd: x.svd()?,
        report,
        misfit: 0.5 * solver.misfit(),
        train_rmse: unit * (solver.misfit() / pattern.cells() as f64).sqrt(),
        stranded,
        fallback: data.means()?,
    };
    Ok(assessed.into_fit(data.ids, pattern, &preparation, settings))
}
