"""Robust PCA, beside accelerated alternating projections (PyPI rpca) and inexact ALM (pyrpca)."""

import io
from contextlib import redirect_stdout
from functools import partial
from math import ceil
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyrpca import rpca_pcp_ialm
from rpca import RobustPCA

from harness import Accuracy, Row, Rows, Setup, case, race
from ours import Lr, Run
from problems import EXACT_ERROR, Array, rms
from timing import timed

SPEEDUP = 5
SUCCESS_SHARE = 0.95
NOISE = 0.1
NOISE_RATIO = 1.5
# The rows, columns and rank of the hard problems, and what makes each of them hard.
HARD_SHAPE = (500, 400, 7)
HARD: dict[str, dict[str, float]] = {
    "outliers 10,000× the signal": {"size": 1e4},
    "30% outliers": {"share": 0.3},
    "half the cells missing": {"missing": 0.5},
}


class Draw(NamedTuple):
    data: Array
    truth: Array
    clean: NDArray[np.bool_]

    def error(self, found: Array) -> float:
        return rms(found - self.truth) / rms(self.truth)


def draw_problem(
    shape: tuple[int, int, int],
    seed: int = 0,
    *,
    share: float = 0.1,
    size: float = 10,
    missing: float = 0,
    noise: float = 0,
) -> Draw:
    """A truth whose cells have variance 1, and outliers that are uniform in ±size."""
    (m, n, rank), rng = shape, np.random.default_rng(seed)
    truth = rng.standard_normal((m, rank)) @ rng.standard_normal((rank, n)) / np.sqrt(rank)
    struck = rng.random((m, n)) < share
    data = truth + struck * rng.uniform(-size, size, (m, n)) + noise * rng.standard_normal((m, n))
    known = rng.random((m, n)) >= missing
    return Draw(np.where(known, data, np.nan), truth, known & ~struck)


def our_split(lr: Lr, draw: Draw, **options: object) -> tuple[Run, float]:
    run = lr.run("rpca", lr.input(draw.data), model=(model := lr.output("model.npz")), **options)
    with np.load(model) as arrays:
        return run, draw.error(arrays["u"] @ arrays["v"].T)


def projections(data: Array, rank: int) -> Array:
    """It centres the data, which costs one component."""
    with redirect_stdout(io.StringIO()):
        fitted = RobustPCA(n_components=rank + 1, tol=1e-7, verbose=False).fit(data)
    return np.asarray(fitted.low_rank_ + fitted.mean_)


def _alm(data: Array) -> Array:
    return np.asarray(rpca_pcp_ialm(data, max(data.shape) ** -0.5, verbose=False)[0])


def _race(setup: Setup, shape: tuple[int, int, int], method: str = "auto") -> Row:
    draw = draw_problem(shape)
    run, error = our_split(setup.lr, draw, method=method)
    peer, solve = (
        ("pyrpca", partial(_alm, draw.data))
        if method == "alm"
        else ("rpca, told the rank,", partial(projections, draw.data, shape[2]))
    )
    seconds, found = timed(solve, setup.repeats)
    text = f"error {error:.1e}, peer {draw.error(found):.1e}"
    accuracy = Accuracy(text, f"error ≤ {EXACT_ERROR:.0e}", run.converged and error <= EXACT_ERROR)
    return race(run.solve_seconds, peer, seconds, SPEEDUP, accuracy)


@case
def rpca_square(setup: Setup) -> Rows:
    yield _race(setup, (1000, 1000, 10))


@case
def rpca_tall(setup: Setup) -> Rows:
    yield _race(setup, (20_000, 400, 5))


@case
def rpca_alm(setup: Setup) -> Rows:
    yield _race(setup, (1000, 1000, 10), "alm")


@case
def rpca_hard(setup: Setup) -> Rows:
    needed = ceil(SUCCESS_SHARE * setup.draws)
    for label, trouble in HARD.items():
        draws = (draw_problem(HARD_SHAPE, seed, **trouble) for seed in range(setup.draws))
        fits = [our_split(setup.lr.once, draw) for draw in draws]
        exact = sum(run.converged and error <= EXACT_ERROR for run, error in fits)
        yield Row(
            label=label,
            ours=f"median {median(run.solve_seconds for run, _ in fits):.2g} s",
            accuracy=f"{exact} of {setup.draws}; worst error {max(e for _, e in fits):.1e}",
            target=f"{needed} of {setup.draws} to {EXACT_ERROR:.0e}",
            met=exact >= needed,
        )


def _least_squares(draw: Draw, rank: int, sweeps: int = 10) -> Array:
    """Alternating least squares on the clean cells alone, told the rank and begun at the truth."""
    weights, values = draw.clean.astype(float), np.where(draw.clean, draw.data, 0)

    def regress(weights: Array, values: Array, design: Array) -> Array:
        outer = (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)
        grams = (weights @ outer).reshape(-1, rank, rank)
        return np.asarray(np.linalg.solve(grams, (values @ design)[..., None])[..., 0])

    v = np.linalg.qr(draw.truth[:rank].T)[0]
    for _ in range(sweeps):
        u = regress(weights, values, v)
        v = regress(weights.T, values.T, u)
    return np.asarray(u @ v.T)


@case
def rpca_noisy(setup: Setup) -> Rows:
    for label, trouble in HARD.items():
        runs, ratios = [], []
        for seed in range(setup.draws):
            draw = draw_problem(HARD_SHAPE, seed, noise=NOISE, **trouble)
            run, error = our_split(setup.lr.once, draw)
            runs.append(run)
            ratios.append(error / draw.error(_least_squares(draw, HARD_SHAPE[2])))
        yield Row(
            label=f"{label}, noise {NOISE}",
            ours=f"median {median(run.solve_seconds for run in runs):.2g} s",
            peer="least squares on the clean cells",
            accuracy=f"median {median(ratios):.2f}× its error, worst {max(ratios):.2f}×",
            target=f"at most {NOISE_RATIO}×",
            met=all(run.converged for run in runs) and max(ratios) <= NOISE_RATIO,
        )
