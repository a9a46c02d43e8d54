"""The problems that the cases solve, and how an answer is scored."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Array = NDArray[np.float64]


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


def decaying_dense(m: int, n: int) -> Array:
    """A Gaussian matrix whose column j is scaled by 1/√j."""
    return np.random.default_rng(0).standard_normal((m, n)) / np.sqrt(np.arange(1, n + 1))


def decaying_sparse(m: int, n: int, cells: int) -> sp.coo_matrix:
    """Uniformly sampled cells of a matrix like `decaying_dense`."""
    rng = np.random.default_rng(0)
    i, j = np.divmod(rng.choice(m * n, cells, replace=False), n)
    return sp.coo_matrix((rng.standard_normal(cells) / np.sqrt(j + 1), (i, j)), shape=(m, n))


def centred_ratings(path: Path) -> sp.coo_matrix:
    """The ratings in a CSV file of numbered users and items, less their mean."""
    users, items, ratings = np.loadtxt(path, delimiter=",", skiprows=1, unpack=True)
    where = tuple(np.unique(ids, return_inverse=True)[1] for ids in (users, items))
    return sp.coo_matrix((ratings - ratings.mean(), where))


def nuclear_gap(observed: sp.coo_matrix, found: Factors, lam: float) -> float:
    """The relative duality gap of ½ Σ (u vᵀ − M)² + λ‖u vᵀ‖*."""
    residual = observed.data - found.at(observed.row, observed.col)
    primal = residual @ residual / 2 + lam * np.linalg.norm(found.core(), "nuc")
    # Dense, so that the spectral norm is beyond doubt.
    gradient = sp.coo_matrix((residual, (observed.row, observed.col))).toarray()
    dual = residual * min(1.0, lam / float(np.linalg.norm(gradient, 2)))
    return float(1 - (dual @ observed.data - dual @ dual / 2) / primal)
