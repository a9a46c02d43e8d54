"""Seeded completion problems, and how an answer is scored."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Array = NDArray[np.float64]

# A relative error up to this counts as exact recovery.
EXACT_ERROR = 1e-6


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
