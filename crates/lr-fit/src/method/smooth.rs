//! The methods that descend a smooth function of the factors.

use lr_core::Factored;
use lr_nonconvex::{
    AlternatingMinimization, CubicRegularization, GradientDescent, NegativeCurvature,
    PerturbedDescent, SmoothProblem, TrustRegion, psd_spectral_start, random_start, spectral_start,
};

use super::{Family, Job, Recipe, Source};
use crate::solve::solved;
use crate::{Error, Start};

pub const GRADIENT: Recipe = Recipe::new(Family::Smooth, |job| {
    Ok(solved!(GradientDescent::new(job.smooth(), job.lambda, job.start()?)?, job.control))
});

pub const PERTURBED: Recipe = Recipe::new(Family::Smooth, |job| {
    let solver = PerturbedDescent::new(job.smooth(), job.lambda, job.start()?)?;
    Ok(solved!(solver.seed(job.settings.seed), job.control))
});

pub const NEGATIVE_CURVATURE: Recipe = Recipe::new(Family::Smooth, |job| {
    let solver = NegativeCurvature::new(job.smooth(), job.lambda, job.start()?)?;
    Ok(solved!(solver.seed(job.settings.seed), job.control))
});

pub const TRUST_REGION: Recipe = Recipe::new(Family::Smooth, |job| {
    let solver = TrustRegion::new(job.smooth(), job.lambda, job.start()?)?;
    Ok(solved!(solver.seed(job.settings.seed), job.control))
});

pub const CUBIC: Recipe = Recipe::new(Family::Smooth, |job| {
    let solver = CubicRegularization::new(job.smooth(), job.lambda, job.start()?)?;
    Ok(solved!(solver.seed(job.settings.seed), job.control))
});

pub const ALTERNATING: Recipe = Recipe::new(Family::Smooth, |job| {
    let halves_are_regressions = !job.settings.psd && job.settings.loss_recipe().is_none();
    let solver = match job.source {
        Source::Cells(entries) if halves_are_regressions => {
            AlternatingMinimization::new(entries, job.lambda, job.start()?)?
        }
        _ => AlternatingMinimization::general(job.smooth(), job.lambda, job.start()?)?,
    };
    Ok(solved!(solver, job.control))
});

impl<'a> Job<'a> {
    pub(super) fn smooth(&self) -> SmoothProblem<'a> {
        SmoothProblem { problem: self.problem, psd: self.settings.psd }
    }

    /// The first factors of a smooth method.
    pub(super) fn start(&self) -> Result<Factored, Error> {
        let start = match self.settings.start {
            Start::Random => random_start,
            Start::Spectral if self.settings.psd => psd_spectral_start,
            Start::Spectral => spectral_start,
        };
        Ok(start(&self.problem, self.rank(), self.settings.seed)?)
    }
}
