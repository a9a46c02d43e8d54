"""Grids, sparse matrices and frames of triplets, in the one form that the compiled module reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from ._arrays import FROM_ZERO, Floats, floats, frame_column, is_frame, is_from
from ._ids import encode, labels


@dataclass
class Cells:
    """A grid, or values with their `places`. NaN is a missing cell."""

    values: Floats
    rows: Sequence[Any]
    columns: Sequence[Any]
    places: tuple[NDArray[np.uint32], NDArray[np.uint32]] | None = None

    @property
    def row_labels(self) -> range | list[str]:
        return labels(self.rows)

    @property
    def column_labels(self) -> range | list[str]:
        return labels(self.columns)

    def release(self) -> None:
        """Keep only the ids of a list. A fit calls this once it has its own copy of the cells."""
        if self.places is not None:
            self.values, self.places = np.empty(0), (np.empty(0, np.uint32),) * 2


def grid(data: Any, name: str = "X") -> Cells:
    """An array or a frame. Its labels are the ids, unless they repeat."""
    values = floats(data, name, 2)
    rows = data.index.tolist() if is_from("pandas", data, "DataFrame") else []
    columns = list(data.columns) if is_frame(data) else []
    return Cells(values, _ids(rows, len(values)), _ids(columns, values.shape[1]))


def _ids(names: list[Any], count: int) -> Sequence[Any]:
    is_plain = not names or names == list(range(count)) or len(set(labels(names))) < count
    return range(count) if is_plain else names


def stored(matrix: Any, name: str = "X") -> Cells:
    """The stored cells of a SciPy sparse matrix, zeros and repeats included."""
    if matrix.ndim != 2:
        raise ValueError(f"{name} must have 2 dimensions, but has the shape {matrix.shape}")
    if matrix.format == "dia":
        # SciPy drops a diagonal's zeros, so convert the values' positions in their stead.
        count = np.arange(1, matrix.data.size + 1).reshape(matrix.data.shape)
        listed = scipy.sparse.dia_array((count, matrix.offsets), shape=matrix.shape).tocoo()
        data = matrix.data.ravel()[listed.data - 1]
    else:
        listed = matrix.tocoo(copy=False)
        data = listed.data
    values = floats(data, name, 1) if data.size else np.empty(0)
    places = _unsigned(listed.row), _unsigned(listed.col)
    return Cells(values, range(matrix.shape[0]), range(matrix.shape[1]), places)


def check_triplets(columns: int) -> None:
    if columns != 3:
        raise ValueError(
            f"a frame must have 3 columns (row id, column id and value), not {columns}; "
            "for a table with holes, use LowRankImputer"
        )


def triplets(frame: Any) -> Cells:
    """A frame of row id, column id and value."""
    check_triplets(frame.shape[1])
    (i, rows), (j, columns) = (encode(frame_column(frame, axis)) for axis in (0, 1))
    for side, codes in ("row", i), ("column", j):
        if (codes < 0).any():
            place = np.argmax(codes < 0)
            raise ValueError(f"the {side} id at position {place} is missing ({FROM_ZERO})")
    values = floats(frame_column(frame, 2), "the values", 1)
    return Cells(values, rows, columns, (_unsigned(i), _unsigned(j)))


def _unsigned(positions: NDArray[Any]) -> NDArray[np.uint32]:
    """The positions, uncopied if they are already of that width."""
    narrow = np.ascontiguousarray(positions, np.int32 if positions.itemsize == 4 else np.uint32)
    return narrow.view(np.uint32)


def known(data: Any) -> Cells:
    """A sparse matrix, a frame of triplets, or an array with NaN."""
    if scipy.sparse.issparse(data):
        return stored(data)
    if hasattr(data, "npartitions") and hasattr(data, "columns"):
        raise ValueError("a Dask frame must be computed first, or fitted by lrkit.dask.complete")
    return triplets(data) if is_frame(data) else grid(data)


def weights_for(cells: Cells, data: Any, weights: Any) -> Cells | None:
    """Weights that are laid out like `data`, from which the `cells` came."""
    if weights is None:
        return None
    if scipy.sparse.issparse(data):
        if not scipy.sparse.issparse(weights):
            raise ValueError("the weights of a sparse matrix must be a sparse matrix too")
        return stored(weights, "weights")
    if cells.places is None and is_frame(weights):
        return grid(weights, "weights")
    values = floats(weights, "weights", cells.values.ndim)
    if values.shape != cells.values.shape:
        raise ValueError(f"weights must have the shape {cells.values.shape}, not {values.shape}")
    return replace(cells, values=values)
