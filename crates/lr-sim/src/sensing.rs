//! Whole sensing problems.

use lr_core::{Error, Factored, Operator, Problem, Sensing, Squared, check_rank};
use lr_linalg::{Rng, normal};
use rand::RngExt;

use crate::{Corruption, gaussian_product, geometric_spectrum, with_spectrum};
use crate::{check_shape, require, require_size};

/// The distribution of the entries of the measurement matrices. Both have variance 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ensemble {
    /// N(0, 1).
    Gaussian,
    /// ±1, equally likely.
    Signs,
}

impl Ensemble {
    /// Draws `count` measurement matrices.
    pub fn draw(
        self,
        shape: (usize, usize),
        count: usize,
        rng: &mut Rng,
    ) -> Result<Sensing, Error> {
        check_shape(shape)?;
        require(count > 0, "the number of measurements", "at least 1", 0.0)?;
        let total = count.saturating_mul(shape.0).saturating_mul(shape.1);
        let what = "measurement matrix entries";
        u32::try_from(total).map_err(|_| Error::TooLarge { what, count: total })?;
        let entry = |_| match self {
            Self::Gaussian => normal(rng),
            Self::Signs => 2.0 * f64::from(rng.random::<bool>()) - 1.0,
        };
        Sensing::new(shape, (0..total).map(entry).collect())
    }
}

/// The recipe for a sensing problem, `y = 𝒜(X) + noise + outliers`.
///
/// Each part has its own random stream, so changing one leaves the others as they were.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct SensingRecipe {
    shape: (usize, usize),
    rank: usize,
    count: usize,
    psd: bool,
    /// `None` stands for Gaussian factors.
    kappa: Option<f64>,
    ensemble: Ensemble,
    noise: f64,
    corruption: Corruption,
    seed: u64,
}

/// A drawn sensing problem and its answer.
#[derive(Clone, Debug)]
pub struct SensingInstance {
    /// `𝒜`
    pub operator: Sensing,
    /// `y`
    pub data: Vec<f64>,
    /// The matrix that was measured. If it is positive semidefinite, its factors are equal.
    pub truth: Factored,
    /// The measurements that hold an outlier, in rising order.
    pub outliers: Vec<usize>,
}

impl SensingRecipe {
    /// `count` Gaussian measurements of `UVᵀ` for N(0, 1) factors, with no errors and seed 0.
    pub fn new(rows: usize, cols: usize, rank: usize, count: usize) -> Self {
        Self {
            shape: (rows, cols),
            rank,
            count,
            psd: false,
            kappa: None,
            ensemble: Ensemble::Gaussian,
            noise: 0.0,
            corruption: Corruption::NONE,
            seed: 0,
        }
    }

    /// Likewise for the positive semidefinite `UUᵀ`.
    pub fn psd(side: usize, rank: usize, count: usize) -> Self {
        Self { psd: true, ..Self::new(side, side, rank, count) }
    }

    /// A [`geometric_spectrum`] with `σ₁/σᵣ = kappa`, sized as in [`with_spectrum`].
    pub fn kappa(self, kappa: f64) -> Self {
        Self { kappa: Some(kappa), ..self }
    }

    /// What the measurement matrices are drawn from.
    pub fn ensemble(self, ensemble: Ensemble) -> Self {
        Self { ensemble, ..self }
    }

    /// The standard deviation of the Gaussian noise on each measurement.
    pub fn noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    /// The outliers.
    pub fn corruption(self, corruption: Corruption) -> Self {
        Self { corruption, ..self }
    }

    /// Which draw to make.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Draws the problem.
    pub fn draw(&self) -> Result<SensingInstance, Error> {
        check_rank(self.rank, self.shape)?;
        require_size("the noise", self.noise)?;
        let [for_truth, for_operator, for_noise, for_outliers] = &mut crate::streams(self.seed);
        let operator = self.ensemble.draw(self.shape, self.count, for_operator)?;
        let truth = self.truth(for_truth)?;
        let mut data = vec![0.0; self.count];
        operator.measure(&truth.u, &truth.v, &mut data);
        data.iter_mut().for_each(|y| *y += self.noise * normal(for_noise));
        let outliers = self.corruption.apply(&mut data, for_outliers)?;
        Ok(SensingInstance { operator, data, truth, outliers })
    }

    fn truth(&self, rng: &mut Rng) -> Result<Factored, Error> {
        let mut truth = match self.kappa {
            Some(kappa) => {
                // In `UUᵀ` the spectrum of `U` is squared.
                let mut spectrum = geometric_spectrum(self.rank, kappa)?;
                if self.psd {
                    spectrum.iter_mut().for_each(|value| *value = value.sqrt());
                }
                with_spectrum(self.shape, &spectrum, rng)?
            }
            None => gaussian_product(self.shape, self.rank, rng)?,
        };
        if self.psd {
            truth.v = truth.u.clone();
        }
        Ok(truth)
    }
}

impl SensingInstance {
    /// The problem under the squared loss.
    pub fn problem(&self) -> Problem<'_> {
        Problem { operator: &self.operator, data: &self.data, loss: &Squared }
    }

    /// `‖x − truth‖ / ‖truth‖`
    pub fn error(&self, x: &Factored) -> f64 {
        x.distance(&self.truth) / self.truth.norm()
    }
}
