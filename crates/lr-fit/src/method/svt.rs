//! Singular value thresholding.

use lr_convex::Svt;

use super::{Family, Job, Recipe};
use crate::solve::{Solved, solved};
use crate::{Error, Settings};

pub const SVT: Recipe = Recipe { objection, ..Recipe::new(Family::Convex, solve) };

fn solve(job: &Job) -> Result<Solved, Error> {
    Ok(solved!(Svt::new(job.problem)?.seed(job.settings.seed), job.control))
}

fn objection(settings: &Settings) -> Option<&'static str> {
    if settings.loss_recipe().is_some() {
        return Some("is only for the squared loss");
    }
    settings.is_penalized().then_some("is for noiseless data, and takes no --lambda")
}
