"""What users would pick instead, each set up in its own favour. Times cover the fit alone."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
import scipy.sparse as sp
from cmfrec import CMF
from scipy.sparse.linalg import svds

from problems import Array, Completion, Factors, nuclear_gap

T = TypeVar("T")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
# Each time, ours or a peer's, is the best of this many runs.
REPEATS = 3
# With the smaller λ that six digits need, cmfrec runs away on most draws.
THREE_DIGITS = 2e-3


class Reached(NamedTuple):
    seconds: float
    score: float


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def _cmfrec(observed: sp.coo_matrix, **options: object) -> Factors:
    unused = ("user_bias", "item_bias", "center", "use_float", "precompute_for_predictions")
    model = CMF(nthreads=CORES, verbose=False, **dict.fromkeys(unused, False), **options)
    model.fit(observed)
    return Factors(model.A_, model.B_)


def _smallest_budget(
    fit: Callable[[int], Factors], score: Callable[[Factors], float], goal: float
) -> Reached | None:
    """The run with the fewest steps that scores `goal` or less, if any does."""
    for steps in (50, 70, 100, 140, 200, 280, 400):
        seconds, factors = timed(partial(fit, steps))
        if (reached := score(factors)) <= goal:
            again = [timed(partial(fit, steps))[0] for _ in range(REPEATS - 1)]
            return Reached(min([seconds, *again]), reached)
    return None


def exact_completion(problem: Completion) -> Reached | None:
    """cmfrec's L-BFGS at the true rank, to three digits."""
    fit = partial(_cmfrec, problem.observed, k=problem.rank, lambda_=0.01, method="lbfgs")
    return _smallest_budget(lambda steps: fit(maxiter=steps), problem.error, THREE_DIGITS)


def nuclear(observed: sp.coo_matrix, lam: float, rank: int, gap: float) -> Reached | None:
    """cmfrec's ALS with conjugate gradients, told the rank of the optimum, to `gap`."""
    fit = partial(_cmfrec, observed, k=rank, lambda_=lam, method="als", use_cg=True)
    return _smallest_budget(
        lambda sweeps: fit(niter=sweeps, finalize_chol=False),
        lambda factors: nuclear_gap(observed, factors, lam),
        gap,
    )


def top_singular_values(matrix: Array | sp.coo_matrix, count: int) -> tuple[float, Array]:
    """The seconds and the values of SciPy's PROPACK, vectors included, in its best layout."""
    layouts = [sp.csr_matrix(matrix), sp.csc_matrix(matrix)] if sp.issparse(matrix) else [matrix]
    solve = partial(svds, k=count, solver="propack", tol=1e-10, random_state=0)
    runs = [timed(partial(solve, layout)) for layout in layouts * REPEATS]
    seconds, (_, values, _) = min(runs, key=lambda run: run[0])
    return seconds, np.sort(values)[::-1]
