"""The keywords that each function takes."""

from collections.abc import Mapping
from typing import Any, TypedDict

from ._estimator import Seed


class Limits(TypedDict, total=False):
    tol: float | None
    max_iter: int | None
    time_limit: float | None
    random_state: Seed
    threads: int | None
    verbose: bool


class Background(Limits, total=False):
    rank: int | None
    method: str
    raw_mask: bool


class Inpaint(Limits, total=False):
    rank: int | None
    lam: float | None
    method: str


class Sense(Inpaint, total=False):
    loss: str | None
    psd: bool
    order: str
    start: str


class Path(Limits, total=False):
    rank: int | None
    center: str
    scale: bool
    bounds: tuple[float | None, float | None] | None
    duplicates: str


def checked(given: Mapping[str, Any], allowed: type) -> dict[str, Any]:
    """`given`, unless it has a keyword that `allowed` lacks."""
    for name in given.keys() - allowed.__annotations__:
        choices = ", ".join(sorted(allowed.__annotations__))
        raise TypeError(f"unexpected keyword argument {name!r}; the options are {choices}")
    return dict(given)
