"""What every case shares: its settings, the rows that it yields, and the list of cases."""

import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ours import Lr


class Skipped(Exception):
    """A case lacks its data."""


@dataclass(frozen=True)
class Setup:
    lr: Lr
    data: Path
    draws: int
    peer_draws: int
    repeats: int
    slow_peers: bool

    def file(self, name: str) -> Path:
        """A file of the public data sets. Its absence skips the case."""
        if not (path := self.data / name).exists():
            raise Skipped(f"{path} is absent; see --data")
        return path

    def python_path(self) -> Path:
        """A folder with the working copy of `lrkit`, around the module that was built with `lr`."""
        names = ("lib_native.so", "lib_native.dylib", "_native.dll")
        built = [path for name in names if (path := self.lr.binary.with_name(name)).exists()]
        if not built:
            raise Skipped("lr-py is not built beside lr")
        if not (package := self.lr.scratch / "python" / "lrkit").exists():
            source = Path(__file__).parents[2] / "python" / "lrkit"
            shutil.copytree(source, package, ignore=shutil.ignore_patterns("*.so", "*.pyd"))
            module = "_native.pyd" if sys.platform == "win32" else "_native.so"
            shutil.copy(built[0], package / module)
        return package.parent


@dataclass(frozen=True, kw_only=True)
class Row:
    """A line of the results. `label` tells apart the rows of one case."""

    label: str = ""
    ours: str
    peer: str = ""
    ratio: str = ""
    accuracy: str = ""
    target: str
    met: bool


Rows = Iterator[Row]
Case = Callable[[Setup], Rows]
# The cases of each topic, by name.
TOPICS: dict[str, dict[str, Case]] = {}


def case(function: Case) -> Case:
    """Lists a case under its own name, in the topic that its module is named for."""
    topic = function.__module__.rpartition(".")[2].replace("_", "-")
    TOPICS.setdefault(topic, {})[function.__name__.replace("_", "-")] = function
    return function


@dataclass(frozen=True)
class Accuracy:
    text: str
    target: str
    met: bool


def race(
    ours: float,
    peer: str,
    theirs: float | None,
    speedup: float,
    accuracy: Accuracy,
    label: str = "",
) -> Row:
    """Our seconds against a peer's. A peer that never got there leaves the target unproved."""
    return Row(
        label=label,
        ours=f"{ours:.3g} s",
        peer=f"{peer} fell short" if theirs is None else f"{peer} {theirs:.3g} s",
        ratio="" if theirs is None else f"{theirs / ours:.1f}× faster",
        accuracy=accuracy.text,
        target=f"{speedup:g}× faster, {accuracy.target}",
        met=accuracy.met and theirs is not None and theirs >= speedup * ours,
    )
