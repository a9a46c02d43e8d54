"""The fits of a matrix that leave no estimator, and `load`."""

import os
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Unpack, overload

import scipy.sparse

from . import _native
from ._arrays import Floats, floats
from ._cells import grid, known, stored, weights_for
from ._completion import MatrixCompletion
from ._estimator import File
from ._keywords import Limits, Path, Sense, checked
from ._report import Report, announce, fitting
from ._rpca import RobustPCA


class Svd(NamedTuple):
    """`(u * s) @ v.T` is the nearest matrix of its rank. The values `s` fall."""

    u: Floats
    s: Floats
    v: Floats


class LambdaPath(NamedTuple):
    """The report with the least held-out error, and one for each penalty, falling."""

    best: Report
    steps: list[Report]


def load(path: File) -> MatrixCompletion | RobustPCA:
    """Read a model that `save` or `lr … --model` wrote.

    A model of robust PCA gives a `RobustPCA`. Any other gives a `MatrixCompletion`, which can
    predict, recommend and fill new rows. For a step of a pipeline, use `LowRankImputer.load`.
    """
    handle = _native.load(os.fspath(path), {})
    return RobustPCA._of(handle) if handle.cleans_rows else MatrixCompletion._of(handle)


@overload
def svd(
    X: Any, rank: int, *, return_report: Literal[False] = False, **options: Unpack[Limits]
) -> Svd: ...
@overload
def svd(
    X: Any, rank: int, *, return_report: Literal[True], **options: Unpack[Limits]
) -> tuple[Svd, Report]: ...
def svd(
    X: Any, rank: int, *, return_report: bool = False, **options: Unpack[Limits]
) -> Svd | tuple[Svd, Report]:
    """The `rank` largest singular values `s` of `X`, with their vectors as columns of `u` and `v`.

    Here alone, the absent cells of a sparse matrix are zeros, and NaN is refused. The options are
    `tol`, `max_iter`, `time_limit`, `random_state`, `threads` and `verbose`, as for
    `LowRankImputer`.

    >>> u, s, v = svd([[3, 0], [0, 4], [0, 0]], 2)
    >>> print(s.round(6), u.shape, v.shape)
    [4. 3.] (3, 2) (2, 2)
    """
    if scipy.sparse.issparse(X):
        cells = stored(X)
        if not getattr(X, "has_canonical_format", True):
            # To SciPy, the matrix holds the sum of a repeated cell.
            cells = stored(scipy.sparse.csr_array((cells.values, cells.places), shape=X.shape))
    else:
        cells = grid(X)
    with fitting(checked(options, Limits) | {"rank": rank}) as chosen:
        u, s, v, fields = _native.svd(cells, chosen)
    report = announce(fields)
    return (Svd(u, s, v), report) if return_report else Svd(u, s, v)


@overload
def sense(
    a: Any, y: Any, *, return_report: Literal[False] = False, **options: Unpack[Sense]
) -> Floats: ...
@overload
def sense(
    a: Any, y: Any, *, return_report: Literal[True], **options: Unpack[Sense]
) -> tuple[Floats, Report]: ...
def sense(
    a: Any, y: Any, *, return_report: bool = False, **options: Unpack[Sense]
) -> Floats | tuple[Floats, Report]:
    """Recover a low-rank `X` from `y[i] ≈ (a[i] * X).sum()`, where some `y[i]` may be wrong.

    `a` is count × m × n. With no options it finds the rank, the noise and the outliers. The options
    are those of `svd`, with `rank`, `lam`, `psd`, `loss`, `method`, `order` and `start` as in
    `lr sense`.

    >>> a = [[[1, 0], [0, 0]], [[0, 1], [0, 0]], [[0, 0], [1, 0]], [[1, 0], [0, 1]]]
    >>> print(sense(a, [1, 2, 3, 7]).round(4))
    [[1. 2.]
     [3. 6.]]
    """
    with fitting(checked(options, Sense)) as chosen:
        x, fields = _native.sense(floats(a, "a", 3), floats(y, "y", 1), chosen)
    report = announce(fields)
    return (x, report) if return_report else x


def lambda_path(
    X: Any,
    lams: int | Sequence[float] | Floats | None = None,
    *,
    weights: Any = None,
    **options: Unpack[Path],
) -> LambdaPath:
    """Fit nine tenths of the known cells at each penalty, and score each fit on the other tenth.

    `X` and `weights` are as for `MatrixCompletion.fit`. `lams` lists the penalties or gives their
    number; by default they fall until the error has passed its least. A report's `estimated_rmse`
    is its held-out error. The options are those of `svd`, with `rank`, `center`, `scale`, `bounds`
    and `duplicates`.

    >>> import numpy as np
    >>> path = lambda_path(np.outer(range(1, 9), range(1, 7)), [10, 0], rank=1)
    >>> path.best.lam
    0.0
    """
    cells = known(X)
    with fitting(checked(options, Path) | {"lams": lams}) as chosen:
        best, steps = _native.lambda_path(cells, weights_for(cells, X, weights), chosen)
    return LambdaPath(announce(best), [Report(**step) for step in steps])
