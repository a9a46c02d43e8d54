"""Completion of a stated problem, beside cmfrec."""

from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np
import scipy.sparse as sp

import datasets
from harness import Accuracy, Row, Rows, Setup, case, race
from ours import Lr
from problems import EXACT_ERROR, Completion, Factors, completion
from rivals import factorise
from timing import timed

# With the smaller λ that six digits need, cmfrec runs away on most draws.
THREE_DIGITS = 2e-3


def _seconds_to_reach(
    fit: Callable[[int], Factors], score: Callable[[Factors], float], goal: float, repeats: int
) -> float | None:
    """The time of the run with the fewest steps that scores `goal` or less, if any does."""
    for steps in (50, 70, 100, 140, 200, 280, 400):
        seconds, factors = timed(partial(fit, steps))
        if score(factors) <= goal:
            return min([seconds, *(timed(partial(fit, steps))[0] for _ in range(repeats - 1))])
    return None


def _peer_exact(problem: Completion, repeats: int) -> float | None:
    """cmfrec's L-BFGS at the true rank, to three digits."""
    fit = partial(factorise, problem.observed, k=problem.rank, lambda_=0.01, method="lbfgs")
    return _seconds_to_reach(lambda steps: fit(maxiter=steps), problem.error, THREE_DIGITS, repeats)


def _peer_nuclear(
    observed: sp.coo_matrix, lam: float, rank: int, gap: float, repeats: int
) -> float | None:
    """cmfrec's ALS with conjugate gradients, to `gap`."""
    fit = partial(factorise, observed, k=rank, lambda_=lam, method="als", use_cg=True)
    score = partial(_nuclear_gap, observed, lam)
    return _seconds_to_reach(lambda n: fit(niter=n, finalize_chol=False), score, gap, repeats)


def _nuclear_gap(observed: sp.coo_matrix, lam: float, found: Factors) -> float:
    """The relative duality gap of ½ Σ (u vᵀ − M)² + λ‖u vᵀ‖*."""
    residual = observed.data - found.at(observed.row, observed.col)
    # Dense, so that the spectral norm is beyond doubt.
    gradient = sp.coo_matrix((residual, (observed.row, observed.col))).toarray()
    dual = residual * min(1.0, lam / float(np.linalg.norm(gradient, 2)))
    return float(1 - (dual @ observed.data - dual @ dual / 2) / found.objective(observed, lam))


def _recover(lr: Lr, draws: list[Completion]) -> tuple[float, Accuracy]:
    """Our median time for the whole process, and our errors."""
    times, errors, exact = [], [], 0
    for draw in draws:
        run, factors = lr.factorise(lr.input(draw.observed), rank=draw.rank, lambda_=0)
        times.append(run.process_seconds)
        errors.append(draw.error(factors))
        exact += run.converged and errors[-1] <= EXACT_ERROR
    text = f"{exact} of {len(draws)} exact, worst {np.max(errors):.1e}"
    return median(times), Accuracy(text, f"error ≤ {EXACT_ERROR:.0e}", exact == len(draws))


def _exact(setup: Setup, side: int, rank: int, cells: int) -> Row:
    draws = [completion(side, side, rank, cells, seed=i) for i in range(setup.draws)]
    seconds, accuracy = _recover(setup.lr, draws)
    tries = [_peer_exact(draw, setup.repeats) for draw in draws[: setup.peer_draws]]
    times = [reached for reached in tries if reached]
    peer = f"cmfrec (3 digits on {len(times)} of {len(tries)})"
    return race(seconds, peer, median(times) if times else None, 5, accuracy)


@case
def exact_small(setup: Setup) -> Rows:
    yield _exact(setup, 1000, 5, 30_000)


@case
def exact_large(setup: Setup) -> Rows:
    yield _exact(setup, 10_000, 10, 600_000)


@case
def exact_ill(setup: Setup) -> Rows:
    def recover(kappa: float) -> tuple[float, Accuracy]:
        draws = [completion(2000, 2000, 5, 60_000, kappa=kappa, seed=i) for i in range(setup.draws)]
        return _recover(setup.lr, draws)

    (ill, accuracy), (well, _), most = recover(1000), recover(1), 4
    yield Row(
        ours=f"{ill:.3g} s",
        peer=f"ours at κ = 1 {well:.3g} s",
        ratio=f"{ill / well:.1f}× the time",
        accuracy=accuracy.text,
        target=f"at most {most}× the time, {accuracy.target}",
        met=accuracy.met and ill <= most * well,
    )


@case
def nuclear(setup: Setup) -> Rows:
    observed, lam, bound = datasets.centred_ratings(setup), 15, 1e-4
    run, factors = setup.lr.factorise(setup.lr.input(observed), lambda_=lam)
    claimed, checked = run.summary["gap"], _nuclear_gap(observed, lam, factors)
    text = f"gap {claimed:.1e}, recomputed {checked:.1e}"
    accuracy = Accuracy(text, f"gap ≤ {bound:.0e}", claimed <= bound and checked <= bound)
    # The optimum has rank 50. With no spare columns the peer may never find the weakest ones.
    tries = (_peer_nuclear(observed, lam, rank, bound, setup.repeats) for rank in (50, 56, 64))
    yield race(run.process_seconds, "cmfrec", min(filter(None, tries), default=None), 5, accuracy)


@case
def memory(setup: Setup) -> Rows:
    lr, rank, cells, most = setup.lr, 8, 6_000_000, 80
    source = lr.input(completion(100_000, 20_000, rank, cells).observed)
    peak = lr.peak_bytes("complete", source, rank=rank, lambda_=0, model=lr.output("model.npz"))
    per_cell = peak / cells
    yield Row(ours=f"{per_cell:.1f} bytes per cell", target=f"under {most}", met=per_cell < most)
