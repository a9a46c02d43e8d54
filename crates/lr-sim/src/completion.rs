//! Whole completion problems.

use lr_core::{Duplicates, Entries, Error, Factored, Triplets, check_rank};
use lr_linalg::{Rng, normal};

use crate::{Cell, Pattern, gaussian_product, geometric_spectrum, top_up, with_spectrum};
use crate::{check_shape, require_size};

/// The recipe for a completion problem.
///
/// Truth, mask and noise have a random stream each, so changing one leaves the others as they were.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Completion {
    shape: (usize, usize),
    rank: usize,
    cells: usize,
    /// `None` stands for Gaussian factors.
    kappa: Option<f64>,
    noise: f64,
    pattern: Pattern,
    least_per_line: usize,
    seed: u64,
}

/// A drawn problem and its answer.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The known cells, noise included.
    pub entries: Entries,
    /// The matrix that they were read from.
    pub truth: Factored,
}

impl Completion {
    /// Equal singular values, no noise, seed 0, and uniform cells with at least `rank` in each line.
    pub fn new(rows: usize, cols: usize, rank: usize, cells: usize) -> Self {
        Self {
            shape: (rows, cols),
            rank,
            cells,
            kappa: Some(1.0),
            noise: 0.0,
            pattern: Pattern::Uniform,
            least_per_line: rank,
            seed: 0,
        }
    }

    /// A [`geometric_spectrum`] with the condition number `σ₁/σᵣ = kappa`.
    pub fn kappa(self, kappa: f64) -> Self {
        Self { kappa: Some(kappa), ..self }
    }

    /// A [`gaussian_product`] in place of a chosen spectrum.
    pub fn gaussian_factors(self) -> Self {
        Self { kappa: None, ..self }
    }

    /// The standard deviation of the Gaussian noise on each known cell.
    pub fn noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    /// Where the known cells lie.
    pub fn pattern(self, pattern: Pattern) -> Self {
        Self { pattern, ..self }
    }

    /// The floor that [`top_up`] puts under every row and column. 0 leaves the pattern as drawn.
    pub fn least_per_line(self, least_per_line: usize) -> Self {
        Self { least_per_line, ..self }
    }

    /// Which draw to make.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Draws the problem.
    pub fn draw(&self) -> Result<Instance, Error> {
        check_shape(self.shape)?;
        check_rank(self.rank, self.shape)?;
        let [for_truth, for_mask, for_noise] = &mut crate::streams(self.seed);
        let truth = match self.kappa {
            Some(kappa) => {
                with_spectrum(self.shape, &geometric_spectrum(self.rank, kappa)?, for_truth)?
            }
            None => gaussian_product(self.shape, self.rank, for_truth)?,
        };
        let mut cells = self.pattern.draw(self.shape, self.cells, for_mask)?;
        top_up(&mut cells, self.shape, self.least_per_line, for_mask)?;
        Ok(Instance { entries: observe(&truth, &cells, self.noise, for_noise)?, truth })
    }
}

impl Instance {
    /// `‖x − truth‖ / ‖truth‖`, over all cells.
    pub fn error(&self, x: &Factored) -> f64 {
        x.distance(&self.truth) / self.truth.norm()
    }
}

/// Reads `cells` of `truth`, adding Gaussian noise with the standard deviation `noise`.
pub fn observe(
    truth: &Factored,
    cells: &[Cell],
    noise: f64,
    rng: &mut Rng,
) -> Result<Entries, Error> {
    require_size("the noise", noise)?;
    let ((rows, cols), (nrows, ncols)) = (cells.iter().copied().unzip(), truth.shape());
    let blank = Triplets { rows, cols, values: vec![0.0; cells.len()] };
    let blank = Entries::from_triplets(nrows, ncols, blank, Duplicates::Refuse)?;
    Ok(blank.map(|i, j, _| truth.at(i, j) + noise * normal(rng)))
}
