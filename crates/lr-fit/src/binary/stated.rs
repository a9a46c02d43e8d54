//! Fits of labels whose problem the caller has stated: a penalty or a method.

use lr_core::{Axis, Control, Entries, Factored, Problem, Status, certify_roughly};
use lr_nonconvex::BinaryLink;

use super::as_bit;
use crate::automatic::misfit;
use crate::link::Link;
use crate::methods::{Solved, solve};
use crate::model::Estimate;
use crate::pattern::Pattern;
use crate::penalized::{GAP_ACCURACY, ZERO_FIT, fallback};
use crate::prepare::Preparation;
use crate::row_model::RowModel;
use crate::{Center, Error, Fit, Method, Model, Settings, Summary, Table, smooth};

/// A margin whose loss is lost in rounding under either link, so that nothing holds it back.
const SATURATED: f64 = 36.0;

/// Minimises `Σ loss + λ‖X‖*` over the scores `X` of `labels`.
pub(super) fn fit(
    table: &Table,
    labels: &Entries,
    link: BinaryLink,
    pattern: &Pattern,
    settings: &Settings,
    control: &Control,
) -> Result<Fit, Error> {
    let (lambda, loss) = (settings.lambda.unwrap_or(0.0), settings.loss.unwrap_or_default().name());
    if lambda == 0.0 && settings.rank.is_none() {
        return Err(Error::Settings(format!(
            "the {loss} loss has no minimum without a penalty or a rank; give a --lambda above 0"
        )));
    }
    let method = match (settings.method, settings.rank) {
        (Method::Auto, None) => Method::Mm,
        (Method::Auto, Some(_)) => Method::TrustRegion,
        (given, _) => given,
    };
    let chosen = Settings { method, ..settings.clone() };
    let Solved { x, mut report, certificate } = solve(labels, &chosen, lambda, control)?;
    let problem = Problem { loss: link.loss(), ..labels.problem() };
    let verdict = smooth::verdict(problem, &chosen, lambda, &x)?;
    let svd = x.svd()?;
    let x = Factored::from_svd(&svd);
    if lambda == 0.0 && is_separated(labels, &problem.measure(&x)) {
        report.status = Status::Diverged;
    }
    let certificate = match certificate {
        None if lambda > 0.0 => {
            Some(certify_roughly(&problem, &svd, lambda, GAP_ACCURACY, settings.seed)?)
        }
        proof => proof,
    };

    let rank = settings.rank.map_or(String::new(), |rank| format!(" at rank {rank},"));
    let stated = format!("the {loss} loss{rank} with a nuclear-norm penalty of {lambda:?}");
    let mut summary = Summary::new(settings.method.name(), stated, x.width(), report);
    let (bits, links) =
        (labels.map(|_, _, label| as_bit(label)), vec![Link::Binary(link); table.columns.len()]);
    summary.lambda = Some(lambda);
    summary.objective = Some(problem.value(&x) + lambda * svd.s.iter().sum::<f64>());
    summary.gap = certificate.map(|proof| proof.gap);
    summary.train_rmse = Some(misfit(&bits, &x, &links));
    summary.warnings.extend((x.width() == 0 && lambda > 0.0).then(|| ZERO_FIT.into()));
    summary.spectrum = svd.s;
    // A point that ran away is no minimum, however flat the loss is there.
    summary.add_verdict(verdict.filter(|_| summary.status != Status::Diverged));

    let plain = Preparation::new(&bits, Center::None, false);
    let estimate = Estimate {
        fallback: fallback(&bits, &plain, Center::None),
        row_model: RowModel::of_fit(&plain, &x, lambda),
        factors: x,
        links,
        uncertainty: None,
    };
    Ok(Fit { model: Model::new(table, pattern, estimate), summary })
}

/// Whether these scores would fit better the larger they grew. That is certain if all the labels
/// of one row or column have the sign of their scores, since that line can be scaled up alone.
fn is_separated(labels: &Entries, scores: &[f64]) -> bool {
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
