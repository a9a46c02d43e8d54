"""The comparisons. A function marked `@case` becomes a row of the table, under its own name."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
import scipy.sparse as sp

import peers
import problems
from ours import Lr
from problems import Array, Completion

EXACT_ERROR = 1e-6


class Skipped(Exception):
    """A case lacks its data."""


@dataclass(frozen=True)
class Setup:
    lr: Lr
    data: Path
    draws: int
    peer_draws: int

    def ratings(self) -> sp.coo_matrix:
        path = self.data / "ratings/ml-latest-small/train.csv"
        if not path.exists():
            raise Skipped(f"{path} is absent; see --data")
        return problems.centred_ratings(path)


@dataclass(frozen=True)
class Row:
    ours: str
    peer: str
    ratio: str
    accuracy: str
    target: str
    met: bool


Case = Callable[[Setup], Row]
CASES: dict[str, Case] = {}


def case(function: Case) -> Case:
    CASES[function.__name__.replace("_", "-")] = function
    return function


@dataclass(frozen=True)
class Accuracy:
    text: str
    target: str
    met: bool


def _race(ours: float, peer: str, theirs: float | None, speedup: float, accuracy: Accuracy) -> Row:
    """A peer that never got there leaves the speed target unproved, and so not met."""
    target = f"{speedup:g}× faster, {accuracy.target}"
    if theirs is None:
        return Row(f"{ours:.3g} s", f"{peer} fell short", "", accuracy.text, target, False)
    times = f"{ours:.3g} s", f"{peer} {theirs:.3g} s", f"{theirs / ours:.1f}× faster"
    return Row(*times, accuracy.text, target, accuracy.met and theirs >= speedup * ours)


def _recover(lr: Lr, draws: list[Completion]) -> tuple[float, Accuracy]:
    """Our median time for the whole process, and our errors."""
    runs = [lr.complete(draw.observed, rank=draw.rank, lambda_=0) for draw in draws]
    errors = [draw.error(run.factors) for draw, run in zip(draws, runs, strict=True)]
    exact = sum(r.converged and e <= EXACT_ERROR for r, e in zip(runs, errors, strict=True))
    text = f"{exact} of {len(draws)} exact, worst {np.max(errors):.1e}"
    accuracy = Accuracy(text, f"error ≤ {EXACT_ERROR:.0e}", exact == len(draws))
    return median(run.process_seconds for run in runs), accuracy


def _exact(setup: Setup, side: int, rank: int, cells: int) -> Row:
    draws = [problems.completion(side, side, rank, cells, seed=i) for i in range(setup.draws)]
    seconds, accuracy = _recover(setup.lr, draws)
    tries = [peers.exact_completion(draw) for draw in draws[: setup.peer_draws]]
    times = [reached.seconds for reached in tries if reached]
    peer = f"cmfrec (3 digits on {len(times)} of {len(tries)})"
    return _race(seconds, peer, median(times) if times else None, 5, accuracy)


def _svd(setup: Setup, matrix: Array | sp.coo_matrix) -> Row:
    count, bound = 20, 1e-8
    run = setup.lr.svd(matrix, count)
    seconds, values = peers.top_singular_values(matrix, count)
    error = np.max(np.abs(run.arrays["s"] / values - 1))
    met = run.converged and error <= bound
    accuracy = Accuracy(f"values differ by {error:.1e}", f"values to {bound:.0e}", met)
    return _race(run.solve_seconds, "PROPACK", seconds, 2, accuracy)


@case
def exact_small(setup: Setup) -> Row:
    return _exact(setup, 1000, 5, 30_000)


@case
def exact_large(setup: Setup) -> Row:
    return _exact(setup, 10_000, 10, 600_000)


@case
def exact_ill(setup: Setup) -> Row:
    def recover(kappa: float) -> tuple[float, Accuracy]:
        seeds = range(setup.draws)
        draws = [problems.completion(2000, 2000, 5, 60_000, kappa=kappa, seed=i) for i in seeds]
        return _recover(setup.lr, draws)

    (ill, accuracy), (well, _), most = recover(1000), recover(1), 4
    times = f"{ill:.3g} s", f"ours at κ = 1 {well:.3g} s", f"{ill / well:.1f}× the time"
    target = f"at most {most}× the time, {accuracy.target}"
    return Row(*times, accuracy.text, target, accuracy.met and ill <= most * well)


@case
def nuclear(setup: Setup) -> Row:
    observed, lam, bound = setup.ratings(), 15, 1e-4
    run = setup.lr.complete(observed, lambda_=lam)
    claimed, checked = run.summary["gap"], problems.nuclear_gap(observed, run.factors, lam)
    text = f"gap {claimed:.1e}, recomputed {checked:.1e}"
    accuracy = Accuracy(text, f"gap ≤ {bound:.0e}", claimed <= bound and checked <= bound)
    # With no spare columns the peer may never find the weakest components.
    tries = (peers.nuclear(observed, lam, rank=rank, gap=bound) for rank in (50, 56, 64))
    seconds = min((peer.seconds for peer in tries if peer), default=None)
    return _race(run.process_seconds, "cmfrec", seconds, 5, accuracy)


@case
def svd_dense(setup: Setup) -> Row:
    return _svd(setup, problems.decaying_dense(4000, 2000))


@case
def svd_sparse(setup: Setup) -> Row:
    return _svd(setup, setup.ratings())


@case
def svd_million(setup: Setup) -> Row:
    return _svd(setup, problems.decaying_sparse(20_000, 10_000, 1_000_000))


@case
def memory(setup: Setup) -> Row:
    cells, most = 6_000_000, 80
    problem = problems.completion(100_000, 20_000, 8, cells)
    per_cell = setup.lr.peak_bytes(problem.observed, rank=problem.rank, lambda_=0) / cells
    return Row(f"{per_cell:.1f} bytes per cell", "", "", "", f"under {most}", per_cell < most)
