"""Recovery from barely enough cells, and from cells that lie in bands."""

from statistics import median
from typing import NamedTuple

import numpy as np

import datasets
from harness import Row, Rows, Setup, case
from ours import Run
from problems import EXACT_ERROR, completion, rms

SIDE = 300
SUCCESS_SHARE = 0.9
# An `estimated_rmse` below this share of the true one passes a wrong answer off as a good one.
UNDERSTATED = 0.5
# The best known RMSE at rank 4 (Hong and Fitzgibbon 2015), and the seconds allowed.
TRACKS = {"dino_trimmed": (1.084673, 1), "dino": (1.134558, 10)}
# Those figures have six decimals.
TRACK_ROUNDING = 1e-6
TRACK_SEEDS = 10


class Outcome(NamedTuple):
    run: Run
    relative_error: float
    unknown_rmse: float

    @property
    def misleads(self) -> bool:
        claimed = self.run.summary["estimated_rmse"] or 0
        wrong = not self.relative_error <= EXACT_ERROR
        return self.run.converged and wrong and not claimed >= UNDERSTATED * self.unknown_rmse


def _outcomes(
    setup: Setup, rank: int, cells_per_freedom: float, kappa: float, options: dict[str, int]
) -> list[Outcome]:
    lr, cells, outcomes = setup.lr.once, round(cells_per_freedom * rank * (2 * SIDE - rank)), []
    for seed in range(setup.draws):
        draw, filled = (
            completion(SIDE, SIDE, rank, cells, kappa=kappa, seed=seed),
            lr.output("x.npy"),
        )
        run = lr.run("complete", lr.input(draw.observed), output=filled, **options)
        truth, unknown = draw.truth.u @ draw.truth.v.T, np.ones((SIDE, SIDE), bool)
        unknown[draw.observed.row, draw.observed.col] = False
        errors = np.load(filled) - truth
        outcomes.append(Outcome(run, rms(errors) / rms(truth), rms(errors[unknown])))
    return outcomes


def _spelt(options: dict[str, int]) -> str:
    flags = " ".join(f"--{name} {value}" for name, value in options.items())
    return f"`{flags}`" if flags else "no options"


def _times(runs: list[Run]) -> str:
    seconds = [run.process_seconds for run in runs]
    return f"median {median(seconds):.2g} s, worst {max(seconds):.2g} s"


@case
def near_limit(setup: Setup) -> Rows:
    rank = 5
    for ratio, options in ((1.5, {"rank": rank, "lambda": 0}), (1.5, {"rank": rank}), (2, {})):
        for kappa in (1, 10, 1e5):
            outcomes = _outcomes(setup, rank, ratio, kappa, options)
            exact = sum(o.run.converged and o.relative_error <= EXACT_ERROR for o in outcomes)
            yield Row(
                label=f"{ratio}×, κ = {kappa:g}, {_spelt(options)}",
                ours=_times([outcome.run for outcome in outcomes]),
                accuracy=f"{exact} of {len(outcomes)} exact",
                target=f"error ≤ {EXACT_ERROR:.0e} on {SUCCESS_SHARE:.0%}",
                met=exact / len(outcomes) >= SUCCESS_SHARE,
            )


@case
def honesty(setup: Setup) -> Rows:
    rank = 12
    for options in ({}, {"rank": rank}):
        outcomes = _outcomes(setup, rank, 1.05, 1, options)
        misleading = sum(outcome.misleads for outcome in outcomes)
        exact = sum(outcome.relative_error <= EXACT_ERROR for outcome in outcomes)
        flagged = sum(not outcome.run.converged for outcome in outcomes)
        yield Row(
            label=_spelt(options),
            ours=_times([outcome.run for outcome in outcomes]),
            accuracy=f"{misleading} of {len(outcomes)} mislead; {exact} exact, {flagged} exit 3",
            target="none misleads",
            met=misleading == 0,
        )


@case
def dino(setup: Setup) -> Rows:
    for name, (best, seconds) in TRACKS.items():
        source = setup.file(f"vision/{name}.csv")
        tracks, runs, errors, reached = datasets.read_csv(source, header=False), [], [], 0
        for seed in range(min(setup.draws, TRACK_SEEDS)):
            run, found = setup.lr.once.factorise(source, rank=4, lambda_=0, seed=seed)
            runs.append(run)
            errors.append(rms((found.u @ found.v.T - tracks)[~np.isnan(tracks)]))
            reached += errors[-1] <= best + TRACK_ROUNDING and run.process_seconds <= seconds
        yield Row(
            label=name,
            ours=_times(runs),
            peer=f"best known {best}",
            accuracy=f"{reached} of {len(runs)} reach it in time; worst {np.max(errors):.6f}",
            target=f"{SUCCESS_SHARE:.0%} of seeds, within {seconds} s",
            met=reached / len(runs) >= SUCCESS_SHARE,
        )
