"""One timed fit of a frame that is already in memory: `local|dask KNOWN.npz HELD_OUT.npz OPTIONS`.

It has a process to itself, so that the peak memory is the client's and the scheduler's alone.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import scipy.sparse as sp
from distributed import Client, LocalCluster, wait

import lrkit.dask
from lrkit._blocks import Blocks, Reply

PARTITIONS = 8


def partition(number: int, path: str) -> Any:
    """Every so many cells, so that each row is spread over all the partitions."""
    cells, own = sp.load_npz(path).tocoo(), slice(number, None, PARTITIONS)
    return pd.DataFrame({"row": cells.row[own], "column": cells.col[own], "value": cells.data[own]})


class Meter:
    """Counts what passes between the client and the blocks."""

    def __init__(self) -> None:
        self.started, self.sent, self.received, self.exchanges = 0.0, [0], [0], 0
        send = Blocks.send

        def metered(blocks: Blocks, messages: list[bytes], sums: bool) -> Callable[[], Any]:
            self.started = self.started or time.perf_counter()
            self.exchanges += 1
            arrived = send(blocks, messages, sums)
            return lambda: self.note(len(messages[0]), arrived()) if sums else arrived()

        setattr(Blocks, "send", metered)  # noqa: B010

    def note(self, sent: int, replies: list[Reply] | None) -> list[Reply] | None:
        if replies:
            self.sent.append(sent)
            self.received.append(np.asarray(replies[0]).nbytes)
        return replies


def peak_bytes() -> int:
    """Unlike `ru_maxrss`, this does not start from the parent's peak."""
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def main(where: str, known: str, held_out: str, options: dict[str, Any]) -> dict[str, Any]:
    if where == "local":
        frame = pd.concat(partition(number, known) for number in range(PARTITIONS))
        started = time.perf_counter()
        model = lrkit.MatrixCompletion(threads=2, **options).fit(frame)
        figures: dict[str, Any] = {"seconds": time.perf_counter() - started}
    else:
        workers = {"n_workers": 2, "threads_per_worker": 1, "processes": True}
        with LocalCluster(host="127.0.0.1", dashboard_address=None, **workers) as c, Client(c):
            meta = pd.DataFrame(
                {"row": np.empty(0, np.int32), "column": np.empty(0, np.int32), "value": []}
            )
            wait(
                frame := dd.from_map(partition, range(PARTITIONS), path=known, meta=meta).persist()
            )
            meter, started = Meter(), time.perf_counter()
            model = lrkit.dask.complete(frame, **options)
            figures = {"seconds": time.perf_counter() - started, "peak": peak_bytes()}
        figures["traffic"] = (
            f"{meter.started - started:.1f} s to shuffle, then {model.n_iter_} iterations and "
            f"{meter.exchanges} exchanges, of typically {np.median(meter.sent) / 1e6:.2f} MB "
            f"to a block and at most {max(meter.received) / 1e6:.1f} MB back"
        )
    test = sp.load_npz(held_out)
    rmse = np.sqrt(np.mean((model.predict(test.row, test.col) - test.data) ** 2))
    return figures | {
        "rmse": rmse,
        "objective": model.report_.objective,
        "iterations": model.n_iter_,
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", lrkit.FitWarning)
    print(json.dumps(main(sys.argv[1], sys.argv[2], sys.argv[3], json.loads(sys.argv[4]))))
