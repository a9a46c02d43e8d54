//! Whole robust PCA problems.

use lr_core::faer::Mat;
use lr_core::{Entries, Error, Factored};
use lr_linalg::stream;

use crate::{Completion, Corruption, Instance, require};

/// The recipe for a low-rank matrix with outliers, noise and missing cells.
///
/// Each of the four has its own random stream, so changing one leaves the others as they were.
///
/// ```
/// use lr_sim::{Corruption, RobustPca};
///
/// let drawn = RobustPca::new(50, 40, 3, Corruption::gaussian(0.1, 10.0)).missing(0.5).draw()?;
/// assert_eq!((drawn.entries.len(), drawn.outliers.len()), (1000, 100));
/// # Ok::<(), lr_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct RobustPca {
    shape: (usize, usize),
    rank: usize,
    corruption: Corruption,
    kappa: Option<f64>,
    noise: f64,
    missing: f64,
    seed: u64,
}

/// A drawn robust PCA problem and its answer.
#[derive(Clone, Debug)]
pub struct Corrupted {
    /// The known cells, with their noise and outliers.
    pub entries: Entries,
    /// The low-rank part.
    pub truth: Factored,
    /// The row and column of each outlier, in row order.
    pub outliers: Vec<(usize, usize)>,
}

impl RobustPca {
    /// A [`gaussian_product`](crate::gaussian_product), whose cells have variance `rank`, with no
    /// noise, no missing cell and seed 0.
    pub fn new(rows: usize, cols: usize, rank: usize, corruption: Corruption) -> Self {
        Self {
            shape: (rows, cols),
            rank,
            corruption,
            kappa: None,
            noise: 0.0,
            missing: 0.0,
            seed: 0,
        }
    }

    /// A truth with the condition number `kappa`, as in [`Completion::kappa`].
    pub fn kappa(self, kappa: f64) -> Self {
        Self { kappa: Some(kappa), ..self }
    }

    /// The standard deviation of the Gaussian noise on each known cell.
    pub fn noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    /// The share of the cells that is missing. The outliers' share is of the others.
    pub fn missing(self, missing: f64) -> Self {
        Self { missing, ..self }
    }

    /// Which draw to make.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Draws the problem.
    pub fn draw(&self) -> Result<Corrupted, Error> {
        let ((rows, cols), missing) = (self.shape, self.missing);
        require((0.0..1.0).contains(&missing), "the missing share", "from 0 to below 1", missing)?;
        let known = ((1.0 - missing) * rows as f64 * cols as f64).round() as usize;
        let recipe =
            Completion::new(rows, cols, self.rank, known).noise(self.noise).seed(self.seed);
        let recipe = self.kappa.map_or(recipe.gaussian_factors(), |kappa| recipe.kappa(kappa));
        let Instance { entries, truth } = recipe.draw()?;

        let mut values = entries.values().to_vec();
        // The three streams above this one belong to `Completion`.
        let struck = self.corruption.apply(&mut values, &mut stream(self.seed, u64::MAX - 3))?;
        let cells: Vec<_> = entries.mask().iter().collect();
        let mut values = values.into_iter();
        Ok(Corrupted {
            entries: entries.map(|_, _, clean| values.next().unwrap_or(clean)),
            truth,
            outliers: struck.into_iter().map(|place| cells[place]).collect(),
        })
    }
}

impl Corrupted {
    /// The matrix, with NaN in its missing cells.
    pub fn dense(&self) -> Mat<f64> {
        let (rows, cols) = self.entries.shape();
        let mut matrix = Mat::full(rows, cols, f64::NAN);
        self.entries.iter().for_each(|(i, j, value)| matrix[(i, j)] = value);
        matrix
    }

    /// `‖x − truth‖ / ‖truth‖`, over all cells.
    pub fn error(&self, x: &Factored) -> f64 {
        x.distance(&self.truth) / self.truth.norm()
    }
}
