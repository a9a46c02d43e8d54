"""The public data sets that several topics use. docs/performance.md names their sources."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from harness import Setup
from problems import Array

TABLES = ("airquality", "jester5k", "metabolite", "parking", "volcano", "wdbc")
RATINGS = ("ml-latest-small", "filmtrust")


def read_csv(path: Path, *, header: bool = True) -> Array:
    """A file of numbers, with NaN for an empty cell."""
    return np.asarray(np.genfromtxt(path, delimiter=",", skip_header=int(header)))


def read_column(path: Path, name: str) -> Array:
    return np.asarray(np.genfromtxt(path, delimiter=",", names=True)[name])


@dataclass(frozen=True)
class Table:
    """`holes` is `full` with more cells blanked, and is what `path` holds."""

    path: Path
    holes: Array
    full: Array

    @property
    def blanked(self) -> NDArray[np.bool_]:
        return np.asarray(np.isnan(self.holes) & ~np.isnan(self.full))


def table(setup: Setup, name: str) -> Table:
    holes, full = (setup.file(f"tables/{name}/{part}.csv") for part in ("holes", "full"))
    return Table(holes, read_csv(holes), read_csv(full))


def ratings(setup: Setup, name: str) -> tuple[Path, Path]:
    """The training and test files, whose columns are `user`, `item` and `rating`."""
    return setup.file(f"ratings/{name}/train.csv"), setup.file(f"ratings/{name}/test.csv")


def centred_ratings(setup: Setup) -> sp.coo_matrix:
    """MovieLens's training ratings, less their mean."""
    users, items, values = read_csv(ratings(setup, "ml-latest-small")[0]).T
    where = tuple(np.unique(ids, return_inverse=True)[1] for ids in (users, items))
    return sp.coo_matrix((values - values.mean(), where))
