//! One row or column, refitted by random sample consensus (Fischler and Bolles 1981).

use lr_linalg::{LANES, Lane, Panel, Rng, Systems};
use rand::seq::SliceRandom;

/// Draws per line. At rank 5 they find a clean subset even if 60% of the cells are outliers.
const DRAWS: usize = 500;
/// The most multiplications for one line, which limits the draws at a high rank.
const WORK: usize = 1 << 21;
/// The draws stop once a rival to the best would have come up this many times.
const SIGHTINGS: f64 = 6.0;
/// A draw fits the noise of its own cells, so it is refitted this many times to those near it.
const REFITS: usize = 2;
/// The lead, in cells, that settles a choice. At three standard deviations it is odds of 30 to 1.
const LEAD: f64 = 0.75;

/// Coefficients for a line, and how they fit it.
#[derive(Clone)]
pub(super) struct Choice {
    pub coefficients: Vec<f64>,
    pub residuals: Vec<f64>,
    /// The cells within the level.
    pub support: usize,
    /// The same, with each counted by how near it lies (Torr and Zisserman 2000).
    merit: f64,
}

/// One line's regression.
pub(super) struct Line {
    /// One column after another.
    design: Vec<f64>,
    values: Vec<f64>,
    rank: usize,
    /// The largest residual of a cell that supports a choice.
    level: f64,
    systems: Systems,
}

impl Line {
    pub fn new(known: &[(usize, f64)], other: &Panel, level: f64) -> Self {
        let (rank, mut systems) = (other.ncols(), Systems::default());
        let column = |a| known.iter().map(move |cell| other.row(cell.0)[a]);
        systems.resize(rank);
        let values = known.iter().map(|cell| cell.1).collect();
        Self { design: (0..rank).flat_map(column).collect(), values, rank, level, systems }
    }

    /// The cells beyond the rank.
    pub fn spare_cells(&self) -> usize {
        self.values.len().saturating_sub(self.rank)
    }

    /// The best choice found from `start` with `effort` times the usual draws, and whether it
    /// clearly leads every other. Any `rank` cells make one.
    pub fn search(&mut self, start: &[f64], effort: usize, rng: &mut Rng) -> (Choice, bool) {
        let (count, rank) = (self.values.len(), self.rank);
        let most = (effort * DRAWS).min(effort * WORK / (rank * (count + rank * rank)));
        let most = if count > rank { most } else { 0 };
        let mut draw = self.choice(start);
        let (mut best, mut rival) = (self.refit(draw.clone()), rank as f64);
        let (mut cells, mut drawn): (Vec<usize>, _) = ((0..count).collect(), 0);
        while drawn < most && drawn as f64 * self.chance_within(best.support) < SIGHTINGS {
            self.clear();
            for slot in 0..LANES {
                for &mut cell in cells.partial_shuffle(rng, rank).0 {
                    self.add(slot, cell, self.values[cell]);
                }
            }
            self.systems.solve();
            let solutions = self.systems.vector_mut().to_vec();
            for slot in 0..LANES {
                draw.coefficients.iter_mut().zip(&solutions).for_each(|(to, x)| *to = x.0[slot]);
                self.score(&mut draw);
                // A refit seldom gains more than a cell.
                if draw.support <= rank || draw.merit + 1.0 + LEAD < best.merit {
                    continue;
                }
                let found = self.refit(draw.clone());
                if self.differ(&found, &best) {
                    rival = rival.max(found.merit.min(best.merit));
                }
                if found.merit > best.merit {
                    best = found;
                }
            }
            drawn += LANES;
        }
        let leads = best.merit >= rival + LEAD;
        (best, leads)
    }

    /// The chance that a draw falls within the support of a rival that has one cell fewer.
    fn chance_within(&self, support: usize) -> f64 {
        let (count, cells) = (self.values.len(), support.saturating_sub(1).max(self.rank + 1));
        (0..self.rank).map(|k| (cells - k) as f64 / (count - k) as f64).product()
    }

    /// Whether the estimates of two choices are further apart than the level, on the whole.
    fn differ(&self, a: &Choice, b: &Choice) -> bool {
        let squares: f64 = a.residuals.iter().zip(&b.residuals).map(|(a, b)| (a - b).powi(2)).sum();
        squares > self.values.len() as f64 * self.level.powi(2)
    }

    fn choice(&self, coefficients: &[f64]) -> Choice {
        let (coefficients, residuals) = (coefficients.to_vec(), self.values.clone());
        let mut choice = Choice { coefficients, residuals, support: 0, merit: 0.0 };
        self.score(&mut choice);
        choice
    }

    /// Brings the rest of `choice` up to date with its coefficients.
    fn score(&self, choice: &mut Choice) {
        let Choice { coefficients, residuals, support, merit } = choice;
        residuals.copy_from_slice(&self.values);
        for (column, x) in self.design.chunks(self.values.len().max(1)).zip(coefficients.iter()) {
            residuals.iter_mut().zip(column).for_each(|(residual, d)| *residual -= x * d);
        }
        let per_level = self.level.recip();
        *support = residuals.iter().filter(|e| e.abs() <= self.level).count();
        *merit = residuals.iter().map(|e| (1.0 - (e * per_level).powi(2)).max(0.0)).sum();
    }

    /// Least squares on the cells that support `choice`.
    fn refit(&mut self, mut choice: Choice) -> Choice {
        for _ in 0..REFITS {
            if choice.support <= self.rank {
                break;
            }
            self.clear();
            for (cell, &residual) in choice.residuals.iter().enumerate() {
                if residual.abs() <= self.level {
                    self.add(0, cell, residual);
                }
            }
            self.systems.solve();
            let changes = self.systems.vector_mut().iter();
            choice.coefficients.iter_mut().zip(changes).for_each(|(x, change)| *x += change.0[0]);
            self.score(&mut choice);
        }
        choice
    }

    fn clear(&mut self) {
        self.systems.lower_mut().fill(Lane::ZERO);
        self.systems.vector_mut().fill(Lane::ZERO);
    }

    /// Adds a cell to the normal equations in `slot`.
    fn add(&mut self, slot: usize, cell: usize, target: f64) {
        let entry = |a: usize| self.design[a * self.values.len() + cell];
        let mut lower = self.systems.lower_mut().iter_mut();
        for a in 0..self.rank {
            (0..=a).zip(&mut lower).for_each(|(b, sum)| sum.0[slot] += entry(a) * entry(b));
        }
        let sums = self.systems.vector_mut().iter_mut().enumerate();
        sums.for_each(|(a, sum)| sum.0[slot] += entry(a) * target);
    }
}
