"""Ids of any type, and the text by which a model knows them."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Positions, is_from

_FLOATS = (float, np.floating)


def text(value: object) -> str:
    """A whole float reads as an integer, since one hole turns a column of integers into floats."""
    if isinstance(value, _FLOATS) and value.is_integer():
        return str(int(value))
    return str(value)


def labels(ids: Sequence[Any]) -> range | list[str]:
    return ids if isinstance(ids, range) else [text(value) for value in ids]


def as_array(ids: Sequence[Any]) -> NDArray[Any]:
    """An array of integers if they all are, and otherwise of the ids themselves."""
    if isinstance(ids, range):
        return np.arange(ids.start, ids.stop)
    is_integer = all(type(value) is int and -(2**63) <= value < 2**63 for value in ids)
    return np.fromiter(ids, np.int64 if is_integer else object, len(ids))


def encode(ids: Any) -> tuple[Positions, list[Any]]:
    """The position of each id among the distinct ones, and those in order of first appearance.

    The positions have the shape of `ids`. A null id has the position -1.
    """
    if is_from("pandas", ids, "Series", "Index"):
        codes, distinct = ids.factorize()
        return np.asarray(codes, np.int64), distinct.tolist()
    if is_from("polars", ids, "Series") and ids.dtype.is_integer() and not ids.null_count():
        ids = ids.to_numpy()
    if is_from("polars", ids, "Series") and ids.dtype == sys.modules["polars"].String:
        texts = ids.drop_nulls().unique(maintain_order=True)
        codes = ids.replace_strict(texts, np.arange(len(texts)), default=-1)
        return np.asarray(codes, np.int64), texts.to_list()
    if type(ids) is np.ndarray and ids.dtype.kind in "iu" and ids.size > 1:
        return _encode_integers(ids)
    items, shape = _flatten(ids)
    try:
        places = dict.fromkeys(items, -1)
    except TypeError as error:
        raise ValueError(f"an id must be hashable: {error}") from None
    distinct = [value for value in places if not _is_null(value)]
    places.update(zip(distinct, range(len(distinct)), strict=True))
    return np.fromiter(map(places.__getitem__, items), np.int64).reshape(shape), distinct


def _encode_integers(ids: NDArray[np.integer[Any]]) -> tuple[Positions, list[Any]]:
    """`encode` with no Python object for each id. Ids that lie close together need no sorting."""
    flat, low = ids.ravel(), ids.min()
    if (slots := int(ids.max()) - int(low) + 1) <= 2 * flat.size:
        slot = np.subtract(flat, low, dtype=np.int64, casting="unsafe")
    else:
        slot = np.unique(flat, return_inverse=True)[1]
        slots = int(slot.max()) + 1
    first = np.full(slots, flat.size)
    np.minimum.at(first, slot, np.arange(flat.size))
    first = np.sort(first[first < flat.size])
    codes = np.empty(slots, np.int64)
    codes[slot[first]] = np.arange(first.size)
    return codes[slot].reshape(ids.shape), flat[first].tolist()


def _flatten(ids: Any) -> tuple[list[Any], tuple[int, ...]]:
    if isinstance(ids, np.ndarray | np.generic):
        # At a finer unit, `tolist` would give a count of ticks.
        array = np.asarray(ids, "datetime64[us]" if ids.dtype.kind == "M" else None)
        return array.ravel().tolist(), array.shape
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        return [ids], ()
    items = getattr(ids, "to_list", lambda: list(ids))()
    return items, (len(items),)


def _is_null(value: object) -> bool:
    return value is None or (isinstance(value, float) and value != value)
