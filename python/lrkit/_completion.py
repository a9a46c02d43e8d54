"""Completion of a matrix that is given as a list of cells."""

from dataclasses import replace
from typing import Any, NamedTuple, Self, overload

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import root_mean_squared_error

from ._arrays import Floats, Positions, frame_column, is_frame, like
from ._cells import Cells, grid, known
from ._estimator import Completer, Interval, filled
from ._ids import encode, text
from ._report import warn


class Recommendations(NamedTuple):
    """The best columns of each row, by their ids. `rank` is 1 for a row's best."""

    row: NDArray[Any]
    column: NDArray[Any]
    rank: Positions
    prediction: Floats


class MatrixCompletion(Completer):
    """Fit the known cells of a matrix, and predict any other. The whole matrix is never formed.

    Its parameters and attributes are those of `LowRankImputer`.

    Examples
    --------
    >>> import pandas as pd
    >>> ratings = pd.DataFrame({"user": list("aab"), "item": list("xyx"), "stars": [1, 2, 2]})
    >>> model = MatrixCompletion(rank=1, lam=0).fit(ratings)
    >>> print(model.predict(["b", "a"], ["y", "x"]).round(4))
    [4. 1.]
    """

    def fit(self, X: Any, y: Any = None, *, weights: Any = None) -> Self:
        """Fit the known cells of `X`. `y` is ignored.

        `X` is a SciPy sparse matrix, whose stored zeros are data; a pandas or Polars frame of row
        id, column id and value; or an array with NaN. `weights` are a sparse matrix, one number
        per line of the frame, or an array, to match.
        """
        cells = known(X)
        self._complete(cells, X, weights)
        if cells.places is None and not np.isnan(cells.values).any():
            warn(["the array has no hole; if its rows are triplets, pass them as a DataFrame"])
        return self

    @overload
    def predict(self, rows: Any, columns: Any, *, interval: None = None) -> Floats: ...
    @overload
    def predict(self, rows: Any, columns: Any, *, interval: float) -> Interval: ...
    def predict(
        self, rows: Any, columns: Any, *, interval: float | None = None
    ) -> Floats | Interval:
        """Estimate the cells with these ids, which broadcast against each other.

        With `interval`, such as 0.9, return `(prediction, lower, upper)`. A cell with an unknown
        id gets the offsets that are known, and a warning; `is_fallback` tells which.
        """
        fallback, lists = self._predict(self._find(0, rows), self._find(1, columns), interval)
        if fallback.any():
            count = f"{fallback.sum()} of {fallback.size} pairs"
            warn([f"an id is unknown in {count}, which get only the known offsets"])
        return lists[0] if interval is None else Interval(*lists)

    def is_fallback(self, rows: Any, columns: Any) -> NDArray[np.bool_]:
        """Whether each cell's row or column had no known cell in the fit."""
        return self._predict(self._find(0, rows), self._find(1, columns), None)[0]

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the RMSE on the known cells of `X`, so that higher is better."""
        i, j, values = self._listed(known(X))
        if self._handle().is_binary:
            values = np.where(values == -1, 0, values)
        return -float(root_mean_squared_error(values, self._predict(i, j, None)[1][0]))

    def recommend(self, top: int | None = 10, *, exclude: Any = None) -> Recommendations:
        """The `top` columns with the highest estimates in each row; None ranks them all.

        `exclude` holds cells to leave out: what was fitted, or any frame that starts with row ids
        and column ids. `pandas.DataFrame(result._asdict())` makes a table of the result.
        """
        if exclude is None:
            i = j = np.empty(0, np.int64)
        elif is_frame(exclude) and exclude.shape[1] >= 2:
            i, j = (self._find(axis, frame_column(exclude, axis)) for axis in (0, 1))
        else:
            i, j, _ = self._listed(known(exclude))
        if unknown := np.count_nonzero((i < 0) | (j < 0)):
            if unknown == len(i):
                raise ValueError("no cell to exclude has a row id and a column id of the model")
            warn([f"an id is unknown in {unknown} of the {len(i)} pairs to exclude"])
        i, j, rank, prediction = self._handle().recommend(i, j, self._options(top=top))
        return Recommendations(self.rows_[i], self.columns_[j], rank, prediction)

    def transform(self, X: Any) -> Any:
        """Fill the NaN cells of new rows. A frame's columns are matched by name."""
        cells = grid(X)
        # A frame's labels 0, 1, … are names if they are the model's ids in another order.
        if is_frame(X) and list(X.columns) == list(range(len(X.columns))):
            positions = self._find(1, X.columns)
            if (positions >= 0).all() and (positions != np.arange(len(positions))).any():
                cells = replace(cells, columns=list(X.columns))
        return like(X, filled(cells.values, self._new_rows(cells)[0]))

    def _find(self, axis: int, ids: Any) -> Positions:
        """The model's position of each id, or -1."""
        codes, distinct = encode(ids)
        found = self._handle().find(axis, [text(value) for value in distinct])
        return np.append(found, -1)[codes]

    def _listed(self, cells: Cells) -> tuple[Positions, Positions, Floats]:
        """The model's positions of the known `cells`, and their values."""
        is_known = ~np.isnan(cells.values)
        i, j = np.nonzero(is_known) if cells.places is None else (p[is_known] for p in cells.places)
        return self._find(0, cells.rows)[i], self._find(1, cells.columns)[j], cells.values[is_known]

    def _predict(
        self, i: Positions, j: Positions, interval: float | None
    ) -> tuple[NDArray[np.bool_], list[Floats]]:
        try:
            i, j = np.broadcast_arrays(i, j)
        except ValueError:
            raise ValueError(f"rows {i.shape} and columns {j.shape} differ in shape") from None
        options = self._options(interval=interval)
        fallback, lists = self._handle().predict(i.flatten(), j.flatten(), options)
        return fallback.view(bool).reshape(i.shape)[()], [x.reshape(i.shape)[()] for x in lists]
