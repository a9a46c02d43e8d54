//! Whether a fit with no penalty can be trusted.

use lr_core::{Control, Factored, Status};
use lr_nonconvex::{Misfit, Structure, is_determined};

use super::Posed;
use crate::Error;
use crate::solve::Solved;
use crate::summary::counted;

/// A warning, and the status that goes with it.
pub(super) type Finding = (Status, String);

impl Posed<'_> {
    /// An exact fit is the answer only if no other would be as exact.
    pub fn judge_exact(
        &self,
        x: &Factored,
        structure: Structure,
        rank: usize,
        outliers: &[usize],
    ) -> Result<Option<Finding>, Error> {
        let (unknowns, count) = (structure.unknowns(x.shape(), rank), self.problem.data.len());
        let ((rows, cols), inliers) = (x.shape(), count - outliers.len());
        let have = format!(
            "rank {rank} has {}, and {inliers} measurements fit",
            counted(unknowns, "unknown")
        );
        Ok(if inliers < unknowns {
            Some((
                Status::Stalled,
                format!("too few measurements: {have}, so other matrices fit as well"),
            ))
        } else if rank > 0
            && !is_determined(self.problem.operator, x, structure, self.settings.seed)?
        {
            let cause = "the measurements do not determine the matrix: they repeat one another or \
                         miss a part of it, so other matrices fit as well";
            Some((Status::Stalled, cause.into()))
        } else if !outliers.is_empty() && self.has_unchecked_line(structure, rank, outliers) {
            let cause = "some row or column is matched by no more measurements than it has \
                         unknowns, so it may follow the outliers";
            Some((Status::Stalled, cause.into()))
        } else if inliers == unknowns && rank < rows.min(cols) {
            Some((Status::Converged, format!("no measurement is left to check the fit: {have}")))
        } else if rank == 0 && inliers < count {
            Some((
                Status::Stalled,
                "the fit is zero, and takes every other value for an outlier".into(),
            ))
        } else if 2 * inliers < count {
            Some((Status::Converged, "the fit takes most of the measurements for outliers".into()))
        } else {
            None
        })
    }

    /// Whether at most `rank` inliers touch some row or column, as sparse matrices allow.
    fn has_unchecked_line(&self, structure: Structure, rank: usize, outliers: &[usize]) -> bool {
        let (rows, cols) = self.problem.shape();
        let inliers = (0..self.problem.data.len()).filter(|i| outliers.binary_search(i).is_err());
        let is_unchecked = |row: Option<usize>, col: Option<usize>| {
            let touches = |&index: &usize| {
                let a = self.dense.matrix(index);
                row.is_some_and(|i| a.row(i).norm_max() > 0.0)
                    || col.is_some_and(|j| a.col(j).norm_max() > 0.0)
            };
            inliers.clone().filter(touches).nth(rank).is_none()
        };
        if structure != Structure::General {
            return (0..rows).any(|i| is_unchecked(Some(i), Some(i)));
        }
        (0..rows).any(|i| is_unchecked(Some(i), None))
            || (0..cols).any(|j| is_unchecked(None, Some(j)))
    }

    /// From the residuals alone, noise cannot be told from a fit that is nearly right.
    pub fn judge_inexact(
        &self,
        misfit: &Misfit,
        tolerance: f64,
        control: &Control,
    ) -> Result<Finding, Error> {
        if self.settings.method.is_robust()
            && let Some(finding) = self.refute(tolerance, control)?
        {
            return Ok(finding);
        }
        if misfit.is_doubtful(self.robust) {
            // A stated problem is solved all the same.
            let status =
                if self.robust || self.is_search() { Status::Stalled } else { Status::Converged };
            let cause = "no low-rank matrix was found that explains the measurements, so do not \
                         trust this one: they are too few, too noisy or too often wrong";
            return Ok((status, cause.into()));
        }
        let error = misfit.expected_error(self.robust);
        let doubt =
            if self.settings.rank.is_some() { "noise, and --rank high enough" } else { "noise" };
        let note = format!(
            "the fit is not exact; if its misfit is {doubt}, expect a relative error of about {error:.1e}"
        );
        Ok((Status::Converged, note))
    }

    /// Short of measurements, the ℓ1 minimum is a wrong matrix whose residuals pass for noise. The
    /// default search needs fewer, and if it matches the inliers exactly, there is no noise.
    fn refute(&self, tolerance: f64, control: &Control) -> Result<Option<Finding>, Error> {
        let quiet = Control { max_iterations: None, progress: None, ..*control };
        let (Solved { x, report, .. }, structure) = self.search(&quiet)?;
        if report.status.is_interrupted() {
            return Ok(Some((report.status, "stopped before the fit was checked".into())));
        }
        let unknowns = structure.unknowns(x.shape(), x.width());
        let rival = Misfit::new(&self.problem.measure(&x), self.problem.data, unknowns);
        let count = self.problem.data.len();
        Ok(rival.is_exact(tolerance).then(|| {
            let matched = count - rival.outliers(tolerance).len();
            let cause = format!(
                "this fit is not exact, but another matrix matches {matched} of the {count} \
                 measurements exactly; use --method auto"
            );
            (Status::Stalled, cause)
        }))
    }
}
