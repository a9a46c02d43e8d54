"""The leading singular triplets, beside SciPy's PROPACK."""

from functools import partial

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import svds

import datasets
from harness import Accuracy, Row, Rows, Setup, case, race
from problems import Array
from timing import timed

COUNT = 20
AGREEMENT = 1e-8


def _propack(matrix: Array | sp.coo_matrix, repeats: int) -> tuple[float, Array]:
    """The seconds and the values, vectors included, in its best layout."""
    layouts = [sp.csr_matrix(matrix), sp.csc_matrix(matrix)] if sp.issparse(matrix) else [matrix]
    solve = partial(svds, k=COUNT, solver="propack", tol=1e-10, random_state=0)
    runs = [timed(partial(solve, layout), repeats) for layout in layouts]
    seconds, (_, values, _) = min(runs, key=lambda run: run[0])
    return seconds, np.sort(values)[::-1]


def _compare(setup: Setup, matrix: Array | sp.coo_matrix) -> Row:
    lr = setup.lr
    run = lr.run("svd", lr.input(matrix), rank=COUNT, output=lr.output("triplets.npz"))
    seconds, values = _propack(matrix, setup.repeats)
    error = np.max(np.abs(run.summary["singular_values"] / values - 1))
    met = run.converged and error <= AGREEMENT
    accuracy = Accuracy(f"values differ by {error:.1e}", f"values to {AGREEMENT:.0e}", met)
    return race(run.solve_seconds, "PROPACK", seconds, 2, accuracy)


@case
def svd_dense(setup: Setup) -> Rows:
    m, n = 4000, 2000
    gaussian = np.random.default_rng(0).standard_normal((m, n))
    yield _compare(setup, gaussian / np.sqrt(np.arange(1, n + 1)))


@case
def svd_sparse(setup: Setup) -> Rows:
    yield _compare(setup, datasets.centred_ratings(setup))


@case
def svd_million(setup: Setup) -> Rows:
    m, n, cells, rng = 20_000, 10_000, 1_000_000, np.random.default_rng(0)
    i, j = np.divmod(rng.choice(m * n, cells, replace=False), n)
    values = rng.standard_normal(cells) / np.sqrt(j + 1)
    yield _compare(setup, sp.coo_matrix((values, (i, j)), shape=(m, n)))
