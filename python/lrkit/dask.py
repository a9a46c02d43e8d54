"""Completion of a Dask frame that no single machine could hold."""

from typing import Any

import numpy as np
from distributed import Client, get_client

from . import _native
from ._blocks import Blocks
from ._cells import Cells
from ._completion import MatrixCompletion
from ._estimator import Outliers, Seed
from ._report import fitting

__all__ = ["complete"]


def complete(
    frame: Any,
    rank: int | None = None,
    *,
    lam: float | None = None,
    bounds: tuple[float | None, float | None] | None = None,
    duplicates: str = "refuse",
    tol: float | None = None,
    max_iter: int | None = None,
    time_limit: float | None = None,
    random_state: Seed = 0,
    verbose: bool = False,
    client: Any = None,
    blocks: int | None = None,
) -> MatrixCompletion:
    """Fit a Dask frame of row id, column id and value, and return a fitted `MatrixCompletion`.

    The cells stay on the workers of `client`, which is the current one by default. They are split
    by row id into `blocks`, one to a worker by default. Traffic grows with the number of columns,
    so put the side with more ids first.

    The other parameters are those of `MatrixCompletion`, except that `lam` needs a `rank` too,
    and `duplicates` is "refuse" or "mean". The model lists its columns sorted, and its rows
    sorted within each block.
    """
    if lam is not None and rank is None:
        raise ValueError("on several machines, lam needs rank too")
    if duplicates not in ("refuse", "mean"):
        raise ValueError(f"duplicates must be 'refuse' or 'mean', not {duplicates!r}")
    estimator = MatrixCompletion(
        rank,
        lam=lam,
        bounds=bounds,
        duplicates=duplicates,
        tol=tol,
        max_iter=max_iter,
        time_limit=time_limit,
        random_state=random_state,
        verbose=verbose,
    )
    spread = Blocks(_client(client), frame, blocks, duplicates)
    ids = Cells(np.empty(0), spread.rows, spread.columns)
    try:
        with fitting(estimator.get_params(deep=False)) as options:
            labels = ids.row_labels, ids.column_labels
            handle, fields = _native.complete_blocks(spread.send, *labels, options)
    finally:
        spread.release()
    estimator._keep_fit(handle, ids, fields)
    none = np.empty(0)
    estimator.outliers_ = Outliers(estimator.rows_[:0], estimator.columns_[:0], none, none)
    return estimator


def _client(given: Any) -> Any:
    try:
        client = get_client() if given is None else given
    except ValueError:
        raise ValueError("there is no Dask client; start a distributed.Client first") from None
    if not isinstance(client, Client):
        raise ValueError(f"client must be a distributed.Client, not {given!r}")
    return client
