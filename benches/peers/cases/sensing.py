"""Robust sensing. There is no peer, so the rivals are our own textbook methods."""

from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harness import Accuracy, Row, Rows, Setup, case, race
from ours import Lr, Run
from problems import EXACT_ERROR, Array

OUTLIER_SIZE = 10
# The side, rank and measurements of the problem in Li, Zhu, So and Vidal (2018).
SIDE, RANK, COUNT = 50, 7, 1750
# SGM needs this many steps for an error of 1e-6 with its step size tuned to that problem.
TUNED_SGM_STEPS = 270
GRID_SIDE, GRID_RANK, GRID_DRAWS = 30, 3, 5


class Sensed(NamedTuple):
    path: Path
    truth: Array

    def solve(self, lr: Lr, **options: object) -> tuple[Run, float]:
        """The run and its relative error."""
        run = lr.run("sense", self.path, output=(output := lr.output("x.npy")), **options)
        return run, float(np.linalg.norm(np.load(output) - self.truth) / np.linalg.norm(self.truth))

    def is_recovered(self, lr: Lr, **options: object) -> bool:
        return self.solve(lr.once, **options)[1] <= EXACT_ERROR


def draw_sensed(lr: Lr, side: int, rank: int, count: int, share: float, seed: int = 0) -> Sensed:
    """Gaussian measurements of a positive semidefinite matrix, with outliers in `share` of them."""
    rng = np.random.default_rng(seed)
    factor, a = rng.standard_normal((side, rank)), rng.standard_normal((count, side, side))
    y = np.tensordot(a, truth := factor @ factor.T)
    struck = rng.choice(count, round(share * count), replace=False)
    y[struck] += OUTLIER_SIZE * rng.standard_normal(struck.size)
    np.savez(path := lr.output("problem.npz"), a=a, y=y)
    return Sensed(path, truth)


def _accuracy(run: Run, error: float) -> Accuracy:
    met = run.converged and error <= EXACT_ERROR
    return Accuracy(f"error {error:.1e}", f"error ≤ {EXACT_ERROR:.0e}", met)


@case
def sensing_speed(setup: Setup) -> Rows:
    """A step of SGM costs the same at any step size, so a capped run times the tuned one."""
    problem = draw_sensed(lr := setup.lr, SIDE, RANK, COUNT, 0.3)
    run, error = problem.solve(lr, rank=RANK, psd=True)
    sgm, _ = problem.solve(lr, rank=RANK, psd=True, method="sgm", max_iter=TUNED_SGM_STEPS)
    yield race(run.solve_seconds, "tuned SGM", sgm.solve_seconds, 2, _accuracy(run, error))


@case
def sensing_methods(setup: Setup) -> Rows:
    problem = draw_sensed(lr := setup.lr.once, SIDE, RANK, COUNT, 0.3)
    runs: dict[str, dict[str, object]] = {"no options": {}}
    for method in ("sgm", "mtgd"):
        runs[method] = {"method": method, "rank": RANK, "psd": True}
    incremental = ("incremental-subgradient", "proximal-point", "prox-linear")
    for method, order in product(incremental, ("cyclic", "shuffled", "random")):
        runs[f"{method}, {order}"] = runs["sgm"] | {"method": method, "order": order}
    for label, options in runs.items():
        run, error = problem.solve(lr, **options)
        accuracy = _accuracy(run, error)
        took = f"{run.solve_seconds:.3g} s, {run.summary['iterations']} iterations"
        yield Row(
            label=label, ours=took, accuracy=accuracy.text, target=accuracy.target, met=accuracy.met
        )


@case
def sensing_many_outliers(setup: Setup) -> Rows:
    problems = (draw_sensed(setup.lr, SIDE, RANK, COUNT, 0.4, seed) for seed in range(10))
    recovered = sum(problem.is_recovered(setup.lr, rank=RANK, psd=True) for problem in problems)
    yield Row(label="40%", ours=f"{recovered} of 10", target="9 of 10", met=recovered >= 9)


@case
def sensing_grid(setup: Setup) -> Rows:
    """Each row lists the draws recovered at 0%, 10%, … 50% of outliers."""
    for ratio in (2, 3, 4, 5, 7):
        counts = {method: [0] * 6 for method in ("auto", "sgm", "mtgd")}
        for tenths, seed in product(range(6), range(GRID_DRAWS)):
            count = ratio * GRID_SIDE * GRID_RANK
            problem = draw_sensed(setup.lr, GRID_SIDE, GRID_RANK, count, tenths / 10, seed)
            for method, row in counts.items():
                row[tenths] += problem.is_recovered(
                    setup.lr, rank=GRID_RANK, psd=True, method=method
                )
        ours, sgm, mtgd = (" ".join(map(str, row)) for row in counts.values())
        yield Row(
            label=f"{ratio}nr",
            ours=ours,
            peer=f"SGM {sgm}, MTGD {mtgd}",
            target="no cell below either",
            met=all(cell[0] == max(cell) for cell in zip(*counts.values(), strict=True)),
        )
