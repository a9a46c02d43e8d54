//! Checks and describes a solver's answer to a sensing problem.

use lr_core::{Control, Factored, Report, Status, certify};
use lr_linalg::vector;
use lr_nonconvex::{Misfit, Structure};

use super::judge::Finding;
use super::units::Units;
use super::{Posed, Recovery};
use crate::method::{Family, Task};
use crate::solve::Solved;
use crate::{Error, Summary};

/// Residuals below this share of the fitted values are an exact fit, unless the tolerance is wider.
const EXACT: f64 = 1e-6;
/// The accuracy of the duality gap.
const GAP_ACCURACY: f64 = 1e-6;

impl Posed<'_> {
    pub fn assess(
        &self,
        Solved { x, report, .. }: Solved,
        structure: Structure,
        units: &Units,
        control: &Control,
    ) -> Result<Recovery, Error> {
        let Self { problem, settings, robust, lambda, .. } = *self;
        // Factors that overflowed hold nothing worth keeping.
        let x = if x.penalty().is_finite() { x } else { Factored::zero(x.shape()) };
        let (svd, measured, unit) = (x.svd()?, problem.measure(&x), units.of_data);
        let (rank, nuclear_norm) = (svd.s.len(), svd.s.iter().sum::<f64>());
        let misfit = Misfit::new(&measured, problem.data, structure.unknowns(x.shape(), rank));
        let tolerance = control.tolerance.map_or(EXACT, |tolerance| tolerance.max(EXACT));
        let outliers = robust.then(|| misfit.outliers(tolerance));
        let mut residuals = measured;
        vector::combine(&mut residuals, 1.0, -1.0, problem.data);
        let squares = vector::dot(&residuals, &residuals);
        outliers.iter().flatten().for_each(|&i| residuals[i] = 0.0);
        residuals.iter_mut().enumerate().for_each(|(i, e)| *e *= units.of_value(i));
        let inliers = residuals.len() - outliers.as_ref().map_or(0, Vec::len);
        let rmse = vector::norm(&residuals) / (inliers as f64).sqrt();

        let is_noiseless = lambda == 0.0 && settings.method.family() == Some(Family::Convex);
        let is_exact = match robust {
            true => misfit.is_exact(tolerance),
            false => rmse <= tolerance * vector::rms(problem.data),
        };
        let finding = match report.status {
            Status::Converged | Status::Stalled if lambda == 0.0 && is_exact => {
                self.judge_exact(&x, structure, rank, outliers.as_deref().unwrap_or_default())?
            }
            Status::Converged | Status::Stalled if lambda == 0.0 => {
                let rest = control
                    .after(report.trace.last().map_or_else(Default::default, |last| last.elapsed));
                Some(self.judge_inexact(&misfit, tolerance, &rest)?)
            }
            Status::Diverged => {
                Some((Status::Diverged, "the method ran away; try --method auto".into()))
            }
            _ if rank == 0 && lambda > 0.0 && squares > 0.0 => Some((
                Status::Converged,
                "the penalty is so large that the matrix is zero; lower --lambda".into(),
            )),
            _ => None,
        };
        let mut summary = self.summarise(structure, rank, report, finding, is_noiseless);
        summary.warnings.extend(settings.idle_options(Task::Sense));
        summary.train_rmse = Some(unit * rmse);
        summary.spectrum = svd.s.iter().map(|value| value * units.of_matrix()).collect();
        if is_noiseless {
            summary.objective = Some(nuclear_norm * units.of_matrix());
        } else if !robust {
            summary.lambda = Some(settings.lambda.unwrap_or(0.0));
            summary.objective = Some((0.5 * squares + lambda * nuclear_norm) * unit * unit);
        }
        if lambda > 0.0 && !settings.psd {
            summary.gap = Some(certify(&problem, &svd, lambda, GAP_ACCURACY, settings.seed)?.gap);
        }
        summary.add_verdict(crate::verdict::verdict(problem, settings, lambda, &x)?);
        let relative_error = (lambda == 0.0).then(|| misfit.expected_error(robust));
        let mut x = x;
        // The scale is a power of two, so the factors of a symmetric matrix stay proportional.
        x.u.scale(units.of_matrix());
        Ok(Recovery {
            x,
            outliers,
            relative_error: relative_error.filter(|e| e.is_finite()),
            summary,
        })
    }

    fn summarise(
        &self,
        structure: Structure,
        rank: usize,
        report: Report,
        finding: Option<Finding>,
        is_noiseless: bool,
    ) -> Summary {
        let kind = match structure {
            Structure::General => "matrix",
            Structure::Symmetric => "symmetric matrix",
            Structure::Psd => "positive semidefinite matrix",
        };
        let fit = if self.robust { "a robust fit" } else { "least squares" };
        let cap =
            self.settings.rank.map_or(String::new(), |most| format!(" of rank at most {most}"));
        let problem = match self.settings.lambda {
            _ if is_noiseless => "the least nuclear norm that matches the measurements".into(),
            Some(lambda) if lambda > 0.0 => {
                format!("{fit} for a {kind}{cap}, with a nuclear-norm penalty of {lambda:?}")
            }
            _ if cap.is_empty() => format!("{fit} for a {kind}, at the lowest rank found to fit"),
            _ => format!("{fit} for a {kind}{cap}"),
        };
        let mut summary = Summary::new(self.settings.method.name(), problem, rank, report);
        match finding {
            Some((status, cause)) if status != Status::Converged => {
                summary.status = status;
                summary.warnings = vec![format!("not converged: {cause}")];
            }
            Some((_, note)) if summary.status == Status::Converged => summary.warnings.push(note),
            _ => {}
        }
        summary
    }
}
