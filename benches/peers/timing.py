"""Wall-clock timing, the same for `lr` and for its peers."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The seconds and the result of the fastest of `repeats` runs."""

    def once() -> tuple[float, T]:
        start = time.perf_counter()
        result = work()
        return time.perf_counter() - start, result

    return min((once() for _ in range(repeats)), key=lambda run: run[0])
