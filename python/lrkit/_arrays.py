"""Numbers from arrays and frames of any kind, and back. pandas and Polars are never imported."""

import sys
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.utils import check_array

Floats: TypeAlias = NDArray[np.float64]
Positions: TypeAlias = NDArray[np.int64]

FROM_ZERO = "places in an array are counted from 0"


def is_from(library: str, data: object, *kinds: str) -> bool:
    """Whether `data` is of one of the library's classes."""
    module = sys.modules.get(library)
    return module is not None and isinstance(data, tuple(getattr(module, kind) for kind in kinds))


def is_frame(data: object) -> bool:
    return is_from("pandas", data, "DataFrame") or is_from("polars", data, "DataFrame")


def frame_column(frame: Any, position: int) -> Any:
    if is_from("pandas", frame, "DataFrame"):
        return frame.iloc[:, position]
    return frame.to_series(position)


def floats(data: Any, name: str, *dimensions: int) -> Floats:
    """`data` as float64 in C order, with NaN for a masked or null cell. It may be `data` itself."""
    if np.isscalar(data) or data is None:
        raise ValueError(f"an array is needed for {name}, not {data!r}")
    if scipy.sparse.issparse(data):
        # scikit-learn would advise `toarray`, which turns holes into zeros.
        raise ValueError(
            f"{name} is sparse, but must be dense, with NaN in its holes; "
            "MatrixCompletion.fit takes a sparse matrix"
        )
    _refuse_times(data, name)
    try:
        array: Floats = check_array(
            _with_nan(data),
            dtype=np.float64,
            order="C",
            ensure_all_finite=False,
            ensure_2d=dimensions == (2,),
            allow_nd=True,
            input_name=name,
        )
    except ValueError:
        _refuse_text(data, name)
        raise
    if array.ndim not in dimensions:
        wanted = " or ".join(map(str, dimensions))
        raise ValueError(f"{name} must have {wanted} dimensions, but has the shape {array.shape}")
    return np.require(array, requirements=["ALIGNED"])


def _with_nan(data: Any) -> Any:
    if np.ma.isMaskedArray(data):
        return np.where(np.ma.getmaskarray(data), np.nan, np.asarray(data))
    if is_from("pandas", data, "DataFrame", "Series") and any(t.kind == "O" for t in _types(data)):
        return data.astype(object).where(data.notna(), np.nan)
    if is_from("pandas", data, "DataFrame", "Series") and hasattr(data, "sparse"):
        return data.sparse.to_dense()
    return np.asarray(data) if isinstance(data, np.matrix) else data


def _types(data: Any) -> list[Any]:
    return list(data.dtypes) if is_frame(data) else [getattr(data, "dtype", None)]


def _refuse_times(data: Any, name: str) -> None:
    """NumPy would take a time for its count of ticks, and a missing one for -2⁶³."""
    for position, dtype in enumerate(_types(data)):
        if getattr(dtype, "kind", None) in ("M", "m") or getattr(dtype, "is_temporal", bool)():
            place = f"column {data.columns[position]} of {name}" if is_frame(data) else name
            raise ValueError(f"{place} holds times ({dtype}), not numbers")


def _refuse_text(data: Any, name: str) -> None:
    """Names the first cell that holds text other than a number."""
    for place, cell in np.ndenumerate(np.asarray(data, dtype=object)):
        if not isinstance(cell, str):
            continue
        try:
            float(cell)
        except ValueError:
            where = f"position {', '.join(map(str, place))}"
            if len(place) == 2:
                row = data.index[place[0]] if is_from("pandas", data, "DataFrame") else place[0]
                where = (
                    f"row {row}, column {data.columns[place[1]] if is_frame(data) else place[1]}"
                )
            fault = f"{where} of {name} holds {cell!r}, which is not a number ({FROM_ZERO})"
            raise ValueError(fault) from None


def like(original: Any, values: Floats) -> Any:
    """`values` under the labels of `original`, if that is a frame."""
    if is_from("pandas", original, "DataFrame"):
        frame = sys.modules["pandas"].DataFrame
        return frame(values, index=original.index, columns=original.columns, copy=False)
    if is_from("polars", original, "DataFrame"):
        return sys.modules["polars"].DataFrame(values, schema=original.columns, orient="row")
    return values
