"""Blocks of rows on Dask's workers, and the messages that the compiled solver sends them."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from itertools import cycle
from typing import Any, TypeAlias
from uuid import uuid4

import dask
import numpy as np
from distributed import futures_of, get_worker, wait

from . import _native
from ._arrays import Floats, floats
from ._cells import Cells, check_triplets, triplets
from ._ids import text

Reply: TypeAlias = bytes | Floats | None

# The most arrays that one task, or the client, adds up.
FAN_IN = 4
# Seconds between two looks for Ctrl-C while the workers compute.
PATIENCE = 0.5
# What a block holds for each cell during a fit, which keeps Dask from moving it about.
CELL_BYTES = 64


class Block:
    """Whole rows of the table. A copy on another worker has only the cells, and must catch up."""

    def __init__(self, cells: Cells, duplicates: str) -> None:
        self.cells, self.duplicates = cells, duplicates

    @cached_property
    def answer(self) -> Callable[[bytes, dict[str, Any]], Reply]:
        """Built by the first task, since a copy is unpickled outside any."""
        try:
            return _native.block(self.cells, _options(duplicates=self.duplicates))
        except ValueError as error:
            # After the shuffle, the positions of a repeated cell mean nothing to the caller.
            cell, repeated, _ = str(error).partition(" is given twice")
            if not repeated:
                raise
            raise ValueError(f"{cell}{repeated}; choose duplicates='mean'") from None

    def __reduce__(self) -> tuple[type["Block"], tuple[Cells, str]]:
        return Block, (self.cells, self.duplicates)

    def __sizeof__(self) -> int:
        return CELL_BYTES * len(self.cells.values)


class Blocks:
    """A frame's cells, split by row id. Dask rebuilds a lost block from the frame's own graph."""

    def __init__(self, client: Any, frame: Any, count: int | None, duplicates: str) -> None:
        if not (dask.is_dask_collection(frame) and hasattr(frame, "columns")):
            raise ValueError(
                f"a Dask frame is needed, not a {type(frame).__name__} from "
                f"{type(frame).__module__}; for data on one machine, use MatrixCompletion"
            )
        check_triplets(len(frame.columns))
        if count is not None and (not isinstance(count, int) or count < 1):
            raise ValueError(f"blocks must be a whole number of at least 1, not {count!r}")
        self.replies: list[Any] = []
        self.client, workers = client, list(client.nthreads())
        if not (workers or count):
            raise ValueError("the cluster has no worker yet; wait for them, or give blocks")
        meta = _checked(frame._meta)
        checked = frame.map_partitions(_checked, meta=meta)
        shuffled = checked.shuffle(
            "row", npartitions=count or len(workers), ignore_index=True, shuffle_method="tasks"
        )
        parts = [
            client.submit(_encoded, part, workers=worker, allow_other_workers=bool(worker))
            for part, worker in zip(futures_of(client.persist(shuffled)), cycle(workers or [None]))
        ]
        ids = client.gather(client.map(_ids, parts))
        self.rows = [row for rows, _ in ids for row in rows]
        self.columns = _in_order({column for _, columns in ids for column in columns})
        if not self.rows:
            raise ValueError("no cell is known, so there is nothing to fit")
        columns = _Opaque(self.columns)
        with _large_messages():
            self.blocks = [
                client.submit(_block, part, columns, duplicates, pure=False)
                for part, (rows, _) in zip(parts, ids, strict=True)
                if rows
            ]

    def send(self, messages: list[bytes], sums: bool) -> Callable[[], list[Reply] | None]:
        """Give one message to all blocks, or one to each. Return a function that awaits replies."""
        # Dask ignores where the data lies for a large group of tasks with few inputs. So each
        # exchange is a group of its own.
        name = f"answer-{uuid4().hex}"
        keys = [(name, number) for number in range(len(self.blocks))]
        with _large_messages():
            each = messages * (len(self.blocks) // len(messages))
            replies = self.client.map(_answer, self.blocks, each, key=keys)
        while sums and len(replies) > FAN_IN:
            groups = [replies[first : first + FAN_IN] for first in range(0, len(replies), FAN_IN)]
            replies = self.client.map(_added, groups, pure=False)
        # Dask pauses between messages, so releasing the last replies sooner would delay these.
        self.replies = replies

        def arrived() -> list[Reply] | None:
            try:
                wait(replies, timeout=PATIENCE)
            except TimeoutError:
                return None
            return list(self.client.gather(replies, direct=True))

        return arrived

    def release(self) -> None:
        """Free the workers' memory, even if an exception keeps this object alive."""
        self.blocks.clear()
        self.replies.clear()


class _Opaque:
    """A list that Dask does not search for futures."""

    def __init__(self, items: list[Any]) -> None:
        self.items = items


def _large_messages() -> Any:
    """Messages go in the graph, as scattered data would be lost with its worker."""
    return dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"})


def _options(**more: Any) -> dict[str, Any]:
    return {"threads": get_worker().state.nthreads, **more}


def _in_order(ids: Iterable[Any]) -> list[Any]:
    """Numbers rising, and then the others by their text, however the cells arrived."""
    return sorted(ids, key=lambda id: (0, id) if isinstance(id, int | float) else (1, text(id)))


def _checked(part: Any, partition_info: dict[str, Any] | None = None) -> Any:
    """A partition with known names and numeric values, while an error can still name its place."""
    place = f"partition {partition_info['number']}" if partition_info else "the frame"
    part = part.set_axis(["row", "column", "value"], axis=1).reset_index(drop=True)
    for side in "row", "column":
        if (missing := part[side].isna()).any():
            raise ValueError(f"the {side} id at position {missing.argmax()} of {place} is missing")
        if part[side].dtype.kind in "mM":
            # The shuffle would part equal times that are in different units.
            part[side] = part[side].dt.as_unit("ns")
    values = floats(part["value"], f"the values of {place}", 1) if len(part) else np.empty(0)
    return part.assign(value=values)


def _encoded(part: Any) -> Cells:
    """The cells of a block, with rows numbered as they will be again if the block is rebuilt."""
    if part.empty:
        return Cells(np.empty(0), [], [])
    cells = triplets(part)
    return _renumbered(cells, 0, _in_order(cells.rows))


def _renumbered(cells: Cells, axis: int, ids: Sequence[Any]) -> Cells:
    assert cells.places is not None
    number = {value: position for position, value in enumerate(ids)}
    numbers = np.array([number[value] for value in (cells.rows, cells.columns)[axis]], np.uint32)
    i, j = cells.places
    if axis == 0:
        return replace(cells, rows=ids, places=(numbers[i], j))
    return replace(cells, columns=ids, places=(i, numbers[j]))


def _ids(cells: Cells) -> tuple[Sequence[Any], Sequence[Any]]:
    return cells.rows, cells.columns


def _block(cells: Cells, columns: _Opaque, duplicates: str) -> Block:
    return Block(_renumbered(cells, 1, columns.items), duplicates)


def _answer(block: Block, message: bytes) -> Reply:
    return block.answer(message, _options())


def _added(replies: list[Any]) -> Any:
    return None if any(reply is None for reply in replies) else reduce(operator.add, replies)
