"""What the estimators share: the fitted model, its file, and the parameters of completion."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._arrays import Floats
from ._cells import Cells, weights_for
from ._ids import as_array
from ._report import Report, announce, fitting, warn

if TYPE_CHECKING:
    from ._native import _Handle

Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None
File: TypeAlias = str | os.PathLike[str]


class Interval(NamedTuple):
    """Estimates, and the ends between which the true values lie with a stated probability."""

    prediction: Any
    lower: Any
    upper: Any


class Outliers(NamedTuple):
    """The known cells that a robust fit set aside, by their ids."""

    row: NDArray[Any]
    column: NDArray[Any]
    value: Floats
    estimate: Floats


class Model:
    """A model in the compiled module. It is pickled as its file."""

    def __init__(self, handle: "_Handle") -> None:
        self.handle = handle

    def __getstate__(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.npz")
            self.handle.save(str(path), {})
            return path.read_bytes()

    def __setstate__(self, contents: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.npz")
            path.write_bytes(contents)
            self.handle = _native.load(str(path), {})

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Estimator(BaseEstimator):  # type: ignore[misc]
    """An estimator that holds a model."""

    threads: int | None

    def save(self, path: File) -> None:
        """Write the model as an `.npz` file, which `lrkit.load` and the command `lr` read."""
        self._handle().save(os.fspath(path), self._options())

    @classmethod
    def load(cls, path: File) -> Self:
        """A fitted estimator from a file of `save` or of `lr … --model`.

        The file holds ids as text. It holds neither parameters nor a report.
        """
        return cls._of(_native.load(os.fspath(path), {}))

    @classmethod
    def _of(cls, handle: "_Handle") -> Self:
        estimator = cls()
        estimator._keep(handle, handle.labels(0), handle.labels(1))
        estimator.n_features_in_ = len(estimator.columns_)
        if estimator.columns_.dtype == object:
            estimator.feature_names_in_ = estimator.columns_
        return estimator

    @property
    def factors_(self) -> tuple[Floats, Floats]:
        """`(u, v)`, as in the model's file: `u @ v.T` is the estimate before links and bounds."""
        return self._handle().factors()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _handle(self) -> "_Handle":
        check_is_fitted(self)
        return self._model.handle

    def _options(self, **more: Any) -> dict[str, Any]:
        return {"threads": self.threads, **more}

    def _keep(self, handle: "_Handle", rows: Sequence[Any], columns: Sequence[Any]) -> None:
        self._model = Model(handle)
        self.rows_, self.columns_ = as_array(rows), as_array(columns)

    def _keep_fit(self, handle: "_Handle", cells: Cells, fields: dict[str, Any]) -> None:
        self._keep(handle, cells.rows, cells.columns)
        self.report_: Report = announce(fields)
        self.rank_, self.n_iter_ = self.report_.rank, self.report_.iterations

    def _new_rows(self, cells: Cells, **how: bool) -> tuple[Floats, Floats | None]:
        estimates, sparse, notes = self._handle().transform(cells, self._options(**how))
        warn(notes)
        return estimates, sparse


class Completer(Estimator):
    """An estimator that completes a matrix."""

    def __init__(
        self,
        rank: int | None = None,
        *,
        lam: float | None = None,
        method: str = "auto",
        loss: str | None = None,
        center: str = "none",
        scale: bool = False,
        bounds: tuple[float | None, float | None] | None = None,
        psd: bool = False,
        start: str = "spectral",
        duplicates: str = "refuse",
        tol: float | None = None,
        max_iter: int | None = None,
        time_limit: float | None = None,
        random_state: Seed = 0,
        threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.rank, self.lam, self.method, self.loss = rank, lam, method, loss
        self.center, self.scale, self.bounds, self.psd = center, scale, bounds, psd
        self.start, self.duplicates = start, duplicates
        self.tol, self.max_iter, self.time_limit = tol, max_iter, time_limit
        self.random_state, self.threads, self.verbose = random_state, threads, verbose

    def _complete(self, cells: Cells, data: Any, weights: Any, **more: Any) -> None:
        weights = weights_for(cells, data, weights)
        with fitting(self.get_params(deep=False) | more) as options:
            handle, fields, (i, j, value, estimate) = _native.complete(cells, weights, options)
        self._keep_fit(handle, cells, fields)
        self.outliers_ = Outliers(self.rows_[i], self.columns_[j], value, estimate)


def filled(values: Floats, estimates: Floats) -> Floats:
    """The known `values`, and the `estimates` in place of NaN. It overwrites the latter."""
    np.copyto(estimates, values, where=~np.isnan(values))
    return estimates
