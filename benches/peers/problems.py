"""Seeded completion problems, and how an answer is scored."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Array = NDArray[np.float64]

# A relative error up to this counts as exact recovery.
EXACT_ERROR = 1e-6
# The most cells on which a fit to noisy data is scored.
HELD_OUT = 20_000


class Factors(NamedTuple):
    """The matrix u vᵀ."""

    u: Array
    v: Array

    def at(self, rows: NDArray[np.int64], cols: NDArray[np.int64]) -> Array:
        return np.asarray(np.einsum("ij,ij->i", self.u[rows], self.v[cols]))

    def core(self) -> Array:
        """A small matrix with the same singular values."""
        left, right = (np.asarray(np.linalg.qr(factor, mode="r")) for factor in self)
        return np.asarray(left @ right.T)

    def misfit(self, cells: sp.coo_matrix) -> Array:
        return np.asarray(self.at(cells.row, cells.col) - cells.data)

    def objective(self, observed: sp.coo_matrix, lam: float) -> float:
        """½ Σ (u vᵀ − M)² + λ‖u vᵀ‖*"""
        return float(
            np.sum(self.misfit(observed) ** 2) / 2 + lam * np.linalg.norm(self.core(), "nuc")
        )


@dataclass(frozen=True)
class Completion:
    observed: sp.coo_matrix
    truth: Factors

    @property
    def rank(self) -> int:
        return int(self.truth.u.shape[1])

    def error(self, found: Factors) -> float:
        """The relative Frobenius error over all cells."""
        misfit = Factors(np.hstack([found.u, -self.truth.u]), np.hstack([found.v, self.truth.v]))
        return float(np.linalg.norm(misfit.core()) / np.linalg.norm(self.truth.core()))


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def completion(
    m: int, n: int, rank: int, cells: int, *, kappa: float = 1, seed: int = 0
) -> Completion:
    """Uniformly sampled cells, redrawn until each row and column holds at least `rank`."""
    rng = np.random.default_rng(seed)
    spectrum = np.geomspace(1, 1 / kappa, rank)
    u = np.linalg.qr(rng.standard_normal((m, rank)))[0] * spectrum * np.sqrt(m)
    v = np.linalg.qr(rng.standard_normal((n, rank)))[0] * np.sqrt(n)
    truth = Factors(u, v)
    for _ in range(1000):
        i, j = np.divmod(rng.choice(m * n, cells, replace=False), n)
        if min(np.bincount(i, minlength=m).min(), np.bincount(j, minlength=n).min()) >= rank:
            return Completion(sp.coo_matrix((truth.at(i, j), (i, j)), shape=(m, n)), truth)
    raise ValueError("too few cells to cover every row and column")


@dataclass(frozen=True)
class Shape:
    """An m × n matrix with cells of unit variance, of which about the share `known` is seen.

    With `power_law`, the k-th fullest row or column is drawn in proportion to 1/k.
    """

    m: int
    n: int
    rank: int
    known: float
    power_law: bool = False

    def __str__(self) -> str:
        counts = ", power law" if self.power_law else ""
        return f"{self.m:,} × {self.n:,}, rank {self.rank}, {100 * self.known:g}%{counts}"

    def draw(self, noise: float) -> tuple[Completion, sp.coo_matrix]:
        """The problem, and cells held out of it. Its singular values span a factor of 5."""
        m, n, rng = self.m, self.n, np.random.default_rng(0)
        spectrum = np.geomspace(5, 1, self.rank)
        u = rng.standard_normal((m, self.rank)) * spectrum / np.linalg.norm(spectrum)
        truth = Factors(u, rng.standard_normal((n, self.rank)))
        order, count = self._cell_order(rng), round(self.known * m * n)

        def measure(cells: NDArray[np.int64]) -> sp.coo_matrix:
            i, j = np.divmod(np.sort(cells), n)
            values = truth.at(i, j) + noise * rng.standard_normal(len(cells))
            return sp.coo_matrix((values, (i, j)), shape=(m, n))

        return Completion(measure(order[:count]), truth), measure(order[count:][:HELD_OUT])

    def _cell_order(self, rng: np.random.Generator) -> NDArray[np.int64]:
        """Distinct cells in the order that they become known. The first give each row and column
        twice the rank, so that all are determined."""
        m, n, least = self.m, self.n, 2 * self.rank
        # Each line of the longer side meets the shorter at the same random offsets from its own.
        line = np.arange(max(m, n))[:, None]
        across = (line + rng.choice(min(m, n), least, replace=False)) % min(m, n)
        first = (line * n + across if m >= n else across * n + line).ravel()
        draws = round(self.known * m * n) + HELD_OUT
        if self.power_law:
            odds = (1 / rng.permutation(np.arange(1, side + 1)) for side in (m, n))
            i, j = (rng.choice(len(p), 4 * draws, p=p / p.sum()) for p in odds)
            rest = i * n + j
        else:
            rest = rng.choice(m * n, min(m * n, draws), replace=False)
        cells = np.concatenate([first, rest])
        return np.asarray(cells[np.sort(np.unique(cells, return_index=True)[1])])
