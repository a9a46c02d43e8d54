"""What a fit says for itself: its report, warnings and progress."""

import inspect
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning as ConvergenceWarning

from ._arrays import Floats, Positions


class FitWarning(UserWarning):
    """Something in the data or the result deserves a look."""


@dataclass(frozen=True, eq=False)
class Report:
    """What was solved, and how far to trust it. What does not apply is None."""

    status: str
    """`"converged"`, or what happened instead."""
    method: str
    problem: str
    """What was solved, in plain words."""
    rank: int
    """The number of components, beside any offsets."""
    lam: float | None
    iterations: int
    objective: float | None
    train_rmse: float | None
    """The misfit on the known cells that are not outliers."""
    estimated_rmse: float | None
    """The error to expect on an unknown cell."""
    noise: float | None
    """The standard deviation of the noise that a robust fit found."""
    outliers: int | None
    """How many cells or measurements a robust fit took for outliers."""
    gap: float | None
    """The objective is within this share of the convex minimum."""
    verdict: str | None
    """What kind of point a named smooth method ended at."""
    warnings: list[str]
    spectrum: Floats = field(repr=False)
    """The singular values of the low-rank part, after centring and scaling."""
    objectives: Floats = field(repr=False)
    """The objective after each iteration, in the solver's own units."""
    held_out: Floats = field(repr=False)
    """Rows of (known value, estimate), for cells that a trial fit did not see."""
    relative_error: float | None = None
    """From `sense`: the `‖x − X‖ / ‖X‖` to expect."""
    outlier_positions: Positions | None = field(default=None, repr=False)
    """From `sense`: the measurements that were taken for outliers."""

    @property
    def converged(self) -> bool:
        """Whether the solver finished."""
        return self.status == "converged"


def announce(fields: dict[str, Any]) -> Report:
    """The report of these fields, with its warnings issued."""
    report = Report(**fields)
    if report.converged:
        warn(report.warnings)
    else:
        warn(["; ".join(report.warnings) or report.status], ConvergenceWarning)
    return report


def warn(messages: Iterable[str], category: type[Warning] = FitWarning) -> None:
    """Warn in the name of the first caller outside this package and scikit-learn."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("lrkit.", "sklearn.")):
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, category, stacklevel=level)


@contextmanager
def fitting(parameters: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The options of one fit, with a seed drawn from any generator, and progress if `verbose`."""
    options, started = dict(parameters), time.monotonic()
    seed = options.get("random_state")
    if isinstance(seed, np.random.RandomState | np.random.Generator):
        options["random_state"] = int.from_bytes(seed.bytes(8))
    if not options.get("verbose"):
        yield options
        return

    def show(iteration: int, rank: int) -> None:
        line = f"iteration {iteration}, rank {rank}, {time.monotonic() - started:.1f} s"
        print(f"\r{line:<48}", end="", file=sys.stderr, flush=True)

    try:
        yield options | {"progress": show}
    finally:
        print(file=sys.stderr)
