"""The scikit-learn transformer that removes outliers."""

from typing import Any, Self

from . import _native
from ._arrays import like
from ._estimator import Seed, filled
from ._imputer import GridTransformer
from ._report import fitting


class RobustPCA(GridTransformer):
    """Split a matrix into a low-rank part and sparse outliers. NaN is a missing cell.

    With no parameters it finds the rank, the noise and the columns' units.

    Parameters
    ----------
    rank
        The most components; for "sgm", exactly this many.
    method
        "auto", "alm", "apg" or "sgm".
    scale
        Whether to divide each column by its typical cell. Otherwise "auto" decides.
    tol, max_iter, time_limit, random_state, threads, verbose
        As for `LowRankImputer`.

    Attributes
    ----------
    low_rank_ : ndarray or frame
        The estimate of every cell.
    sparse_ : ndarray or frame
        Value less estimate at an outlier, and 0 elsewhere.
    report_, rank_, n_iter_, rows_, columns_
        As for `LowRankImputer`.

    Examples
    --------
    >>> import numpy as np
    >>> matrix = np.ones((5, 10))
    >>> matrix[2, 5] = 2
    >>> fit = RobustPCA().fit(matrix)
    >>> print(fit.rank_, np.argwhere(fit.sparse_))
    1 [[2 5]]
    """

    def __init__(
        self,
        rank: int | None = None,
        *,
        method: str = "auto",
        scale: bool = False,
        tol: float | None = None,
        max_iter: int | None = None,
        time_limit: float | None = None,
        random_state: Seed = 0,
        threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.rank, self.method, self.scale = rank, method, scale
        self.tol, self.max_iter, self.time_limit = tol, max_iter, time_limit
        self.random_state, self.threads, self.verbose = random_state, threads, verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Split `X` into `low_rank_` and `sparse_`. `y` is ignored."""
        cells = self._grid(X, fitting=True)
        with fitting(self.get_params(deep=False)) as options:
            handle, fields, sparse = _native.rpca(cells, options)
        self.low_rank_ = like(X, handle.estimates(self._options())[0])
        self.sparse_ = like(X, sparse)
        self._keep_fit(handle, cells, fields)
        return self

    def transform(self, X: Any) -> Any:
        """The low-rank part of new rows. A column that the fit never saw stays as it is."""
        cells = self._grid(X, fitting=False)
        return self._like(X, filled(self._new_rows(cells, clean=True)[0], cells.values.copy()))

    def decompose(self, X: Any) -> tuple[Any, Any]:
        """The low-rank part of new rows, as from `transform`, and their sparse part."""
        cells = self._grid(X, fitting=False)
        low_rank, sparse = self._new_rows(cells, clean=True, split=True)
        assert sparse is not None
        return self._like(X, filled(low_rank, cells.values.copy())), self._like(X, sparse)
