//! The singular value thresholding operator.

use lr_core::{Error, check_lambda};
use lr_linalg::{LinearMap, PartialSvd, Svd, SvdOptions};

use crate::ROUNDING;

/// The fewest triplets added when a search ends above the threshold.
const LEAST_GROWTH: usize = 5;
/// The loosest accuracy at which a value near the threshold is still told from it.
const LOOSEST: f64 = 1e-3;

/// `SVTₜ(Y) = U·max(Σ − t, 0)·Vᵀ`, the minimiser of `½‖X − Y‖² + t‖X‖*`.
///
/// It remembers its last search and starts the next from there, so keep one for a sequence of
/// nearby matrices.
///
/// ```
/// let y = lr_core::faer::mat![[3.0, 0.0], [0.0, 1.0]];
/// let x = lr_convex::Thresholding::default().apply(&y, 2.0, 1e-10)?;
/// assert!(x.s.len() == 1 && (x.s[0] - 1.0).abs() < 1e-14);
/// # Ok::<(), lr_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Thresholding {
    /// The triplets last found above the threshold, and the first one below it.
    last: Option<Svd>,
    seed: u64,
    /// Whether the last result may lack values above the threshold.
    cut_short: bool,
}

impl Thresholding {
    /// An operator whose searches draw their random vectors from `seed`.
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// The triplets of `SVTₜ(map)`, each with a residual of about `accuracy·σ₁` at most.
    pub fn apply(
        &mut self,
        map: &dyn LinearMap,
        threshold: f64,
        accuracy: f64,
    ) -> Result<Svd, Error> {
        self.apply_within(map, threshold, accuracy, usize::MAX)
    }

    /// Like [`apply`](Self::apply), but the rank rises by only a few. This is the minimiser among
    /// matrices of that rank, and leaves out noise that later steps would remove anyway.
    pub(crate) fn apply_gradually(
        &mut self,
        map: &dyn LinearMap,
        threshold: f64,
        accuracy: f64,
    ) -> Result<Svd, Error> {
        let count = self.last.as_ref().map_or(0, |last| last.s.len());
        self.apply_within(map, threshold, accuracy, count + LEAST_GROWTH.max(count / 8))
    }

    pub(crate) fn was_cut_short(&self) -> bool {
        self.cut_short
    }

    fn apply_within(
        &mut self,
        map: &dyn LinearMap,
        threshold: f64,
        accuracy: f64,
        max_rank: usize,
    ) -> Result<Svd, Error> {
        check_lambda(threshold)?;
        let (rows, cols) = map.shape();
        let (most, tolerance) = (rows.min(cols).min(max_rank), ROUNDING.max(accuracy).min(LOOSEST));
        if most == 0 {
            return Ok(Svd::empty(rows, cols));
        }
        let mut start =
            self.last.take().filter(|last| (last.u.nrows(), last.v.nrows()) == (rows, cols));
        let mut count = start.as_ref().map_or(1, |start| start.s.len());
        loop {
            // New random vectors each time, so that no direction is missed for ever.
            self.seed = self.seed.wrapping_add(1);
            let options = SvdOptions { tolerance, start: start.as_ref(), seed: self.seed };
            // A gradual search keeps its first vector below the threshold, and refines it from step to step.
            let floor = if max_rank == usize::MAX { 0.0 } else { threshold };
            let found = PartialSvd::new(map, count, &options)?.rough_below(floor).run()?;
            let cut = threshold + ROUNDING * found.s[0];
            let rank = found.s.partition_point(|&value| value > cut);
            if rank < count || count == most {
                self.cut_short = rank == max_rank && rank < rows.min(cols);
                let mut kept = self.last.insert(found.truncated(rank + 1)).clone().truncated(rank);
                kept.s.iter_mut().for_each(|value| *value -= threshold);
                return Ok(kept);
            }
            (start, count) = (Some(found), most.min(count + LEAST_GROWTH.max(count / 2)));
        }
    }

    /// The `accuracy` that keeps the error of the next result well below `change`, the size of
    /// the caller's own progress.
    pub(crate) fn accuracy_for(&self, change: f64) -> f64 {
        const SHARE: f64 = 0.1;
        let allowed = |last: &Svd| SHARE * change / (last.s[0] * (last.s.len() as f64).sqrt());
        self.last.as_ref().map_or(LOOSEST, allowed)
    }
}
