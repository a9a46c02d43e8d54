"""Whether what a fit with no options says of its own error is true."""

from collections.abc import Iterator
from functools import cache
from math import sqrt
from typing import NamedTuple

import numpy as np

import datasets
from harness import Row, Rows, Setup, case
from problems import Array, rms

PROBABILITY = 0.9
# Coverage may miss by this much, or by two standard errors where a set is too small to show it.
COVERAGE_MARGIN = 0.03
TABLE_MARGIN, RATINGS_MARGIN = 0.25, 0.10


class HeldOut(NamedTuple):
    """Cells that a fit never saw, and what it said of them."""

    estimated_rmse: float
    truth: Array
    prediction: Array
    lower: Array
    upper: Array


@cache
def _table(setup: Setup, name: str) -> HeldOut:
    table = datasets.table(setup, name)
    outputs = [setup.lr.output(f"filled{tag}.csv") for tag in ("", ".lower", ".upper")]
    run = setup.lr.once.run("complete", table.path, output=outputs[0], interval=PROBABILITY)
    said = (datasets.read_csv(path)[table.blanked] for path in outputs)
    return HeldOut(run.summary["estimated_rmse"], table.full[table.blanked], *said)


@cache
def _ratings(setup: Setup, name: str) -> HeldOut:
    lr, (train, test) = setup.lr.once, datasets.ratings(setup, name)
    model, output = lr.output("model.npz"), lr.output("predictions.csv")
    run = lr.run("complete", train, triplets=True, model=model)
    lr.run("predict", model, test, output=output, interval=PROBABILITY)
    names = ("rating", "prediction", "lower", "upper")
    columns = (datasets.read_column(output, column) for column in names)
    return HeldOut(run.summary["estimated_rmse"], *columns)


def _fits(setup: Setup) -> Iterator[tuple[str, HeldOut]]:
    yield from ((name, _table(setup, name)) for name in datasets.TABLES)
    yield from ((name, _ratings(setup, name)) for name in datasets.RATINGS)


@case
def intervals(setup: Setup) -> Rows:
    for name, held in _fits(setup):
        inside = (held.lower <= held.truth) & (held.truth <= held.upper)
        coverage = float(np.mean(inside))
        margin = max(COVERAGE_MARGIN, 2 * sqrt(PROBABILITY * (1 - PROBABILITY) / inside.size))
        yield Row(
            label=name,
            ours=f"covers {coverage:.1%} of {inside.size} cells",
            target=f"{PROBABILITY - margin:.1%} to {PROBABILITY + margin:.1%}",
            met=abs(coverage - PROBABILITY) <= margin,
        )


@case
def estimated_rmse(setup: Setup) -> Rows:
    for name, held in _fits(setup):
        actual = rms(held.prediction - held.truth)
        ratio = held.estimated_rmse / actual
        margin = RATINGS_MARGIN if name in datasets.RATINGS else TABLE_MARGIN
        yield Row(
            label=name,
            ours=f"estimated {held.estimated_rmse:.4g}",
            ratio=f"{ratio:.3f}",
            accuracy=f"true {actual:.4g}",
            target=f"within {margin:.0%}",
            met=abs(ratio - 1) <= margin,
        )
