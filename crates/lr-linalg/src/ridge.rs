//! Ridge regression for every line of a block.

use crate::simd::{Isa, LANES, Lane};
use crate::sparse::{lane_products, weighted_sum};
use crate::systems::row_start;
use crate::{Block, Regression, Systems};

/// A pivot of the dual form below this share of its diagonal entry marks a dependent cell.
const DEPENDENT: f64 = 1e-9;

impl Regression<'_> {
    /// Sets each row `x` of the block to the minimiser of its regression plus `ridge·‖x‖²`.
    ///
    /// A line with fewer cells than unknowns is solved in its dual form,
    /// `x = Dᵀ(DDᵀ + ridge·W⁻¹)⁻¹y`, which is smaller, and at `ridge = 0` has the least norm.
    pub fn solve_ridge(&self, ridge: f64, block: &mut Block<'_>, systems: &mut Systems) {
        let length = |line: usize| self.lines.cells(line).len();
        let (mut short, mut long): (Vec<usize>, Vec<usize>) =
            block.lines.clone().partition(|&line| length(line) < self.design.ncols());
        short.sort_by_key(|&line| length(line));
        let (mut multipliers, mut diagonal) = (Vec::new(), Vec::new());
        for lines in short.chunks(LANES) {
            systems.resize(length(lines[lines.len() - 1]));
            dispatch!(|isa| self.dual_equations(isa, lines, ridge, systems));
            diagonal.clear();
            diagonal.extend((0..systems.size()).map(|a| systems.lower[row_start(a) + a]));
            systems.solve();
            // A cell that depends on others may disagree with them. Only the primal form copes.
            let dependent = has_dependent_row(&diagonal, systems);
            long.extend(lines.iter().zip(dependent).filter_map(|(&line, is)| is.then_some(line)));
            dispatch!(|isa| for (slot, &line) in lines.iter().enumerate() {
                let picks = self.lines.line(line);
                multipliers.clear();
                multipliers.extend(systems.vector[..picks.len()].iter().map(|lane| lane.0[slot]));
                weighted_sum(
                    isa,
                    picks,
                    &multipliers,
                    self.design.view(),
                    block.rows.lanes_mut(line),
                );
            });
        }
        for lines in long.chunks(LANES) {
            self.normal_equations(lines, systems);
            systems.add_ridge(std::iter::repeat(ridge));
            systems.solve();
            systems.store(lines, &mut block.rows);
        }
    }

    /// `A = DDᵀ + ridge·W⁻¹` and `b = y`. Shorter lines, and cells of no weight, get zero rows,
    /// which the factorisation skips.
    #[inline(always)]
    fn dual_equations<S: Isa>(&self, isa: S, lines: &[usize], ridge: f64, systems: &mut Systems) {
        let (size, design) = (systems.size(), self.design.view());
        systems.scratch.clear();
        systems.scratch.resize(design.width, Lane::ZERO);
        let mut rows = vec![[&systems.scratch[..]; LANES]; size];
        let mut ridges = vec![Lane::ZERO; size];
        systems.vector[..size].fill(Lane::ZERO);
        for (slot, &line) in lines.iter().enumerate() {
            for (p, cell) in self.lines.cells(line).enumerate() {
                let weight = self.weights.map_or(1.0, |weights| weights[cell]);
                if weight > 0.0 {
                    rows[p][slot] = design.row(self.lines.indices()[cell] as usize);
                    (systems.vector[p].0[slot], ridges[p].0[slot]) =
                        (self.targets[cell], ridge / weight);
                }
            }
        }
        for p in 0..size {
            let out = &mut systems.lower[row_start(p)..][..=p];
            for (out, earlier) in out.iter_mut().zip(&rows) {
                let mut sums = [isa.zero(); LANES];
                for slot in 0..LANES {
                    sums[slot] = lane_products(isa, rows[p][slot], earlier[slot]);
                }
                *out = isa.store(isa.sums(sums));
            }
            out[p] = isa.store(isa.add(isa.load(&out[p]), isa.load(&ridges[p])));
        }
    }
}

/// For each factored system, whether a pivot all but vanished from its original `diagonal`.
fn has_dependent_row(diagonal: &[Lane], factored: &Systems) -> [bool; LANES] {
    let mut found = [false; LANES];
    for (a, entries) in diagonal.iter().enumerate() {
        let inverse_roots = factored.lower[row_start(a) + a].0;
        for ((found, entry), inverse) in found.iter_mut().zip(entries.0).zip(inverse_roots) {
            let shrinkage = entry * inverse * inverse;
            *found |= (entry > 0.0) & ((shrinkage == 0.0) | (shrinkage * DEPENDENT > 1.0));
        }
    }
    found
}
