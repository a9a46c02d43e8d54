"""Wall-clock timing, the same for `lr` and for its peers."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
PAUSE, MOST_PAUSES = 0.02, 50


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The seconds and the result of the fastest of `repeats` runs."""

    def once() -> tuple[float, T]:
        start = time.perf_counter()
        result = work()
        return time.perf_counter() - start, result

    return min((once() for _ in range(repeats)), key=lambda run: run[0])


def wait_until_idle() -> None:
    """A BLAS keeps its threads spinning after a call, which would take cores from a child."""
    for _ in range(MOST_PAUSES):
        before = time.process_time()
        time.sleep(PAUSE)
        if time.process_time() - before < PAUSE / 2:
            return
