//! Completion of a symmetric positive semidefinite matrix.

mod automatic;

use std::collections::BTreeMap;

use lr_core::{Control, Duplicates, Entries, Problem, Triplets};
use lr_nonconvex::{LeastSquares, Reweighted, Structure};

use self::automatic::Chosen;
use crate::method::Task;
use crate::pattern::Pattern;
use crate::penalized::Prepared;
use crate::solve::{self, Solved, solved};
use crate::{Center, Error, Fit, Loss, Method, Settings, Table};

pub(crate) fn fit(table: &Table, settings: &Settings, control: &Control) -> Result<Fit, Error> {
    check(table, settings)?;
    // A known cell tells its mirror image too, so one triangle leaves no row or column empty.
    let mirrored = merged(table.entries, |i, j| [(i, j), (j, i)])?;
    let pattern = Pattern::of(&mirrored);
    let prepared = Prepared::new(table, &pattern, settings);
    // Counted twice, a pair of mirror images would seem to confirm a fit with too many components.
    let triangle = merged(&prepared.entries, |i, j| [(i.min(j), i.max(j))])?;
    let (solved, lambda, rmse) = if settings.method == Method::Auto && settings.lambda.is_none() {
        let Chosen { solved, lambda, rmse } = automatic::fit(&triangle, settings, control)?;
        (solved, lambda.map(|lambda| lambda * prepared.unit()), rmse)
    } else {
        let lambda = prepared.penalty(settings.lambda.unwrap_or(0.0));
        (solve(&triangle, settings, lambda, control)?, settings.lambda, None)
    };
    let mut fit = prepared.assess(solved, &Settings { lambda, ..settings.clone() }, control)?;
    fit.summary.estimated_rmse = rmse.map(|rmse| rmse * prepared.unit());
    fit.summary.warnings.extend(settings.idle_options(Task::Complete));
    fit.summary.problem += ", among positive semidefinite matrices";
    fit.summary.warnings.extend(pattern.warnings(&Table { entries: &mirrored, ..table.clone() }));
    fit.summary.warnings.extend(settings.bounds.warning(table.entries));
    fit.model.bounds = settings.bounds;
    Ok(fit)
}

fn solve(
    triangle: &Entries,
    settings: &Settings,
    lambda: f64,
    control: &Control,
) -> Result<Solved, Error> {
    let (Problem { operator, data, .. }, &Settings { rank, seed, .. }) =
        (triangle.problem(), settings);
    Ok(if settings.method != Method::Auto {
        solve::solve(triangle, settings, lambda, control)?
    } else if lambda > 0.0 || (rank.is_some() && settings.lambda.is_some()) {
        solved!(LeastSquares::new(operator, data, rank, Structure::Psd, lambda, seed)?, control)
    } else {
        solved!(Reweighted::new(operator, data, rank, Structure::Psd, false, seed)?, control)
    })
}

fn check(Table { entries, rows, columns }: &Table, settings: &Settings) -> Result<(), Error> {
    let shape = entries.shape();
    if shape.0 != shape.1 {
        return Err(lr_core::Error::NotSquare { shape }.into());
    }
    if settings.center != Center::None || settings.scale {
        return Err(Error::Settings(
            "--psd takes no --center or --scale, which would undo it".into(),
        ));
    }
    if settings.method.is_robust() || settings.loss.is_some_and(|loss| loss != Loss::Squared) {
        return Err(Error::Settings("--psd completes under the squared loss only".into()));
    }
    let place = |row| columns.position(&rows.id(row)).filter(|&column| column != row);
    let mut misplaced = (0..shape.0).filter_map(|row| Some((row, place(row)?)));
    match misplaced.next().filter(|_| rows.is_named() && columns.is_named()) {
        Some((row, column)) => Err(Error::Mismatch(format!(
            "--psd needs the rows and the columns in one order, but {} is row {} and column {} (counted from 1)",
            rows.id(row),
            row + 1,
            column + 1
        ))),
        None => Ok(()),
    }
}

/// Sends each cell to its `places`. Cells that meet become their weighted mean, with their total weight.
fn merged<const COPIES: usize>(
    entries: &Entries,
    places: impl Fn(u32, u32) -> [(u32, u32); COPIES],
) -> Result<Entries, Error> {
    let mut means = BTreeMap::new();
    for (cell, (i, j, value)) in entries.iter().enumerate() {
        let weight = entries.weights().map_or(1.0, |weights| weights[cell]);
        for place in places(i as u32, j as u32) {
            let (mean, total) = means.entry(place).or_insert((value, 0.0));
            *total += weight;
            *mean += weight / *total * (value - *mean);
        }
    }
    let mut cells = Triplets::default();
    means.iter().for_each(|(&(i, j), &(mean, _))| cells.push(i, j, mean));
    let (side, weights) = (entries.shape().0, means.values().map(|&(_, total)| total).collect());
    Ok(Entries::from_triplets(side, side, cells, Duplicates::Refuse)?.with_weights(weights)?)
}
