"""The scikit-learn transformer that fills NaN."""

from typing import Any, Self

from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ._arrays import Floats, like
from ._cells import Cells, grid
from ._estimator import Completer, Estimator, Interval, filled


class GridTransformer(OneToOneFeatureMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    """A transformer of rows, which holds new ones to the columns that it was fitted on."""

    def _grid(self, X: Any, *, fitting: bool) -> Cells:
        if not fitting:
            check_is_fitted(self)
        cells = grid(X)
        has_names = hasattr(X, "columns")
        validate_data(self, X if has_names else cells.values, reset=fitting, skip_check_array=True)
        return cells

    def _like(self, X: Any, values: Floats) -> Any:
        """A frame for a frame, unless it has names that the fit did not, as scikit-learn wants."""
        is_named = any(isinstance(name, str) for name in getattr(X, "columns", []))
        return values if is_named and not hasattr(self, "feature_names_in_") else like(X, values)


class LowRankImputer(GridTransformer, Completer):
    """Fill the NaN cells of a table from a low-rank model of its known ones.

    With no parameters it learns offsets, scales, rank and penalty, and estimates its own error.
    Known cells come back unchanged, as float64. A pandas or Polars frame comes back as one.

    Parameters
    ----------
    rank
        The most components.
    lam
        The penalty in `½ Σ (X − M)² + lam·‖X‖*`; 0 is plain least squares. With it the data is
        fitted as given, unless `center` or `scale` say otherwise.
    method
        "auto", or a solver of `lr complete`, such as "mm" or "trust-region".
    loss
        "squared"; "robust" for data with outliers; "logistic" or "probit" for labels 0/1 or ±1,
        whose holes get the probability of 1. By default it is the method's own.
    center, scale
        Subtract means first ("mean", "rows", "columns" or "both"), and divide each column by its
        root mean square.
    bounds
        `(low, high)`, to which estimates are clipped. None is an open end.
    psd
        Whether the matrix is symmetric and positive semidefinite.
    start
        Where a named factored method begins: "spectral" or "random".
    duplicates
        For a cell that a list gives twice: "refuse", "mean" or "last". A table has no such cell.
    tol, max_iter, time_limit
        The bound on the method's measure of optimality, the most iterations, and the most seconds.
        A fit that meets a limit is kept, with a `ConvergenceWarning`.
    random_state
        The seed, or a NumPy generator to draw it from. None is 0.
    threads
        By default, one per core.
    verbose
        Whether to show progress on standard error.

    Attributes
    ----------
    report_ : Report
        The status, the expected error and the warnings.
    rank_, n_iter_ : int
        The number of components, and of iterations.
    rows_, columns_ : ndarray
        The ids.
    outliers_ : tuple of ndarray
        `row`, `column`, `value` and `estimate` of each cell that a robust loss set aside.

    Examples
    --------
    >>> from numpy import nan
    >>> imputer = LowRankImputer().fit([[1, 2, 3], [2, 4, nan], [3, 6, 9]])
    >>> print(imputer.transform([[4, nan, 12]]).round(4))
    [[ 4.  8. 12.]]
    """

    def fit(self, X: Any, y: Any = None, *, weights: Any = None) -> Self:
        """Fit the known cells of `X`, with any `weights` of its shape. `y` is ignored."""
        self._complete(self._grid(X, fitting=True), X, weights)
        return self

    def transform(self, X: Any) -> Any:
        """Fill new rows, each by itself, without changing the model."""
        cells = self._grid(X, fitting=False)
        return self._like(X, filled(cells.values, self._new_rows(cells)[0]))

    def fit_transform(self, X: Any, y: Any = None, *, weights: Any = None) -> Any:
        """Fit `X`, and fill it from the fit itself, as `lr complete` does."""
        return self._fill(X, weights, None)[0]

    def fit_interval(self, X: Any, interval: float = 0.9, *, weights: Any = None) -> Interval:
        """Fit `X`, and return it filled thrice: with `prediction`, `lower` and `upper`.

        A hole's true value lies between the last two with the probability `interval`.
        """
        return Interval(*self._fill(X, weights, interval))

    def _fill(self, X: Any, weights: Any, interval: float | None) -> list[Any]:
        cells = self._grid(X, fitting=True)
        self._complete(cells, X, weights, interval=interval)
        grids = self._handle().estimates(self._options(interval=interval))
        return [like(X, filled(cells.values, estimates)) for estimates in grids]
