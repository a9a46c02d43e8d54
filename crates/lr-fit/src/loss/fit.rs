//! Completion under any loss that has a [`Recipe`].

use lr_core::{Control, Entries, Factored, Problem, Status, certify_roughly};

use super::Recipe;
use crate::automatic::{fit_labels, misfit};
use crate::binary::{as_bit, is_separated};
use crate::link::Link;
use crate::model::Estimate;
use crate::pattern::Pattern;
use crate::penalized::{GAP_ACCURACY, ZERO_FIT, fallback};
use crate::prepare::Preparation;
use crate::row_model::RowModel;
use crate::solve::{Solved, solve};
use crate::verdict::verdict;
use crate::{Center, Error, Fit, Model, Settings, Summary, Table};

pub(crate) fn fit(
    table: &Table,
    pattern: &Pattern,
    settings: &Settings,
    control: &Control,
) -> Result<Fit, Error> {
    let recipe = settings.loss_recipe().expect("the other losses have fits of their own");
    check(table, settings)?;
    let Link::Binary(link) = recipe.link else {
        return fit_stated(table, table.entries, recipe, pattern, settings, control);
    };
    let labels = table.labels()?;
    if settings.is_automatic() {
        return fit_labels(table, &labels, link, pattern, settings, control);
    }
    fit_stated(table, &labels, recipe, pattern, settings, control)
}

fn check(table: &Table, settings: &Settings) -> Result<(), Error> {
    let loss = settings.loss.unwrap_or_default().name();
    let unsuited = [
        (settings.center != Center::None, "--center"),
        (settings.scale, "--scale"),
        (settings.psd, "--psd"),
        (table.entries.weights().is_some(), "weights"),
    ];
    let refusal = match unsuited.into_iter().find(|(is_given, _)| *is_given) {
        Some((_, option)) => {
            format!("--loss {loss} fits the cells as given, and takes no {option}")
        }
        None if settings.is_automatic() || settings.is_penalized() || settings.rank.is_some() => {
            return Ok(());
        }
        None => format!(
            "the {loss} loss may have no minimum without a penalty or a rank; give a --lambda above 0"
        ),
    };
    Err(Error::Settings(refusal))
}

/// Minimises `Σ loss + λ‖X‖*` over the scores `X` of `cells`, in which any labels are ±1.
fn fit_stated(
    table: &Table,
    cells: &Entries,
    Recipe { function, link }: Recipe,
    pattern: &Pattern,
    settings: &Settings,
    control: &Control,
) -> Result<Fit, Error> {
    let (lambda, are_labels) = (settings.lambda.unwrap_or(0.0), settings.is_binary());
    let chosen = Settings { method: settings.method_for_loss(), ..settings.clone() };
    let Solved { x, mut report, certificate } = solve(cells, &chosen, lambda, control)?;
    let problem = Problem { loss: function, ..cells.problem() };
    let verdict = verdict(problem, &chosen, lambda, &x)?;
    let svd = x.svd()?;
    let x = Factored::from_svd(&svd);
    let runs_away = || match are_labels {
        true => is_separated(cells, &problem.measure(&x)),
        false => lr_core::has_run_away(cells, &x),
    };
    if lambda == 0.0 && runs_away() {
        report.status = Status::Diverged;
    }
    let certificate = match certificate {
        None if lambda > 0.0 => {
            Some(certify_roughly(&problem, &svd, lambda, GAP_ACCURACY, settings.seed)?)
        }
        proof => proof,
    };

    let loss = settings.loss.unwrap_or_default().name();
    let rank = settings.rank.map_or(String::new(), |rank| format!(" at rank {rank},"));
    let stated = format!("the {loss} loss{rank} with a nuclear-norm penalty of {lambda:?}");
    let mut summary = Summary::new(settings.method.name(), stated, x.width(), report);
    let values = cells.map(|_, _, cell| if are_labels { as_bit(cell) } else { cell });
    let links = vec![link; table.columns.len()];
    summary.lambda = Some(lambda);
    summary.objective = Some(problem.value(&x) + lambda * svd.s.iter().sum::<f64>());
    summary.gap = certificate.map(|proof| proof.gap);
    summary.train_rmse = Some(misfit(&values, &x, &links));
    summary.warnings.extend((x.width() == 0 && lambda > 0.0).then(|| ZERO_FIT.into()));
    summary.spectrum = svd.s;
    // A point that ran away is no minimum, however flat the loss is there.
    summary.add_verdict(verdict.filter(|_| summary.status != Status::Diverged));

    let plain = Preparation::new(&values, Center::None, false);
    let estimate = Estimate {
        fallback: fallback(&values, &plain, Center::None),
        row_model: RowModel::of_fit(&plain, &x, lambda),
        factors: x,
        links,
        uncertainty: None,
    };
    Ok(Fit { model: Model::new(table, pattern, estimate), summary })
}
